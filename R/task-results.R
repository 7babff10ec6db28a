#' Read a task's fit
#'
#' The tables, maps and figures of a result of [fit_task()].
#'
#' | Result | `type` of figure, the default first |
#' |---|---|
#' | Of a series | `"estimate"`; `"model"`, one run's time courses over their
#' least-squares fits; `"timing"`, the evidence for each shift of the events |
#' | Of a study | `"maps"`, a subject's t or the subjects' mean estimate;
#' `"timing"` |
#'
#' [write_maps()] takes the arguments of `spatial_maps()`, or a folder, which
#' gets each subject's estimate and t for each contrast.
#'
#' @param x,object A result of [fit_task()].
#' @param what The kind of map: `"statistic"`, which is t; `"estimate"`;
#'   `"std_error"`; `"p"`, two-sided and uncorrected; or the whole model's
#'   `"r_squared"` or `"autocorrelation"`.
#' @param subject,session A subject, by ID or position, and the session if there
#'   are several.
#' @param contrast Conditions or contrasts, by name. `NULL` is the contrasts, or
#'   without any the conditions.
#' @param type What to draw: see the table.
#' @param run The run to draw.
#' @inheritParams autoplot
#' @param ... Not used.
#' @return `tidy()` has a row for each `subject` and `condition`, with the
#'   participants' columns. Contrasts follow the conditions, and are also named
#'   in `contrast`. Values are `NA` for a condition that a subject never had.
#'
#'   For a series it has those rows for each `component`, with the `estimate`,
#'   its `std.error`, t as `statistic`, `df` and the uncorrected `p.value`.
#'   `r.squared` is the share of the cleaned time course that the whole task
#'   explains. For a study it has the values and the place of each map's
#'   strongest voxel.
#'
#'   `spatial_maps()` has a row for each contrast of one subject, or for each
#'   subject. `glance()` has the `shift` of the events that fits best, in
#'   seconds, or `NA` if no response is clear.
#' @name neuroica-task-results
#' @examples
#' lab <- lab_data()
#' onsets <- seq(20, 380, by = 40)
#' events <- data.frame(onset = onsets, duration = 0, trial_type = 1:2)
#' task <- fit_task(dual_regression(lab$run, lab$maps), events, tr = 2)
#' glance(task)
#' plot(task, type = "model")
NULL

# The columns that tell the estimates.
estimate_columns <- function(x) {
  labels <- estimate_labels(x)
  is_contrast <- seq_along(labels) > length(x$conditions)
  c(
    list(condition = labels),
    if (any(is_contrast)) list(contrast = ifelse(is_contrast, labels, NA))
  )
}

#' @rdname neuroica-task-results
#' @export
tidy.neuroica_task <- function(x, ...) {
  x <- current(x)
  n <- length(estimate_labels(x))
  flat <- \(values) c(aperm(values))
  columns <- c(
    component_columns(x, rep(x$components, each = n)),
    estimate_columns(x),
    list(estimate = flat(x$estimates))
  )
  # Formats before 5 kept only the estimates.
  if (!is.null(x[["errors"]])) {
    columns$std.error <- flat(x$errors)
    columns$statistic <- columns$estimate / columns$std.error
    columns$df <- flat(x$freedom)
    columns$p.value <- 2 * stats::pt(-abs(columns$statistic), columns$df)
    columns$r.squared <- rep(c(t(x$r_squared)), each = n)
  }
  subject_rows(x, columns)
}

#' @rdname neuroica-task-results
#' @export
glance.neuroica_task <- function(x, ...) {
  x <- current(x)
  glance_sizes(
    x,
    k = x$k,
    conditions = length(x$conditions),
    contrasts = nrow(x$contrasts),
    shift = best_shift(x[["timing"]])
  )
}

#' @export
glance.neuroica_task_maps <- function(x, ...) {
  sizes <- glance.neuroica_task(x)
  sizes[names(sizes) != "k"]
}

task_lines <- function(x) {
  c(
    toString(c(
      count_of(length(x$conditions), "condition"),
      if (nrow(x$contrasts) > 0) count_of(nrow(x$contrasts), "contrast"),
      if (isTRUE(x$derivative)) "with derivatives",
      if (isTRUE(x$shift != 0)) sprintf("onsets shifted by %g s", x$shift)
    )),
    timing_line(x[["timing"]])
  )
}

#' @export
overview.neuroica_task <- function(x) {
  means <- colMeans(x$estimates, na.rm = TRUE)
  new_overview(
    heading(x, "Task", task_lines(x), "Mean estimates:"),
    list2DF(c(
      component_columns(x),
      stats::setNames(lapply(asplit(means, 2), c), estimate_labels(x)),
      if (!is.null(x[["r_squared"]])) list(r.squared = colMeans(x$r_squared))
    ))
  )
}

#' @export
report_results.neuroica_task <- function(x, look) {
  # A condition keeps its name, also if that is "motion" or "x".
  headings <- table_headings[!names(table_headings) %in% estimate_labels(x)]
  c(
    overview_html(x, headings = headings),
    html_figure(ggplot2::autoplot(x), "Each subject's estimates", 3.5),
    if (!is.null(x[["events"]])) {
      shown <- utils::head(order(-colMeans(x$r_squared)), 6)
      html_figure(
        plot_task_model(x, sort(shown), 1),
        "The time courses that the task explains best, over their models",
        1.2 + 0.9 * length(shown)
      )
    },
    timing_html(x)
  )
}

timing_html <- function(x) {
  if (!is.null(x[["timing"]])) {
    html_figure(
      plot_timing(x),
      "The evidence for each shift of the events",
      2.6
    )
  }
}

#' @export
as_step.neuroica_task <- function(x) {
  fields <- c(
    "conditions",
    "contrasts",
    "derivative",
    "shift",
    "timing",
    "is_pooled"
  )
  list(features = new_step(x, fields))
}

#' @export
as_step.neuroica_task_maps <- as_step.neuroica_task

#' @export
methods_text.neuroica_task <- function(step, series = "The time courses were") {
  c(
    sprintf(
      "%s regressed on the events of %s, convolved with a double-gamma
       response%s, with first-order autoregressive noise%s.",
      series,
      and_list(step$conditions),
      if (isTRUE(step$derivative)) " and its temporal derivative" else "",
      if (isTRUE(step$is_pooled)) {
        ", whose coefficient was pooled over neighbours"
      } else {
        ""
      }
    ),
    if (isTRUE(step$shift != 0)) {
      sprintf("The onsets were shifted by %g s.", step$shift)
    },
    if (NROW(step$contrasts) > 0) {
      sprintf(
        "The %s %s.",
        if (nrow(step$contrasts) > 1) "contrasts were" else "contrast was",
        and_list(contrast_sums(step$contrasts))
      )
    },
    if (is_mistimed(step$timing)) timing_line(step$timing)
  )
}

#' @export
methods_text.neuroica_task_maps <- function(step) {
  methods_text.neuroica_task(step, "Every voxel's series was")
}

# Each contrast's label, with its weights where the label does not tell them.
contrast_sums <- function(weights) {
  vapply(
    rownames(weights),
    function(label) {
      own <- weights[label, ]
      if (
        identical(unname(text_weights(label, colnames(weights))), unname(own))
      ) {
        return(label)
      }
      terms <- sprintf("%s %.3g", colnames(weights), own)[own != 0]
      sprintf("%s (%s)", label, toString(terms))
    },
    ""
  )
}
