# What is handed to a test, for groups that differ only in cleaning.

handed <- function(x, what = "maps") test_input(x, what, NULL, NULL)$read(1)

test_that("amplitudes and normalised maps count degrees of freedom", {
  set.seed(1)
  maps <- normals(3, 40)
  study <- unevenly_cleaned(
    list(c(90, 3, 2), c(90, 21, 8)),
    maps,
    high_pass = 0.01
  )
  subjects <- dual_regression(study, maps)
  amplitudes <- sapply(1:2, \(i) {
    sqrt(colSums(time_courses(subjects)[[i]]^2) / tidy(study)$freedom[i])
  })
  expect_equal(tidy(subjects)$amplitude, c(amplitudes))
  expect_close(
    spatial_maps(subjects, subject = 2),
    spatial_maps(dual_regression(study, maps, FALSE), subject = 2) *
      amplitudes[, 2],
    1e-5
  )
})

test_that("a run's moments are those of its projection", {
  set.seed(2)
  maps <- normals(2, 20)
  study <- unevenly_cleaned(
    list(c(50, 6, 3), c(40, 3, 3)),
    maps,
    high_pass = 0.02
  )
  subjects <- dual_regression(study, maps)
  kept <- kept_volumes(subjects$timelines[[1]])
  basis <- nuisance_basis(subjects$timelines[[1]])
  projection <- diag(length(kept)) - tcrossprod(basis)
  decays <- lapply(autocorrelation_decays, `^`, abs(outer(kept, kept, `-`)))
  trace <- \(a, b) sum(diag(projection %*% a %*% projection %*% b))
  courses <- time_courses(subjects)[[1]]
  moments <- run_moments(courses, subjects$timelines[[1]], 1)
  expect_equal(
    moments$products,
    outer(decays, decays, Vectorize(trace))
  )
  expect_equal(
    moments$forms,
    t(sapply(decays, \(a) diag(t(courses) %*% a %*% courses)))
  )
})

test_that("slow confounds make no group weaker, and a true effect stays", {
  set.seed(3)
  maps <- matrix(rexp(4 * 30)^2, 4)
  many <- rep(c(FALSE, TRUE), each = 100)
  designs <- lapply(many, \(more) c(80, 3, if (more) 20 else 1))
  subjects <- dual_regression(unevenly_cleaned(designs, maps), maps)
  ratio <- \(values) mean(values[many, ]) / mean(values[!many, ])
  expect_lt(ratio(subjects$amplitude), 0.87)
  expect_equal(ratio(handed(subjects, "amplitude")), 1, tolerance = 0.025)
  peak <- which.max(maps[1, ])
  expect_equal(
    ratio(handed(subjects)[, peak, drop = FALSE]),
    1,
    tolerance = 0.05
  )

  factors <- amplitude_factors(subjects)
  subjects$time_courses[many] <- lapply(time_courses(subjects)[many], `*`, 1.4)
  expect_close(amplitude_factors(subjects), factors, 0.015)
})

test_that("runs that were cleaned alike are tested as they are", {
  study <- simulate_study(4, 30, c(8, 8, 8), k = 2, seed = 1)
  subjects <- dual_regression(study, study$truth$maps)
  expect_identical(handed(subjects, "amplitude"), subjects$amplitude)
  expect_identical(handed(connectivity(subjects)), connectivity(subjects)$z)
})

test_that("the expected Fisher z is that of samples", {
  set.seed(4)
  precision <- diag(12) - 0.45 * (abs(outer(1:12, 1:12, `-`)) == 1)
  r <- cov2cor(solve(precision))
  linked <- precision[lower.tri(precision)] != 0
  for (ridge in list(NULL, 0, 0.1, 1)) {
    samples <- apply(rWishart(600, 22, r), 3, \(s) fisher_z(cov2cor(s), ridge))
    seen <- mean(samples[linked, ])
    error <- abs(mean(expected_z(22, r, ridge)[linked]) - seen)
    expect_lt(error, abs(mean(fisher_z(r, ridge)[linked]) - seen) / 2)
  }
})

test_that("short runs' connections are evened out with the long runs'", {
  set.seed(5)
  maps <- matrix(rexp(8 * 40)^2, 8)
  short <- rep(c(FALSE, TRUE), each = 150)
  runs <- lapply(short, \(cut) {
    n <- if (cut) 12 else 100
    (normals(n, 8) + 1.5 * rnorm(n)) %*% maps + normals(n, 40)
  })
  edges <- connectivity(dual_regression(runs, maps))
  gap <- \(values) mean(values[short, ]) - mean(values[!short, ])
  expect_equal(
    gap(edges$z) - gap(handed(edges)),
    0.69 / 2 * (1 / 11 - 1 / 99),
    tolerance = 0.15
  )
})

test_that("guided ICA is not tested along its degrees of freedom", {
  set.seed(6)
  maps <- matrix(rexp(3 * 150)^2, 3)
  data <- data.frame(group = rep(c("a", "b"), each = 6))
  guided <- \(lengths) {
    guided_ica(
      lapply(lengths, \(n) normals(n, 3) %*% maps + normals(n, 150)),
      maps
    )
  }
  test <- \(x) {
    group_test(
      x,
      ~group,
      data = data,
      what = "amplitude",
      errors = "exchangeable",
      n_perm = 20,
      seed = 1
    )
  }
  expect_refusal(
    test(guided(rep(c(60, 30), each = 6))),
    "can't be told from the runs' degrees"
  )
  lengths <- c(40:45, 20:25 * 1.6) %/% 1
  subjects <- guided(lengths)
  expect_note(result <- test(subjects), "added to the model")
  model <- lm(
    handed(subjects, "amplitude")[, 1] ~ data$group + I(1 / (lengths - 1))
  )
  expect_equal(
    spatial_maps(result)[1],
    coef(summary(model))[2, 3],
    tolerance = 1e-6
  )
  expect_identical(test(guided(rep(c(60, 30), 6)))$contrasts$df2, 10)
})

test_that("amplitudes of an older format are evened out as today's are", {
  set.seed(7)
  maps <- normals(2, 30)
  designs <- rep(list(c(70, 3, 2), c(70, 21, 12)), 3)
  subjects <- old <- dual_regression(unevenly_cleaned(designs, maps), maps)
  old$amplitude <- t(sapply(time_courses(old), apply, 2, sd, USE.NAMES = FALSE))
  old$counts_volumes <- TRUE
  ratios <- handed(old, "amplitude") / handed(subjects, "amplitude")
  expect_lt(max(apply(ratios, 2, sd)), 1e-9)
})
