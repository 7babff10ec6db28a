#' Dual regression
#'
#' Finds each subject's version of a set of networks. Stage 1 regresses each
#' volume on the networks' maps and a constant, and gives time courses. For a
#' label image it takes each region's mean. Stage 2 regresses each voxel on
#' those time courses, both centred over time, and gives maps.
#'
#' A network's amplitude is the standard deviation of its time course: the root
#' of its sum of squares over the degrees of freedom that cleaning left. So runs
#' that lose more volumes, or have more confounds removed, do not seem weaker. A
#' subject's runs within a session are averaged, maps and amplitudes alike,
#' with weights by their degrees of freedom.
#'
#' @inheritParams fit_pca
#' @param networks A fit, a components by voxels matrix, a 4-D image, or a label
#'   image, whose whole numbers each mark a region. An image on another grid is
#'   resampled by the affines, with a message. It must be in the data's space.
#'   Voxels outside a fit's mask or an image's grid, or `NA` in any map, are
#'   left out of stage 1 only.
#' @param normalize Scale the time courses to unit amplitude before
#'   stage 2, so that maps carry amplitude as well as shape? This is FSL's
#'   `des_norm = 1`. [time_courses()] is never normalised.
#' @param weighted Divide each voxel by its noise in stage 1, so that a few noisy
#'   voxels cannot rule the time courses? `NULL` does so where `networks` is a
#'   fit that scaled its voxels, as [group_ica()] does, and leaves images and
#'   matrices unweighted, as FSL does. For those, `TRUE` takes the noise from
#'   `x`, as `scale = "noise"` does in [fit_pca()].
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
dual_regression <- function(x, networks, normalize = TRUE, weighted = NULL) {
  if (!is.null(weighted)) {
    check_flag(weighted, "weighted")
  }
  subject_networks(x, networks, "networks", normalize, "regression", weighted)
}

# What dual regression and guided ICA share.
subject_networks <- function(x, networks, arg, normalize, method, weighted) {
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
  # Making the solver also checks the maps.
  weights <- stage_one_weights(networks, study, nrow(maps), weighted)
  solver <- stage_one_solver(maps, study$space, weights)
  step <- switch(
    method,
    guided = list(fun = guide_subjects, input = maps),
    regression = list(fun = regress_subjects, input = solver)
  )
  results <- on_workers(
    lapply(chunks, study_part, study = study),
    step$fun,
    step$input,
    normalize,
    folder,
    stage = "Finding subject maps",
    distribute = has_workers() && !anyNA(study$store$files)
  )
  gathered <- \(name) do.call(c, lapply(results, \(result) result[[name]]))
  by_run <- order(unlist(chunks))
  new_dual(
    study,
    maps,
    gathered("courses")[by_run],
    gathered("maps"),
    history = c(
      history_of(study),
      list(mean = mean_image(study), networks = network_step(networks))
    ),
    course_means = do.call(rbind, c(list(), gathered("means")[by_run])),
    error_factors = do.call(rbind, c(list(), gathered("error_factors"))),
    network_z = network_z(networks, study$space),
    method = method,
    weighted = !is.null(weights),
    from_labels = !is.null(attr(maps, "labels")),
    normalize = normalize
  )
}

# For each voxel of the study, or NULL for none.
stage_one_weights <- function(networks, study, k, weighted) {
  is_scaled <- inherits(networks, "neuroica_fit") &&
    isTRUE(networks$options$scale != "none")
  if (!(weighted %||% is_scaled)) {
    NULL
  } else if (is_scaled) {
    c(fit_rows_on(rbind(networks$weights), networks, study$space))
  } else {
    noise_weights(study, k)
  }
}

# What figures show of networks that came from an ICA, or else NULL.
network_z <- function(networks, space) {
  z <- if (inherits(networks, "neuroica_ica")) drawn_z(networks)
  if (!is.null(z)) finite_or_zero(fit_rows_on(z, networks, space))
}

new_dual <- function(study, networks, courses, maps, ...) {
  cleanings <- lapply(study$sources, \(source) source$cleaning)
  new_result(
    "neuroica_dual",
    study,
    k = nrow(networks),
    components = component_labels(networks),
    subjects = subject_units(study$runs)$table,
    participants = study$participants,
    numbered = study$numbered,
    excluded = study$excluded,
    options = study$options,
    cleanings = cleanings,
    moments = series_moments(courses, cleanings, study$runs),
    networks = networks,
    time_courses = courses,
    amplitude = amplitudes(courses, study$runs),
    maps = maps,
    ...
  )
}

# Units x components.
amplitudes <- function(courses, runs) {
  each_run <- Map(course_amplitudes, courses, runs$freedom)
  average_runs(do.call(rbind, each_run), runs$freedom, runs)
}

# Cleaning takes a share of the sum of squares with each degree of freedom.
# Dividing by the number of volumes would make a censored run seem weaker.
course_amplitudes <- function(courses, freedom) {
  column_sds(courses) * sqrt((nrow(courses) - 1) / freedom)
}

# Both stages, for a part of a study that has all the runs of its subjects.
regress_subjects <- function(part, solver, normalize, folder) {
  courses <- regress_volumes(part, solver)
  unit <- subject_units(part$runs)$of_run
  shares <- stats::ave(part$runs$freedom + 0, unit, FUN = proportions)
  stages <- lapply(seq_along(courses), function(run) {
    second_stage(
      part,
      run,
      shares[run],
      courses[[run]],
      solver$sizes,
      normalize
    )
  })
  units <- unname(split(stages, unit))
  maps <- function(runs) {
    core(cpp_subject_maps, runs, nrow(solver$matrix), length(part$space$used))
  }
  list(
    courses = courses,
    means = lapply(run_centres(part, solver$voxels), \(centre) {
      c(times(solver$matrix, cbind(centre)))
    }),
    maps = lapply(units, \(runs) keep_maps(maps(runs), folder)),
    error_factors = lapply(units, function(runs) {
      sqrt(Reduce(`+`, lapply(runs, \(run) rowSums(run$solver^2))))
    })
  )
}

# A run's share of its subject's maps, as src/regress/subject_maps.h takes it.
second_stage <- function(part, run, share, course, sizes, normalize) {
  amplitudes <- course_amplitudes(course, part$runs$freedom[run])
  weights <- share * if (normalize) amplitudes else 1
  list(
    data = study_data(part, run),
    solver = course_solver(course, run_labels(part)[run], sizes * amplitudes) *
      weights,
    root = qr.R(qr(t(t(course) / weights), tol = 0))
  )
}
