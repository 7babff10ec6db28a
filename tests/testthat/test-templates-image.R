world <- function(dim, affine) {
  t(affine %*% rbind(t(arrayInd(seq_len(prod(dim)), dim)) - 1, 1))[, 1:3]
}

test_that("a template is resampled by the affines, whatever its storage", {
  set.seed(1)
  study <- fmri_study(nifti(test_run()))
  # Trilinear interpolation is exact for these.
  fields <- \(mm) cbind(mm %*% c(1, 2, -1), mm[, 1] * mm[, 2] * mm[, 3])
  affine <- rbind(
    c(0, -1.7, 0, 3),
    c(2.1, 0, 0, -22),
    c(0, 0, 3, -31),
    c(0, 0, 0, 1)
  )
  template <- nifti(
    array(fields(world(c(9, 10, 4), affine)), c(9, 10, 4, 2)),
    affine
  )
  expect_note(
    maps <- maps_on(template, study$space, "x"),
    "Resampled.*trilinearly"
  )
  expected <- t(fields(world(c(6, 5, 4), test_affine)))
  expect_close(maps[, 1:90], expected[, 1:90], 1e-6)
  expect_true(all(is.na(maps[, 91:120])))
  expect_equal(
    tidy(dual_regression(study, template)),
    tidy(dual_regression(study, maps))
  )

  affine[1, 4] <- 500
  expect_refusal(
    dual_regression(study, nifti(array(rnorm(360), c(9, 10, 4)), affine)),
    "do not overlap"
  )
})

test_that("a label image gives a map for each label", {
  set.seed(2)
  labels <- array(sample(c(0, 2, 5, 7), 120, TRUE), c(6, 5, 4))
  maps <- outer(c(2, 5, 7), c(labels), `==`) + 0
  run <- nifti(array(
    t(normals(30, 3) %*% maps + normals(30, 120) / 10),
    c(6, 5, 4, 30)
  ))
  means <- as.matrix(fmri_study(run)) %*% t(maps / rowSums(maps))
  finer <- nifti(
    replace(labels[rep(1:6, each = 3), , ], 1, 9),
    test_affine %*% rbind(c(1 / 3, 0, 0, -1 / 3), diag(4)[-1, ])
  )
  expect_note(
    found <- dual_regression(run, finer),
    "outside the data's voxels: 9"
  ) |>
    expect_note("nearest")
  for (result in list(found, dual_regression(run, nifti(labels)))) {
    expect_close(time_courses(result)[[1]], centre(means), 1e-5)
    expect_identical(tidy(result)$component, c("2", "5", "7"))
  }
  expect_setequal(
    match_components(fit_ica(run, 3, seed = 1), finer)$reference,
    c(2, 5, 7)
  )
})

test_that("published templates on different grids find each other", {
  path <- shared_data("templates", "abide-networks-4mm.nii.gz")
  networks <- read_image(path)
  maps <- as_rows(networks)
  inside <- colSums(maps != 0) > 0
  mask <- RNifti::asNifti(array(+inside, dim(networks)[1:3]), networks)
  set.seed(3)
  x <- normals(60, 32) %*%
    maps[, inside] +
    normals(60, sum(inside)) * sd(maps) / 10
  fit <- fit_ica(fmri_study(x, mask), 32, restarts = 1, seed = 1)
  abide <- match_components(fit, path)
  yeo <- match_components(fit, shared_data("templates", "yeo7-2mm.nii.gz"))
  found <- abide$reference[yeo$component[order(yeo$reference)]]
  expect_true(found[1] %in% c(2, 13, 27))
  expect_true(found[2] %in% c(14, 18))
  expect_true(found[7] %in% c(1, 6))
})

test_that("regions are their own means, however few voxels lie outside them", {
  set.seed(4)
  values <- array(rnorm(120 * 80, 1000), c(6, 5, 4, 80))
  study <- fmri_study(nifti(values), rescale = FALSE)
  atlases <- list(
    whole = rep(1:4, each = 30),
    nearly = replace(rep(1:4, each = 30), 1, 0),
    seed = rep(1:0, c(117, 3))
  )
  for (labels in atlases) {
    means <- sapply(seq_len(max(labels)), \(i) {
      rowMeans(as_rows(values)[, labels == i])
    })
    result <- dual_regression(study, nifti(array(labels, c(6, 5, 4))))
    expect_close(time_courses(result)[[1]], centre(means), 1e-4)
  }
})

test_that("labels that were saved as scaled integers are still labels", {
  set.seed(5)
  run <- nifti(test_run())
  labels <- array(rep(c(0, 1, 2, 11, 47), 24), c(6, 5, 4))
  expected <- tidy(dual_regression(run, nifti(labels)))
  for (steps in c(255, 65535)) {
    path <- write_nifti(round(labels / 47 * steps), datatype = "uint16")
    expect_identical(
      tidy(dual_regression(run, patch(path, 112, 47 / steps, 4))),
      expected
    )
  }
  rounded <- nifti(round(labels / 47 * 65535) * 47 / 65535)
  expect_identical(tidy(dual_regression(run, rounded)), expected)
  expect_identical(dual_regression(run, nifti(labels * 1.01))$k, 1L)
})
