test_that("the data are the truth plus white noise", {
  study <- simulate_study(2, 50, k = 3, noise = 0.5, seed = 1)
  truth <- study$truth
  noise <- as.matrix(study, 2) - 100 - truth$time_courses[[2]] %*% truth$maps
  expect_equal(sd(noise), 0.5, tolerance = 0.01)
  expect_gt(ks.test((noise - mean(noise)) / 0.5, "pnorm")$p.value, 0.001)
  expect_lt(abs(cor(c(noise[-1, ]), c(noise[-50, ]))), 0.01)
  expect_equal(apply(truth$time_courses[[2]], 2, sd), truth$amplitudes[2, ])
})

test_that("files hold what memory does, and seeds matter", {
  simulate <- \(...) as.matrix(simulate_study(2, 10, ...), 2)
  folder <- tempfile()
  expect_close(simulate(seed = 1, dir = folder), simulate(seed = 1), 1e-7)
  expect_false(isTRUE(all.equal(simulate(seed = 2), simulate(seed = 1))))
  expect_identical(tidy(fmri_study(dir(folder, full.names = TRUE)))$tr, c(2, 2))
  expect_refusal(simulate(dir = folder), "already exist")
})

test_that("the pipeline finds the networks, and the effect in the right one", {
  study <- simulate_study(16, 60, k = 4, effect = c(0, 0.5), seed = 1)
  networks <- group_ica(study, 4, seed = 1)
  pairs <- match_components(networks, study$truth$maps)
  expect_gt(min(pairs$r), 0.9)
  table <- tidy(dual_regression(study, networks))
  p <- sapply(split(table, table$component), \(rows) {
    t.test(amplitude ~ group, rows)$p.value
  })
  expect_identical(pairs$reference[p < 0.001], 2L)
})

test_that("small and flat grids work, and nonsense is refused", {
  for (dim in list(c(12, 12, 1), c(4, 4, 4), c(1, 1, 1))) {
    expect_true(all(is.finite(as.matrix(simulate_study(
      1,
      5,
      dim,
      k = 1,
      seed = 1
    )))))
  }
  expect_refusal(simulate_study(dim = c(10, 10)), "three sizes")
  expect_refusal(simulate_study(k = 2, effect = c(1, 1, 1)), "effect")
  expect_refusal(simulate_study(n_subjects = 0), "n_subjects")
})
