# Test images are written by RNifti and nibabel, never by the code under test.

test_affine <- rbind(cbind(diag(c(2, 3, 4)), c(-10, -20, -30)), c(0, 0, 0, 1))

nifti <- function(values, affine = test_affine, tr = 2) {
  image <- RNifti::asNifti(values)
  sizes <- c(sqrt(colSums(affine[1:3, 1:3]^2)), tr)
  RNifti::pixdim(image) <- sizes[seq_along(dim(image))]
  RNifti::qform(image) <- structure(affine, code = 1L)
  RNifti::sform(image) <- structure(affine, code = 1L)
  image
}

scratch_path <- function(name) {
  folder <- tempfile()
  dir.create(folder)
  file.path(folder, name)
}

write_nifti <- function(values, name = "run.nii", datatype = "float", ...) {
  path <- scratch_path(name)
  RNifti::writeNifti(nifti(values, ...), path, datatype = datatype)
  path
}

# Whole numbers, which every floating type holds exactly.
test_run <- function(dim = c(6, 5, 4), n_time = 20, baseline = 1000) {
  x <- mixture(n_time, prod(dim), noise = 1)$x
  array(round(t(x)) + baseline, c(dim, n_time))
}

as_rows <- function(values) t(matrix(values, ncol = dim(values)[4]))

file_bytes <- function(path) readBin(path, "raw", file.size(path))

# Overwrites a header field of an uncompressed file, from a byte offset.
patch <- function(path, offset, value, size) {
  bytes <- file_bytes(path)
  field <- writeBin(value, raw(), size)
  bytes[offset + seq_along(field)] <- field
  writeBin(bytes, path)
  path
}

gzip <- function(bytes, path, mode = "wb") {
  con <- gzfile(path, mode)
  on.exit(close(con))
  writeBin(bytes, con)
  path
}

nibabel <- function(...) {
  python <- Sys.getenv("NEUROICA_PYTHON")
  testthat::skip_if(!nzchar(python), "NEUROICA_PYTHON is not set")
  script <- testthat::test_path("nibabel_oracle.py")
  stopifnot(system2(python, shQuote(c(script, ...))) == 0)
}

nibabel_read <- function(paths) {
  out <- replicate(length(paths), tempfile())
  nibabel("read", rbind(paths, out))
  lapply(out, function(path) {
    numbers <- readBin(path, "double", file.size(path) / 8)
    list(
      affine = matrix(numbers[1:16], 4),
      qform = matrix(numbers[17:32], 4),
      values = array(numbers[-(1:36)], numbers[33:36])
    )
  })
}

# Through both ways in: a whole image, and a study's masked decode.
expect_as_nibabel <- function(paths) {
  for (case in Map(c, nibabel_read(paths), path = paths)) {
    label <- basename(case$path)
    rows <- as_rows(case$values)
    mask <- array(TRUE, dim(case$values)[1:3])
    study <- fmri_study(case$path, mask, rescale = FALSE)
    testthat::expect_equal(
      c(read_image(case$path)),
      c(case$values),
      tolerance = 1e-12,
      label = label
    )
    testthat::expect_equal(
      as.matrix(study),
      rows,
      tolerance = 1e-7,
      label = label
    )
    testthat::expect_equal(
      study$space$grid$affine,
      case$affine,
      tolerance = 1e-6,
      label = label
    )
  }
}
