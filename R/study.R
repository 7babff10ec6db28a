#' Gather runs into a study
#'
#' A study is one or more runs on one grid, with a mask. Each file is decoded
#' once, and only the voxels in the mask are kept, in single precision.
#'
#' @section Data in other functions:
#' Wherever a function takes data as `x`, it takes a study or anything that
#' `runs` may be. A lone matrix or data frame is analysed in its own units.
#' Anything else goes through `fmri_study()` with its defaults.
#'
#' @section Which voxels are used:
#' A fit uses the voxels that are finite and vary in every run. Other voxels of
#' a given mask, and other columns of a matrix, keep their place and are 0 in
#' maps. A matrix column that is missing in only some rows is an error.
#'
#' The automatic mask of images also leaves out the background: voxels whose
#' mean is below a tenth of the 98th percentile of the means. There is no
#' background where the other voxels have no baseline, or where the image was
#' masked before (those dark voxels are fewer than the blank ones, and under a
#' quarter of the ones that vary).
#'
#' @section Saving:
#' [saveRDS()] keeps a study's paths, not the decoded values. They are read
#' again when first needed, and a file whose content has changed is an error.
#'
#' @param runs The runs, as any of:
#'   * paths of 4-D NIfTI-1, NIfTI-2 or Analyze images, gzipped or not;
#'   * paths of 3-D images, which form one run in the order given;
#'   * a time by voxels matrix or data frame, a `niftiImage`, or a 4-D array;
#'   * a list of these;
#'   * a data frame with the columns `path` and `subject`, and optionally
#'     `session` and `run`.
#'
#'   Names are subject IDs, and may repeat. Without names, IDs come from
#'   file names such as `sub-01_ses-2_bold.nii.gz`, or else each run is a
#'   subject, numbered in order.
#' @param mask A path, a `niftiImage`, or an array or vector, whose voxels other
#'   than 0 and `NA` are analysed. An image stored flipped or with swapped axes
#'   is reoriented. Matrices need a column for each voxel in the mask, or for
#'   each voxel of its grid, and take their geometry from it. `NULL` finds a
#'   mask.
#' @param participants A data frame, or a CSV or TSV file, with a row for each
#'   subject. Its columns go with the results, for [group_test()] and [tidy()].
#'   It is joined by its `participant_id` or `subject` column, where `sub-01`,
#'   `01` and `1` are one ID, and by `session` if it has one.
#' @param tr The repetition time in seconds, for all runs or for each. `NULL`
#'   takes it from the JSON sidecar, or else from the header.
#' @param rescale Express each run as a percentage of its baseline, the median
#'   of its voxels' means? A run has a baseline when that is at least five times
#'   their median standard deviation. Runs without one are left alone, and a
#'   mixture is an error.
#' @param x A study.
#' @param run The number of a run. It may be left out if there is only one.
#' @param ... Not used.
#' @return `fmri_study()` returns a `neuroica_study`. `as.matrix()` returns one
#'   run as time by voxels, rescaled but not centred.
#' @export
#' @examples
#' paths <- tidy(simulate_study(2, dir = tempfile(), seed = 1))$path
#' study <- fmri_study(c(ann = paths[1], bob = paths[2]))
#' study
#' dim(as.matrix(study, run = 1))
fmri_study <- function(
  runs,
  mask = NULL,
  participants = NULL,
  tr = NULL,
  rescale = TRUE
) {
  check_flag(rescale, "rescale")
  opened <- open_runs(runs)
  table <- cbind(opened$table, repetition_times(opened$sources, tr))
  participants <- study_participants(participants, table, opened$numbered)
  layout <- study_layout(opened$sources, mask)
  study <- new_object(
    "neuroica_study",
    runs = table,
    participants = participants,
    numbered = opened$numbered,
    sources = lapply(opened$sources, with_checksums),
    grid = layout$grid,
    mask = layout$mask,
    rescale = rescale,
    store = new.env(parent = emptyenv())
  )
  study <- choose_voxels(study)
  study$runs$baseline <- if (rescale) run_baselines(study) else NA_real_
  study
}

# The one way in for data.
as_study <- function(x) {
  if (inherits(x, "neuroica_study")) {
    return(check_version(x))
  }
  fmri_study(x, rescale = !is_matrix_like(x))
}

check_tr <- function(tr, n_runs) {
  valid <- is.numeric(tr) &&
    length(tr) %in% c(1, n_runs) &&
    all(vapply(tr, is_plausible_tr, NA))
  if (!valid) {
    abort_input(
      "{.arg tr} must be seconds, above 0 and up to 60, for all runs or for
       each, not {describe(tr)}."
    )
  }
  rep_len(as.double(tr), n_runs)
}

repetition_times <- function(sources, tr) {
  if (!is.null(tr)) {
    return(new_table(tr = check_tr(tr, length(sources)), tr_source = "argument"))
  }
  sidecar <- vapply(
    sources,
    \(source) if (is.null(source$path)) NA_real_ else sidecar_tr(source$path),
    0
  )
  header <- vapply(sources, \(source) source$tr, 0)
  origin <- ifelse(is.na(header), NA_character_, "header")
  new_table(
    tr = ifelse(is.na(sidecar), header, sidecar),
    tr_source = ifelse(is.na(sidecar), origin, "sidecar")
  )
}

# Headers often hold 1 for want of a value, so that alone is not trusted.
trusted_tr <- function(runs, purpose) {
  doubted <- is.na(runs$tr) | (runs$tr_source == "header" & runs$tr == 1)
  if (any(doubted)) {
    first <- which(doubted)[1]
    abort_input(c(
      "{purpose} needs the repetition time. Give it as {.arg tr}.",
      x = if (is.na(runs$tr[first])) {
        "Run {first} has none."
      } else {
        "Run {first} has only its header's 1 s, which is often a placeholder."
      }
    ))
  }
  runs$tr
}

run_baselines <- function(study) {
  voxels <- used_voxels(study$space)
  baselines <- vapply(stored_runs(study), cpp_run_baseline, 0, voxels)
  if (anyNA(baselines) && !all(is.na(baselines))) {
    abort_input(c(
      "Some runs have a baseline and others have none, so they can't be put on
       one scale.",
      i = "With a baseline: {run_labels(study)[!is.na(baselines)]}.",
      i = "Without: {run_labels(study)[is.na(baselines)]}.",
      i = "Preprocess them alike, or set {.code rescale = FALSE}."
    ))
  }
  baselines
}

# What each run is multiplied by.
run_gains <- function(study) {
  ifelse(is.na(study$runs$baseline), 1, 100 / study$runs$baseline)
}

run_labels <- function(study) {
  vapply(study$sources, \(source) source$label, "")
}

#' @rdname fmri_study
#' @export
as.matrix.neuroica_study <- function(x, run = NULL, ...) {
  check_no_dots(...)
  check_version(x)
  n_runs <- nrow(x$runs)
  run <- check_count(run %||% if (n_runs == 1) 1, "run", max = n_runs)
  values <- cpp_run_values(
    stored_runs(x)[[run]],
    x$space$voxels,
    run_gains(x)[run]
  )
  colnames(values) <- voxel_names(x$space)
  values
}
