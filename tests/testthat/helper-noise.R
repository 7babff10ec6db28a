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
