plain_fastica <- function(z, w) {
  for (i in 1:300) {
    y <- tanh(w %*% z)
    parts <- svd(y %*% t(z) / ncol(z) - rowMeans(1 - y^2) * w)
    w <- parts$u %*% t(parts$v)
  }
  w %*% z
}

whitened_voxels <- function(x, k) {
  t(svd(t(centre(t(centre(x)))), 0, k)$v) * sqrt(ncol(x))
}

test_that("spatial ICA reaches plain FastICA's fixed point", {
  withr::local_seed(1)
  x <- mixture(30, 2000, k = 4, noise = 2)$x
  sources <- plain_fastica(whitened_voxels(x, 4), diag(4))
  fit <- fit_ica(x, 4, tol = 1e-10, seed = 1)
  expect_gt(worst_match(fit, sources), 1 - 1e-7)
  negentropy <- sum((rowMeans(log(cosh(sources))) - 0.3745672)^2)
  expect_equal(glance(fit)$objective, negentropy, tolerance = 1e-4)
})

test_that("each contrast unmixes in each domain", {
  withr::local_seed(1)
  data <- mixture(12, 4000)
  for (contrast in c("logcosh", "exp", "skew", "kurtosis")) {
    spatial <- fit_ica(data$x, 3, contrast = contrast, seed = 1)
    temporal <- fit_ica(t(data$x), 3, "temporal", contrast, seed = 1)
    expect_gt(min(match_components(spatial, data$maps)$r), 0.995)
    expect_gt(
      min(match_components(temporal, t(data$maps), "time_courses")$r),
      0.995
    )
  }
})

test_that("temporal ICA separates light-tailed signals that PCA cannot", {
  time <- 1:5000
  signals <- cbind(sin(time / 7), time %% 53 / 26, sign(sin(time / 31)))
  recordings <- signals %*%
    rbind(c(1, 0.6, 0.4), c(0.7, 1, 0.3), c(0.5, 0.8, 1))
  fit <- fit_ica(recordings, 3, "temporal", seed = 1)
  expect_gt(worst_match(fit, signals, "time_courses"), 0.999)
  expect_lt(worst_match(fit_pca(recordings), signals, "time_courses"), 0.9)
  expect_close(fitted(fit), recordings, 1e-5)
  expect_refusal(fit_ica(recordings, 3), "is 2.*temporal")
})

test_that("components are uncorrelated, ordered, skewed and regress the data", {
  withr::local_seed(1)
  for (case in 1:12) {
    domain <- c("spatial", "temporal")[case %% 2 + 1]
    scale <- c("none", "sd", "noise")[case %% 3 + 1]
    x <- mixture(sample(8:40, 1), sample(300:900, 1), noise = 1)$x
    if (domain == "temporal") {
      x <- t(x)
    }
    fit <- fit_ica(x, 3, domain, scale = scale, seed = case)
    maps <- spatial_maps(fit)
    courses <- time_courses(fit)
    model <- lm(x ~ courses)
    expect_close(maps, coef(model)[-1, ], 1e-4)
    expect_close(fitted(fit), fitted(model), 1e-4)
    expect_close(apply(courses, 2, sd), rep(1, 3), 1e-4)
    expect_close(predict(fit, x), courses, 1e-3)

    spatial <- domain == "spatial"
    expect_close(
      cor(if (spatial) t(maps) * fit$weights else courses),
      diag(3),
      1e-3
    )
    signed <- if (spatial) t(spatial_maps(fit, "z")) else courses
    expect_true(all(colSums(centre(signed)^3) > 0))
    explained <- 1 - sum(resid(model)^2) / sum(centre(x)^2)
    expect_close(
      tidy(fit)$variance,
      explained * proportions(rowSums(maps^2)),
      1e-4
    )
    expect_false(is.unsorted(-tidy(fit)$variance))
  }
})

test_that("z maps are each voxel's t values", {
  fit <- fit_ica(lab$run, 2, seed = 1)
  t_values <- sapply(summary(lm(lab$run ~ time_courses(fit))), \(s) {
    coef(s)[-1, 3]
  })
  expect_close(spatial_maps(fit, "z"), t_values, 1e-4)
  full <- suppressWarnings(fit_ica(lab$run[1:3, ], 2, seed = 1))
  expect_refusal(spatial_maps(full, "z"), "no residuals")
})

test_that("the saddle test rescues starts that end at a blend", {
  withr::local_seed(1)
  z <- whitened_voxels(do.call(rbind, lapply(lab$subjects, centre)), 2)
  plain <- replicate(20, {
    worst_match(
      plain_fastica(z, qr.Q(qr(normals(2, 2)))),
      lab$sklearn_group_maps
    )
  })
  expect_true(any(plain < 0.8))
  study <- fmri_study(lab$subjects)
  ours <- sapply(101:200, function(seed) {
    fit <- group_ica(study, 2, "none", restarts = 1, seed = seed)
    worst_match(fit, lab$sklearn_group_maps)
  })
  expect_gt(min(ours), 0.9999)
})

test_that("offset, unit and the order of voxels change nothing", {
  fit <- function(x) {
    spatial_maps(fit_ica(x, 2, tol = 1e-10, scale = "noise", seed = 1))
  }
  maps <- fit(lab$run)
  expect_close(fit(lab$run + 1e4), maps, 1e-4)
  expect_close(fit(lab$run * 1e-20) * 1e20, maps, 1e-4)
  expect_close(fit(lab$run * 1e20) / 1e20, maps, 1e-4)
  expect_close(fit(lab$run[, 360:1])[, 360:1], maps, 1e-4)
  expect_close(fit(cbind(lab$run, 5, NaN)), cbind(maps, 0, 0), 1e-4)
})

test_that("a huge signal that all voxels share does not swamp the rest", {
  global <- 1e4 * sin(1:200)
  fit <- fit_ica(lab$run + global, 2, seed = 1)
  centred_maps <- t(centre(t(spatial_maps(fit))))
  expect_gt(worst_match(centred_maps, lab$sklearn_maps), 0.9999)
})

test_that("one component, one column and tiny data work", {
  withr::local_seed(1)
  column <- normals(30, 1)
  for (domain in c("spatial", "temporal")) {
    expect_close(fitted(fit_ica(column, 1, domain, seed = 1)), column, 1e-6)
    expect_true(fit_ica(lab$run, 1, domain, seed = 1)$converged)
    for (n in 2:5) {
      fit <- suppressWarnings(fit_ica(normals(n, n), n - 1, domain, seed = 1))
      expect_true(all(is.finite(c(spatial_maps(fit), tidy(fit)$stability))))
    }
  }
})

test_that("real sources are stable, and Gaussian data are not", {
  withr::local_seed(1)
  real <- fit_ica(mixture(30, 3000, k = 10)$x, 10, seed = 1)
  expect_gt(min(tidy(real)$stability), 0.95)
  noise <- suppressWarnings(fit_ica(normals(30, 3000), 10, seed = 1))
  expect_lt(mean(tidy(noise)$stability), 0.5)
  expect_identical(
    tidy(fit_ica(lab$run, 2, restarts = 1))$stability,
    c(NA_real_, NA)
  )
})

test_that("restarts find an optimum at least as good as a typical start's", {
  withr::local_seed(1)
  x <- matrix(rt(8 * 200, 30), 8)
  objective <- \(...) suppressWarnings(glance(fit_ica(x, 7, ...))$objective)
  single <- sapply(1:20, \(seed) objective(restarts = 1, seed = seed))
  expect_gt(max(single), 1.01 * min(single))
  expect_gte(objective(restarts = 20, seed = 1), 0.999 * quantile(single, 0.75))
})

test_that("a fit that does not converge warns and records it", {
  for (restarts in c(1, 3)) {
    expect_warning(
      fit <- fit_ica(lab$run, 6, restarts = restarts, max_iter = 2, seed = 1),
      "did not converge in 2",
      class = "neuroica_warning"
    )
    expect_identical(
      glance(fit)[c("converged", "iterations")],
      data.frame(converged = FALSE, iterations = 2L)
    )
  }
  expect_output(print(fit), "NOT CONVERGED")
})

test_that("options are checked", {
  expect_refusal(
    fit_ica(lab$run, 2, contrast = "exp", method = "infomax"),
    "Infomax"
  )
  expect_refusal(fit_ica(lab$run, 2, "space"), "domain")
  expect_refusal(fit_ica(lab$run, 2, contrast = "cube"), "contrast")
  expect_refusal(fit_ica(lab$run, 2, restarts = 0), "restarts")
  expect_refusal(fit_ica(lab$run, 2, seed = 0.5), "seed")
  expect_refusal(fit_ica(lab$run, 2, scale = TRUE), "scale")
  expect_refusal(fit_ica(lab$run, 2, maxit = 3), "no argument `maxit`")
  expect_refusal(fit_ica(lab$run, 2, "spatial", "exp", 3), "`method`")
})
