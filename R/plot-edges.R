#' Plot connectivity, its tests and its states
#'
#' | Result | `type`, the default first |
#' |---|---|
#' | [connectivity()] | `"matrix"` |
#' | A test of connections | `"summary"`; `"matrix"`, the statistic with the
#' significant connections marked; `"circle"`, those alone; and the
#' [others of a test][autoplot] |
#' | [dynamic_connectivity()] | `"summary"`, which is its `"states"` and each
#' run's `"sequences"`; `"occupancy"`; `"dwell"`; `"choice"` of their number |
#' | [parcellate()] | `"series"`, one run's, standardised |
#'
#' A test's summary has the matrix and the circle if there are more than 12
#' regions, and else each connection's estimate.
#'
#' @param object A result.
#' @param type What to draw: see the table.
#' @param order How to arrange the regions: by `"network"`, where their atlas or
#'   names tell it; by `"clustering"` their mean correlations; or as `"given"`.
#'   Or a vector with each region's network. `NULL` is by network if that is
#'   known, and else by clustering if there are more than 12.
#' @param subject,session Whose matrix to draw, in place of the group's.
#' @param by The participants' column to draw the subjects by. `NULL` is the
#'   first with two to six labels.
#' @param run The run to draw.
#' @param ... Not used.
#' @return A ggplot.
#' @name neuroica-edge-plots
#' @examples
#' series <- replicate(4, simplify = FALSE, {
#'   matrix(rnorm(100 * 20), 100) + matrix(rnorm(100 * 4), 100)[, rep(1:4, 5)]
#' })
#' plot(connectivity(series))
#' plot(connectivity(series), order = "given")
NULL

few_nodes <- 12

# Beyond so many, nodes are not named one by one on a matrix's axes.
most_named_nodes <- 40

# The `nodes` of an edge grid in the order to draw them, with their `labels`,
# and any `groups`, which `are_networks` or else clusters with no names.
node_layout <- function(grid, labels, order, among = seq_along(grid$nodes)) {
  networks <- grid[["networks"]]
  if (is.atomic(order) && length(order) == length(grid$nodes)) {
    networks <- order
    order <- "network"
  }
  order <- check_choice(
    order %||% default_order(grid, among),
    c("network", "clustering", "given"),
    "order"
  )
  if (order == "network" && is.null(networks)) {
    abort_input(
      "The networks of these regions are not known. Give each one's as
       {.arg order}."
    )
  }
  tree <- grid[["tree"]]
  nodes <- if (order == "clustering") tree$order
  nodes <- intersect(nodes %||% seq_along(grid$nodes), among)
  groups <- NULL
  if (order == "network") {
    known <- levels(networks) %||% unique(networks[!is.na(networks)])
    groups <- factor(as.character(networks) %|% "Other", union(known, "Other"))
    nodes <- nodes[base::order(groups[nodes])]
  } else if (
    order == "clustering" && !is.null(tree) && length(nodes) > few_nodes
  ) {
    groups <- stats::cutree(tree, min(7, length(grid$nodes) %/% 5))
  }
  list(
    nodes = nodes,
    labels = short_labels(labels)[nodes],
    groups = if (!is.null(groups)) in_order(as.character(groups[nodes])),
    are_networks = order == "network"
  )
}

default_order <- function(grid, among) {
  if (!is.null(grid[["networks"]])) {
    "network"
  } else if (length(among) > few_nodes) {
    "clustering"
  } else {
    "given"
  }
}

short_labels <- function(labels) {
  labels <- sub("^[0-9]+Networks_", "", as_id(labels))
  labels <- sub("^(L)eft |^(R)ight ", "\\1\\2 ", labels)
  ifelse(nchar(labels) > 32, paste0(substr(labels, 1, 30), "..."), labels)
}

diverging_scale <- function(name, values) {
  limit <- max(abs(values[is.finite(values)]), 1e-3)
  ggplot2::scale_fill_gradient2(
    name,
    low = "#08519C",
    high = "#A63603",
    na.value = "grey80",
    limits = c(-limit, limit)
  )
}

# The cells of some matrices, whose names are their panels'.
matrix_cells <- function(matrices, layout) {
  n <- length(layout$nodes)
  ordered <- lapply(matrices, function(values) {
    diag(values) <- NA
    values[layout$nodes, layout$nodes]
  })
  new_table(
    row = seq_len(n),
    column = rep(seq_len(n), each = n),
    value = unlist(ordered, use.names = FALSE),
    panel = rep(in_order(names(matrices) %||% ""), each = n^2)
  )
}

# `marked` are logical matrices like the `matrices`.
plot_matrices <- function(matrices, layout, legend, noun, marked = NULL) {
  data <- matrix_cells(matrices, layout)
  n <- length(layout$nodes)
  n_columns <- min(length(matrices), 3)
  sizes <- c(table(layout$groups))
  ticks <- matrix_ticks(layout, most_named_nodes / n_columns)
  borders <- utils::head(cumsum(sizes), -1) + 0.5
  chart(data, ggplot2::aes(.data$column, .data$row)) +
    ggplot2::geom_raster(ggplot2::aes(fill = .data$value)) +
    ggplot2::geom_hline(
      yintercept = borders,
      colour = "grey25",
      linewidth = 0.2
    ) +
    ggplot2::geom_vline(
      xintercept = borders,
      colour = "grey25",
      linewidth = 0.2
    ) +
    (if (!is.null(marked)) {
      # The other triangle shows the colours that marks would hide.
      is_marked <- matrix_cells(marked, layout)$value & data$row > data$column
      ggplot2::geom_point(
        data = data[which(is_marked), ],
        shape = 16,
        size = max(min(90 / n / n_columns, 2), 0.3),
        stroke = 0
      )
    }) +
    diverging_scale(legend, data$value) +
    (if (length(matrices) > 1) ggplot2::facet_wrap("panel", ncol = n_columns)) +
    ggplot2::scale_x_continuous(
      breaks = ticks$at,
      labels = ticks$labels,
      guide = name_guide(factor(ticks$labels), check.overlap = TRUE)
    ) +
    ggplot2::scale_y_reverse(
      breaks = ticks$at,
      labels = ticks$labels,
      guide = ggplot2::guide_axis(check.overlap = TRUE)
    ) +
    ggplot2::coord_fixed(expand = FALSE) +
    ggplot2::labs(
      x = if (length(ticks$at) == 0) axis_title(layout, noun),
      y = NULL
    ) +
    ggplot2::theme(legend.position = "right")
}

axis_title <- function(layout, noun) {
  paste0(
    count_of(length(layout$nodes), noun),
    if (!is.null(layout$groups)) ", ordered by clustering"
  )
}

matrix_ticks <- function(layout, most) {
  if (length(layout$nodes) <= most) {
    return(list(at = seq_along(layout$nodes), labels = layout$labels))
  }
  sizes <- if (layout$are_networks) c(table(layout$groups)) else numeric()
  list(
    at = cumsum(sizes) - (sizes - 1) / 2,
    labels = as.character(names(sizes))
  )
}

#' @rdname neuroica-edge-plots
#' @exportS3Method ggplot2::autoplot
autoplot.neuroica_connectivity <- function(
  object,
  subject = NULL,
  session = NULL,
  order = NULL,
  type = "matrix",
  ...
) {
  check_no_dots(...)
  check_choice(type, "matrix", "type")
  x <- current(object)
  is_tangent <- x$method == "tangent"
  # Tangent vectors average to 0.
  is_reference <- is_tangent && is.null(c(subject, session))
  values <- if (is_reference) x$mean_r else as.matrix(x, subject, session)
  plot_matrices(
    list(values),
    node_layout(node_grid(x), component_names(x), order),
    if (is_reference) {
      "Correlation"
    } else if (is_tangent) {
      "Value"
    } else {
      "Fisher z"
    },
    node_noun(x)
  ) +
    ggplot2::labs(
      subtitle = paste0(
        connectivity_names[[x$method]],
        if (is_reference) {
          ": the subjects' geometric mean"
        } else if (is.null(subject)) {
          ", mean of the subjects"
        } else {
          paste(", subject", subject)
        }
      )
    )
}

#' @rdname neuroica-edge-plots
#' @exportS3Method ggplot2::autoplot
autoplot.neuroica_region_series <- function(
  object,
  type = "series",
  run = 1,
  ...
) {
  check_no_dots(...)
  check_choice(type, "series", "type")
  x <- current(object)
  run <- check_count(run, "run", max = nrow(x$runs))
  values <- scale(x$time_courses[[run]])
  data <- new_table(
    volume = kept_volumes(x$timelines[[run]]),
    region = c(col(values)),
    value = pmin(pmax(c(values), -3), 3)
  )
  named <- spread_among(seq_len(x$k), 25)
  chart(data, ggplot2::aes(.data$volume, .data$region, fill = .data$value)) +
    ggplot2::geom_tile(width = 1, height = 1) +
    diverging_scale("z", 3) +
    ggplot2::scale_y_reverse(
      NULL,
      breaks = named,
      labels = short_labels(component_names(x))[named]
    ) +
    ggplot2::coord_cartesian(expand = FALSE) +
    ggplot2::labs(x = "Volume", subtitle = run_names(x$runs)[run]) +
    ggplot2::theme(legend.position = "right")
}
