#' Responses to a task, of networks or of voxels
#'
#' Regresses each run on its events, convolved with a haemodynamic response. For
#' a series it fits each network's or region's time course. For a study it fits
#' the same model to every voxel or vertex.
#'
#' @section Events:
#' A table has an `onset` and a `duration` in seconds, and the condition as
#' `trial_type`. Without that, a column `condition`, `stim_type` or `event_type`
#' serves, and with no such column all events are one condition. A `modulation`
#' column multiplies each event's response.
#'
#' A row whose condition, onset or modulation is `n/a` is left out, unless its
#' whole condition has no modulation. A duration of `n/a` is 0. A row that
#' repeats another counts once.
#'
#' The file's first volume, even if it was dropped, is at the `StartTime` of its
#' sidecar, else at its header's `toffset` or `SeriesStart`, and else at 0 s.
#' Volumes that XCP-D or [write_runs()] left out keep their places in time.
#'
#' @section The model:
#' The response is the Gamma(6) density minus a sixth of the Gamma(16) density,
#' for 30 s, scaled as in the lab: its samples at 0, 2, ... s peak at 1. An
#' event with a `duration` of 0 adds one response, and a longer one adds one for
#' each second. So an estimate is the peak that a brief event, or one second of
#' stimulation, evokes. The regressors are cleaned as the data were. No drift is
#' added, so give [fmri_study()] a `high_pass`.
#'
#' The fit is by generalised least squares with first-order autoregressive
#' noise. Its coefficient is found for each run and series by restricted maximum
#' likelihood, to the nearest 0.05. Voxels and vertices pool that likelihood
#' with their neighbours, by a Gaussian of 8 mm FWHM, or of 3 voxels if that is
#' less. A subject's runs are averaged within session, with weights by how much
#' of each condition they hold. The degrees of freedom are Satterthwaite's, and
#' allow for the coefficient's error.
#'
#' If a run's residuals lack the highest frequencies, another program filtered
#' it, and those frequencies are left out of the model. Otherwise a subject's t
#' and p rest on that model of the noise, and are somewhat too bold for blocks
#' where slow noise lies under white noise. [group_test()] uses only the
#' estimates, and does not depend on it.
#'
#' @section The check of timing:
#' Onsets are often off by the dummy volumes, or already allow for the
#' response's delay, and either can turn a response's sign. So the events are
#' tried up to 12 s earlier and later, in all the runs together. There is a
#' warning if a shift of over 2 s fits clearly better. Nothing is shifted unless
#' you give `shift`.
#'
#' @section Testing groups:
#' [group_test()] tests each of the `contrasts`, or without any each condition.
#' Its `contrast` chooses among those, or is a new one. With `condition` in its
#' formula the conditions are repeated measures, as in
#' `group_test(fit, ~ group * condition)`. If the participants have a column of
#' that name it is theirs, and the task's conditions are `trial_type`.
#'
#' @param x A result of [dual_regression()] or [parcellate()]. Or a study, or
#'   anything else that [fmri_study()] takes.
#' @param events A data frame or a CSV or TSV file for each run, or one for all.
#'   They are paired with the runs by their names or file names (see
#'   [neuroica-pairing]), and one table may hold many runs' events in rows with
#'   a `subject`, `session` or `run`. `NULL` takes those that [find_runs()]
#'   found.
#' @param tr The repetition time in seconds, if not the study's.
#' @param contrasts Weighted sums of the conditions, as texts such as
#'   `"face - house"` or `c(faces = "face - (house + chair) / 2")`. A name that
#'   could be read otherwise goes in backticks.
#' @param derivative Add each condition's temporal derivative, which takes up
#'   responses that are a second or so early or late?
#' @param condition The name of the events' column that holds the conditions.
#'   `NA` makes all events one condition.
#' @param shift Seconds to add to every onset.
#' @return For a series a `neuroica_task`, and for a study a
#'   `neuroica_task_maps`. [neuroica-task-results] shows how to read and draw
#'   them.
#' @export
#' @examples
#' lab <- lab_data()
#' events <- data.frame(
#'   onset = seq(20, 380, by = 40),
#'   duration = 0,
#'   trial_type = c("first", "second")
#' )
#' subjects <- dual_regression(lab$run, lab$maps)
#' tidy(fit_task(subjects, events, tr = 2, contrasts = "first - second"))
#'
#' voxels <- fit_task(lab$run, events, tr = 2, contrasts = "first - second")
#' range(spatial_maps(voxels, "statistic", contrast = "first - second"))
fit_task <- function(
  x,
  events = NULL,
  tr = NULL,
  contrasts = NULL,
  derivative = FALSE,
  condition = NULL,
  shift = 0
) {
  check_flag(derivative, "derivative")
  check_number(shift, "shift", -3600, 3600)
  if (
    !is.null(condition) &&
      !rlang::is_string(condition) &&
      !isTRUE(is.na(condition))
  ) {
    abort_input(
      "{.arg condition} must be a column's name, not {describe(condition)}."
    )
  }
  model <- \(x) {
    task_model(x, events, tr, contrasts, derivative, condition, shift)
  }
  fit_responses(current(x), model)
}

# `model(x)` makes the task's model for a series or a study.
fit_responses <- function(x, model) UseMethod("fit_responses")

#' @export
fit_responses.default <- function(x, model) fit_responses(as_study(x), model)

#' @export
fit_responses.neuroica <- function(x, model) {
  abort_input(
    "{.arg x} must be a dual regression, region series or a study, not
     {describe(x)}."
  )
}

#' @export
fit_responses.neuroica_series <- function(x, model) {
  x <- complete_series(x, "A task")
  model <- model(x)
  series <- \(runs) x$time_courses[runs]
  x <- with_found_filters(x, model, series)
  data <- function(run) {
    values <- core(cpp_matrix_run, x$time_courses[[run]], seq_len(x$k))
    list(runs = list(values), gains = 1, voxels = seq_len(x$k), centred = TRUE)
  }
  fits <- fit_units(model, x, data, identity)
  rows <- \(name) do.call(rbind, lapply(fits, \(fit) fit[[name]]))
  # Units x components x estimates.
  stacked <- function(name) {
    values <- array(
      rows(name),
      c(length(estimate_labels(model)), length(fits), x$k)
    )
    aperm(values, c(2, 3, 1))
  }
  by_run <- order(order(subject_units(x$runs)$of_run))
  task <- new_subject_result(
    "neuroica_task",
    x,
    estimates = stacked("estimates"),
    errors = stacked("errors"),
    freedom = stacked("freedom"),
    r_squared = rows("r_squared"),
    autocorrelation = rows("autocorrelation")[by_run, , drop = FALSE],
    time_courses = x$time_courses,
    timing = check_timing(model, x, series)
  )
  replace(task, names(model), model)
}
