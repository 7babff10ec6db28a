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

# Stage 1 of dual regression, as volume_solver() gives it, with the maps'
# `sizes`.
stage_one_solver <- function(maps, space, weights) {
  solver <- if (!is.null(attr(maps, "labels"))) {
    region_mean_solver(maps, space, weights)
  } else {
    volume_solver(maps, space, weights, "volume")
  }
  c(solver, list(sizes = map_sizes(maps)))
}

# An intercept would take the mean of the unlabelled voxels, however few, from
# every region, and so make them all correlate.
region_mean_solver <- function(maps, space, weights) {
  shares <- keep_columns(maps, space$used)
  if (!is.null(weights)) {
    shares <- shares * rep(weights[space$used]^2, each = nrow(maps))
  }
  list(
    voxels = used_voxels(space),
    matrix = shares / rowSums(shares),
    names = rownames(maps)
  )
}

# A regression of volumes on maps: the `voxels` it reads, and its `matrix`.
volume_solver <- function(maps, space, weights, intercept) {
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
# squares with voxels multiplied by `weights`. The `intercept` is "none", a
# constant in the "volume", or a constant in the "weighted" volume.
map_solver <- function(maps, weights, intercept, place = "the data's voxels") {
  is_weighted <- any(weights != 1)
  weigh <- \(x) if (is_weighted) x * rep(weights, each = nrow(x)) else x
  own <- seq_len(nrow(maps))
  adds_row <- is_weighted && intercept == "volume"
  fit <- core(
    cpp_least_squares,
    weigh(if (adds_row) rbind(maps, 1) else maps),
    in_rows = TRUE,
    intercept = !adds_row && intercept != "none"
  )
  collinear <- as.character(component_labels(maps)[own %in% fit$collinear])
  if (length(collinear) > 0) {
    abort_input(c(
      "Within {place}, {cli::qty(collinear)}map{?s} {collinear}
       {?is constant/are
       duplicates, constant or collinear}.",
      i = "Remove one. Maps that add up to a constant are collinear too."
    ))
  }
  weigh(if (adds_row) fit$solver[own, , drop = FALSE] else fit$solver)
}

map_sizes <- function(maps) {
  known <- if (anyNA(maps)) replace(maps, is.na(maps), 0) else maps
  stats::setNames(
    sqrt(c(times(known^2, matrix(1, ncol(maps))))),
    component_labels(maps)
  )
}

# `strengths` are the sizes of the networks' shares of the data, named by them.
course_solver <- function(course, label, strengths) {
  # What rounding leaves of an absent network must not pass for a time course.
  absent <- strengths < 1e-7 * max(strengths)
  if (any(absent)) {
    course[, absent] <- 0
  }
  fit <- core(cpp_least_squares, course, in_rows = FALSE, intercept = TRUE)
  collinear <- names(strengths)[fit$collinear]
  if (length(collinear) > 0) {
    abort_input(c(
      "In {label}, the time course{cli::qty(collinear)}{?s} of {collinear}
       {?is constant/are collinear}.",
      i = "The run has too low a rank for this many networks."
    ))
  }
  fit$solver
}
