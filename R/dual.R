#' Dual regression
#'
#' Finds each subject's version of a set of networks. Stage 1 regresses each
#' volume on the networks' maps, both centred over voxels, and gives time
#' courses. Stage 2 regresses each voxel on those time courses, both centred
#' over time, and gives maps.
#'
#' A network's amplitude is the standard deviation of its time course. A
#' subject's runs within a session are averaged, maps and amplitudes alike,
#' with weights by their degrees of freedom (volumes minus one).
#'
#' @inheritParams fit_pca
#' @param networks A fit, a components by voxels matrix, or a 4-D image on the
#'   data's grid in any storage order. Voxels outside a fit's mask, or `NA` in
#'   any map, are left out of stage 1 only.
#' @param normalize Scale the time courses to unit standard deviation before
#'   stage 2, so that maps carry amplitude as well as shape? This is FSL's
#'   `des_norm = 1`. [time_courses()] is never normalised.
#' @return A `neuroica_dual`, to be read with [spatial_maps()],
#'   [time_courses()] and [tidy()][neuroica-tidiers]. Maps are kept in single
#'   precision.
#' @export
#' @examples
#' study <- simulate_study(effect = 0.5, seed = 1)
#' subjects <- dual_regression(study, group_ica(study, k = 5, seed = 1))
#' first <- subset(tidy(subjects), component == 1)
#' summary(lm(amplitude ~ group, first))$coefficients
#' dim(spatial_maps(subjects, subject = "sub-01"))
dual_regression <- function(x, networks, normalize = TRUE) {
  check_flag(normalize, "normalize")
  force(networks)
  study <- as_study(x)
  maps <- maps_on(networks, study$space, "networks")
  require_volumes(study, nrow(maps))
  courses <- regress_volumes(study, maps)
  deviations <- lapply(courses, \(course) apply(course, 2, stats::sd))
  solvers <- Map(
    course_solver,
    courses,
    run_labels(study),
    list(map_sizes(maps))
  )

  units <- subject_units(study$runs)
  freedom <- run_freedom(study$runs)
  subject_maps <- vector("list", nrow(units$table))
  for (unit in cli::cli_progress_along(subject_maps, "Finding subject maps")) {
    runs <- which(units$of_run == unit)
    shares <- proportions(freedom[runs])
    weighted <- Map(`*`, deviations[runs], shares)
    # The mean of the runs' maps is one product with their solvers side by side.
    solver <- Map(`*`, solvers[runs], if (normalize) weighted else shares)
    subject_maps[[unit]] <- core(
      cpp_combine_volumes,
      study_data(study, runs),
      do.call(cbind, unname(solver))
    )
  }
  new_result(
    "neuroica_dual",
    study,
    k = nrow(maps),
    components = component_labels(maps),
    subjects = units$table,
    participants = study$participants,
    numbered = study$numbered,
    networks = maps,
    time_courses = courses,
    amplitude = average_runs(do.call(rbind, deviations), freedom, study$runs),
    maps = subject_maps,
    normalize = normalize
  )
}

require_volumes <- function(study, k) {
  require_voxels(study)
  short <- run_labels(study)[study$runs$volumes <= k]
  if (length(short) > 0) {
    abort_input(
      "A run needs more volumes than the {k} networks, and {short} {?has/have}
       too few."
    )
  }
}

# Stage 1: the time courses of `maps` in each run.
regress_volumes <- function(
  study,
  maps,
  weights = NULL,
  intercept = TRUE,
  centred = TRUE
) {
  columns <- covered_columns(maps, study$space)
  if (length(columns) < ncol(maps)) {
    maps <- maps[, columns, drop = FALSE]
  }
  data <- study_data(
    study,
    voxels = study$space$voxels[columns],
    centred = centred
  )
  courses <- core(
    cpp_combine_voxels,
    data,
    map_solver(maps, weights[columns], intercept)
  )
  colnames(courses) <- rownames(maps)
  split_by_run(courses, study$runs)
}

# The matrix that turns a volume into its coefficients on the maps, by least
# squares with voxels multiplied by `weights`.
map_solver <- function(maps, weights, intercept) {
  weigh <- function(x) {
    if (is.null(weights)) x else x * rep(weights, each = nrow(x))
  }
  fit <- core(cpp_least_squares, weigh(maps), intercept)
  collinear <- as.character(component_labels(maps)[fit$collinear])
  if (length(collinear) > 0) {
    abort_input(c(
      "Within the data's voxels, map{?s} {collinear} {?is constant/are
       duplicates, constant or collinear}.",
      i = "Remove one. Maps that add up to a constant are collinear too."
    ))
  }
  weigh(fit$solver)
}

map_sizes <- function(maps) {
  stats::setNames(sqrt(rowSums(maps^2, na.rm = TRUE)), component_labels(maps))
}

course_solver <- function(course, label, sizes) {
  # What rounding leaves of an absent network must not pass for a time course.
  strengths <- sqrt(colSums(course^2)) * sizes
  course[, strengths < 1e-7 * max(strengths)] <- 0
  fit <- core(cpp_least_squares, t(course), TRUE)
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
