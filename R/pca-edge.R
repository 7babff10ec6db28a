# Where a spectrum leaves its noise.
#
# Whatever the noise's correlation in space, its m eigenvalues are a smooth
# function of the semicircle law's quantiles, and its largest strays from the
# edge by about m^(-2/3) of that law's radius. So a curve through their
# logarithms finds the edge, and its slope gives the unit of chance. The margins
# come from simulations, which bench/components.R repeats.

least_bulk <- 8
# A longer stretch would reach down to another kind of noise.
most_fitted <- 100

# The semicircle law's quantiles, from 1 down to -1.
semicircle <- local({
  angles <- seq(0, pi, length.out = 2001)
  shares <- (angles - sin(2 * angles) / 2) / pi
  stats::approx(shares, cos(angles), (1:20000 - 0.5) / 20000)$y
})

# What an eigenvalue must exceed to stand out from the `bulk` below it: a strict
# limit, a lenient one, and a decisive one.
edge_limits <- function(bulk) {
  m <- length(bulk)
  x <- semicircle[ceiling((seq_len(m) - 0.5) / m * length(semicircle))] - 1
  y <- log(bulk)
  chance <- m^(-2 / 3)

  # A quadratic through the top follows any noise, and finds a gap above it.
  top <- seq_len(min(ceiling(m / 2), most_fitted))
  curve <- stats::.lm.fit(cbind(1, x[top], x[top]^2), y[top])$coefficients
  slope <- max(curve[2], (y[1] - y[max(top)]) / -x[max(top)] / 2)
  after_gap <- curve[1] + slope * c(2 + 80 / m, 1.7 + 60 / m) * chance

  # It would also follow the ever weaker sources of real images, which leave no
  # gap. Gaussian smoothing gives a straight line, with an allowance for
  # white noise on top.
  middle <- ceiling(0.1 * m):floor(0.9 * m)
  line <- stats::.lm.fit(cbind(1, x[middle]), y[middle])$coefficients
  margins <- c(0.25, 0.12) + c(2 + 40 / m, 1.5) * chance
  limits <- pmin(after_gap, line[1] + line[2] * margins)
  exp(c(limits, limits[1] + line[2] * (2 + 40 / m) * chance))
}

# The strict limit decides whether there is any component. Given one, missing
# others costs more than one too many, and the lenient limit counts them. Among
# the many ranks deep in the noise one may pass by chance, so the count goes on
# from the last decisive rank only until two in a row have failed.
above_edge <- function(spectrum) {
  n <- length(spectrum)
  ranks <- seq_len(max(min(n %/% 2, n - least_bulk), 0))
  limits <- vapply(
    ranks,
    \(rank) edge_limits(spectrum[-seq_len(rank)]),
    c(strict = 0, lenient = 0, decisive = 0)
  )
  exceeds <- \(limit) spectrum[ranks] > limits[limit, ] * (1 + 1e-5)
  lenient <- which(exceeds("lenient"))
  k <- max(0L, which(exceeds("decisive")))
  for (rank in lenient) {
    if (rank <= k + 2) k <- max(k, rank)
  }
  # Noise seldom passes even the lenient limit three times running.
  is_found <- any(exceeds("strict")[seq_len(k)]) || all(1:3 %in% lenient)
  k <- if (is_found) k else 0L
  null <- unname(limits[if (is_found) "lenient" else "strict", ][seq_len(n)])
  # Components before the last are judged against the same noise.
  null[seq_len(k)] <- null[k]
  later <- ranks[ranks > k + 2]
  null[later] <- limits["decisive", later]
  list(k = k, spectrum = spectrum, null = null)
}
