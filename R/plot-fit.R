component_types <- c("maps", "time_courses", "spectra", "card")

#' @rdname autoplot
#' @exportS3Method ggplot2::autoplot
autoplot.neuroica_fit <- function(
  object,
  type = NULL,
  component = NULL,
  view = c("peak", "mosaic"),
  anatomy = NULL,
  threshold = NULL,
  run = 1,
  null = NULL,
  ...
) {
  check_no_dots(...)
  is_pca <- inherits(check_version(object), "neuroica_pca")
  types <- if (is_pca) {
    c("scree", component_types)
  } else if (object$options$domain == "temporal") {
    union("time_courses", c(component_types, "stability"))
  } else {
    c(component_types, "stability")
  }
  type <- choose_type(type, types, component)
  if (type == "scree") {
    return(pca_scree(object, null))
  }
  if (type == "stability") {
    return(plot_stability(object))
  }
  rows <- drawn_components(object, component)
  titles <- fit_titles(object, length(rows) == 1)[rows]
  maps <- \() {
    fit_maps(object, rows, map_look(object, view, anatomy), titles, threshold)
  }
  plot_components(object, type, rows, maps, run)
}

choose_type <- function(type, types, component) {
  type <- check_choice(
    type %||% if (length(component) == 1) "card" else types,
    types,
    "type"
  )
  if (type == "card" && length(component) != 1) {
    abort_input("A card shows one {.arg component}. Say which.")
  }
  type
}

drawn_components <- function(x, component) {
  x$components <- x[["components"]] %||% seq_len(x$k)
  chosen_components(x, component %||% seq_len(min(x$k, 30)))
}

fit_titles <- function(fit, in_full) {
  table <- tidy(fit)
  known <- \(values, text) ifelse(is.na(values), "", text)
  paste0(
    "Component ",
    table$component,
    known(
      table$variance,
      paste0(
        ": ",
        format_percent(table$variance),
        if (in_full) " of the variance"
      )
    ),
    if (in_full && !is.null(table$stability)) {
      known(table$stability, sprintf(", stability %.2f", table$stability))
    }
  )
}

fit_maps <- function(fit, rows, look, titles, threshold) {
  has_z <- length(fit[["noise"]]) > 0 && !is.null(look$frame)
  maps <- spatial_maps(fit, if (has_z) "z" else "maps")[rows, , drop = FALSE]
  if (!has_z || !is.null(threshold) || length(fit$space$used) < 50) {
    unit <- if (has_z) "z" else "Weight"
    return(plot_strong_voxels(maps, look, titles, unit, threshold))
  }
  caption <- "Shown where a mixture model finds activity more likely than not."
  maps <- threshold_maps(maps)
  titles <- paste0(
    titles,
    ifelse(rowSums(maps != 0) == 0, ", no voxel passes", "")
  )
  plot_maps(maps, look, titles, "z", caption)
}

# `maps()` draws the components' maps.
plot_components <- function(x, type, rows, maps, run) {
  switch(
    type,
    maps = maps(),
    time_courses = plot_courses(x, rows, run),
    spectra = plot_spectra(x, rows),
    card = patchwork::wrap_plots(
      maps(),
      plot_courses(x, rows, run),
      plot_spectra(x, rows),
      design = "AAA\nBBC",
      heights = c(2, 1)
    )
  )
}

run_courses <- function(x) {
  courses <- x$time_courses
  if (is.list(courses)) courses else split_by_run(courses, x$runs)
}

# A run's time courses on its file's time axis, with `gap` where it was
# censored.
on_time_axis <- function(courses, kept, gap) {
  whole <- matrix(gap, max(kept), ncol(courses))
  whole[kept, ] <- courses
  whole
}

plot_series <- function(x, at, values, rows) {
  labels <- paste("Component", x[["components"]][rows] %||% rows)
  data <- new_table(
    panel = rep(in_order(labels), each = length(at)),
    at = at,
    value = c(values)
  )
  chart(data, ggplot2::aes(.data$at, .data$value)) +
    ggplot2::geom_line(colour = ink[["blue"]], linewidth = 0.35, na.rm = TRUE) +
    panels(data, scales = "free_y")
}

plot_courses <- function(x, rows, run) {
  run <- check_count(run, "run", max = nrow(x$runs))
  courses <- run_courses(x)[[run]][, rows, drop = FALSE]
  values <- on_time_axis(courses, kept_volumes(x)[[run]], NA_real_)
  volumes <- seq_len(nrow(values))
  timed <- !is_tr_doubted(x$runs)[run]
  at <- if (timed) (volumes - 1) * x$runs$tr[run] else volumes
  whose <- if (nrow(x$runs) > 1) paste(" of", run_names(x$runs)[run])
  plot_series(x, at, values, rows) +
    ggplot2::labs(
      x = if (timed) {
        "Time (s)"
      } else if (is.null(whose) && !has_geometry(x$space$grid)) {
        "Time point"
      } else {
        "Volume"
      },
      y = NULL,
      subtitle = paste0("Time course", whose)
    )
}

plot_spectra <- function(x, rows) {
  timed <- !any(is_tr_doubted(x$runs))
  steps <- if (timed) x$runs$tr else rep(1, nrow(x$runs))
  spectra <- Map(
    function(courses, kept, step) {
      whole <- on_time_axis(
        centre_columns(courses[, rows, drop = FALSE]),
        kept,
        0
      )
      # A length with large prime factors would make the transform slow.
      n <- 2 * stats::nextn(ceiling(nrow(whole) / 2))
      whole <- rbind(whole, matrix(0, n - nrow(whole), ncol(whole)))
      list(
        at = seq_len(n / 2) / (n * step),
        density = power_spectra(whole) * 2 * step / length(kept)
      )
    },
    run_courses(x),
    kept_volumes(x),
    steps
  )
  at <- spectra[[which.max(steps)]]$at
  on_grid <- function(spectrum) {
    nearest <- pmin(pmax(round(at / spectrum$at[1]), 1), length(spectrum$at))
    spectrum$density[nearest, , drop = FALSE]
  }
  power <- Reduce(`+`, lapply(spectra, on_grid)) / length(spectra)
  plot_series(x, at, power, rows) +
    ggplot2::labs(
      x = if (timed) "Frequency (Hz)" else "Cycles per time point",
      y = NULL,
      subtitle = if (nrow(x$runs) > 1) "Mean power" else "Power"
    )
}

plot_stability <- function(fit) {
  if (anyNA(fit$stability)) {
    abort_input("This ICA has no stability, which takes 2 {.arg restarts}.")
  }
  plot_agreement(
    tidy(fit),
    "stability",
    "Correlation between halves of the samples"
  )
}

#' @rdname autoplot
#' @exportS3Method ggplot2::autoplot
autoplot.neuroica_reproducibility <- function(object, ...) {
  check_no_dots(...)
  plot_agreement(
    tidy(object),
    "reproducibility",
    "Correlation between halves of the subjects"
  ) +
    ggplot2::geom_linerange(
      ggplot2::aes(ymin = .data$lowest, ymax = .data$reproducibility),
      colour = ink[["blue"]]
    ) +
    ggplot2::labs(caption = "Lines reach down to the lowest split.")
}

plot_agreement <- function(table, column, name) {
  chart(table, ggplot2::aes(.data$component, .data[[column]])) +
    ggplot2::geom_point(colour = ink[["blue"]], size = 2) +
    count_axis("Component") +
    ggplot2::scale_y_continuous(
      sub("(.)", "\\U\\1", column, perl = TRUE),
      limits = c(0, 1)
    ) +
    ggplot2::labs(subtitle = name)
}
