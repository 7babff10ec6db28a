#' @rdname neuroica-task-results
#' @exportS3Method ggplot2::autoplot
autoplot.neuroica_task <- function(
  object,
  component = NULL,
  by = NULL,
  type = c("estimate", "model", "timing"),
  run = 1,
  ...
) {
  check_no_dots(...)
  x <- current(object)
  types <- eval(formals(autoplot.neuroica_task)$type)
  # Other results take their type first.
  if (rlang::is_string(component, types) && missing(type)) {
    type <- component
    component <- NULL
  }
  type <- check_choice(type, types, "type")
  rows <- drawn_components(x, component)
  if (type != "estimate" && is.null(x[["events"]])) {
    abort_input("This fit is of an older version. Call {.fn fit_task} again.")
  }
  switch(
    type,
    estimate = plot_subject_values(
      x,
      rows,
      "estimate",
      "Estimate",
      by %||% "condition"
    ),
    model = plot_task_model(x, rows, run),
    timing = plot_timing(x)
  )
}

plot_task_model <- function(x, rows, run) {
  run <- check_count(run, "run", max = nrow(x$runs))
  timeline <- x$timelines[[run]]
  design <- run_design(x, run, timeline, run_names(x$runs)[run], FALSE)
  task <- design$basis[,
    ncol(design$basis) + 1 - seq_len(design$n_task),
    drop = FALSE
  ]
  courses <- centre_columns(x$time_courses[[run]][, rows, drop = FALSE])
  fitted <- task %*% crossprod(task, courses)
  titles <- sprintf(
    "%s: %.0f%% explained",
    component_titles(x)[rows],
    100 * colSums(fitted^2) / colSums(courses^2)
  )
  spread <- \(values) c(on_time_axis(values, kept_volumes(timeline), NA_real_))
  times <- timeline$start +
    x$tr[run] * (seq_len(max(kept_volumes(timeline))) - 1)
  data <- new_table(
    time = times,
    panel = rep(in_order(titles), each = length(times)),
    value = c(spread(fitted), spread(courses)),
    line = rep(
      in_order(c("Model", "Time course")),
      each = length(times) * length(rows)
    )
  )
  chart(data, ggplot2::aes(.data$time, .data$value)) +
    ggplot2::geom_line(
      ggplot2::aes(colour = .data$line, linewidth = .data$line),
      na.rm = TRUE
    ) +
    ggplot2::scale_colour_manual(
      NULL,
      values = unname(ink[c("orange", "blue")])
    ) +
    ggplot2::scale_linewidth_manual(NULL, values = c(0.9, 0.35)) +
    ggplot2::scale_y_continuous(NULL, n.breaks = 3) +
    ggplot2::facet_wrap(
      "panel",
      ncol = ceiling(length(rows) / 8),
      scales = "free_y"
    ) +
    ggplot2::labs(
      x = "Time (s)",
      subtitle = if (nrow(x$runs) > 1) run_names(x$runs)[run],
      caption = if (is_mistimed(x$timing)) wrap_caption(timing_line(x$timing))
    )
}

plot_timing <- function(x) {
  best <- best_shift(x$timing)
  chart(x$timing, ggplot2::aes(.data$shift, .data$evidence)) +
    ggplot2::geom_vline(xintercept = 0, colour = "grey30", linewidth = 0.3) +
    ggplot2::geom_vline(xintercept = best[!is.na(best)], linetype = "dashed") +
    ggplot2::geom_line(colour = ink[["blue"]]) +
    ggplot2::labs(
      x = "Seconds added to the onsets",
      y = "Log Bayes factor",
      caption = wrap_caption(timing_line(x$timing))
    )
}

#' @rdname neuroica-task-results
#' @exportS3Method ggplot2::autoplot
autoplot.neuroica_task_maps <- function(
  object,
  type = c("maps", "timing"),
  subject = NULL,
  contrast = NULL,
  session = NULL,
  view = c("peak", "mosaic"),
  anatomy = NULL,
  slices = NULL,
  threshold = NULL,
  ...
) {
  check_no_dots(...)
  x <- current(object)
  if (check_choice(type, c("maps", "timing"), "type") == "timing") {
    return(plot_timing(x))
  }
  look <- map_look(x, view, anatomy, slices)
  shown <- task_overlays(
    x,
    utils::head(estimate_places(x, contrast), 30),
    chosen_units(x, subject, session),
    look,
    threshold
  )
  as_ggplot(plot_overlays(shown$overlays, look, shown$titles))
}

# The `overlays` and `titles` of a lone unit's t, from an uncorrected p of
# 0.001, or else of the mean estimate.
task_overlays <- function(x, estimates, units, look, threshold = NULL) {
  titles <- x$components[estimates]
  if (length(units) > 1) {
    means <- lapply(estimates, \(i) {
      colMeans(component_maps(x, i, units), na.rm = TRUE)
    })
    maps <- with_unused(do.call(rbind, means), x$space)
    return(list(
      overlays = strong_overlays(maps, look, "Estimate", threshold),
      titles = paste0(titles, ", mean")
    ))
  }
  if (nrow(x$subjects) > 1) {
    titles <- paste(titles, "in", row_labels(x$subjects)[units])
  }
  maps <- with_unused(unit_task_maps(x, units, "statistic", estimates), x$space)
  freedom <- min(x$freedom[units, estimates], 1e6, na.rm = TRUE)
  threshold <- threshold %||% signif(stats::qt(0.9995, freedom), 2)
  list(overlays = strong_overlays(maps, look, "t", threshold), titles = titles)
}
