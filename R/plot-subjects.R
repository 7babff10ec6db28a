#' @rdname autoplot
#' @exportS3Method ggplot2::autoplot
autoplot.neuroica_dual <- function(
  object,
  type = NULL,
  component = NULL,
  by = NULL,
  subject = NULL,
  session = NULL,
  view = c("peak", "mosaic"),
  anatomy = NULL,
  threshold = NULL,
  run = NULL,
  slices = NULL,
  ...
) {
  check_no_dots(...)
  x <- current(object)
  type <- choose_type(type, c("amplitude", component_types), component)
  rows <- drawn_components(x, component)
  if (type == "amplitude") {
    return(plot_subject_values(x, rows, "amplitude", "Amplitude", by))
  }
  unit <- if (!is.null(subject)) chosen_units(x, subject, session)
  maps <- function() {
    dual_maps(x, rows, map_look(x, view, anatomy, slices), threshold, unit)
  }
  first_run <- match(unit %||% 1, subject_units(x$runs)$of_run)
  plot_components(x, type, rows, maps, run %||% first_run)
}

# The networks, or one `unit`'s maps.
dual_maps <- function(x, rows, look, threshold = NULL, unit = NULL) {
  titles <- component_titles(x)[rows]
  if (is.null(unit)) {
    return(plot_overlays(held_overlays(x, rows, look, threshold), look, titles))
  }
  maps <- with_unused(subject_maps(x, unit)[rows, , drop = FALSE], x$space)
  titles <- paste(titles, "in", row_labels(x$subjects)[unit])
  plot_overlays(strong_overlays(maps, look, "Weight", threshold), look, titles)
}

# The networks that a dual regression or a test was made from.
held_overlays <- function(x, rows, look, threshold = NULL) {
  maps <- x$networks[rows, , drop = FALSE]
  scales <- x$z_scales
  if (!is.null(scales)) {
    own <- x[["positions"]][rows] %||% rows
    maps <- finite_or_zero(maps / outer(scales$components[own], scales$voxels))
  }
  network_overlays(maps, !is.null(scales), look, threshold)
}

first_grouping <- function(participants) {
  is_grouping <- \(x) {
    !is.numeric(x) && length(unique(stats::na.omit(x))) %in% 2:6
  }
  names(Filter(is_grouping, participants))[1]
}

# A point for each subject and component, by a factor or along a number.
plot_subject_values <- function(x, rows, column, name, by) {
  table <- tidy(x)
  by <- by %||% first_grouping(c(x$participants, x$subjects[-1]))
  groups <- if (!isTRUE(is.na(by)) && !is.null(by)) {
    table_column(table, check_id(by, names(table), "by"), "The result")
  }
  data <- new_table(
    component = factor(
      table$component,
      x$components[rows],
      component_names(x)[rows]
    ),
    title = factor(
      table$component,
      x$components[rows],
      component_titles(x)[rows]
    ),
    value = table[[column]],
    group = groups %||% ""
  )
  data$panel <- if (
    !identical(by, "condition") &&
      !is.null(table[["condition"]]) &&
      column == "estimate"
  ) {
    in_order(table$condition)
  }
  data <- data[!is.na(data$component) & !is.na(data$value), ]
  noun <- capitalised(x[["noun"]] %||% "component")
  plot_by_subject(data, if (!is.null(groups)) by, name, noun)
}

# `by` names the data's `group`, or is NULL if they have none.
plot_by_subject <- function(data, by, name, noun) {
  figure <- if (is.numeric(data$group)) {
    along_number(data, by)
  } else {
    by_group(data, by, noun)
  }
  figure + ggplot2::ylab(name)
}

per_component <- function(data, scales) {
  data$component <- data$title
  chart(data, ggplot2::aes(.data$group, .data$value)) +
    ggplot2::scale_y_continuous(n.breaks = 4) +
    ggplot2::facet_wrap(
      intersect(c("component", "panel"), names(data)),
      scales = scales
    )
}

along_number <- function(data, by) {
  per_component(data, "free_y") +
    ggplot2::geom_point(colour = ink[["blue"]], size = 1, na.rm = TRUE) +
    ggplot2::xlab(by)
}

by_group <- function(data, by, noun) {
  if (is.character(data$group)) {
    data$group <- factor(data$group, sort_levels(setdiff(data$group, NA)))
  }
  data$group <- factor(data$group)
  if (nlevels(data$group) > 4) {
    return(
      per_component(data, "fixed") +
        ggplot2::geom_boxplot(
          colour = ink[["blue"]],
          outlier.shape = NA,
          linewidth = 0.3
        ) +
        ggplot2::geom_point(colour = ink[["blue"]], size = 0.6, alpha = 0.6) +
        ggplot2::coord_flip() +
        ggplot2::xlab(by)
    )
  }
  dodge <- ggplot2::position_dodge(0.8)
  chart(
    data,
    ggplot2::aes(.data$component, .data$value, colour = .data$group)
  ) +
    ggplot2::geom_boxplot(
      position = dodge,
      width = 0.7,
      outlier.shape = NA,
      linewidth = 0.3
    ) +
    ggplot2::geom_point(position = dodge, size = 0.9, alpha = 0.6) +
    ggplot2::scale_colour_manual(
      by,
      values = inks(nlevels(data$group)),
      guide = if (is.null(by)) "none" else "legend"
    ) +
    panels(data) +
    ggplot2::scale_x_discrete(noun, guide = name_guide(data$component))
}

# Names are slanted, so that they do not overlap.
name_guide <- function(labels, ...) {
  are_numbers <- all(grepl("^[0-9]+$", levels(labels)))
  ggplot2::guide_axis(angle = if (are_numbers) 0 else 45, ...)
}
