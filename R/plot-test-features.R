# A test of features, or of maps with no picture, as a chart with a panel for
# each row of its maps.

most_panels <- 8

most_features <- 30

# Features that have names, or are few, are named. Others are drawn along their
# columns.
plot_features <- function(x, rows, alpha) {
  shown <- sort(utils::head(rows[order(smallest_p(x, rows))], most_panels))
  data <- feature_table(x, shown, alpha)
  is_named <- !is.null(voxel_names(x$space)) || length(x$space$used) <= 40
  figure <- if (is_named) {
    named_features(data, x, shown)
  } else {
    profiled_features(data, x, shown)
  }
  caption <- c(
    figure$labels$caption,
    shown_caption(length(shown), length(rows), "map"),
    picture_hint(x$space$grid)
  )
  figure +
    verdict_scales(levels(data$verdict)) +
    ggplot2::labs(
      title = if (length(shown) == 1) levels(data$panel),
      subtitle = features_subtitle(x, rows, alpha),
      caption = if (length(caption) > 0) wrap_caption(caption)
    ) +
    ggplot2::theme(
      plot.caption = ggplot2::element_text(hjust = 0),
      plot.caption.position = "plot",
      plot.title.position = "plot"
    )
}

features_subtitle <- function(x, rows, alpha) {
  p <- smallest_p(x, rows)
  if (all(is.na(p))) {
    circular_warning
  } else if (!any(p <= alpha, na.rm = TRUE)) {
    no_finding(x, rows, alpha)
  }
}

feature_table <- function(x, rows, alpha) {
  n <- length(x$space$used)
  verdicts <- c(significance_rule(x, alpha), "Not significant", "Not tested")
  values <- \(what) c(t(x$maps[[what]][rows, , drop = FALSE]))
  p <- values("p")
  new_table(
    panel = rep(in_order(make.unique(map_titles(x)[rows])), each = n),
    row = rep(rows, each = n),
    column = seq_len(n),
    voxel = used_voxels(x$space),
    value = values("statistic"),
    p = p,
    verdict = factor(verdicts[ifelse(is.na(p), 3, 1 + (p > alpha))], verdicts)
  )
}

# Shapes tell the verdicts apart in a print without colour. The legend always
# gives the rule of significance.
verdict_scales <- function(verdicts) {
  scale <- function(make, values, ...) {
    make(
      NULL,
      values = stats::setNames(values, verdicts),
      limits = \(present) union(verdicts[1], present),
      ...
    )
  }
  list(
    scale(
      ggplot2::scale_colour_manual,
      c(ink[["red"]], "grey45", ink[["blue"]])
    ),
    scale(
      ggplot2::scale_shape_manual,
      c(16, 1, 4),
      guide = ggplot2::guide_legend(override.aes = list(size = 2))
    )
  )
}

verdict_points <- function(size) {
  ggplot2::geom_point(
    ggplot2::aes(colour = .data$verdict, shape = .data$verdict),
    size = size,
    show.legend = TRUE
  )
}

profiled_features <- function(data, x, rows) {
  chart(data, ggplot2::aes(.data$voxel, .data$value)) +
    profile_axis(x$space$grid, x$space$voxels) +
    ggplot2::geom_hline(yintercept = 0, colour = "grey30", linewidth = 0.3) +
    verdict_points(if (length(x$space$used) > 2000) 0.1 else 1) +
    panels(data) +
    ggplot2::ylab(statistic_name(x, rows))
}

named_features <- function(data, x, rows) {
  ranked <- unique(data$voxel[order(data$p, -abs(data$value))])
  shown <- sort(utils::head(ranked, most_features))
  omitted <- omitted_features(data, shown, place_noun(x$space$grid))
  data <- with_estimates(data[data$voxel %in% shown, ], x)
  labels <- make.unique(feature_labels(x, shown))
  data$feature <- factor(data$voxel, rev(shown), rev(labels))
  quantities <- data$quantity[!duplicated(data$panel)]
  if (length(unique(quantities)) > 1) {
    levels(data$panel) <- paste0(levels(data$panel), "\n", quantities)
  }
  has_intervals <- !is.na(data$low)
  chart(data, ggplot2::aes(.data$value, .data$feature)) +
    ggplot2::geom_vline(xintercept = 0, colour = "grey30", linewidth = 0.3) +
    ggplot2::geom_linerange(
      ggplot2::aes(xmin = .data$low, xmax = .data$high, colour = .data$verdict),
      data[has_intervals, ],
      orientation = "y",
      show.legend = FALSE
    ) +
    verdict_points(2) +
    # Contrasts differ in their units.
    (if (length(rows) > 1) {
      ggplot2::facet_wrap("panel", ncol = 4, scales = "free_x")
    }) +
    ggplot2::labs(
      x = if (length(unique(quantities)) == 1) quantities[1],
      y = NULL,
      caption = c(if (any(has_intervals)) interval_caption(x), omitted)
    )
}

interval_caption <- function(x) {
  sprintf(
    "Lines are 95%% confidence intervals, uncorrected for multiple comparisons,
     so they may disagree with the %s.",
    p_name(x)
  )
}

omitted_features <- function(data, shown, noun) {
  n <- length(unique(data$voxel))
  is_missed <- as.integer(data$verdict) == 1 & !data$voxel %in% shown
  n_missed <- length(unique(data$voxel[is_missed]))
  c(
    shown_caption(length(shown), n, noun),
    if (n_missed > 0) {
      sprintf("That leaves out %s.", count_of(n_missed, "significant one"))
    }
  )
}

# Puts the estimate, from `low` to `high`, in place of the statistic, and names
# that `quantity`. An F has no estimate, and a circular test no valid interval.
with_estimates <- function(data, x) {
  at <- cbind(data$row, data$column)
  estimates <- x$maps$estimate[at]
  has_estimate <- !stats::ave(is.na(estimates + data$p), data$row, FUN = any)
  reach <- interval_margins(x, at)
  data$value[has_estimate] <- estimates[has_estimate]
  data$low <- ifelse(has_estimate, estimates - reach, NA)
  data$high <- ifelse(has_estimate, estimates + reach, NA)
  data$quantity <- ifelse(
    has_estimate,
    "Estimate",
    ifelse(is_f_map(x, data$row), "F", "t")
  )
  data
}

feature_labels <- function(x, voxels) {
  grid <- x$space$grid
  places <- place_table(grid, voxels)
  if (is.null(places$component)) {
    return(as.character(place_labels(grid, voxels)))
  }
  # The feature of a connection or a transition names its other end.
  joint <- ifelse(grepl("^(with|to state) ", places$feature), " ", ": ")
  paste0(component_titles(x, places$component), joint, places$feature)
}
