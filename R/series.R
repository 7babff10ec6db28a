# A series is the time courses of some components in each run of a study, with
# the runs' timelines and subjects. connectivity(), fit_task() and tests of
# amplitudes take any.

new_series <- function(class, study, components, time_courses, ...) {
  new_result(
    c(class, "neuroica_series"),
    study,
    k = length(components),
    components = components,
    subjects = subject_units(study$runs)$table,
    participants = study$participants,
    numbered = study$numbered,
    excluded = study$excluded,
    options = all_cleaning(study),
    time_courses = time_courses,
    amplitude = amplitudes(time_courses, study),
    ...
  )
}

# Each run's repetition time: the user's `tr`, or else its own.
series_tr <- function(x, tr, purpose) {
  if (is.null(tr)) {
    trusted_tr(x$timelines, purpose)
  } else {
    check_tr(tr, nrow(x$runs))
  }
}

# A result with values for each subject of a series.
new_subject_result <- function(class, series, ...) {
  shared <- c(
    "k",
    "components",
    "subjects",
    "participants",
    "numbered",
    "excluded",
    "options"
  )
  result <- new_result(class, series, ...)
  result[shared] <- series[shared]
  result$annotations <- series[["annotations"]]
  result$noun <- series[["noun"]]
  result
}

# Units x components.
amplitudes <- function(courses, study) {
  each_run <- Map(course_amplitudes, courses, course_freedom(study$timelines))
  values <- do.call(rbind, each_run)
  weights <- study$runs$freedom
  # A run that lacks a region has no say in it.
  average_runs(finite_or_zero(values), weights, study$runs) /
    if (anyNA(values)) {
      shares <- average_runs(!is.na(values), weights, study$runs)
      replace(shares, shares == 0, NA)
    } else {
      1
    }
}

# Cleaning takes a share of the sum of squares with each degree of freedom.
# Dividing by the number of volumes would make a censored run seem weaker.
course_amplitudes <- function(courses, freedom) {
  column_sds(courses) * sqrt((nrow(courses) - 1) / freedom)
}

#' @export
time_courses.neuroica_series <- function(x, ...) {
  check_no_dots(...)
  current(x)$time_courses
}

#' @rdname neuroica-tidiers
#' @export
tidy.neuroica_series <- function(x, ...) {
  x <- current(x)
  subject_rows(x, c(component_columns(x), list(amplitude = c(t(x$amplitude)))))
}

#' @rdname neuroica-tidiers
#' @export
glance.neuroica_series <- function(x, ...) glance_sizes(x, k = x$k)

# R picks a method before current() has made an older dual regression a series.
#' @export
time_courses.neuroica_dual <- time_courses.neuroica_series

#' @export
tidy.neuroica_dual <- tidy.neuroica_series

#' @export
glance.neuroica_dual <- glance.neuroica_series

# A table of these columns, with as many rows for each subject, between the IDs
# and the participants' columns.
subject_rows <- function(x, columns) {
  table <- do.call(new_table, columns)
  unit <- rep(seq_len(nrow(x$subjects)), each = nrow(table) / nrow(x$subjects))
  others <- as.list(x$participants[unit, , drop = FALSE])
  taken <- names(others) %in% names(table)
  names(others)[taken] <- paste0("participant_", names(others)[taken])
  list2DF(c(x$subjects[unit, , drop = FALSE], table, others))
}

#' @export
test_input.neuroica_series <- function(x, what, components, mask) {
  if (what != "amplitude") {
    require_maps(what)
  }
  x <- series_among(x, analysed_components(x, components))
  x <- complete_series(x, "A test of amplitudes")
  factors <- amplitude_factors(x)
  feature_input(
    x,
    x$amplitude / (factors %||% 1),
    new_space(feature_grid(x$components, "amplitude")),
    mask,
    is_evened = !is.null(factors)
  )
}
