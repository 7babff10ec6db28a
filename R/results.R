# What all stored objects share.

# Raise this when an object's fields change. Version 2 only added fields, and
# their readers take NULL for "not recorded": `history`, `made_by`, a source's
# `displacement` and `start_time`, a fit's `k_was_chosen`, a dual regression's
# `course_means` and `error_factors`, and a contrast's `alternative`. So version
# 1 needs no migration.
format_version <- 2L

new_object <- function(class, ...) {
  structure(
    list(format_version = format_version, made_by = session$versions, ...),
    class = c(class, "neuroica")
  )
}

# A result keeps its study's space and table of runs, and none of its data.
new_result <- function(class, from, ..., history = history_of(from)) {
  new_object(
    class,
    space = from$space,
    runs = from$runs,
    history = history,
    ...
  )
}

# A result with values for each subject of a dual regression.
new_subject_result <- function(class, dual, ...) {
  shared <- c(
    "k",
    "components",
    "subjects",
    "participants",
    "numbered",
    "excluded",
    "options"
  )
  result <- new_result(class, dual, ...)
  result[shared] <- dual[shared]
  result
}

check_version <- function(x) {
  if (!is_count(x$format_version, max = format_version)) {
    abort_input(c(
      "This object has format version {describe(x$format_version)}, and this
       neuroica reads up to version {format_version}.",
      i = "Update the package."
    ))
  }
  x
}

# data.frame(), without its cost or its changes to names.
new_table <- function(...) {
  columns <- list(...)
  list2DF(lapply(columns, rep, length.out = max(lengths(columns))))
}

#' Maps and time courses of a result
#'
#' @param x A result of [fit_pca()], [fit_ica()], [group_ica()] or
#'   [dual_regression()]. For a test's maps see [neuroica-test-results].
#' @param what `"maps"`, on the data's scale. For ICA also `"z"`: each value
#'   divided by its standard error, from the voxel's residuals; and
#'   `"thresholded"`, as by [threshold_maps()].
#' @param subject,session,component For a dual regression, either a subject, by
#'   ID or position, with the session if there are several; or a component.
#' @param ... Not used.
#' @return `spatial_maps()` returns components by voxels, or for one component
#'   of a dual regression subjects by voxels. `time_courses()` returns time by
#'   components, or for a group fit or a dual regression a list of these, one
#'   for each run.
#' @export
#' @examples
#' fit <- fit_ica(lab_data()$run, k = 2, seed = 1)
#' dim(spatial_maps(fit))
#' dim(time_courses(fit))
spatial_maps <- function(x, ...) {
  UseMethod("spatial_maps")
}

#' @rdname spatial_maps
#' @export
time_courses <- function(x, ...) {
  UseMethod("time_courses")
}

#' @export
spatial_maps.default <- function(x, ...) abort_no_components(x)

#' @export
time_courses.default <- function(x, ...) abort_no_components(x)

abort_no_components <- function(x) {
  abort_input(
    "{.arg x} must be a fit, a dual regression or for maps a test, not
     {describe(x)}."
  )
}

#' @rdname spatial_maps
#' @export
spatial_maps.neuroica_pca <- function(x, what = "maps", ...) {
  check_no_dots(...)
  check_choice(what, "maps", "what")
  with_unused(check_version(x)$maps, x$space)
}

#' @rdname spatial_maps
#' @export
spatial_maps.neuroica_ica <- function(
  x,
  what = c("maps", "z", "thresholded"),
  ...
) {
  check_no_dots(...)
  maps <- check_version(x)$maps
  what <- check_choice(what, c("maps", "z", "thresholded"), "what")
  if (what == "thresholded") {
    return(structure(threshold_maps(x), mixture = NULL))
  }
  if (what == "z") {
    maps <- z_maps(x) %||%
      abort_input(c(
        "The components leave no residuals, so there are no z maps.",
        i = "Fit a smaller {.arg k}."
      ))
  }
  with_unused(maps, x$space)
}

#' @rdname spatial_maps
#' @export
spatial_maps.neuroica_dual <- function(
  x,
  what = "maps",
  subject = NULL,
  component = NULL,
  session = NULL,
  ...
) {
  check_no_dots(...)
  check_choice(what, "maps", "what")
  check_version(x)
  if (is.null(subject) == is.null(component)) {
    abort_input("Give either {.arg subject} or {.arg component}.")
  }
  units <- in_session(x$subjects, session)
  if (is.null(component)) {
    unit <- find_subject(x$subjects, units, subject)
    maps <- subject_maps(x, unit)
    rownames(maps) <- if (is.character(x$components)) x$components
  } else {
    row <- find_component(x$components, component)
    maps <- component_maps(x, row, units)
    rownames(maps) <- x$subjects$subject[units]
  }
  with_unused(maps, x$space)
}

#' @export
time_courses.neuroica_fit <- function(x, ...) {
  check_no_dots(...)
  per_run(x, check_version(x)$time_courses)
}

#' @export
time_courses.neuroica_dual <- function(x, ...) {
  check_no_dots(...)
  check_version(x)$time_courses
}

# A group's rows come back as a list of runs.
per_run <- function(fit, values) {
  if (fit$is_group) split_by_run(values, fit$runs) else values
}
