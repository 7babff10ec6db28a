# What is timed. Each group gives rows from compare() in harness.R.

measure <- get("measure")
python <- get("python")
share <- get("share")
compare <- get("compare")

brain_3mm <- c(61, 73, 61)

shape_of <- function(fit) {
  sizes <- neuroica::glance(fit)
  sprintf("%d x %d, k = %d", sizes$volumes, sizes$voxels, sizes$k)
}

relative_error <- function(ours, theirs) {
  max(abs(ours - theirs)) / max(abs(theirs))
}

# Laplace sources in white noise, for shapes that are no brain.
mixture <- function(volumes, voxels, sources) {
  set.seed(1)
  laplace <- \(n) stats::rexp(n) * sample(c(-1, 1), n, replace = TRUE)
  maps <- matrix(laplace(sources * voxels), sources)
  courses <- matrix(laplace(volumes * sources), volumes)
  noise <- stats::rnorm(volumes * voxels, sd = 2)
  without_global_signal(courses %*% maps + noise)
}

# scikit-learn's PCA of a wide matrix also takes out each volume's mean. On data
# that have none, it must give our answer.
without_global_signal <- function(x) {
  if (nrow(x) > ncol(x)) x else x - rowMeans(x) + mean(x)
}

# PCAs agree on the singular values and on the first time course.
pca_row <- function(work, ours, name, peer, target) {
  fit <- ours$answer
  values <- seq_len(fit$k)
  first <- abs(stats::cor(
    neuroica::time_courses(fit)[, 1],
    peer$answer[-values]
  ))
  error <- max(
    relative_error(fit$singular_values[values], peer$answer[values]),
    1 - first
  )
  compare(work, shape_of(fit), ours, name, peer, target, error, 1e-5)
}

# The planted sources, which lead, must be among the peer's.
ica_row <- function(work, ours, name, peer, target, planted, temporal = FALSE) {
  fit <- ours$answer
  sources <- if (temporal) t(fit$time_courses) else neuroica::spatial_maps(fit)
  theirs <- matrix(peer$answer, fit$k)
  r <- neuroica::match_components(sources[seq_len(planted), ], theirs)$r
  compare(work, shape_of(fit), ours, name, peer, target, 1 - min(abs(r)), 0.01)
}

# One start. A `tol` of 0 is never met, so it makes exactly `iterations`.
fixed_ica <- function(x, k, iterations, tol = 0, ...) {
  measure(\() {
    neuroica::fit_ica(
      x,
      k,
      restarts = 1,
      max_iter = iterations,
      tol = tol,
      seed = 1,
      ...
    )
  })
}

# Nulls differ by chance, and agree on the mean of their spectra.
shuffle_row <- function(work, ours, name, peer, target) {
  error <- relative_error(rowMeans(ours$answer$shuffled), peer$answer)
  ours$seconds <- ours$seconds / 20
  peer$seconds <- peer$seconds / 20
  compare(work, shape_of(ours$answer), ours, name, peer, target, error, 0.02)
}

shuffle <- function(x) measure(\() neuroica::choose_k(x, "white", 20, seed = 1))

# The standard run: 20 networks in a 3 mm brain, as a file with its mask.
standard_run <- function() {
  study <- neuroica::simulate_study(1, 200, brain_3mm, k = 20, seed = 1)
  x <- without_global_signal(as.matrix(study))
  mask <- neuroica::write_maps(study, tempfile(fileext = ".nii.gz"))
  path <- tempfile(fileext = ".nii.gz")
  asNamespace("neuroica")$write_images(path, \(i) x, study$space, FALSE)
  list(path = path, mask = mask)
}

read_runs <- function(paths, mask) {
  neuroica::fmri_study(paths, mask, rescale = FALSE)
}

run_group <- function() {
  run <- standard_run()
  study <- read_runs(run$path, run$mask)
  x <- as.matrix(study)
  data <- share(x)
  pca <- measure(\() neuroica::fit_pca(x, 30))
  sklearn_64 <- python("pca", data = data, k = 30, dtype = "float64")
  pca_study <- measure(\() neuroica::fit_pca(study, 30))
  sklearn_32 <- python("pca", data = data, k = 30, dtype = "float32")
  null <- shuffle(x)
  numpy <- python("shuffle", data = data, threaded = FALSE)
  ica <- fixed_ica(x, 30, 200)
  sklearn <- python("ica", data = data, k = 30, iterations = 200)
  rbind(
    pca_row("PCA, study", pca_study, "scikit-learn float32", sklearn_32, 2.5),
    pca_row("PCA, matrix", pca, "scikit-learn float64", sklearn_64, 2.5),
    shuffle_row("Shuffle, study", shuffle(study), "NumPy float32", numpy, 7),
    shuffle_row("Shuffle, matrix", null, "NumPy float32", numpy, 7),
    shuffle_row(
      "Shuffle, matrix",
      null,
      "NumPy float32, threaded shuffle",
      python("shuffle", data = data, threaded = TRUE),
      2
    ),
    ica_row(
      "FastICA, study",
      fixed_ica(study, 30, 200),
      "scikit-learn float32",
      sklearn,
      4,
      20
    ),
    ica_row("FastICA, matrix", ica, "scikit-learn float32", sklearn, 4, 20)
  )
}

kernel_product <- function(a, dtype) {
  engine <- asNamespace("neuroica")
  settings <- list(
    single = dtype == "float32",
    repeats = 1000,
    transpose_a = FALSE,
    transpose_b = FALSE,
    accumulate = FALSE,
    lower_only = FALSE
  )
  engine$core(engine$cpp_kernel_product, a, a, a, settings)
}

# One thread's product, for each instruction set, beside OpenBLAS's on one.
kernel_group <- function() {
  set.seed(1)
  a <- matrix(stats::rnorm(192 * 192), 192)
  rows <- lapply(c("float32", "float64"), function(dtype) {
    peer <- python("product", data = share(a), dtype = dtype, repeats = 1000)
    lapply(neuroica::engine_info()$available, function(set) {
      old <- options(neuroica.instruction_set = set)
      on.exit(options(old))
      ours <- measure(\() kernel_product(a, dtype))
      rate <- \(run) {
        sprintf("%.0f GFLOP/s", 2 * 192^3 * 1000 / run$seconds / 1e9)
      }
      compare(
        paste("Product", dtype, set, rate(ours), sep = ", "),
        "192 x 192",
        ours,
        paste("OpenBLAS", rate(peer), sep = ", "),
        peer,
        NA,
        relative_error(c(ours$answer), peer$answer),
        1e-5
      )
    })
  })
  do.call(rbind, unlist(rows, recursive = FALSE))
}

# The data have k sources: among many Gaussian components scikit-learn's single
# precision can lose them all, which leaves nothing to agree on.
shape_rows <- function(x, k, tol = 0) {
  tall <- nrow(x) > ncol(x)
  data <- share(x)
  on.exit(unlink(data$path))
  rbind(
    pca_row(
      "PCA",
      measure(\() neuroica::fit_pca(x, k)),
      "scikit-learn float64",
      python("pca", data = data, k = k, dtype = "float64"),
      2
    ),
    ica_row(
      "FastICA",
      fixed_ica(x, k, 50, tol, domain = if (tall) "temporal" else "spatial"),
      "scikit-learn float32",
      python("ica", data = data, k = k, iterations = 50, tol = tol),
      2,
      k,
      tall
    )
  )
}

shapes_group <- function() {
  rbind(
    shape_rows(mixture(901, 40000, 30), 30),
    shape_rows(mixture(300, 70000, 110), 110)
  )
}

extremes_group <- function() {
  lab <- without_global_signal(neuroica::lab_data()$run)
  rbind(
    shape_rows(lab, 2, tol = 1e-6),
    shuffle_row(
      "Shuffle",
      shuffle(lab),
      "NumPy float32",
      python("shuffle", data = share(lab), threaded = FALSE),
      2
    ),
    shape_rows(mixture(1200, 91282, 30), 30),
    shape_rows(mixture(300, 230000, 30), 30),
    shape_rows(mixture(1e6, 64, 30), 30),
    shape_rows(mixture(300, 70000, 200), 200)
  )
}

workloads <- list(
  run = run_group,
  kernel = kernel_group,
  shapes = shapes_group,
  extremes = extremes_group
)
