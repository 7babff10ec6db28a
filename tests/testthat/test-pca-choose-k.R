test_that("the null is that of a plain shuffle", {
  withr::local_seed(1)
  shares <- \(x) proportions(svd(x)$d^2)
  for (shape in list(c(15, 61), c(61, 7))) {
    runs <- lapply(c(1, 4), \(sd) sd * centre(mixture(shape[1], shape[2])$x))
    result <- choose_k(runs, "white", 300, seed = 1)
    runs <- lapply(runs, \(run) run / sqrt(median(apply(run, 2, var))))
    plain <- replicate(
      300,
      shares(do.call(rbind, lapply(runs, apply, 2, sample)))
    )
    ranks <- seq_along(result$spectrum)
    error <- sqrt(2 / 300) * apply(plain, 1, sd)[ranks]
    expect_lt(
      max(abs(rowMeans(result$shuffled) - rowMeans(plain)[ranks]) / error),
      4.5
    )
    expect_close(result$spectrum, shares(do.call(rbind, runs))[ranks], 1e-6)
    expect_identical(result$null, apply(result$shuffled, 1, max))
  }
})

test_that("every order of a series is equally likely", {
  # Two columns' first share gives their correlation, which tells orders apart.
  for (n in 3:4) {
    x <- cbind(c(0, 1, 5, 17), c(0, 2.3, 3.4, 11))[1:n, ]
    seen <- choose_k(x, "white", 4800, seed = 1)$shuffled[1, ]
    counts <- diff(c(0, which(diff(sort(seen)) > 1e-6), 4800))
    expect_length(counts, factorial(n))
    expect_gt(chisq.test(counts)$p.value, 0.001)
  }
})

test_that("white noise has a component about once in n_perm + 1 times", {
  withr::local_seed(1)
  found <- sum(replicate(200, choose_k(normals(12, 40), "white", 9)$k > 0))
  expect_gt(binom.test(found, 200, 0.1)$p.value, 0.001)
  expect_identical(choose_k(normals(50, 1), "white", seed = 1)$k, 0L)
})

test_that("the shuffle must be asked for by name", {
  expect_refusal(choose_k(lab$run, "pink"), "white")
  expect_refusal(choose_k(lab$run, "white", 0), "n_perm")
})

grid <- c(16, 16, 14)

# Each kind of study, from a function that draws a run.
kinds_of_study <- list(
  plain = \(draw) draw(),
  unequal = \(draw) draw() * rep(exp(rnorm(prod(grid))), each = 100),
  cleaned = function(draw) {
    path <- write_nifti(array(t(draw()), c(grid, 100)))
    runs <- data.frame(path, subject = 1)
    runs$confounds <- list(confounds_table(100, sample(100, 6)))
    fmri_study(runs, scrub_fd = 0.5, high_pass = 0.01, low_pass = 0.17)
  },
  group = \(draw) lapply(1:3, \(i) i * draw())
)

test_that("correlated noise has no components, and planted ones are counted", {
  set.seed(1)
  for (kind in kinds_of_study) {
    noise <- \() smooth_noise(100, grid)
    expect_gte(sum(replicate(6, choose_k(kind(noise))$k) == 0), 5)
    maps <- blob_maps(12, grid)
    planted <- \() with_sources(noise(), maps, c(30, rep(3, 11)))
    expect_lte(abs(choose_k(kind(planted))$k - 12), 2)
  }
  expect_gt(choose_k(smooth_noise(100, grid), "white")$k, 10)
})

test_that("large groups, long series and data with no noise are counted", {
  set.seed(2)
  maps <- blob_maps(5, c(9, 9, 9))
  run <- \(n) with_sources(smooth_noise(n, c(9, 9, 9)), maps, 4)
  expect_true(choose_k(replicate(12, run(90), FALSE), seed = 1)$k %in% 5:7)
  expect_true(choose_k(run(1600), seed = 1)$k %in% 5:7)
  expect_identical(choose_k(mixture(100, 500, noise = 0)$x)$k, 3L)
  expect_refusal(choose_k(normals(1000, 3)), "Give `k`")
})

test_that("the lab has 2 components, and ICA uses the count", {
  result <- choose_k(lab$run, seed = 1)
  expect_identical(result$k, 2L)
  variances <- prcomp(lab$run)$sdev[1:199]^2
  expect_identical(
    result$rules,
    c(elbow = 2L, threshold = 2L, mean = sum(variances > mean(variances)))
  )
  expect_identical(with(tidy(result), which(variance > null)), 1:2)
  expect_output(print(result), "correlated noise.*elbow 2")
  expect_note(fit <- fit_ica(lab$run, seed = 1), "Using k = 2")
  expect_true(fit$k_was_chosen)
  fit$k_was_chosen <- FALSE
  expect_identical(fit, fit_ica(lab$run, 2, seed = 1))
  expect_identical(group_ica(simulate_study(k = 4, seed = 1), seed = 1)$k, 4L)
  set.seed(3)
  expect_refusal(fit_ica(smooth_noise(100, grid)), "No component stands out")
})

test_that("the autocovariance is the least-squares fit within the subspace", {
  set.seed(4)
  volumes <- setdiff(1:100, c(7, 50:53))
  lags <- abs(outer(volumes, volumes, `-`))
  truth <- 0.92^lags + (lags == 0) - 0.3 * (lags == 2)
  removed <- qr.Q(qr(normals(95, 6)))
  spoilt <- truth + removed %*% normals(6, 95)
  expect_close(
    core(cpp_autocovariance, spoilt + t(spoilt), removed, volumes),
    2 * truth,
    1e-6
  )
})

test_that("the count does not depend on the number of threads", {
  set.seed(5)
  maps <- blob_maps(4, c(7, 7, 7))
  run <- \() with_sources(smooth_noise(280, c(7, 7, 7)), maps, 4)
  study <- fmri_study(replicate(4, run(), FALSE))
  on_threads <- \(n) {
    withr::with_options(list(neuroica.threads = n), choose_k(study, seed = 1))
  }
  expect_identical(on_threads(2), on_threads(1))
})
