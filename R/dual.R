#' Dual regression
#'
#' Finds each subject's version of a set of networks. Stage 1 regresses each
#' volume on the networks' maps, both centred over voxels, and gives time
#' courses. Stage 2 regresses each voxel on those time courses, both centred
#' over time, and gives maps.
#'
#' A network's amplitude is the standard deviation of its time course. A
#' subject's runs within a session are averaged, maps and amplitudes alike,
#' with weights by their degrees of freedom.
#'
#' @inheritParams fit_pca
#' @param networks A fit, a components by voxels matrix, a 4-D image, or a label
#'   image, which gives a map for each label. An image on another grid is
#'   resampled by the affines, with a message. It must be in the data's space.
#'   Voxels outside a fit's mask or an image's grid, or `NA` in any map, are
#'   left out of stage 1 only.
#' @param normalize Scale the time courses to unit standard deviation before
#'   stage 2, so that maps carry amplitude as well as shape? This is FSL's
#'   `des_norm = 1`. [time_courses()] is never normalised.
#' @return A `neuroica_dual`, to be read with [spatial_maps()],
#'   [time_courses()] and [tidy()][neuroica-tidiers]. Maps are kept in single
#'   precision. If they need over `options(neuroica.maps_bytes)`, by default
#'   4 GB, they are kept in the study's `cache`, which must then stay in place.
#' @export
#' @examples
#' study <- simulate_study(effect = 0.5, seed = 1)
#' subjects <- dual_regression(study, group_ica(study, k = 5, seed = 1))
#' first <- subset(tidy(subjects), component == 1)
#' summary(lm(amplitude ~ group, first))$coefficients
#' dim(spatial_maps(subjects, subject = "sub-01"))
dual_regression <- function(x, networks, normalize = TRUE) {
  subject_networks(x, networks, "networks", normalize, "regression")
}

# What dual regression and guided ICA share.
subject_networks <- function(x, networks, arg, normalize, method) {
  check_flag(normalize, "normalize")
  force(networks)
  study <- as_study(x)
  maps <- maps_on(networks, study$space, arg)
  require_volumes(study, nrow(maps))
  units <- subject_units(study$runs)
  folder <- maps_folder(study, nrow(units$table), nrow(maps))
  # The chunks do not depend on the plan, so neither does the rounding.
  chunks <- lapply(in_chunks(seq_len(nrow(units$table)), 10), \(own) {
    which(units$of_run %in% own)
  })
  parts <- lapply(chunks, study_part, study = study)
  # Making the solver also checks the maps.
  solver <- volume_solver(maps, study$space)
  solver$sizes <- map_sizes(maps)
  results <- on_workers(
    parts,
    if (method == "guided") guide_subjects else regress_subjects,
    if (method == "guided") maps else solver,
    normalize,
    folder,
    stage = "Finding subject maps",
    distribute = has_workers() && !anyNA(study$store$files)
  )
  gathered <- \(name) do.call(c, lapply(results, \(result) result[[name]]))
  courses <- gathered("courses")[order(unlist(chunks))]
  new_result(
    "neuroica_dual",
    study,
    k = nrow(maps),
    components = component_labels(maps),
    subjects = units$table,
    participants = study$participants,
    numbered = study$numbered,
    excluded = study$excluded,
    options = study$options,
    cleanings = lapply(study$sources, \(source) source$cleaning),
    networks = maps,
    time_courses = courses,
    amplitude = amplitudes(courses, study$runs),
    maps = gathered("maps"),
    method = method,
    normalize = normalize
  )
}

column_sds <- function(x) apply(x, 2, stats::sd)

# Units x components.
amplitudes <- function(courses, runs) {
  average_runs(do.call(rbind, lapply(courses, column_sds)), runs$freedom, runs)
}

# Both stages, for a part of a study that has all the runs of its subjects.
regress_subjects <- function(part, solver, normalize, folder) {
  courses <- regress_volumes(part, solver)
  solvers <- Map(course_solver, courses, run_labels(part), list(solver$sizes))
  maps <- lapply(
    split(seq_along(courses), subject_units(part$runs)$of_run),
    function(runs) {
      weights <- proportions(part$runs$freedom[runs])
      if (normalize) {
        weights <- Map(`*`, lapply(courses[runs], column_sds), weights)
      }
      # The mean of the runs' maps is one product with their solvers side by
      # side.
      joined <- do.call(cbind, unname(Map(`*`, solvers[runs], weights)))
      keep_maps(
        core(cpp_combine_volumes, study_data(part, runs), joined),
        folder
      )
    }
  )
  list(courses = courses, maps = unname(maps))
}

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
    if (is.null(weights)) x else x * rep(weights, each = nrow(x))
  }
  fit <- core(cpp_least_squares, weigh(maps), intercept)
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
