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
#' Networks may come from other runs, as a template does. There is a warning if
#' those were cleaned otherwise, and the report's methods describe both samples.
#' Components that are marked as noise stay as regressors, and later steps leave
#' them out. [c()][neuroica-combine] joins dual regressions of the same
#' networks.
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
#' @param weighted Divide each voxel by its noise in stage 1, so that a few
#'   noisy voxels cannot rule the time courses? `NULL` does so where `networks`
#'   is a fit that scaled its voxels, as [group_ica()] does, and leaves images
#'   and matrices unweighted, as FSL does. For those, `TRUE` takes the noise
#'   from `x`, as `scale = "noise"` does in [fit_pca()].
#' @return A `neuroica_dual`, to be read with [spatial_maps()],
#'   [time_courses()] and [tidy()][neuroica-tidiers]. Maps are kept in single
#'   precision. If they need over `options(neuroica.maps_bytes)`, by default
#'   4 GB, they are kept in the study's `cache`, which must then stay with the
#'   project.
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
  networks <- as_networks(current(networks), study$space, arg)
  maps <- networks$maps
  warn_of_other_cleaning(networks$step$sample, study)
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
  stored_runs(study)
  distribute <- has_workers() && !anyNA(study$store$files)
  results <- on_workers(
    lapply(chunks, study_part, study = study, travel = distribute),
    step$fun,
    step$input,
    normalize,
    folder,
    stage = "Finding subject maps",
    distribute = distribute
  )
  by_run <- order(unlist(chunks))
  new_dual(
    study,
    maps,
    gathered(results, "courses")[by_run],
    gathered(results, "maps"),
    components = networks$components,
    annotations = networks$annotations,
    history = c(history_of(study), list(networks = networks$step)),
    mean = mean_image(study),
    course_means = do.call(
      rbind,
      c(list(), gathered(results, "means")[by_run])
    ),
    error_factors = do.call(
      rbind,
      c(list(), gathered(results, "error_factors"))
    ),
    z_scales = networks$z_scales,
    method = method,
    weighted = !is.null(weights),
    from_labels = !is.null(attr(maps, "labels")),
    normalize = normalize
  )
}

# For each voxel of the study, or NULL for none.
stage_one_weights <- function(networks, study, k, weighted) {
  if (weighted %||% !is.null(networks$weights)) {
    networks$weights %||% noise_weights(study, k)
  }
}

# `sample` is the study step of the runs that the networks were found in.
warn_of_other_cleaning <- function(sample, study) {
  options <- c(
    "drop",
    "scrub_fd",
    "scrub_dvars",
    "confounds",
    "high_pass",
    "low_pass",
    "fwhm"
  )
  differences <- if (!is.null(sample)) {
    cleaning_differences(all_cleaning(sample), all_cleaning(study), options)
  }
  if (length(differences) > 0) {
    warn_user(c(
      "The networks were found in runs that were cleaned otherwise than these.",
      i = "They differ in {differences}."
    ))
  }
}

new_dual <- function(study, networks, courses, maps, components = NULL, ...) {
  new_series(
    "neuroica_dual",
    study,
    components %||% component_labels(networks),
    courses,
    networks = networks,
    maps = maps,
    ...
  )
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
  amplitudes <- course_amplitudes(course, course_freedom(part$timelines[run]))
  weights <- share * if (normalize) amplitudes else 1
  list(
    data = study_data(part, run),
    solver = course_solver(course, run_labels(part)[run], sizes * amplitudes) *
      weights,
    root = qr.R(qr(t(t(course) / weights), tol = 0))
  )
}

#' @export
test_input.neuroica_dual <- function(x, what, components, mask) {
  if (what != "maps") {
    return(NextMethod())
  }
  chosen <- analysed_components(x, components)
  factors <- if (isTRUE(x$normalize)) amplitude_factors(x)
  result_input(
    x,
    space = x$space,
    components = x$components[chosen],
    positions = chosen,
    read = function(i) {
      maps <- component_maps(x, chosen[i])
      if (is.null(factors)) maps else maps / factors[, chosen[i]]
    },
    tested = if (!is.null(mask)) component_masks(mask, x, chosen),
    is_evened = !is.null(factors),
    mean = mean_image(x),
    networks = x$networks[chosen, , drop = FALSE],
    z_scales = x$z_scales
  )
}
