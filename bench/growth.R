# The large shapes through the other steps, ten times the usual sizes, and each
# hot kernel's share of what the machine can do.

measure <- get("measure")
python <- get("python")
python_times <- get("python_times")
share <- get("share")
compare <- get("compare")
mixture <- get("mixture")
kernel_product <- get("kernel_product")
relative_error <- get("relative_error")
standard_run <- get("standard_run")
read_runs <- get("read_runs")
workloads <- get("workloads")

dual_row <- function(volumes, voxels, k) {
  x <- mixture(volumes, voxels, 5)
  maps <- matrix(stats::rnorm(k * voxels), k)
  ours <- measure(\() neuroica::dual_regression(x, maps), 0.5)
  shared <- lapply(list(x, maps), share)
  on.exit(unlink(lapply(shared, \(data) data$path)))
  peer <- python("dual_matrix", data = shared[[1]], maps = shared[[2]])
  error <- relative_error(
    c(neuroica::spatial_maps(ours$answer, subject = 1)),
    peer$answer
  )
  shape <- sprintf("%d x %d, k = %d", volumes, voxels, k)
  compare("Dual regression", shape, ours, "NumPy float64", peer, 2, error, 1e-5)
}

two_groups <- function(y, n_perm, ...) {
  data <- data.frame(group = (seq_len(nrow(y)) - 1) %% 2)
  neuroica::group_test(y, ~group, data = data, n_perm = n_perm, seed = 1, ...)
}

large_test_row <- function() {
  set.seed(1)
  y <- matrix(stats::rnorm(1000 * 70000), 1000)
  ours <- measure(\() two_groups(y, 500, errors = "exchangeable"), 0.5)
  peer <- python(
    "permute",
    data = share(y),
    tfce = FALSE,
    n_perm = 500,
    dtype = "float32"
  )
  error <- relative_error(
    c(neuroica::spatial_maps(ours$answer)),
    peer$answer[seq_len(ncol(y))]
  )
  compare(
    "Max-t, 500 permutations",
    "1000 x 70000",
    ours,
    "nilearn",
    peer,
    2,
    error,
    1e-3
  )
}

workloads$large <- function() {
  rbind(
    dual_row(1200, 91282, 30),
    dual_row(300, 230000, 30),
    dual_row(300, 70000, 200),
    withr::with_options(list(neuroica.threads = 1), large_test_row())
  )
}

# A tall matrix is no image, so fewer functions take it.
workloads$tall <- function() {
  x <- mixture(1e6, 64, 30)
  frame <- as.data.frame(x)
  fit <- neuroica::fit_ica(x, 30, "temporal", restarts = 1, seed = 1)
  data <- share(x)
  on.exit(unlink(data$path))
  peers <- python_times("tall.py", data = data, k = 30)
  calls <- list(
    fit_pca = \(x) neuroica::fit_pca(x),
    choose_k = \(x) neuroica::choose_k(x),
    fit_ica = \(x) neuroica::fit_ica(x, 30, "temporal", restarts = 1),
    denoise = \(x) neuroica::denoise(x, fit, 1),
    predict = \(x) stats::predict(fit, x),
    fitted = \(x) stats::fitted(fit)
  )
  row <- function(name, way, x) {
    ours <- measure(\() is.null(calls[[name]](x)), 0.2)
    peer <- peers[[name]]
    compare(
      toString(c(name, way)),
      "1000000 x 64, k = 30",
      ours,
      peer$name,
      peer,
      2
    )
  }
  rows <- lapply(names(calls)[-6], \(name) {
    rbind(row(name, "matrix", x), row(name, "data frame", frame))
  })
  rbind(do.call(rbind, rows), row("fitted", NULL, x))
}

# The "peer" is ten times the usual size's time, so a ratio of 1 is linear.
tenfold_rows <- function(usual, larger, steps) {
  times <- lapply(list(usual, larger), function(size) {
    x <- mixture(size[1], size[2], 10)
    maps <- matrix(stats::rnorm(10 * size[2]), 10)
    lapply(steps, \(step) measure(\() is.null(step(x, maps)), 0.3))
  })
  rows <- lapply(names(steps), function(name) {
    small <- times[[1]][[name]]
    compare(
      name,
      sprintf("%d x %d", larger[1], larger[2]),
      times[[2]][[name]],
      sprintf("10 times %d x %d (%s)", usual[1], usual[2], small$memory),
      list(seconds = 10 * small$seconds),
      NA
    )
  })
  do.call(rbind, rows)
}

workloads$tenfold <- function() {
  steps <- list(
    fit_pca = \(x, maps) neuroica::fit_pca(x, 10),
    choose_k = \(x, maps) neuroica::choose_k(x, seed = 1),
    fit_ica = \(x, maps) neuroica::fit_ica(x, 10, seed = 1),
    dual_regression = neuroica::dual_regression
  )
  test <- list(group_test = \(x, maps) two_groups(x, 1000))
  rbind(
    tenfold_rows(c(200, 70000), c(200, 700000), steps),
    tenfold_rows(c(200, 70000), c(2000, 70000), steps),
    tenfold_rows(c(40, 70000), c(40, 700000), test),
    tenfold_rows(c(40, 70000), c(400, 70000), test)
  )
}

# The "peer" is the limit, so the ratio is our share of it. Arithmetic's limit
# is the rate of the widest product kernel within the cache.
workloads$limits <- function() {
  engine <- asNamespace("neuroica")
  run <- standard_run()
  study <- read_runs(run$path, run$mask)
  n <- neuroica::glance(study)$voxels
  a <- matrix(1, 192, 192)
  product <- measure(\() kernel_product(a, "float32"), 0.5)
  rate <- 2 * 192^3 * 1000 / product$seconds * neuroica::engine_info()$threads
  row <- function(work, shape, flops, call, less = \() NULL) {
    ours <- measure(call, 1)
    ours$seconds <- ours$seconds - measure(less, 0.5)$seconds
    limit <- sprintf("%.0f GFLOP/s", rate / 1e9)
    compare(work, shape, ours, limit, list(seconds = flops / rate), NA)
  }
  ica <- \(n) {
    \() {
      neuroica::fit_ica(
        study,
        32,
        restarts = 1,
        max_iter = n,
        tol = 0,
        seed = 1
      )
    }
  }
  y <- as.matrix(study)[1:40, ]
  shape <- sprintf("200 x %d", n)
  corner <- array(seq_len(prod(study$grid$dim)) == 1, study$grid$dim)
  rbind(
    # This also finds the eigenvalues, which the limit does not allow for.
    row("Gram matrix, eigenvalues", shape, 200 * 201 * n, \() {
      engine$core(engine$cpp_plain_spectrum, engine$study_data(study))
    }),
    row(
      "200 ICA iterations",
      sprintf("32 x %d", n),
      200 * 4 * 32^2 * n,
      ica(201),
      ica(1)
    ),
    # Each row takes 2 multiply-adds for the fit and 4 for the variance.
    row(
      "2,000 flips of HC2",
      sprintf("40 x %d", n),
      2000 * 40 * 12 * n,
      \() two_groups(y, 2002, errors = "symmetric"),
      \() two_groups(y, 2, errors = "symmetric")
    ),
    compare(
      "Decoding a file",
      shape,
      measure(\() read_runs(run$path, run$mask), 1),
      "inflating it",
      measure(\() read_runs(run$path, corner), 1),
      NA
    )
  )
}
