test_that("the null is that of a plain shuffle", {
  withr::local_seed(1)
  shares <- \(x) proportions(svd(x)$d^2)
  for (shape in list(c(15, 61), c(61, 7))) {
    runs <- lapply(c(1, 4), \(sd) sd * centre(mixture(shape[1], shape[2])$x))
    plain <- replicate(
      300,
      shares(do.call(rbind, lapply(runs, apply, 2, sample)))
    )
    result <- choose_k(runs, "white", 300, seed = 1)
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
  expect_refusal(choose_k(lab$run), "too many components")
  expect_refusal(choose_k(lab$run, "correlated"), "white")
  expect_refusal(choose_k(lab$run, "white", 0), "n_perm")
})
