# Noise that is smooth in space and autoregressive in time, with a variance of
# about 1. bench/components.R uses these too.

blur_volumes <- function(values, dim, sigma) {
  n <- length(values) / prod(dim)
  for (size in dim) {
    blur <- stats::dnorm(outer(seq_len(size), seq_len(size), `-`), 0, sigma)
    values <- crossprod(matrix(values, size), blur / sqrt(max(colSums(blur^2))))
  }
  matrix(values, n)
}

smooth_noise <- function(n, dim, sigma = 0.85, rho = 0.4) {
  x <- blur_volumes(stats::rnorm(n * prod(dim)), dim, sigma)
  for (i in seq_len(n)[-1]) {
    x[i, ] <- rho * x[i - 1, ] + sqrt(1 - rho^2) * x[i, ]
  }
  x
}

# Each map is a few blobs with peaks of 1, spread over the grid.
blob_maps <- function(k, dim, blobs = 3, width = 1.5) {
  index <- t(arrayInd(seq_len(prod(dim)), dim))
  blob <- \() {
    exp(-colSums((index - stats::runif(3, 2, dim - 1))^2) / (2 * width^2))
  }
  t(replicate(k, rowSums(replicate(blobs, blob()))))
}

with_sources <- function(noise, maps, strengths = 2) {
  courses <- replicate(
    nrow(maps),
    c(stats::arima.sim(list(ar = 0.6), nrow(noise)))
  )
  noise + scale(courses) %*% (maps * strengths)
}

autoregressive <- function(n, columns, rho) {
  draws <- matrix(stats::rnorm((n + 50) * columns), n + 50)
  values <- matrix(stats::filter(draws, rho, "recursive"), n + 50)
  values[-(1:50), , drop = FALSE] * sqrt(1 - rho^2)
}

# A study whose networks are the same in every run: correlated, slow, and with
# amplitudes that vary by a tenth. Each of the `designs` gives a run's number of
# volumes, of volumes censored in bursts, and of slow confounds.
unevenly_cleaned <- function(designs, maps, ...) {
  k <- nrow(maps)
  r <- 0.25 + 0.3 * outer(1:k %% 3, 1:k %% 3, `==`) + diag(0.45, k)
  runs <- lapply(designs, function(design) {
    own <- maps * exp(0.1 * stats::rnorm(k))
    courses <- autoregressive(design[1], k, 0.6) %*% chol(r)
    courses %*% own + 2 * stats::rnorm(design[1] * ncol(maps))
  })
  confounds <- lapply(designs, function(design) {
    bursts <- outer(0:2, sample(design[1] - 2, design[2] / 3), `+`)
    data.frame(
      autoregressive(design[1], design[3], 0.9),
      framewise_displacement = replace(
        stats::runif(design[1], 0, 0.3),
        bursts,
        1
      )
    )
  })
  neuroica::fmri_study(
    runs,
    confounds = confounds,
    scrub_fd = 0.5,
    tr = 2,
    rescale = FALSE,
    ...
  )
}
