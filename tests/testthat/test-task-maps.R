two_conditions <- data.frame(
  onset = seq(6, 150, 18),
  duration = 8,
  trial_type = rep_len(c("face", "house"), 9)
)

# Faces move the first slice, and houses the second.
responding_run <- function(dim = c(7, 6, 5), phi = 0.4, height = 0.5) {
  slice <- c(slice.index(array(0, dim), 3))
  values <- region_series(90, prod(dim), 0, phi) +
    height *
      task_regressors(two_conditions, 2 * 0:89) %*%
        rbind(slice == 1, slice == 2)
  array(t(100 + values), c(dim, 90))
}

responding_study <- function(n = 8, ...) {
  paths <- vapply(subject_ids(n), \(id) write_nifti(responding_run()), "")
  fmri_study(paths, high_pass = 0.008, ...)
}

test_that("voxels equal a plain fit at their neighbourhood's autocorrelation", {
  set.seed(1)
  study <- responding_study(1)
  fit <- fit_task(study, two_conditions, contrasts = "face - house")
  rho <- c(spatial_maps(fit, "autocorrelation"))
  alone <- fit_task(
    fmri_study(as.matrix(study), tr = 2, high_pass = 0.008),
    two_conditions
  )
  expect_lt(sd(rho), sd(spatial_maps(alone, "autocorrelation")) / 3)
  expect_equal(mean(rho), 0.4, tolerance = 0.08)
  design <- cbind(
    1,
    cosines(90, 1:2),
    task_regressors(two_conditions, 2 * 0:89)
  )
  for (voxel in c(1, 50, 210)) {
    root <- t(chol(rho[voxel]^abs(outer(1:90, 1:90, `-`))))
    white <- forwardsolve(root, design)
    white[, 5] <- white[, 5] + white[, 4]
    plain <- coef(summary(lm(
      forwardsolve(root, as.matrix(study)[, voxel]) ~ 0 + white
    )))[4, ]
    found <- sapply(c("estimate", "std_error", "statistic"), \(what) {
      spatial_maps(fit, what, subject = 1, contrast = "face-house")[voxel]
    })
    expect_equal(found, plain[1:3], tolerance = 1e-3, ignore_attr = TRUE)
  }
  table <- tidy(fit)
  expect_equal(table$z[1:2], c(-30, -26))
  expect_equal(table$statistic[1], max(spatial_maps(fit, contrast = "face")))
  expect_equal(
    c(spatial_maps(fit, "p")),
    c(2 * pt(-abs(spatial_maps(fit)), table$df[3]))
  )
  expect_refusal(spatial_maps(fit, contrast = "face + house"), "not fitted")
  withr::local_options(neuroica.threads = 1)
  expect_identical(
    fit_task(study, two_conditions, contrasts = "face - house"),
    fit
  )
})

test_that("contrast maps go into tests, files and reports", {
  set.seed(2)
  study <- responding_study(cache = tempfile())
  fit <- fit_task(study, two_conditions, contrasts = "face - house")
  estimates <- spatial_maps(fit, "estimate", contrast = "face - house")
  expect_identical(rownames(estimates), subject_ids(8))
  result <- group_test(fit, ~1, errors = "symmetric")
  expect_close(spatial_maps(result), t(pooled_t(estimates, matrix(1, 8))), 1e-5)
  expect_identical(rownames(spatial_maps(result)), "face - house: mean")
  table <- tidy(result)
  expect_identical(sign(table$statistic[match(c(-30, -26), table$z)]), c(1, -1))
  expect_close(
    statistics(fit, ~condition, test = "face - house"),
    c(spatial_maps(result)),
    1e-5
  )
  expect_identical(
    nrow(statistics(fit, ~1, contrast = c("face", "face + house"))),
    2L
  )
  expect_identical(
    statistics(fit, ~1, components = "face - house"),
    statistics(fit, ~1)
  )
  expect_draws(result)
  expect_match(
    report_text(result),
    "Every voxel's series was.*in the maps of face - house"
  )

  paths <- write_maps(fit, tempfile())
  expect_identical(
    basename(paths[3]),
    "sub-02_contrast-faceMinusHouse_stat-effect_statmap.nii.gz"
  )
  expect_close(c(RNifti::readNifti(paths[3])), estimates[2, ], 1e-6)
  expect_identical(
    c(as_image(fit, subject = 2)),
    c(spatial_maps(fit, subject = 2))
  )
  expect_draws(fit)
  expect_draws(fit, subject = "sub-03", contrast = "face")
  expect_match(report_text(fit), "The task's maps")

  withr::local_options(neuroica.maps_bytes = 0)
  on_disk <- fit_task(study, two_conditions, contrasts = "face - house")
  expect_type(on_disk$maps[[1]], "character")
  expect_identical(
    spatial_maps(on_disk, subject = 4),
    spatial_maps(fit, subject = 4)
  )
  expect_identical(
    group_test(on_disk, ~1, errors = "symmetric")$maps,
    result$maps
  )
})

test_that("a subject who lacks a condition is left out only where it counts", {
  set.seed(3)
  events <- rep(list(two_conditions), 6)
  events[[2]] <- subset(two_conditions, trial_type == "face")
  fit <- fit_task(responding_study(6), stats::setNames(events, subject_ids(6)))
  expect_true(all(is.na(spatial_maps(fit, subject = 2, contrast = "house"))))
  expect_identical(which(is.na(tidy(fit)$statistic)), 4L)
  subjects <- \(contrast) {
    glance(group_test(fit, ~1, contrast = contrast, n_perm = 50))$subjects
  }
  expect_identical(subjects("face"), 6L)
  expect_identical(subjects("face - house"), 5L)
  expect_length(write_maps(fit, tempfile()), 22)
})

test_that("on surfaces the autocorrelation is pooled along the mesh", {
  skip_if_not_installed("xml2")
  set.seed(4)
  n <- sum(structure_sizes(test_structures()))
  values <- region_series(90, n, 0, 0.4) +
    outer(task_regressors(two_conditions, 2 * 0:89)[, 1], seq_len(n) <= 50)
  path <- write_cifti(values, scratch_path("run.dtseries.nii"))
  pooled <- fit_task(fmri_study(path, surface = write_meshes()), two_conditions)
  alone <- fit_task(path, two_conditions)
  spread <- \(fit) sd(spatial_maps(fit, "autocorrelation"))
  expect_lt(spread(pooled), 0.9 * spread(alone))
  expect_identical(which(spatial_maps(pooled, contrast = "face") > 5), 1:50)
  expect_match(write_maps(pooled, tempfile()), "dscalar.nii$")
  expect_draws(pooled)
})

test_that("Haxby's events are early, and hide its house area", {
  runs <- shared_data("haxby", "run*_1slice.nii.gz")
  study <- fmri_study(stats::setNames(runs, rep("a", 12)), high_pass = 0.005)
  events <- shared_data("haxby", "run*_events.tsv")
  fit <- \(...) fit_task(study, events, contrasts = "house - face", ...)
  expect_warning(given <- fit(), "earlier")
  expect_equal(glance(given)$shift, -6, tolerance = 0.2)
  expect_gt(max(spatial_maps(fit(shift = -5))), 2 * max(spatial_maps(given)))
})
