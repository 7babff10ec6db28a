white_sources <- function(fit) {
  maps <- spatial_maps(fit)
  scale(t(maps)) * sqrt(ncol(maps) / (ncol(maps) - 1))
}

test_that("a stalled fixed point is taken to a stationary point", {
  set.seed(1)
  x <- with_sources(
    smooth_noise(60, c(12, 12, 10)),
    blob_maps(4, c(12, 12, 10))
  )
  plain <- suppressWarnings(lapply(c(200, 201), \(n) {
    fit_ica(x, 20, restarts = 1, max_iter = n, tol = 0, seed = 1)
  }))
  expect_lt(worst_match(plain[[1]], plain[[2]]), 0.9999)
  for (set in engine_info()$available) {
    withr::local_options(neuroica.instruction_set = set)
    fit <- fit_ica(x, 20, restarts = 1, tol = 1e-8, seed = 1)
    expect_true(fit$converged)
    y <- white_sources(fit)
    expect_close(crossprod(y) / nrow(y), diag(20), 1e-4)
    signs <- sign(colMeans(log(cosh(y))) - 0.3745672)
    gradient <- signs * crossprod(tanh(y), y) / nrow(y)
    expect_lt(max(abs(gradient - t(gradient))), 1e-4)
  }
  for (method in c("deflation", "infomax")) {
    expect_true(
      fit_ica(x, 20, method = method, restarts = 2, seed = 1)$converged
    )
  }
})

test_that("deflation agrees with the fastICA package", {
  skip_if_not_installed("fastICA")
  set.seed(2)
  sources <- rbind(
    rexp(2e4),
    runif(2e4),
    rexp(2e4) * sample(c(-1, 1), 2e4, TRUE),
    rbinom(2e4, 1, 0.1)
  )
  x <- centre(normals(10, 4) %*% sources)
  theirs <- fastICA::fastICA(t(x), 4, "deflation", tol = 1e-8)$S
  for (set in engine_info()$available) {
    withr::local_options(neuroica.instruction_set = set)
    fit <- fit_ica(x, 4, method = "deflation", seed = 1)
    expect_gt(worst_match(fit, t(theirs)), 0.999)
    expect_gt(min(fit$stability), 0.99)
  }
})

test_that("Infomax reaches the likelihood that optim() does", {
  set.seed(3)
  sources <- cbind(
    rexp(3000) * sample(c(-1, 1), 3000, TRUE),
    runif(3000),
    rt(3000, 5)
  )
  x <- sources %*% normals(3, 3)
  fit <- fit_ica(x, 3, "temporal", method = "infomax", tol = 1e-10, seed = 1)
  white <- sqrt(3000) * svd(centre(x))$u
  signs <- c(1, -1, 1)
  constants <- sapply(signs, \(s) {
    log(integrate(\(y) exp(-y^2 / 2) * cosh(y)^-s, -20, 20)$value)
  })
  likelihood <- function(w) {
    y <- white %*% matrix(w, 3)
    log(abs(det(matrix(w, 3)))) -
      sum(colMeans(y^2 / 2) + signs * colMeans(log(cosh(y))) + constants)
  }
  best <- optim(
    qr.solve(white, scale(sources)),
    likelihood,
    method = "BFGS",
    control = list(fnscale = -1, reltol = 1e-14)
  )
  expect_equal(fit$objective, best$value, tolerance = 1e-5)
  expect_gt(worst_match(fit, white %*% best$par, "time_courses"), 1 - 1e-7)
  expect_close(fitted(fit), x, 1e-5)

  spatial <- fit_ica(lab$run, 2, method = "infomax", seed = 1)
  expect_gt(worst_match(spatial, lab$maps), 0.97)
  expect_close(fitted(spatial), fitted(fit_ica(lab$run, 2, seed = 1)), 1e-5)
  expect_close(predict(spatial, lab$run), time_courses(spatial), 1e-4)
})

test_that("at k = 20 ten planted sources are stable, and the rest are not", {
  set.seed(4)
  maps <- blob_maps(10, c(20, 22, 20), blobs = 8)
  x <- with_sources(smooth_noise(100, c(20, 22, 20)), maps)
  fit <- fit_ica(x, 20, seed = 1)
  planted <- match_components(fit, maps)$component
  expect_gt(min(fit$stability[planted]), 0.9)
  expect_lt(mean(fit$stability[-planted]), 0.6)
})

test_that("real networks repeat in other subjects, and noise does not", {
  study <- simulate_study(6, 50, c(14, 16, 12), k = 3, seed = 1)
  result <- reproducibility(study, 6, n_splits = 2, seed = 1)
  planted <- match_components(attr(result, "fit"), study$truth$maps)$component
  expect_gt(min(result$lowest[planted]), 0.7)
  expect_lt(max(result$reproducibility[-planted]), 0.3)
  expect_identical(
    tidy(reproducibility(study, attr(result, "fit"), 2, seed = 1)),
    tidy(result)
  )

  # Were a subject's runs split, its twins would agree perfectly.
  set.seed(5)
  twins <- rep(list(a = mixture(30, 400)$x, b = mixture(30, 400)$x), each = 2)
  names(twins) <- c("a", "a", "b", "b")
  expect_lt(max(reproducibility(twins, 3, 3, seed = 1)$reproducibility), 0.3)
  expect_refusal(reproducibility(twins[1:2], 3), "at least 2 subjects")
})
