#' Maps as images
#'
#' `as_image()` puts a result's maps on the input's grid, with 0 outside the
#' mask. `write_maps()` writes them as NIfTI, in float32, with the input's qform
#' and sform. For a study both give its mask, or with `run = 1` that run. A
#' test's p maps hold p itself, and 1 outside the mask.
#'
#' CIFTI and GIFTI data are written in their own format. GIFTI has a file for
#' each hemisphere, so `maps.func.gii` becomes `maps_hemi-L.func.gii` and
#' `maps_hemi-R.func.gii`.
#'
#' Files are written under temporary names and then renamed, so a failure or an
#' interrupt leaves no partial file and spoils no earlier one.
#'
#' @param x A fit, a dual regression, a test or a study, made from images or
#'   with an image as its mask.
#' @param path A file that ends in `.nii` or `.nii.gz`, or for CIFTI data in
#'   `.dscalar.nii` (`.pscalar.nii` for parcels), or for GIFTI data in
#'   `.func.gii`. Or a folder, which is made if it is missing. That gets a file
#'   for each component of a fit, such as `component-03_default-mode.nii.gz`;
#'   for each subject and session of a dual regression, such as
#'   `sub-01_maps.nii.gz`; or for each kind of a test's maps, such as
#'   `statistic.nii.gz`, `p.nii.gz` and `cluster.nii.gz`. Components that have
#'   names or verdicts also get their own files of a test's statistic and p.
#' @param ... Passed to [spatial_maps()], such as `what = "z"` or `subject = 1`.
#' @param overwrite Replace existing files?
#' @return `as_image()` returns a `niftiImage` with a volume for each map.
#'   `write_maps()` returns the paths, invisibly.
#' @seealso [write_results()], for all of a result with sidecars and tables.
#' @export
#' @examples
#' fit <- group_ica(simulate_study(seed = 1), k = 5, seed = 1)
#' as_image(fit)
#' write_maps(fit, tempfile(fileext = ".nii.gz"), what = "z")
write_maps <- function(x, path, ..., overwrite = FALSE) {
  path <- check_path(path, "path")
  x <- current(x)
  if (is_image_path(path)) {
    maps <- image_rows(x, ...)
    kind <- if (is.null(attr(maps, "timing"))) "scalar" else "tseries"
    return(write_images(path, \(i) maps, x$space, overwrite, kind))
  }
  # Another format's file is not meant as a folder.
  is_folder <- !has_suffix(path, "\\.(img|hdr|mg[hz]|mnc|gz)$")
  images <- if (is_folder && ...length() == 0) folder_images(x)
  if (is.null(images)) {
    abort_input(
      "{.arg path} must end in {file_suffix(x$space$grid)}, unlike
       {.file {path}}."
    )
  }
  paths <- file.path(path, paste0(names(images), file_suffix(x$space$grid)))
  write_images(paths, \(i) images[[i]](), x$space, overwrite)
}

#' @rdname write_maps
#' @export
as_image <- function(x, ...) {
  x <- current(x)
  maps <- image_rows(x, ...)
  grid <- x$space$grid
  require_volume(grid)
  require_memory(8 * grid_size(grid) * nrow(maps), "The image")
  values <- core(
    cpp_maps_on_grid,
    maps,
    x$space$voxels,
    grid_size(grid),
    outside_value(maps)
  )
  as_r_image(grid, values, attr(maps, "timing"))
}

#' @export
folder_images.neuroica_fit <- function(x) {
  maps <- spatial_maps(x)
  makers <- lapply(seq_len(x$k), \(i) \() maps[i, , drop = FALSE])
  stats::setNames(makers, component_stems(x))
}

#' @export
folder_images.neuroica_dual <- function(x) {
  makers <- lapply(seq_len(nrow(x$subjects)), \(unit) \() unit_maps(x, unit))
  stats::setNames(makers, subject_files(x$subjects, "maps"))
}

#' @export
image_rows.neuroica_study <- function(x, run = NULL, ...) {
  check_no_dots(...)
  if (is.null(run)) {
    matrix(1, 1, length(x$space$voxels))
  } else {
    run_rows(x, run)
  }
}

# Percent-encoding keeps any ID within the folder.
subject_files <- function(units, ending) {
  encode <- \(ids) utils::URLencode(ids, reserved = TRUE, repeated = TRUE)
  files <- paste(identity_labels(units, encode = encode), ending, sep = "_")
  # Some file systems ignore case.
  clashes <- fold_case(files) %in%
    fold_case(files)[duplicated(fold_case(files))]
  if (any(clashes)) {
    abort_input(c(
      "The subjects {.val {units$subject[clashes]}} would share a file name.",
      i = "Give each its own path."
    ))
  }
  files
}
