fit_of <- function(dim = c(6, 5, 4), k = 3) {
  values <- withr::with_seed(1, test_run(dim))
  values[1, 1, 1, ] <- 0
  fit_pca(write_nifti(values, datatype = "int16"), k)
}

test_that("RNifti reads back the maps, as float32 with the input's geometry", {
  fit <- fit_of()
  for (name in c("maps.nii", "new/folder/maps.nii.gz")) {
    path <- write_maps(fit, scratch_path(name))
    image <- RNifti::readNifti(path)
    expect_close(as_rows(image), cbind(0, spatial_maps(fit)), 1e-7)
    expect_equal(RNifti::xform(image), test_affine, ignore_attr = TRUE)
    header <- RNifti::niftiHeader(path)
    expect_equal(
      c(header$datatype, header$scl_slope, header$scl_inter),
      c(16, 1, 0)
    )
    expect_identical(
      dir(dirname(path), all.files = TRUE, no.. = TRUE),
      basename(path)
    )
  }
  expect_identical(as_rows(as_image(fit)), cbind(0, spatial_maps(fit)))
  expect_equal(RNifti::xform(as_image(fit)), test_affine, ignore_attr = TRUE)
})

test_that("nibabel finds the input's qform and sform in what is written", {
  folder <- withr::local_tempdir()
  nibabel("write", folder)
  names <- c(
    "qform.nii",
    "disagree.nii",
    "neither.nii",
    "i2-big-spm.hdr",
    "f4-big-n2.nii.gz"
  )
  inputs <- c(file.path(folder, names), fit_of(c(6, 5, 1))$runs$path)
  fits <- lapply(inputs, fit_pca, k = 1)
  outputs <- sapply(fits, \(fit) write_maps(fit, tempfile(fileext = ".nii.gz")))
  Map(
    function(input, output, fit) {
      expect_equal(output$affine, input$affine, tolerance = 1e-6)
      expect_equal(output$qform, input$qform, tolerance = 1e-6)
      expect_close(c(output$values), c(as_image(fit)), 1e-7)
    },
    nibabel_read(inputs),
    nibabel_read(outputs),
    fits
  )
})

test_that("a dimension too long for NIfTI-1 is written as NIfTI-2", {
  withr::local_seed(1)
  fit <- fit_pca(array(rnorm(40000 * 3), c(40000, 1, 1, 3)), 2)
  path <- write_maps(fit, tempfile(fileext = ".nii"))
  expect_close(as_rows(RNifti::readNifti(path)), spatial_maps(fit), 1e-7)
})

test_that("each subject gets a file in the folder, whatever the ID", {
  withr::local_seed(1)
  runs <- list(`../up` = nifti(test_run()), `a b` = nifti(test_run()))
  result <- dual_regression(runs, normals(2, 120))
  folder <- tempfile()
  paths <- write_maps(result, folder)
  expect_identical(
    paths,
    file.path(folder, c("..%2Fup_maps.nii.gz", "a%20b_maps.nii.gz"))
  )
  expect_identical(
    as_rows(RNifti::readNifti(paths[2])),
    spatial_maps(result, subject = "a b")
  )
  path <- write_maps(result, tempfile(fileext = ".nii"), component = 2)
  expect_identical(
    as_rows(RNifti::readNifti(path)),
    unname(spatial_maps(result, component = 2))
  )
  clashing <- dual_regression(setNames(runs, c("a", "A")), normals(2, 120))
  expect_refusal(write_maps(clashing, tempfile()), "share a file name")
})

test_that("nothing is replaced unasked, and a sidecar never", {
  path <- scratch_path("maps.nii")
  sidecar <- sub("nii$", "json", path)
  writeLines("earlier", path)
  writeLines("{}", sidecar)
  expect_refusal(write_maps(fit_of(), path), "already exists")
  expect_identical(readLines(path), "earlier")
  write_maps(fit_of(), path, overwrite = TRUE)
  expect_identical(dim(RNifti::readNifti(path)), c(6L, 5L, 4L, 3L))
  expect_identical(readLines(sidecar), "{}")
  expect_refusal(write_maps(fit_of(), file.path(path, "in.nii")), "folder")
  expect_refusal(
    write_maps(fit_of(), tempfile(fileext = ".img")),
    "end in .nii"
  )
  expect_refusal(write_maps(fit_pca(lab$run, 2), path), "no geometry")
  expect_refusal(as_image(lab$run), "must be a fit")
})

test_that("a full disk is an error", {
  skip_if_not(file.exists("/dev/full"))
  fit <- fit_of()
  for (name in c("maps.nii", "maps.nii.gz")) {
    expect_refusal(
      write_image("/dev/full", spatial_maps(fit), fit$space, name),
      "Can't write 'maps.nii"
    )
  }
})

test_that("an interrupt leaves no new file and spoils no old one", {
  fit <- fit_of()
  paths <- paste0(scratch_path("maps"), 1:2, ".nii")
  writeLines("earlier", paths[1])
  rows <- \(i) if (i == 2) rlang::interrupt() else spatial_maps(fit)
  outcome <- tryCatch(
    write_images(paths, rows, fit$space, TRUE),
    interrupt = \(e) "stopped"
  )
  expect_identical(outcome, "stopped")
  expect_identical(
    dir(dirname(paths[1]), all.files = TRUE, no.. = TRUE),
    "maps1.nii"
  )
  expect_identical(readLines(paths[1]), "earlier")
})
