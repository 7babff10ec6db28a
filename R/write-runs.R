#' Write a study's runs as images
#'
#' Writes each run as [as.matrix()][fmri_study] gives it: cleaned, denoised and
#' rescaled, with only the volumes that were kept, and 0 outside the mask. Files
#' are float32 NIfTI, or CIFTI series for CIFTI data, and have the repetition
#' time. As in [write_maps()], a failure leaves no partial file.
#'
#' @param x A study, such as [denoise()] returns.
#' @param path A file for each run, or a folder, which gets files such as
#'   `sub-01_bold.nii.gz`.
#' @inheritParams write_maps
#' @return The paths, invisibly.
#' @export
#' @examples
#' study <- simulate_study(2, k = 3, seed = 1)
#' fit <- group_ica(study, k = 3, seed = 1)
#' basename(write_runs(denoise(study, fit, remove = 1), tempfile()))
write_runs <- function(x, path, overwrite = FALSE) {
  if (!inherits(x, "neuroica_study")) {
    abort_input("{.arg x} must be a study, not {describe(x)}.")
  }
  paths <- vapply(path, check_path, "", "path", USE.NAMES = FALSE)
  runs <- check_version(x)$runs
  if (length(paths) == 1 && !has_suffix(paths, nifti_suffix)) {
    ids <- only_ids(runs)
    unit <- subject_units(runs)$of_run
    if (anyDuplicated(unit)) {
      ids$run <- paste0("run-", stats::ave(unit, unit, FUN = seq_along))
    }
    paths <- file.path(
      paths,
      subject_files(
        ids,
        paste0("bold", image_suffix_for(x$space$grid, "tseries"))
      )
    )
  }
  if (
    length(paths) != nrow(runs) ||
      anyDuplicated(paths) ||
      !all(has_suffix(paths, nifti_suffix))
  ) {
    abort_input(
      "{.arg path} must be a folder, or {nrow(runs)} different .nii or .nii.gz
       file{?s}."
    )
  }
  write_images(paths, \(i) run_rows(x, i), x$space, overwrite, "tseries")
}

run_rows <- function(study, run) {
  values <- as.matrix(study, run)
  values[, -study$space$used] <- 0
  structure(values, tr = study$runs$tr[run])
}
