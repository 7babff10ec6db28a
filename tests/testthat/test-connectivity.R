test_that("connectivity is the runs' weighted mean Fisher z", {
  set.seed(1)
  source <- mixture(90, 200)
  runs <- list(
    a = source$x[1:20, ],
    a = source$x[21:60, ],
    b = source$x[61:90, ]
  )
  subjects <- dual_regression(runs, source$maps)
  courses <- time_courses(subjects)
  z <- lapply(courses, \(x) atanh(cor(x) - diag(3)))
  full <- connectivity(subjects)
  expect_equal(unname(as.matrix(full, "a")), (19 * z[[1]] + 39 * z[[2]]) / 58)
  expect_equal(
    subset(tidy(full), subject == "b" & component == 1 & partner == 3)$fisher_z,
    z$b[1, 3]
  )

  residuals <- lm(courses$b[, 1:2] ~ courses$b[, 3])$residuals
  plain <- connectivity(subjects, "partial", ridge = 0)
  expect_equal(as.matrix(plain, "b")[1, 2], atanh(cor(residuals)[1, 2]))
  precision <- solve(cor(courses$b) + 0.1 * diag(3))
  expect_equal(
    as.matrix(connectivity(subjects, "partial"), "b")[3, 2],
    atanh(-precision[3, 2] / sqrt(precision[2, 2] * precision[3, 3]))
  )
  expect_output(print(full), "3 networks")
  expect_refusal(connectivity(fit_pca(runs, 2)), "must be a dual regression")
  expect_refusal(
    connectivity(dual_regression(runs, source$maps[1, ])),
    "at least 2"
  )
})

test_that("a planted connection is found", {
  set.seed(2)
  maps <- matrix(rexp(4 * 100), 4)
  data <- data.frame(group = rep(0:1, 10))
  runs <- lapply(data$group, function(linked) {
    courses <- normals(80, 4)
    courses[, 4] <- courses[, 4] + linked * courses[, 2]
    courses %*% maps + normals(80, 100)
  })
  edges <- connectivity(dual_regression(runs, maps))
  table <- tidy(group_test(edges, ~group, data = data, seed = 1))
  expect_identical(table[1:2], data.frame(component = 2L, feature = "with 4"))
  result <- group_test(edges, ~group, data = data, components = 2:4)
  expect_identical(
    colnames(spatial_maps(result)),
    c("2: with 3", "2: with 4", "3: with 4")
  )
})

off_diagonal <- function(x) unname(x - diag(diag(x)))

test_that("correlations of series equal base R's, on every instruction set", {
  set.seed(3)
  for (set in engine_info()$available) {
    withr::local_options(neuroica.instruction_set = set)
    for (k in c(2, 17, 45)) {
      series <- series_list(11, 70, k)
      # Fisher's z must hold near 1 and -1 too.
      series[[10]][, 2] <- (-1)^k * series[[10]][, 1] + 1e-3 * rnorm(70)
      r <- cor(series[[10]])
      expect_close(
        as.matrix(connectivity(series), 10),
        atanh(off_diagonal(r)),
        1e-9
      )
      expect_close(
        as.matrix(connectivity(series, "partial", ridge = 0.02), 10),
        atanh(off_diagonal(-cov2cor(solve(r + diag(0.02, k))))),
        1e-10
      )
    }
  }
})

# By eigenvalues, with the mean iterated until it settles.
plain_tangent <- function(series) {
  of <- function(x, f) {
    e <- eigen(x, symmetric = TRUE)
    e$vectors %*% (f(e$values) * t(e$vectors))
  }
  shrunk <- lapply(series, function(x) {
    n <- nrow(x)
    x <- scale(x) * sqrt(n / (n - 1))
    r <- cor(x)
    error <- sum(apply(x, 1, \(row) sum((outer(row, row) - r)^2))) / n^2
    share <- min(error / sum((r - diag(ncol(x)))^2), 1)
    (1 - share) * r + share * diag(ncol(x))
  })
  mean <- diag(ncol(series[[1]]))
  for (i in 1:40) {
    whitening <- of(mean, \(x) x^-0.5)
    logs <- lapply(shrunk, \(r) of(whitening %*% r %*% whitening, log))
    step <- of(Reduce(`+`, logs) / length(logs), \(x) exp(0.7 * x))
    mean <- of(mean, sqrt) %*% step %*% of(mean, sqrt)
  }
  lapply(logs, off_diagonal)
}

test_that("tangent vectors equal a plain version's, whatever the scales", {
  set.seed(4)
  for (shape in list(c(40, 2), c(60, 9), c(25, 33), c(50, 70))) {
    series <- series_list(9, shape[1], shape[2], r = 0.5, phi = 0.6)
    series[[2]] <- series[[2]][-(1:7), ]
    expected <- plain_tangent(series)
    series[[3]] <- 100 +
      series[[3]] * rep(10^runif(shape[2], -3, 3), each = shape[1])
    for (set in engine_info()$available) {
      withr::local_options(neuroica.instruction_set = set)
      found <- connectivity(series, "tangent")
      for (i in c(2, 3, 9)) {
        expect_lt(max(abs(as.matrix(found, i) - expected[[i]])), 1e-5)
      }
    }
  }
  expect_named(tidy(found), c("subject", "component", "partner", "tangent"))
  expect_refusal(connectivity(series[1], "tangent"), "at least 2")
})

test_that("a subject's runs are joined in tangent space", {
  set.seed(5)
  series <- series_list(4, 40, 6)
  unit <- \(x) scale(x) / sqrt(nrow(x) - 1) * sqrt(nrow(x))
  joined <- c(list(rbind(unit(series[[1]]), unit(series[[2]]))), series[3:4])
  names(series) <- c("a", "a", "b", "c")
  series[[2]] <- 50 * series[[2]]
  expect_close(
    as.matrix(connectivity(series, "tangent"), "a"),
    plain_tangent(joined)[[1]],
    1e-5
  )
})

test_that("results do not depend on the threads or the order of regions", {
  set.seed(6)
  series <- series_list(20, 50, 12)
  mixed <- c(series[1], lapply(series[-1], \(x) x[, sample(12)]))
  for (method in names(connectivity_names)) {
    one <- withr::with_options(
      list(neuroica.threads = 1),
      connectivity(series, method)
    )
    expect_identical(connectivity(mixed, method)$z, one$z)
    some <- connectivity(series, method, components = c("roi9", "roi2", "roi4"))
    alone <- connectivity(lapply(series, \(x) x[, c(2, 4, 9)]), method)
    expect_identical(tidy(some), tidy(alone))
  }
})

test_that("the ridge is estimated where regions are many", {
  set.seed(7)
  ridge <- \(...) connectivity(series_list(5, ...), "partial")$ridge
  expect_identical(ridge(200, 10), 0.1)
  expect_gt(ridge(40, 80), ridge(160, 80))
  expect_gt(ridge(160, 80, phi = 0.8), 2 * ridge(160, 80))
  wide <- series_list(3, 30, 60)
  expect_true(all(is.finite(connectivity(wide, "partial")$z)))
  expect_match(report_text(connectivity(wide, "partial")), "estimated from")
  expect_refusal(connectivity(wide, "partial", ridge = 0), "sub-01.*no inverse")
  tall <- series_list(2, 50, 4)
  tall[[2]][, 4] <- rowSums(tall[[2]][, 1:2])
  expect_refusal(
    connectivity(tall, "partial", 0),
    'of "sub-02" have no inverse'
  )
})

test_that("a region that a run lacks costs only its own connections", {
  set.seed(8)
  series <- series_list(12, 40, 5)
  names(series)[2] <- "sub-01"
  series[[1]][, 3] <- 7
  series[[4]][, 5] <- NA
  expect_note(edges <- connectivity(series), "roi3 in sub-01 run 1")
  own <- as.matrix(edges, "sub-01")
  expect_equal(own[3, 1], atanh(cor(series[[2]])[3, 1]))
  expect_identical(
    which(is.na(as.matrix(edges, "sub-04")[1, ])),
    c(roi5 = 5L)
  )
  expect_note(result <- group_test(edges, ~1, seed = 1), "roi5 in sub-04")
  expect_identical(glance(result)$subjects, 11L)
  expect_identical(nrow(tidy(result)), 6L)
  for (method in c("partial", "tangent")) {
    expect_note(edges <- connectivity(series, method), "Left out")
    rest <- connectivity(lapply(series, \(x) x[, c(1, 2, 4)]), method)
    expect_identical(as.matrix(edges, 2), as.matrix(rest, "sub-03"))
  }
})

test_that("series that give no connectivity are refused by their cause", {
  set.seed(9)
  series <- series_list(3, 40, 5)
  twins <- lapply(series, \(x) cbind(x, copy = 2 * x[, 2]))
  expect_refusal(connectivity(twins), "roi2.*copy.*same series")
  expect_refusal(
    connectivity(lapply(series, \(x) x[, c(1, 2, 2)])),
    'More than one region is named "roi2"'
  )
  expect_refusal(connectivity(list(series[[1]][1:3, ])), "at least 4 volumes")
  expect_refusal(connectivity(normals(5, 2001)), "2,001 columns")
  expect_refusal(connectivity(write_nifti(test_run())), "parcellate")
  expect_refusal(connectivity(series, "covariance"), "tangent")
})

test_that("run length is allowed for before connections are tested", {
  set.seed(10)
  data <- data.frame(subject = subject_ids(60), group = c("long", "short"))
  series <- Map(
    \(id, n) region_series(n + sample(10, 1), 20, 0.5, 0.6),
    data$subject,
    c(200, 40)
  )
  for (method in names(connectivity_names)) {
    edges <- connectivity(series, method)
    result <- group_test(edges, ~group, data = data, n_perm = 200, seed = 1)
    # Correlations share a factor, so their mean t varies as one t does.
    limit <- if (method == "correlation") 2 else 0.3
    expect_lt(abs(mean(spatial_maps(result))), limit)
  }
  expect_match(result$formula, "1/freedom")
})
