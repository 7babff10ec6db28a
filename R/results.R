# What all stored objects share.

new_object <- function(class, ...) {
  structure(
    list(format_version = format_version, made_by = session$versions, ...),
    class = c(class, "neuroica")
  )
}

# A result keeps its study's space, table of runs and timelines, and none of its
# data.
new_result <- function(
  class,
  from,
  ...,
  history = history_of(from),
  mean = from[["mean"]]
) {
  result <- new_object(
    class,
    space = from$space,
    runs = from$runs,
    timelines = from$timelines,
    history = history,
    mean = mean,
    ...
  )
  # Subjects' values may be tested, and a test saves its progress there.
  if (!is.null(result[["subjects"]] %||% from[["subjects"]])) {
    result$cache <- from[["cache"]]
  }
  result
}

# An argument that must be a study or a result of some `class`.
check_result <- function(x, class, arg, noun) {
  x <- current(x)
  if (!inherits(x, class)) {
    abort_input("{.arg {arg}} must be {noun}, not {describe(x)}.")
  }
  x
}

#' Maps and time courses of a result
#'
#' @param x A result of [fit_pca()], [fit_ica()], [group_ica()] or
#'   [dual_regression()]. For a test's maps see [neuroica-test-results].
#' @param what `"maps"`, on the data's scale. For ICA also `"z"`: each value
#'   divided by its standard error, from the voxel's residuals; and
#'   `"thresholded"`, as by [threshold_maps()].
#' @param subject,session,component For a dual regression, either a subject, by
#'   ID or position, with the session if there are several; or a component, by
#'   the number or name that [tidy()][neuroica-tidiers] shows.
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
  x <- current(x)
  with_names_of(x, with_unused(x$maps, x$space))
}

# Maps, with their rows named as the result's components are.
with_names_of <- function(x, maps) {
  with_names(maps, component_dimnames(x), colnames(maps))
}

#' @rdname spatial_maps
#' @export
spatial_maps.neuroica_ica <- function(
  x,
  what = c("maps", "z", "thresholded"),
  ...
) {
  check_no_dots(...)
  x <- current(x)
  maps <- x$maps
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
  with_names_of(x, with_unused(maps, x$space))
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
  x <- current(x)
  if (is.null(subject) == is.null(component)) {
    abort_input("Give either {.arg subject} or {.arg component}.")
  }
  units <- in_session(x$subjects, session)
  if (is.null(component)) {
    return(unit_maps(x, find_subject(x$subjects, units, subject)))
  }
  maps <- component_maps(x, component_place(component, x), units)
  rownames(maps) <- x$subjects$subject[units]
  with_unused(maps, x$space)
}

unit_maps <- function(x, unit) {
  with_names_of(x, with_unused(subject_maps(x, unit), x$space))
}

#' @export
time_courses.neuroica_fit <- function(x, ...) {
  check_no_dots(...)
  x <- current(x)
  per_run(x, with_names(x$time_courses, columns = component_dimnames(x)))
}

# A group's rows come back as a list of runs.
per_run <- function(fit, values) {
  if (fit$is_group) split_by_run(values, fit$runs) else values
}
