mask_of <- function(study) which(as_image(study) == 1)

# Lopsided, so that any flip or swap changes it.
lopsided <- array(FALSE, c(6, 5, 4))
lopsided[1:3, 2:5, 1:3] <- TRUE

test_that("a mask in any form picks the same voxels, in order", {
  withr::local_seed(1)
  values <- test_run()
  path <- write_nifti(values)
  one_volume <- patch(write_nifti(lopsided + 0), 40, 4L, 2)
  masks <- list(
    lopsided,
    c(lopsided),
    nifti(lopsided * 3),
    one_volume,
    write_nifti(ifelse(lopsided, 0.5, NaN))
  )
  for (orientation in c("LAS", "RPI", "ASR", "ILP")) {
    stored <- nifti(lopsided + 0)
    RNifti::orientation(stored) <- orientation
    masks <- c(masks, RNifti::writeNifti(stored, scratch_path("mask.nii"))[[1]])
  }
  for (mask in masks) {
    expect_identical(
      as.matrix(fmri_study(path, mask, rescale = FALSE)),
      as_rows(values)[, lopsided]
    )
  }
})

test_that("a 2-D mask serves a run of one slice", {
  withr::local_seed(1)
  values <- test_run(c(6, 5, 1))
  slice <- lopsided[,, 1]
  for (mask in list(slice, write_nifti(slice + 0))) {
    expect_identical(
      as.matrix(fmri_study(write_nifti(values), mask, rescale = FALSE)),
      as_rows(values)[, slice]
    )
  }
})

test_that("a mask that does not fit is refused", {
  withr::local_seed(1)
  path <- write_nifti(test_run())
  refuse <- \(mask, pattern) expect_refusal(fmri_study(path, mask), pattern)
  refuse(lopsided & FALSE, "empty")
  refuse(lopsided[-1, , ], "5 x 5 x 4")
  refuse(aperm(lopsided), "4 x 5 x 6")
  refuse(
    nifti(lopsided + 0, test_affine + 500 * outer(1:4 == 1, 1:4 == 4)),
    "do not overlap"
  )
  refuse(RNifti::asNifti(lopsided + 0), "no orientation")
  refuse(path, "20 volumes")
  refuse(list(), "must be a path")
  refuse(1:10, "10 voxels")
})

test_that("a mask gives matrices their geometry, or picks their columns", {
  withr::local_seed(1)
  values <- test_run()
  x <- as_rows(values)
  study <- fmri_study(list(x, x[,]), nifti(lopsided + 0), rescale = FALSE)
  expect_identical(as.matrix(study, 2), x[, lopsided])
  mixed <- fmri_study(
    list(x[, lopsided], nifti(values)),
    lopsided,
    rescale = FALSE
  )
  expect_identical(as.matrix(mixed, 1), as.matrix(mixed, 2))
  expect_identical(mask_of(mixed), which(lopsided))
  x[3, 120] <- NA
  expect_identical(
    as.matrix(fmri_study(x, c(lopsided), rescale = FALSE)),
    x[, lopsided]
  )
  expect_refusal(fmri_study(x[, -1], lopsided), "36 of 120.*119 columns")
})

test_that("the automatic mask drops what is blank, not finite or background", {
  withr::local_seed(1)
  brain <- test_run()
  outside <- rep(!lopsided, 20)
  for (fill in list(0, NaN, 500, abs(rnorm(sum(outside), sd = 20)))) {
    expect_note(
      study <- fmri_study(write_nifti(replace(brain, outside, fill))),
      "36 of 120.*Dropped 84"
    )
    expect_identical(mask_of(study), which(lopsided))
  }
  brain[2, 1, 1, 7] <- Inf
  expect_identical(mask_of(fmri_study(write_nifti(brain))), seq_len(120)[-2])
})

test_that("masked and z-scored images have no background", {
  withr::local_seed(1)
  masked <- test_run() * c(lopsided)
  masked[1, 2, 1, ] <- masked[1, 2, 1, ] / 50
  expect_identical(mask_of(fmri_study(nifti(masked))), which(lopsided))
  z <- array(t(scale(as_rows(test_run()))), c(6, 5, 4, 20))
  expect_identical(mask_of(fmri_study(write_nifti(z))), 1:120)
})

test_that("voxels that first change late are decoded whole", {
  withr::local_seed(1)
  size <- c(23, 21, 19)
  values <- matrix(rep(sample(0:5, prod(size), TRUE), each = 9), 9)
  changes <- sample(length(values), 300)
  values[changes] <- values[changes] + 1e3
  path <- write_nifti(array(t(values), c(size, 9)))
  varying <- apply(values, 2, sd) > 0
  expect_equal(as.matrix(fmri_study(path)), values[, varying])
  mask <- array(runif(prod(size)) < 0.1, size)
  expect_equal(as.matrix(fmri_study(path, mask)), values[, mask])
})

test_that("a run with partial coverage is named", {
  withr::local_seed(1)
  whole <- write_nifti(test_run())
  partial <- write_nifti(test_run() * (1:120 <= 90), "partial.nii")
  expect_note(
    study <- fmri_study(c(whole, partial, whole)),
    "lost to '[^']*partial.nii' \\(30\\)\\."
  )
  expect_identical(mask_of(study), 1:90)

  everything <- array(TRUE, c(6, 5, 4))
  expect_note(study <- fmri_study(c(whole, partial), everything), "partial.nii")
  expect_identical(spatial_maps(fit_pca(study, 2))[, 91:120], matrix(0, 2, 30))

  rest <- write_nifti(test_run() * (1:120 > 90))
  expect_refusal(fmri_study(c(partial, rest)), "no voxel in common")
  blank <- write_nifti(test_run() * 0, "blank.nii")
  expect_refusal(fmri_study(c(whole, blank)), "No voxel.*blank.nii")
  expect_refusal(
    fit_pca(fmri_study(c(whole, blank), everything)),
    "No voxel.*blank.nii"
  )
})
