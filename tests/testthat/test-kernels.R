# Each kernel against plain R, on every instruction set. The sizes leave
# vectors, tiles, blocks and tasks partly filled.

on_each_set <- function(name, code) {
  for (set in engine_info()$available) {
    test_that(paste(name, "on", set), {
      withr::local_options(neuroica.instruction_set = set)
      withr::local_seed(1)
      expect_identical(engine_info()$instruction_set, set)
      code()
    })
  }
}

product <- function(a, b, c, ...) {
  options <- list(
    single = FALSE,
    repeats = 1,
    transpose_a = FALSE,
    transpose_b = FALSE,
    accumulate = FALSE,
    lower_only = FALSE
  )
  options <- utils::modifyList(options, list(...))
  stored <- function(x, transposed) if (transposed) t(x) else x
  core(
    cpp_kernel_product,
    stored(a, options$transpose_a),
    stored(b, options$transpose_b),
    c,
    options
  )
}

# Small whole numbers multiply exactly in either precision.
whole <- function(rows, cols) matrix(sample(-9:9, rows * cols, TRUE) + 0, rows)

on_each_set("the product is exact for every tile shape", function() {
  for (single in c(TRUE, FALSE)) {
    shapes <- expand.grid(rows = 1:66, cols = 1:7)
    exact <- mapply(
      function(rows, cols) {
        a <- whole(rows, 5)
        b <- whole(5, cols)
        identical(product(a, b, whole(rows, cols), single = single), a %*% b)
      },
      shapes$rows,
      shapes$cols
    )
    expect_true(all(exact))
  }
})

on_each_set("the product is exact across blocks and layouts", function() {
  flags <- c(TRUE, FALSE)
  cases <- expand.grid(
    single = flags,
    transpose_a = flags,
    transpose_b = flags,
    accumulate = flags
  )
  for (size in list(
    c(1, 1, 1),
    c(48, 257, 13),
    c(531, 515, 8),
    c(35, 3, 401)
  )) {
    a <- whole(size[1], size[2])
    b <- whole(size[2], size[3])
    start <- whole(size[1], size[3])
    for (case in split(cases, seq_len(nrow(cases)))) {
      actual <- do.call(product, c(list(a, b, start), case))
      expect_identical(actual, a %*% b + case$accumulate * start)
    }
  }
})

on_each_set("the product's lower triangle is whole", function() {
  for (n in c(1, 7, 33, 64, 301)) {
    a <- whole(n, 259)
    lower <- lower.tri(diag(n), diag = TRUE)
    for (single in c(TRUE, FALSE)) {
      gram <- product(
        a,
        t(a),
        diag(n),
        single = single,
        transpose_b = TRUE,
        lower_only = TRUE
      )
      expect_identical(gram[lower], tcrossprod(a)[lower])
    }
  }
})

contrasts <- list(
  logcosh = list(\(u) log(cosh(u)), tanh, \(u) 1 - tanh(u)^2),
  exp = list(\(u) -exp(-u^2 / 2), \(u) u * exp(-u^2 / 2), \(u) {
    (1 - u^2) * exp(-u^2 / 2)
  }),
  skew = list(\(u) u^3 / 3, \(u) u^2, \(u) 2 * u),
  kurtosis = list(\(u) u^4 / 4, \(u) u^3, \(u) 3 * u^2)
)

on_each_set("ICA's passes follow their formulas", function() {
  for (size in list(c(1, 3), c(3, 97), c(17, 385), c(35, 1601))) {
    k <- size[1]
    n <- size[2]
    z <- matrix(rexp(k * n) - 1, k)
    w <- qr.Q(qr(normals(k, k)))
    y <- w %*% z
    for (name in names(contrasts)) {
      f <- contrasts[[name]]
      gaussian <- integrate(
        \(u) f[[1]](u) * dnorm(u),
        -30,
        30,
        rel.tol = 1e-10
      )$value
      distance <- \(u) abs(mean(f[[1]](u)) - gaussian)
      pairs <- outer(
        1:k,
        1:k,
        Vectorize(function(i, j) {
          distance(
            if (i == j) {
              y[i, ]
            } else {
              (y[j, ] * sign(j - i) + y[i, ]) * sign(j - i) / sqrt(2)
            }
          )
        })
      )
      update <- f[[2]](y) %*% t(z) / n - rowMeans(f[[3]](y)) * w

      actual <- core(cpp_kernel_ica, z / sqrt(n), w, name)
      expect_lt(max(abs(actual$fixed_point - update)), 2e-5)
      expect_lt(max(abs(sqrt(actual$pairs) - pairs)), 2e-5)
      expect_lt(max(abs(sqrt(actual$negentropy) - diag(pairs))), 2e-5)
    }
  }
})

on_each_set("vector tanh and exp hold over their whole range", function() {
  # With the one sample (1, 0, 0, ...), the sources are the unmixing's first
  # column, and the update's other columns are -g' times the unmixing's.
  u <- c(0, 10^seq(-6, 6, length.out = 40), seq(0.05, 9, length.out = 60))
  u <- signif(c(u, -u), 5)
  k <- length(u)
  unmixing <- cbind(u, matrix(1, k, k - 1))
  for (name in c("logcosh", "exp")) {
    update <- core(
      cpp_kernel_ica,
      cbind(1:k == 1) + 0,
      unmixing,
      name
    )$fixed_point
    slope <- -update[, 2]
    expect_lt(max(abs(slope - contrasts[[name]][[3]](u))), 1e-6)
    expect_lt(
      max(abs(update[, 1] + slope * u - contrasts[[name]][[2]](u))),
      4e-7
    )
  }
})

on_each_set("the eigensolver agrees with eigen()", function() {
  check <- function(x, k) {
    fit <- core(cpp_kernel_eigen, x * lower.tri(x, TRUE), k)
    expect_close(fit$values, eigen(x, TRUE, TRUE)$values, 1e-13)
    expect_close(crossprod(fit$vectors), diag(k), 1e-12)
    expect_close(
      x %*% fit$vectors,
      fit$vectors %*% diag(fit$values[1:k], k),
      1e-12
    )
  }
  for (n in c(1, 2, 3, 18, 67)) {
    for (k in unique(c(1, ceiling(n / 4), n))) {
      check(tcrossprod(normals(n, n + 2)), k)
      check(tcrossprod(normals(n, 2)) * 1e-200, k)
      check(diag(n), k)
      check(diag(rep_len(3:1, n), n), k)
    }
  }
})

on_each_set("moments and centring survive a large mean", function() {
  for (n_time in c(2:5, 8, 17, 35)) {
    values <- test_run(c(5, 3, 3), n_time, baseline = 1e6)
    x <- as_rows(values)
    expected <- svd(centre(x))
    for (data in list(
      x,
      fmri_study(write_nifti(values), rep(TRUE, 45), rescale = FALSE)
    )) {
      fit <- fit_pca(data, 1)
      expect_close(fit$singular_values[1], expected$d[1], 1e-6)
      expect_same_rows(spatial_maps(fit), t(expected$v[, 1]), 1e-5)
      expect_close(fit$spectrum[1], expected$d[1]^2 / sum(expected$d^2), 1e-6)
      expect_close(fitted(fit, 0)[1, ], colMeans(x), 1e-14)
    }
  }
})

on_each_set("a whole fit finds the lab's maps", function() {
  fit <- fit_ica(lab$run, 2, seed = 1)
  expect_gt(worst_match(fit, lab$sklearn_maps), 0.9999)
})
