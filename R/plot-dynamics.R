#' @rdname neuroica-edge-plots
#' @exportS3Method ggplot2::autoplot
autoplot.neuroica_dynamics <- function(
  object,
  type = c("summary", "states", "sequences", "occupancy", "dwell", "choice"),
  order = NULL,
  by = NULL,
  ...
) {
  check_no_dots(...)
  x <- current(object)
  types <- eval(formals(autoplot.neuroica_dynamics)$type)
  switch(
    check_choice(type, types, "type"),
    summary = stacked(plot_states(x, order), plot_sequences(x, by), c(3, 2)),
    states = plot_states(x, order),
    sequences = plot_sequences(x, by),
    occupancy = plot_state_measure(x, "occupancy", "Occupancy", by),
    dwell = plot_state_measure(x, "dwell", "Dwell time (s)", by),
    choice = plot_state_choice(x)
  )
}

plot_states <- function(x, order) {
  shares <- colMeans(state_measures(x)$occupancy)
  matrices <- lapply(seq_along(shares), \(state) as.matrix(x, state))
  names(matrices) <- sprintf(
    "State %d (%.0f%%)",
    seq_along(shares),
    100 * shares
  )
  grid <- node_grid(x, tanh(edge_matrix(colSums(x$states * shares), x$k)))
  plot_matrices(
    matrices,
    node_layout(grid, component_names(x), order),
    "Fisher z",
    node_noun(x)
  ) +
    ggplot2::labs(caption = wrap_caption(stationarity_line(x$stationarity)))
}

# A bar for each stretch of windows that follow each other in one state.
plot_sequences <- function(x, by) {
  windows <- window_table(x)
  run <- window_runs(x)
  tr <- x$tr[run]
  is_first <- c(
    TRUE,
    diff(run) != 0 |
      diff(windows$state) != 0 |
      diff(windows$time) > 1.5 * tr[-1]
  )
  data <- new_table(
    run = factor(run, rev(seq_len(nrow(x$runs))), rev(run_names(x$runs)))[
      is_first
    ],
    start = (windows$time - tr / 2)[is_first],
    end = (windows$time + tr / 2)[c(is_first[-1], TRUE)],
    state = factor(windows$state, seq_len(count_states(x)))[is_first]
  )
  groups <- subject_groups(x, by)$values
  if (!is.null(groups) && !is.numeric(groups)) {
    data$panel <- groups[subject_units(x$runs)$of_run[run[is_first]]]
  }
  chart(data, ggplot2::aes((.data$start + .data$end) / 2, .data$run)) +
    ggplot2::geom_tile(
      ggplot2::aes(width = .data$end - .data$start, fill = .data$state),
      height = if (nrow(x$runs) > 40) 1 else 0.85
    ) +
    ggplot2::scale_fill_manual(
      "State",
      values = category_colours(count_states(x)),
      drop = FALSE
    ) +
    (if (!is.null(data$panel)) {
      ggplot2::facet_grid("panel", scales = "free_y", space = "free_y")
    }) +
    ggplot2::scale_y_discrete(
      NULL,
      guide = ggplot2::guide_axis(check.overlap = TRUE)
    ) +
    ggplot2::xlab("Middle of the window (s)") +
    ggplot2::theme(
      legend.position = "right",
      panel.grid.major.y = ggplot2::element_blank()
    )
}

# Each unit's `values` in the column `by`, or in the first that groups them.
subject_groups <- function(x, by) {
  table <- c(x$participants, x$subjects[-1])
  by <- by %||% first_grouping(table)
  if (!is.null(by) && !isTRUE(is.na(by))) {
    list(by = by, values = table[[check_id(by, names(table), "by")]])
  }
}

plot_state_measure <- function(x, measure, name, by) {
  values <- state_measures(x)[[measure]]
  groups <- subject_groups(x, by)
  data <- new_table(
    component = factor(c(col(values))),
    title = factor(
      paste("State", col(values)),
      paste("State", seq_len(ncol(values)))
    ),
    value = c(values),
    group = groups$values %||% ""
  )
  plot_by_subject(data, groups$by, name, "State")
}

plot_state_choice <- function(x) {
  measures <- in_order(c("Silhouette", "Distance from the state (Fisher z)"))
  data <- new_table(
    states = x$choice$states,
    value = c(x$choice$silhouette, x$choice$distance),
    panel = rep(measures, each = nrow(x$choice))
  )
  chart(data, ggplot2::aes(.data$states, .data$value)) +
    ggplot2::geom_vline(xintercept = count_states(x), linetype = "dashed") +
    (if (nrow(x$choice) > 1) ggplot2::geom_line(colour = ink[["blue"]])) +
    ggplot2::geom_point(colour = ink[["blue"]]) +
    ggplot2::facet_wrap("panel", scales = "free_y") +
    count_axis("Number of states") +
    ggplot2::ylab(NULL)
}
