# Real runs differ in noise, and so do their voxels.

simulated_runs <- function(study) {
  lapply(seq_len(nrow(study$runs)), as.matrix, x = study)
}

test_that("one noisy run takes neither the networks nor their count", {
  set.seed(1)
  truth <- simulate_study(10, 60, c(14, 16, 14), k = 5, seed = 1)
  runs <- simulated_runs(truth)
  runs[[4]] <- runs[[4]] + rnorm(length(runs[[4]]), sd = 8)
  study <- fmri_study(runs, as_image(truth))
  fit <- group_ica(study, seed = 1)
  expect_identical(fit$k, 5L)
  expect_gt(worst_match(fit, truth$truth$maps), 0.9)
  expect_gt(min(reproducibility(study, fit, 2, seed = 1)$lowest), 0.75)
  expect_identical(choose_k(study, "white", seed = 1)$k, 5L)
  plain <- suppressWarnings(group_ica(study, 5, "none", seed = 1))
  expect_lt(worst_match(plain, truth$truth$maps), 0.5)
})

test_that("weighted runs give maps on the data's scale, and each voxel's t", {
  set.seed(2)
  source <- mixture(90, 300, noise = 1)
  runs <- Map(
    \(i, gain) gain * centre(source$x[i, ]),
    split(1:90, rep(1:3, 30)),
    c(1, 7, 2)
  )
  fit <- group_ica(unname(runs), 3, seed = 1)
  courses <- do.call(rbind, time_courses(fit))
  variances <- sapply(runs, \(run) median(apply(run, 2, var)))
  model <- lm(
    do.call(rbind, runs) ~ 0 + courses,
    weights = rep(1 / variances, each = 30)
  )
  expect_close(apply(courses, 2, sd), rep(1, 3), 1e-6)
  expect_close(spatial_maps(fit), coef(model), 1e-4)
  # lm() does not know that each run has lost its mean.
  t_values <- sapply(summary(model), \(s) coef(s)[, 3]) * sqrt(84 / 87)
  expect_close(spatial_maps(fit, "z"), t_values, 5e-3)
})

test_that("a few noisy voxels do not turn a network over", {
  set.seed(3)
  maps <- rbind(1:600 %in% 1:60, 1:600 %in% 301:360) + 0
  # Eyes: large weights against the network, in much larger noise.
  maps[1, 591:600] <- -12
  noise <- normals(200, 600) * rep(c(rep(1, 590), rep(30, 10)), each = 200)
  fit <- group_ica(normals(200, 2) %*% maps + noise, 2, seed = 1)
  own <- which.max(abs(rowMeans(spatial_maps(fit)[, 1:60])))
  expect_gt(min(spatial_maps(fit)[own, 1:60]), 0)
  expect_lt(sum(spatial_maps(fit)[own, ]^3), 0)
})

test_that("noisy voxels are no stable components, and unsettle none", {
  set.seed(4)
  truth <- simulate_study(6, 80, k = 4, seed = 1)
  hot <- c(7, 400, 1100)
  runs <- lapply(simulated_runs(truth), function(run) {
    run[, hot] <- 100 + rnorm(240, sd = 20)
    run
  })
  study <- fmri_study(runs, as_image(truth))
  unscaled <- group_ica(study, 7, "none", seed = 1)
  is_voxel <- apply(abs(spatial_maps(unscaled)), 1, which.max) %in%
    hot &
    apply(abs(spatial_maps(unscaled)), 1, max) > 10
  expect_identical(sum(is_voxel), 3L)
  expect_gt(min(tidy(unscaled)$stability[!is_voxel]), 0.9)
  expect_lt(max(tidy(unscaled)$stability[is_voxel]), 0.4)

  scaled <- group_ica(study, 4, seed = 1)
  cool <- \(maps) maps[, -hot]
  expect_gt(
    worst_match(cool(spatial_maps(scaled)), cool(truth$truth$maps)),
    0.9
  )
})

test_that("stage 1 is weighted least squares for a fit, or on request", {
  set.seed(5)
  source <- mixture(60, 200, noise = 0)
  x <- source$x + normals(60, 200) * rep(exp(rnorm(200)), each = 60)
  fit <- group_ica(x, 3, seed = 1)
  maps <- spatial_maps(fit)
  plain <- \(weights) {
    centre(t(coef(lm(t(x) ~ t(maps), weights = weights^2))[-1, ]))
  }
  courses <- \(...) time_courses(dual_regression(x, ...))[[1]]
  expect_close(courses(fit), plain(fit$weights), 1e-8)
  expect_close(courses(fit, weighted = FALSE), plain(rep(1, 200)), 1e-8)
  expect_close(courses(maps), plain(rep(1, 200)), 1e-8)
  expect_close(courses(maps, weighted = TRUE), plain(fit$weights), 1e-3)
  expect_refusal(courses(maps, weighted = "yes"), "weighted")
})

test_that("the default k is one that dual regression can carry", {
  study <- simulate_study(8, 17, k = 12, noise = 0.2, seed = 1)
  expect_note(fit <- group_ica(study, seed = 1), "k = 8 of the 12")
  expect_identical(dual_regression(study, fit)$k, 8L)
  runs <- simulated_runs(study)
  runs[[3]] <- runs[[3]][1:7, ]
  expect_output(print(choose_k(runs, seed = 1)), "k = 5.*run 3")
})

test_that("every figure of a component shows its z map", {
  study <- simulate_study(6, 40, c(12, 14, 12), k = 2, seed = 1)
  fit <- group_ica(study, 2, seed = 1)
  subjects <- dual_regression(study, fit)
  result <- group_test(subjects, ~group, components = 2, n_perm = 20, seed = 1)
  expected <- picture(fit, "maps", component = 2)$pixels
  expect_identical(picture(subjects, "maps", component = 2)$pixels, expected)
  expect_identical(picture(result, "networks")$pixels, expected)
})
