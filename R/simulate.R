#' Simulate a study with known networks
#'
#' Each network is a pair of Gaussian blobs, mirrored left and right, in an
#' ellipsoid brain of 3 mm voxels. Its time course is an autoregressive series
#' whose standard deviation is the subject's amplitude. Runs have a baseline of
#' 1000 and white noise. Amplitudes and noise are in percent of the baseline, as
#' the study's rescaled data are.
#'
#' @param n_subjects The number of subjects, with one run each. They are
#'   controls and patients in turn.
#' @param n_volumes The volumes in a run.
#' @param dim The grid's three sizes. `c(61, 73, 61)` gives a brain of about
#'   70,000 voxels.
#' @param k The number of networks.
#' @param noise The noise's standard deviation. Amplitudes are near 2, and vary
#'   by a tenth between subjects.
#' @param effect By what share patients' amplitudes exceed controls', for the
#'   first network, the second and so on. The rest have no effect.
#' @param tr The repetition time in seconds.
#' @param dir A folder in which to write the runs as `.nii.gz` files, which must
#'   not exist yet. `NULL` keeps them in memory.
#' @inheritParams choose_k
#' @return A study, as from [fmri_study()], with each participant's `group`. Its
#'   `truth` holds the `maps` (with peaks of 1), a list of `time_courses`, the
#'   subjects by networks `amplitudes`, each network's `effect`, and the `seed`.
#' @export
#' @examples
#' study <- simulate_study(n_subjects = 4, k = 3, seed = 1)
#' study
#' match_components(group_ica(study, k = 3, seed = 1), study$truth$maps)
simulate_study <- function(
  n_subjects = 6,
  n_volumes = 100,
  dim = c(20, 24, 20),
  k = 5,
  noise = 1,
  effect = 0,
  tr = 2,
  dir = NULL,
  seed = NULL
) {
  n_subjects <- check_count(n_subjects, "n_subjects", max = 1e4)
  n_volumes <- check_count(n_volumes, "n_volumes", min = 3, max = 1e5)
  check_number(noise, "noise", max = 1e6)
  check_number(tr, "tr", min = 0.01, max = 60)
  brain <- simulated_brain(dim)
  k <- check_count(k, "k", max = sum(brain$positions[, 1] >= 0))
  effect <- network_effects(effect, k)
  seed <- resolve_seed(seed)

  held <- if (is.null(dir)) n_subjects else 1
  require_memory(
    8 * length(brain$voxels) * (k + held * as.double(n_volumes)),
    "This study"
  )
  ids <- sprintf("sub-%0*d", max(2, nchar(n_subjects)), seq_len(n_subjects))
  group <- factor(rep_len(c("control", "patient"), n_subjects))
  # Streams 0 and 1 serve the study, and each subject has the next two.
  maps <- simulated_maps(brain$positions, k, seed)
  amplitudes <- 2 *
    exp(0.1 * cpp_normal_matrix(n_subjects, k, seed, 1)) *
    (1 + outer(group == "patient", effect))
  courses <- lapply(seq_len(n_subjects), function(i) {
    smooth_courses(
      cpp_normal_matrix(n_volumes, k, seed, 2 * i),
      amplitudes[i, ]
    )
  })
  run <- function(i) {
    percent <- 10
    core(
      cpp_simulate_run,
      percent * courses[[i]],
      maps,
      100 * percent,
      percent * noise,
      seed,
      2 * i + 1
    )
  }

  runs <- if (is.null(dir)) {
    lapply(seq_len(n_subjects), run)
  } else {
    paths <- file.path(check_path(dir, "dir"), paste0(ids, "_bold.nii.gz"))
    timed <- \(i) structure(run(i), timing = list(tr = tr, start = 0))
    write_images(paths, timed, new_space(brain$grid, brain$voxels), FALSE)
  }
  study <- fmri_study(
    stats::setNames(runs, ids),
    mask = as_r_image(brain$grid, cbind(as.double(brain$inside)), NULL),
    participants = new_table(participant_id = ids, group = group),
    tr = tr
  )
  rownames(amplitudes) <- names(courses) <- ids
  study$truth <- list(
    maps = maps,
    time_courses = courses,
    amplitudes = amplitudes,
    effect = effect,
    seed = seed
  )
  study
}

network_effects <- function(effect, k) {
  if (
    !is.numeric(effect) ||
      length(effect) > k ||
      !all(is.finite(effect) & effect > -1)
  ) {
    abort_input(
      "{.arg effect} must be up to {k} number{?s} above -1, not
       {describe(effect)}."
    )
  }
  c(effect, numeric(k - length(effect)))
}

# `positions` are those of the brain's voxels, from the centre.
simulated_brain <- function(dim) {
  if (!is.numeric(dim) || length(dim) != 3) {
    abort_input("{.arg dim} must be three sizes, not {describe(dim)}.")
  }
  dim <- vapply(dim, check_count, 0L, "dim", max = 256)
  positions <- t(t(arrayInd(seq_len(prod(dim)), dim)) - (dim + 1) / 2)
  inside <- colSums((t(positions) / pmax(0.395 * dim, 1))^2) <= 1
  affine <- analyze_affine(dim, c(3, 3, 3))
  list(
    grid = volume_grid(dim, affine, mirrored_fields(affine)),
    inside = inside,
    voxels = which(inside),
    positions = positions[inside, , drop = FALSE]
  )
}

simulated_maps <- function(positions, k, seed) {
  # Folding x makes each blob a mirrored pair.
  folded <- rbind(abs(positions[, 1]), t(positions[, -1, drop = FALSE]))
  n_axes <- max(1, sum(apply(positions, 2, max) > 0))
  width <- 0.17 * (nrow(positions) / (2 * k))^(1 / n_axes)
  jitter <- drop(cpp_normal_matrix(nrow(positions), 1, seed, 0))
  # Each centre goes about as far as it can from the others and from the rim.
  radius <- sqrt(colSums((folded / pmax(apply(folded, 1, max), 1))^2))
  room <- rep(max(folded) + 1, nrow(positions))
  maps <- matrix(0, k, nrow(positions))
  for (i in seq_len(k)) {
    centre <- which.max(room * (1 - 0.5 * radius^4) * exp(0.1 * jitter))
    distance <- sqrt(colSums((folded - folded[, centre])^2))
    maps[i, ] <- exp(-(distance / width)^2 / 2)
    room <- pmin(room, distance)
  }
  maps
}

smooth_courses <- function(draws, amplitudes) {
  series <- matrix(stats::filter(draws, 0.6, "recursive"), nrow(draws))
  matrix(scale(series), nrow(draws)) * rep(amplitudes, each = nrow(draws))
}
