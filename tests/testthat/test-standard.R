value_at <- function(image, point, ...) {
  image[rbind(c(round(RNifti::worldToVoxel(point, image)), ...))]
}

test_that("the standard images hold what is known of their coordinates", {
  name_at <- function(image, ...) attr(image, "labels")[value_at(image, c(...))]
  regions <- standard_image("regions")
  expect_identical(name_at(regions, -24, -4, -18), "Left amygdala")
  expect_identical(name_at(regions, 40, -14, 58), "Right precentral gyrus")
  networks <- standard_image("networks")
  expect_identical(name_at(networks, -4, -52, 26), "Default mode")
  expect_identical(name_at(networks, 10, -90, 4), "Visual")
  expect_length(attr(networks, "labels"), 7)

  tissue <- standard_image("tissue")
  anatomy <- standard_image("anatomy")
  places <- list(c(12, 14, 6), c(26, -10, 34), c(-6, 6, 16))
  expect_identical(attr(tissue, "labels"), c("grey", "white", "csf"))
  expect_identical(range(tissue), c(0, 1))
  for (i in 1:3) {
    expect_gt(value_at(tissue, places[[i]], i), 0.8)
  }
  brightness <- vapply(places, value_at, 0, image = anatomy)
  expect_identical(order(brightness), c(3L, 1L, 2L))
  for (image in list(regions, networks, tissue, anatomy)) {
    expect_s3_class(image, "niftiImage")
    expect_match(attr(image, "credit"), "et al")
    expect_identical(RNifti::niftiHeader(image)$sform_code, 4L)
  }
  expect_refusal(standard_image("aal"), '"anatomy", "tissue"')
})

test_that("every region lies on the side that its name gives", {
  regions <- standard_image("regions")
  labels <- attr(regions, "labels")
  x <- RNifti::voxelToWorld(which(regions > 0, arr.ind = TRUE), regions)[, 1]
  names <- labels[regions[regions > 0]]
  expect_setequal(names, labels)
  expect_lte(max(x[startsWith(names, "Left")]), 0)
  expect_gte(min(x[startsWith(names, "Right")]), 0)
})

test_that("the regions are the source atlases' own", {
  source <- function(part) {
    path <- shared_data("templates", paste0("harvard-oxford-", part, "-*"))
    RNifti::readNifti(path)
  }
  cortex <- source("cortex")
  deep <- source("subcortex")
  regions <- standard_image("regions")
  is_gyrus <- cortex > 0 & deep %in% c(0:2, 12:13)
  expect_equal(ceiling(regions[is_gyrus] / 2), cortex[is_gyrus])
  expect_identical(
    unique(attr(regions, "labels")[regions[deep == 19]]),
    "Right hippocampus"
  )
})

run_named <- function(name, code = 2L, axes = coarse_axes) {
  saved_as(image_over(axes, noise_volumes(6), code = code), name)
}

in_mni <- function(...) is_mni(fmri_study(...)$space$grid)

test_that("the user, the paths or the header say that data are in MNI space", {
  set.seed(1)
  expect_false(in_mni(run_named("run.nii")))
  expect_true(in_mni(run_named("run.nii"), space = "MNI"))
  expect_true(in_mni(run_named("run.nii", 4L)))
  expect_true(in_mni(run_named("sub-1_space-MNI152NLin6Asym_bold.nii")))
  expect_true(in_mni(run_named("space-MNI152/run.nii")))
  expect_true(in_mni(run_named("space-flight/run.nii", 4L)))
  for (space in c("T1w", "MNIPediatricAsym", "MNIInfant")) {
    path <- run_named(paste0("sub-1_space-", space, "_bold.nii"), 4L)
    expect_false(in_mni(path))
  }
  expect_note(said <- in_mni(path, space = "MNI"), "MNIInfant.*overrules")
  expect_true(said)
  expect_output(print(fmri_study(run_named("run.nii", 4L))), "in MNI space")
})

test_that("a qform's code counts only where the sform agrees with it", {
  set.seed(2)
  image <- image_over(coarse_axes, noise_volumes(6), code = 4L)
  affine <- RNifti::xform(image)
  RNifti::sform(image) <- structure(affine, code = 2L)
  expect_true(in_mni(image))
  affine[1, 4] <- affine[1, 4] + 10
  RNifti::sform(image) <- structure(affine, code = 2L)
  expect_false(in_mni(image))
})

test_that("data that can't be in MNI space are refused", {
  set.seed(3)
  refused <- \(x, why) expect_refusal(fmri_study(x, space = "MNI"), why)
  refused(normals(10, 20), "orientation")
  refused(test_run(), "left and right are unknown")
  refused(run_named("run.nii", 0L), "left and right are unknown")
  cornered <- lapply(coarse_axes, \(x) x - x[1])
  refused(run_named("run.nii", axes = cornered), "not in MNI space")
  refused(run_named("run.nii", axes = lapply(coarse_axes, `*`, 10)), "outside")
  raised <- Map(`+`, coarse_axes, c(0, 0, 50))
  refused(run_named("run.nii", axes = raised), "57 mm .* along z")
  expect_refusal(fmri_study(run_named("run.nii"), space = "mni"), '"MNI"')
  expect_refusal(group_test(normals(10, 5), ~1, space = "MNI"), "orientation")
  expect_note(said <- in_mni(run_named("run.nii", 4L, cornered)), "not treated")
  expect_false(said)

  slab <- replace(coarse_axes, 3, list(c(56, 60)))
  amygdala <- list(-28:-20, -8:0, -22:-14)
  for (axes in list(slab, amygdala)) {
    expect_true(in_mni(run_named("run.nii", axes = axes), space = "MNI"))
  }
})

test_that("results and written files keep their study's space", {
  set.seed(4)
  cases <- list(
    list("sub-1_bold.nii", 2L, "MNI", TRUE),
    list("sub-1_space-template_bold.nii", 1L, "MNI", TRUE),
    list("sub-1_space-MNI152Lin_bold.nii", 2L, NULL, TRUE),
    list("sub-1_space-MNIInfant_bold.nii", 4L, NULL, FALSE)
  )
  for (case in cases) {
    study <- fmri_study(run_named(case[[1]], case[[2]]), space = case[[3]])
    fit <- fit_pca(study, 2)
    expect_identical(is_mni(fit$space$grid), case[[4]])
    maps <- write_maps(fit, tempfile(fileext = ".nii"))
    expect_identical(RNifti::niftiHeader(maps)$sform_code == 4, case[[4]])
    expect_identical(in_mni(as_image(fit)), case[[4]])
    expect_identical(in_mni(write_runs(study, tempfile())), case[[4]])
  }
})

test_that("naming the space changes neither the cache nor what may be joined", {
  set.seed(5)
  cache <- tempfile()
  path <- run_named("sub-1_bold.nii")
  fmri_study(path, cache = cache)
  named <- fmri_study(path, cache = cache, space = "MNI")
  expect_length(dir(cache, "run$"), 1)
  joined <- c(named, fmri_study(run_named("sub-2_bold.nii")))
  expect_true(is_mni(joined$space$grid))
})

test_that("a test's images say their space by their paths", {
  set.seed(6)
  in_space <- function(x) {
    input <- test_input(x, "maps", NULL, NULL)
    is_mni(tested_grid(input, x, NULL, NULL))
  }
  maps <- function(space, code) {
    vapply(
      sprintf("sub-%d_space-%s_con.nii", 1:3, space),
      USE.NAMES = FALSE,
      \(name) {
        saved_as(image_over(coarse_axes, noise_volumes(1), code = code), name)
      },
      ""
    )
  }
  expect_true(in_space(maps("MNI152NLin6Asym", 2L)))
  expect_false(in_space(maps("T1w", 4L)))
  expect_true(in_space(run_named("space-MNI152_cons.nii")))
})
