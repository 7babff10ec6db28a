# The folder of a project as release 0.2.1 left it, in a new place: images, a
# cache with runs and maps, and saved objects beside the values that they gave.
old_project <- function() {
  testthat::skip_if(.Platform$endian != "little")
  folder <- tempfile()
  files <- readRDS(testthat::test_path("fixtures", "project-0.2.1.rds"))
  for (name in names(files)) {
    dir.create(dirname(file.path(folder, name)), FALSE, TRUE)
    writeBin(files[[name]], file.path(folder, name))
  }
  folder
}

test_that("a moved project of format 2 opens whole, from its own cache", {
  skip_if_not_installed("xml2")
  withr::local_dir(old_project())
  saved <- readRDS("saved.rds")
  objects <- saved$objects
  entries <- dir("cache")
  local_mocked_bindings(run_recipe = \(...) stop("A run was decoded again."))
  for (name in names(saved$values$runs)) {
    expect_identical(as.matrix(objects[[name]], 1), saved$values$runs[[name]])
  }
  again <- fmri_study(
    dir("data", "sub", full.names = TRUE),
    drop = 2,
    high_pass = 0.03,
    fwhm = 3,
    confounds = lapply(1:3, \(i) cbind(sin(i * 1:24))),
    cache = "cache"
  )
  expect_identical(as.matrix(again, 1), saved$values$runs$cleaned)
  expect_identical(dir("cache"), entries)
  expect_identical(spatial_maps(objects$dual, subject = 2), saved$values$maps)
  for (name in names(saved$values$tests)) {
    table <- saved$values$tests[[name]]
    expect_identical(tidy(objects[[name]], alpha = 1)[names(table)], table)
  }
  # The wording may change, and no setting or citation may be lost.
  numbers <- \(text) {
    unlist(regmatches(text, gregexpr("[0-9]+(\\.[0-9]+)*", text)))
  }
  expect_contains(
    numbers(methods_section(current(objects$maps_test))$paragraph),
    numbers(sub("1e-06", "0.000001", saved$values$methods, fixed = TRUE))
  )
  removals <- current(objects$denoised)$timelines[[2]]$removals
  expect_identical(vapply(removals, \(x) x$aggressive, NA), c(FALSE, TRUE))
  for (object in objects) {
    expect_draws(object)
  }
})

test_that("runs that were cached without their quality are measured anew", {
  withr::local_dir(old_project())
  cached <- readRDS("saved.rds")$objects$cleaned
  expect_null(stored_qualities(current(cached))[[1]])
  fresh <- fmri_study(dir("data", "sub", full.names = TRUE), drop = 2)
  measures <- c("tsnr", "dvars")
  expect_equal(run_quality(cached)[measures], run_quality(fresh)[measures])
  expect_false(anyNA(run_quality(cached)[measures]))
})

test_that("a moved project is rebuilt from its images, and damage is found", {
  folder <- old_project()
  dir.create(file.path(folder, "code"))
  withr::local_dir(file.path(folder, "code"))
  saved <- readRDS("../saved.rds")
  unlink(dir("../cache", "run$", full.names = TRUE))
  expect_close(
    as.matrix(saved$objects$denoised, 1),
    saved$values$runs$denoised,
    1e-5
  )
  expect_identical(
    spatial_maps(saved$objects$dual, subject = 2),
    saved$values$maps
  )

  withr::local_dir(folder)
  place <- saved$objects$dual$maps[[2]] <- file.path(
    folder,
    "cache",
    basename(saved$objects$dual$maps[[2]])
  )
  patch(place, 8, 1.5, 4)
  expect_refusal(spatial_maps(saved$objects$dual, subject = 2), "damaged")
})

test_that("a mask's header is part of what a cache knows it by", {
  set.seed(1)
  mask <- array(1:6 <= 4, c(6, 5, 4)) + 0
  runs <- data.frame(
    path = write_nifti(test_run()),
    subject = 1,
    mask = write_nifti(mask, "mask.hdr")
  )
  cache <- tempfile()
  voxels <- \() which(as_image(fmri_study(runs, cache = cache)) > 0)
  expect_identical(voxels(), which(mask > 0))
  mirrored <- test_affine %*% rbind(c(-1, 0, 0, 5), diag(4)[-1, ])
  RNifti::writeNifti(nifti(mask, mirrored), runs$mask, datatype = "float")
  expect_identical(voxels(), which(mask[6:1, , ] > 0))
})
