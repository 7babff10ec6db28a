#' Maps as images
#'
#' `as_image()` puts a result's maps on the input's grid, with 0 outside the
#' mask. `write_maps()` writes them as NIfTI, in float32, with the input's qform
#' and sform. For a study both give its mask, or with `run = 1` that run. A
#' test's p maps hold p itself, and 1 outside the mask.
#'
#' Files are written under temporary names and then renamed, so a failure or an
#' interrupt leaves no partial file and spoils no earlier one.
#'
#' @param x A fit, a dual regression, a test or a study, made from images or
#'   with an image as its mask.
#' @param path A file that ends in `.nii` or `.nii.gz`, or for CIFTI data in
#'   `.dscalar.nii` (`.pscalar.nii` for parcels). For a dual regression it
#'   may be a folder, which gets one file for each subject and session, such as
#'   `sub-01_maps.nii.gz`. For a test a folder gets one file for each kind of
#'   map, such as `statistic.nii.gz` and `p.nii.gz`. Missing folders are made.
#' @param ... Passed to [spatial_maps()], such as `what = "z"` or `subject = 1`.
#' @param overwrite Replace existing files?
#' @return `as_image()` returns a `niftiImage` with a volume for each map.
#'   `write_maps()` returns the paths, invisibly.
#' @export
#' @examples
#' fit <- group_ica(simulate_study(seed = 1), k = 5, seed = 1)
#' as_image(fit)
#' write_maps(fit, tempfile(fileext = ".nii.gz"), what = "z")
write_maps <- function(x, path, ..., overwrite = FALSE) {
  path <- check_path(path, "path")
  if (has_suffix(path, nifti_suffix)) {
    maps <- image_rows(x, ...)
    kind <- if (is.null(attr(maps, "tr"))) "scalar" else "tseries"
    return(write_images(path, \(i) maps, x$space, overwrite, kind))
  }
  if (inherits(x, "neuroica_test") && ...length() == 0) {
    paths <- file.path(path, paste0(test_maps, image_suffix_for(x$space$grid)))
    maps <- \(i) image_rows(x, test_maps[i])
    return(write_images(paths, maps, x$space, overwrite))
  }
  if (!inherits(x, "neuroica_dual") || ...length() > 0) {
    abort_input(
      "{.arg path} must end in .nii or .nii.gz, unlike {.file {path}}."
    )
  }
  units <- x$subjects
  maps <- function(i) {
    spatial_maps(x, subject = units$subject[i], session = units$session[i])
  }
  write_images(
    file.path(
      path,
      subject_files(units, paste0("maps", image_suffix_for(x$space$grid)))
    ),
    maps,
    x$space,
    overwrite
  )
}

#' @rdname write_maps
#' @export
as_image <- function(x, ...) {
  maps <- image_rows(x, ...)
  grid <- x$space$grid
  require_memory(8 * grid_size(grid) * nrow(maps), "The image")
  as_nifti(
    core(
      cpp_maps_on_grid,
      maps,
      x$space$voxels,
      grid_size(grid),
      outside_value(maps)
    ),
    if (is.null(grid$fields)) grid else with_tr(grid, attr(maps, "tr") %||% NA)
  )
}

image_rows <- function(x, ...) {
  if (inherits(x, "neuroica_test")) {
    return(test_rows(x, ...))
  }
  if (!inherits(x, "neuroica_study")) {
    return(spatial_maps(x, ...))
  }
  study_rows(check_version(x), ...)
}

study_rows <- function(study, run = NULL, ...) {
  check_no_dots(...)
  if (is.null(run)) {
    matrix(1, 1, length(study$space$voxels))
  } else {
    run_rows(study, run)
  }
}

# Percent-encoding keeps any ID within the folder.
subject_files <- function(units, ending) {
  parts <- lapply(units, utils::URLencode, reserved = TRUE, repeated = TRUE)
  files <- do.call(paste, c(unname(parts), ending, sep = "_"))
  # Some file systems ignore case.
  clashes <- tolower(files) %in% tolower(files)[duplicated(tolower(files))]
  if (any(clashes)) {
    abort_input(c(
      "The subjects {.val {units$subject[clashes]}} would share a file name.",
      i = "Give each its own path."
    ))
  }
  files
}
