expect_svd <- function(fit, x, tolerance) {
  expected <- svd(x, fit$k, fit$k)
  d <- expected$d[seq_len(fit$k)]
  testthat::expect_lt(
    max(abs(fit$singular_values[seq_len(fit$k)] / d - 1)),
    tolerance
  )
  testthat::expect_lt(
    max(abs(tidy(fit)$variance / (d^2 / sum(x^2)) - 1)),
    2 * tolerance
  )
  # The cosines of the vectors are second order in their error.
  cosines <- c(
    rowSums(spatial_maps(fit) * t(expected$v)),
    colSums(fit$time_courses * expected$u) / d
  )
  testthat::expect_lt(max(abs(abs(cosines) - 1)), tolerance)
}

with_spectrum <- function(rows, cols, d) {
  u <- qr.Q(qr(centre(normals(rows, length(d)))))
  u %*% (d * t(qr.Q(qr(normals(cols, length(d))))))
}

test_that("a data frame of any kind of numbers is its matrix", {
  set.seed(1)
  frame <- data.frame(
    a = 1:9,
    b = stats::rnorm(9),
    c = sample(9),
    row.names = letters[1:9]
  )
  fit <- fit_pca(frame, 2)
  expect_identical(fit$maps, fit_pca(as.matrix(frame), 2)$maps)
  expect_identical(denoise(frame, fit, NULL), as.matrix(frame))
  frame$c <- I(frame$c)
  expect_identical(fit_pca(frame, 2)$maps, fit$maps)
  frame$a[3] <- NA
  expect_refusal(fit_pca(frame[1:2], 1), "NA, in row 3")
  frame$a <- factor(1:9)
  expect_refusal(fit_pca(frame, 1), "only numbers")
})

test_that("PCA is the SVD of the centred data, at any shape", {
  withr::local_seed(1)
  shapes <- c(
    list(c(2, 1), c(30, 1), c(2, 40), c(9, 9), c(2500, 13), c(13, 2500)),
    replicate(15, sample(3:130, 2), simplify = FALSE)
  )
  for (shape in shapes) {
    x <- normals(shape[1], shape[2]) + 3
    fit <- fit_pca(x)
    expect_equal(fit$k, min(shape[1] - 1, shape[2]))
    expect_svd(fit, centre(x), 1e-8)
    expect_close(fitted(fit), x, 1e-9)
    expect_svd(fit_pca(x, 1, center = FALSE), x, 1e-10)
    expect_equal(fit_pca(x, 1)$spectrum, fit$spectrum)
  }
})

test_that("signs follow the largest excursion, and so the data", {
  withr::local_seed(1)
  for (x in list(normals(20, 50), normals(50, 20))) {
    fit <- fit_pca(x, 6)
    expect_true(all(apply(time_courses(fit), 2, \(tc) {
      tc[which.max(abs(tc))] > 0
    })))
    order <- sample(ncol(x))
    expect_equal(
      spatial_maps(fit_pca(x[, order], 6)),
      spatial_maps(fit)[, order]
    )
  }
})

test_that("offset and unit change nothing", {
  fit <- fit_pca(lab$run, 3)
  expect_close(spatial_maps(fit_pca(lab$run + 1e4, 3)), spatial_maps(fit), 1e-8)
  for (unit in c(1e-20, 1e20)) {
    scaled <- fit_pca(lab$run * unit, 3)
    expect_close(spatial_maps(scaled), spatial_maps(fit), 1e-10)
    expect_close(time_courses(scaled), time_courses(fit) * unit, 1e-10)
  }
  expect_refusal(fit_pca(lab$run * 1e60, 2), "1e-30 and 1e30")
  expect_refusal(fit_pca(lab$run * 1e200, 2), "too large")
})

test_that("singular values spanning 1e10 agree with svd()", {
  withr::local_seed(1)
  for (shape in list(c(40, 900), c(900, 40))) {
    x <- with_spectrum(shape[1], shape[2], 10^-(0:10))
    expect_svd(fit_pca(x, 11), centre(x), 1e-4)
    expect_identical(fit_pca(x)$k, 11L)
  }
})

test_that("images are decomposed in double where single would not do", {
  withr::local_seed(1)
  x <- with_spectrum(20, 120, c(1, 1e-2, 1e-4))
  study <- fmri_study(write_nifti(array(t(x), c(6, 5, 4, 20))))
  expect_svd(fit_pca(study, 3), centre(as.matrix(study)), 1e-6)
})

test_that("a k that cannot be met gives the largest that can", {
  withr::local_seed(1)
  x <- normals(30, 4) %*% normals(4, 120)
  file <- write_nifti(array(t(x) + 1000, c(6, 5, 4, 30)))
  for (data in list(x, t(x), x + 1e4, file)) {
    for (k in list(5, 500, 0, 2.5, NA, -1, "2", 1:2)) {
      expect_refusal(fit_pca(data, k), "largest possible `k` is 4")
    }
    expect_refusal(fit_ica(data, 5), "largest possible `k` is 4")
    expect_refusal(group_ica(data, 2.5), "largest possible `k` is 4")
  }
  expect_refusal(fit_pca(lab$run, 200), "is 199")
})

test_that("integers and data frames are the matrix that they hold", {
  x <- round(100 * lab$run[, 1:40])
  maps <- spatial_maps(fit_pca(x, 2))
  expect_identical(spatial_maps(fit_pca(array(as.integer(x), dim(x)), 2)), maps)
  named <- spatial_maps(fit_pca(as.data.frame(x), 2))
  expect_identical(unname(named), maps)
  expect_identical(colnames(named), paste0("V", 1:40))
  expect_refusal(fit_pca(iris), "Species")
  expect_refusal(fit_pca(matrix("a", 3, 3)), "numeric matrix")
  expect_refusal(fit_pca(x[0, ]), "not empty")
  expect_refusal(fit_pca(x[1, , drop = FALSE]), "at least 2 volumes")
  expect_refusal(fit_pca(1:10), "time x voxels")
  expect_refusal(fit_pca(NULL), "time x voxels")
})

test_that("constant and empty columns are left out, and keep their place", {
  x <- cbind(7.1, lab$run[, 1:200], NaN, NA, lab$run[, -(1:200)])
  out <- c(1, 202, 203)
  expect_note(fit <- fit_pca(x, 2), "Dropped 3")
  expect_equal(spatial_maps(fit)[, -out], spatial_maps(fit_pca(lab$run, 2)))
  expect_identical(spatial_maps(fit)[, out], matrix(0, 2, 3))
  expect_equal(fitted(fit)[, 1], x[, 1])
  expect_equal(predict(fit, x), time_courses(fit))
  expect_refusal(fit_pca(matrix(1, 5, 5)), "No voxel")

  uncentred <- fit_pca(x[, 1:20], 3, center = FALSE)
  expect_svd(uncentred, x[, 1:20], 1e-10)
})

test_that("a gap in a column is an error with its position", {
  for (value in c(NA, NaN, Inf, -Inf)) {
    x <- lab$run
    x[c(17, 30), c(5, 9)] <- value
    expect_refusal(fit_pca(x, 2), paste0(value, ", in row 17, column 5"))
    expect_refusal(group_ica(list(lab$run, x), 2), "run 2")
  }
})

test_that("scaled PCA follows its definitions, with maps on the data's scale", {
  withr::local_seed(1)
  x <- mixture(40, 60, noise = 1)$x * rep(runif(60, 1, 3), each = 40)
  x[, 1] <- 1e-9 * rnorm(40)
  expected <- prcomp(x, scale. = TRUE)
  fit <- fit_pca(x, 3, scale = "sd")
  expect_same_rows(t(time_courses(fit)), t(expected$x[, 1:3]), 1e-9)
  expect_same_rows(
    spatial_maps(fit),
    t(expected$rotation[, 1:3] * expected$scale),
    1e-9
  )

  noise <- sqrt(
    colSums(qr.resid(qr(svd(centre(x))$u[, 1:3]), centre(x))^2) / 36
  )
  noise <- pmax(noise, sqrt(median(noise^2)) / 10)
  expected <- prcomp(x, scale. = noise)
  fit <- fit_pca(x, 3, scale = "noise")
  expect_same_rows(t(time_courses(fit)), t(expected$x[, 1:3]), 1e-8)
  expect_refusal(fit_pca(x, scale = "noise"), "needs `k`")
})

test_that("several runs are centred one by one and concatenated", {
  runs <- Map(\(x, n) x[1:n, ] + 0.01 * n, lab$subjects[1:3], c(50, 70, 31))
  fit <- fit_pca(runs, 4)
  expect_svd(fit, do.call(rbind, lapply(runs, centre)), 1e-9)
  expect_identical(unname(sapply(time_courses(fit), nrow)), c(50L, 70L, 31L))
  expect_equal(unname(fitted(fit_pca(runs, 148))), runs)
  expect_identical(fit_pca(runs)$k, 100L)
})

test_that("large groups iterate to the SVD, in any order of runs", {
  withr::local_seed(1)
  for (n_voxels in c(1520, 1700)) {
    d <- 0.9^(0:59)
    maps <- d * t(qr.Q(qr(normals(n_voxels, 60))))
    courses <- lapply(c(500, 610, 450), \(n) centre(normals(n, 60)))
    runs <- lapply(courses, `%*%`, maps)
    # The same singular values and right vectors, from a smaller matrix.
    expected <- svd(chol(crossprod(do.call(rbind, courses))) %*% maps)

    fit <- fit_pca(runs, 6)
    expect_length(fit$spectrum, 6)
    expect_close(fit$spectrum, expected$d[1:6]^2 / sum(expected$d^2), 1e-5)
    expect_gt(worst_match(fit, t(expected$v[, 1:6])), 0.9999)
    expect_close(spatial_maps(fit_pca(rev(runs), 6)), spatial_maps(fit), 1e-8)
    expect_refusal(fit_pca(runs, 65), "largest possible `k` is 60")
    expect_refusal(group_ica(runs, 65), "largest possible `k` is 60")
  }
})

test_that("large data keep double's accuracy, however their gaps lie", {
  withr::local_seed(1)
  noise <- normals(200, 5200)
  signal <- 3 * normals(200, 4) %*% normals(4, 5200) / sqrt(200)
  # The second has a near tie at k, and the third a spectrum beyond floats.
  tied <- with_spectrum(
    200,
    5200,
    c(9:5, 5 - 1e-6, seq(4, 1, length.out = 193))
  )
  steep <- with_spectrum(200, 5200, 10^seq(0, -3.5, length.out = 199))
  for (x in list(signal + noise, t(signal + noise), tied, steep)) {
    fit <- fit_pca(x, 5)
    expect_svd(fit, centre(x), 1e-9)
    expect_close(tcrossprod(fit$maps), diag(5), 1e-12)
    all <- svd(centre(x), 0, 0)$d[seq_along(fit$singular_values)]
    expect_lt(max(abs(fit$singular_values / all - 1)), 1e-5)
  }
})

test_that("scaling by noise finds a component that the rough PCA did not see", {
  skip_on_cran()
  withr::local_seed(1)
  # Ten components lie in noisy voxels. The last is weak, and in quiet ones.
  run <- function() {
    loud <- 0.12 * normals(400, 10) %*% maps + normals(400, 1500)
    cbind(loud, 0.15 * (normals(400, 1) %*% rep(0.9, 300) + normals(400, 300)))
  }
  maps <- normals(10, 1500) * seq(1, 2, length.out = 10)
  runs <- replicate(4, run(), simplify = FALSE)
  fit <- fit_pca(fmri_study(runs, rescale = FALSE), 3, scale = "noise")
  scaled <- t(t(do.call(rbind, lapply(runs, centre))) * fit$weights)
  exact <- sqrt(eigen(cross(t(scaled)), TRUE, only.values = TRUE)$values[1:3])
  expect_equal(fit$singular_values[1:3], exact, tolerance = 1e-5)
  quiet <- rowSums(t(t(fit$maps) * fit$weights)[, -(1:1500)]^2)
  expect_gt(max(quiet), 0.9)
})
