# The two regressions' solvers, which denoising and prediction use too.

require_volumes <- function(study, k) {
  require_voxels(study)
  short <- run_labels(study)[study$runs$freedom < k]
  if (length(short) > 0) {
    abort_input(
      "A run needs more volumes than the {k} networks, after those that cleaning
       uses up, and {short} {?has/have} too few."
    )
  }
}

# Stage 1's regression: the `voxels` it reads, and its `matrix`.
volume_solver <- function(maps, space, weights = NULL, intercept = TRUE) {
  columns <- covered_columns(maps, space)
  list(
    voxels = space$voxels[columns],
    matrix = map_solver(
      keep_columns(maps, columns),
      weights[columns],
      intercept
    ),
    names = rownames(maps)
  )
}

# Stage 1: the time courses in each run.
regress_volumes <- function(study, solver, centred = TRUE) {
  data <- study_data(study, voxels = solver$voxels, centred = centred)
  courses <- core(cpp_combine_voxels, data, solver$matrix)
  colnames(courses) <- solver$names
  split_by_run(courses, study$runs)
}

# The matrix that turns a volume into its coefficients on the maps, by least
# squares with voxels multiplied by `weights`.
map_solver <- function(maps, weights, intercept, place = "the data's voxels") {
  weigh <- function(x) {
    if (all(weights == 1)) x else x * rep(weights, each = nrow(x))
  }
  fit <- core(cpp_least_squares, weigh(maps), in_rows = TRUE, intercept)
  collinear <- as.character(component_labels(maps)[fit$collinear])
  if (length(collinear) > 0) {
    abort_input(c(
      "Within {place}, {cli::qty(collinear)}map{?s} {collinear}
       {?is constant/are
       duplicates, constant or collinear}.",
      i = "Remove one. Maps that add up to a constant are collinear too."
    ))
  }
  weigh(fit$solver)
}

map_sizes <- function(maps) {
  known <- if (anyNA(maps)) replace(maps, is.na(maps), 0) else maps
  stats::setNames(
    sqrt(c(times(known^2, matrix(1, ncol(maps))))),
    component_labels(maps)
  )
}

course_solver <- function(course, label, sizes) {
  # What rounding leaves of an absent network must not pass for a time course.
  strengths <- column_sds(course) * sizes
  absent <- strengths < 1e-7 * max(strengths)
  if (any(absent)) {
    course[, absent] <- 0
  }
  fit <- core(cpp_least_squares, course, in_rows = FALSE, intercept = TRUE)
  collinear <- names(sizes)[fit$collinear]
  if (length(collinear) > 0) {
    abort_input(c(
      "In {label}, the time course{cli::qty(collinear)}{?s} of {collinear}
       {?is constant/are collinear}.",
      i = "The run has too low a rank for this many networks."
    ))
  }
  fit$solver
}
