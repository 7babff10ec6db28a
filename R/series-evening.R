# Before a test, evens out what run length and cleaning add to the expected
# value of each subject's features. Degrees of freedom allow for most of it, but
# only if the time courses are white. Real ones are slow, so a slow confound or
# a high-pass takes more than its share of their variance, and they have fewer
# independent samples than degrees of freedom.
#
# Each correction is relative to the mean subject, so runs that were all cleaned
# alike are tested as they are.

# What the corrections need of each run's time courses, or NULL if all the runs
# were cleaned alike.
series_moments <- function(courses, timelines, columns = TRUE) {
  removed <- lapply(timelines, function(x) {
    list(
      kept_volumes(x) - kept_volumes(x)[1],
      x$earlier,
      x$confounds,
      x$cosines,
      x$freedom,
      removed_courses(x)
    )
  })
  removed <- lapply(removed, \(parts) parts[lengths(parts) > 0])
  if (length(courses) > 0 && length(unique(removed)) > 1) {
    tr <- known_tr(timelines)
    steps <- if (anyNA(tr)) rep(1, length(tr)) else tr / 2
    of_run <- function(run, ...) {
      run_moments(centre_columns(run[, columns, drop = FALSE]), ...)
    }
    unname(Map(of_run, courses, timelines, steps))
  }
}

# What the amplitudes are divided by: units x components, or NULL.
amplitude_factors <- function(x) {
  moments <- series_moments(x$time_courses, x$timelines)
  if (is.null(moments)) {
    return(NULL)
  }
  left <- what_cleaning_leaves(moments)
  if (isTRUE(x$counts_volumes)) {
    # Formats 1 and 2 took every volume for a degree of freedom.
    left$variance <- left$variance * x$runs$freedom / (x$runs$n_kept - 1)
  }
  # A standard deviation from n samples falls short, by about 1 / (4 n).
  n <- left$samples
  shortfall <- sqrt(2 / n) * exp(lgamma((n + 1) / 2) - lgamma(n / 2))
  factors <- average_runs(
    sqrt(left$variance) * shortfall,
    x$runs$freedom,
    x$runs
  )
  factors / rep(colMeans(factors), each = nrow(factors))
}

# Each run's effective number of independent samples, or NULL if all the runs
# were cleaned alike. A hundred regions settle their mean.
effective_samples <- function(x) {
  complete <- which(rowSums(missing_regions(x)) == 0)
  moments <- if (length(complete) > 0) {
    series_moments(x$time_courses, x$timelines, spread_among(complete, 100))
  }
  if (!is.null(moments)) {
    1 / rowMeans(1 / what_cleaning_leaves(moments)$samples)
  }
}

# A connectivity's units x edges, less what each unit's samples add.
evened_edges <- function(x) {
  samples <- x[["samples"]]
  if (is.null(samples)) {
    return(x$z)
  }
  # The expected z is smooth in 1 / samples, so a few nodes give it for all.
  nodes <- seq(1 / max(samples), 1.001 / min(samples), length.out = 8)
  expected <- do.call(rbind, lapply(1 / nodes, expected_z, x$mean_r, x$ridge))
  shares <- pmax(1 - abs(outer(1 / samples, nodes, `-`)) / diff(nodes)[1], 0)
  shares <- average_runs(shares, x$runs$freedom, x$runs)
  times(-centre_columns(shares), expected, plus = x$z)
}

# Of each edge's correlation, or with a `ridge` its partial correlation.
fisher_z <- function(r, ridge) {
  if (!is.null(ridge)) {
    r <- -stats::cov2cor(solve(r + diag(ridge, nrow(r))))
  }
  atanh(r[lower.tri(r)])
}

# The mean Fisher z of `n` independent samples whose true correlations are `r`.
expected_z <- function(n, r, ridge) {
  if (isTRUE(ridge > 0)) {
    # In a sample a ridge shrinks as a larger one would in the population, by
    # the share of the samples that the fit uses up (the deterministic
    # equivalent of Silverstein and Bai 1995).
    values <- pmax(eigen(r, symmetric = TRUE, only.values = TRUE)$values, 0)
    excess <- \(larger) {
      larger * (1 - sum(values / (values + larger)) / n) - ridge
    }
    ridge <- stats::uniroot(
      excess,
      ridge + c(0, 2 * nrow(r) / n),
      tol = 1e-9
    )$root
  } else if (!is.null(ridge)) {
    n <- max(n - nrow(r) + 2, 4)
  }
  z <- fisher_z(r, ridge)
  # Fisher's z overshoots by r / (2 n).
  z + tanh(z) / (2 * n)
}

# A network's autocorrelation is modelled as a sum of these decays over 2 s, or
# over one volume where the repetition time is unknown: white noise, the width
# of the haemodynamic response, and two slower drifts.
autocorrelation_decays <- c(0, 0.5, 0.8, 0.95)

# Runs x components, given each network's autocorrelation in the whole study:
#   variance  the expected square of the amplitude, over the true variance
#   samples   the effective number of independent samples (Satterthwaite)
what_cleaning_leaves <- function(moments) {
  k <- ncol(moments[[1]]$forms)
  # Pairs of decays x runs, and decays x components x runs.
  n <- length(autocorrelation_decays)
  products <- vapply(moments, \(run) c(run$products), numeric(n^2))
  forms <- vapply(moments, \(run) run$forms, matrix(0, n, k))
  mixtures <- vapply(
    seq_len(k),
    \(network) pooled_autocorrelation(products, forms[, network, ]),
    numeric(n)
  )
  sums <- crossprod(products[seq_len(n), ], mixtures)
  squares <- crossprod(products, apply(mixtures, 2, tcrossprod))
  list(variance = sums / products[1, ], samples = pmax(sums^2 / squares, 2))
}

# With P the projection that cleaned the run, and A and B the correlation
# matrices of two decays: the `products` tr(P A P B), and the `forms` y' A y of
# each time course y.
run_moments <- function(courses, timeline, step) {
  volumes <- kept_volumes(timeline)
  removed <- nuisance_basis(timeline)
  spread <- \(values) {
    lapply(autocorrelation_decays^step, cpp_times_decay, volumes, values)
  }
  images <- spread(removed)
  inner <- \(matrices) cross(do.call(cbind, lapply(matrices, c)))
  # <A, B> is the sum of the matrix whose decay is the product of theirs.
  whole <- vapply(
    outer(autocorrelation_decays, autocorrelation_decays)^step,
    \(rate) sum(cpp_times_decay(rate, volumes, matrix(1, length(volumes)))),
    0
  )
  list(
    # With P = I - N N', tr(P A P B) = <A, B> - 2 <A N, B N> + <N' A N, N' B N>.
    products = whole -
      2 * inner(images) +
      inner(lapply(images, cross, removed)),
    forms = do.call(
      rbind,
      lapply(spread(courses), \(image) colSums(image * courses))
    )
  )
}

# The weights of the decays, by the method of moments. Each run has a variance
# of its own, so that a true difference in amplitude between subjects cannot
# pass for a matter of autocorrelation.
pooled_autocorrelation <- function(products, forms) {
  n <- nrow(forms)
  mixture <- c(1, numeric(n - 1))
  for (round in 1:10) {
    variances <- forms[1, ] / c(mixture %*% products[seq_len(n), ])
    # A run on a far larger scale must not speak for all.
    shares <- 1 / pmax(variances, 4 * stats::median(variances))
    mixture <- nonnegative_solution(
      matrix(products %*% (shares * variances), n),
      c(forms %*% shares)
    )
  }
  mixture / sum(mixture)
}

# Solves a x = b, leaving out the most negative unknown until none is. The ridge
# is for a band-pass, which leaves `a` nearly singular.
nonnegative_solution <- function(a, b) {
  x <- solve.default(a + diag(1e-9 * diag(a), length(b)), b)
  if (all(x >= 0)) {
    return(x)
  }
  out <- which.min(x)
  append(nonnegative_solution(a[-out, -out, drop = FALSE], b[-out]), 0, out - 1)
}
