# The spectrum of a study whose noise has been made white in time.

# The side of the Gram matrix for a group, and the longest run that is whitened.
most_directions <- 1000
most_whitened <- 1500

# a x a'
sandwiched <- function(a, x) times(times(a, x), a, transpose_b = TRUE)

# The `values`, and `vectors(k)` for the first k: how many are wanted often
# depends on the values.
decomposed <- function(x) {
  parts <- core(cpp_eigen, x)
  list(
    values = parts$values,
    vectors = \(k = length(parts$values)) {
      core(cpp_eigenvectors, parts$reduced, k)
    }
  )
}

# Single precision cannot tell smaller eigenvalues from 0.
resolved <- function(values) values[values > 1e-6 * values[1]]

# How a study is looked at: `over_time`, through each run's `lefts`, or else
# over its voxels. With voxels' `weights` the runs are whitened.
study_view <- function(study, weights, seed) {
  runs <- study$runs
  lefts <- list()
  # Long series of few voxels have a small Gram matrix on their other side.
  over_time <- max(runs$n_kept) <= most_whitened ||
    length(study$space$used) > most_whitened
  if (over_time) {
    share <- if (nrow(runs) == 1) {
      most_whitened
    } else {
      most_directions / nrow(runs)
    }
    if (sum(runs$freedom) <= most_directions) {
      share <- Inf
    }
    lefts <- lapply(seq_len(nrow(runs)), function(i) {
      run_directions(study, i, weights, ceiling(share), seed)
    })
  }
  list(
    data = study_data(study),
    lefts = lefts,
    over_time = over_time,
    rank = min(sum(runs$freedom), length(study$space$used))
  )
}

view_gram <- function(view, weights) {
  # For one run it is less work to turn the Gram matrix than the data.
  if (length(view$lefts) == 1 && ncol(view$lefts[[1]]) <= 2 * most_whitened) {
    gram <- core(cpp_gram, view$data, weights, list(), TRUE)
    return(sandwiched(view$lefts[[1]], gram))
  }
  core(cpp_gram, view$data, weights, view$lefts, view$over_time)
}

gram_shares <- function(gram, view) {
  proportions(utils::head(resolved(gram$values), view$rank))
}

plain_spectrum <- function(study, seed) {
  view <- study_view(study, NULL, seed)
  weights <- rep(1, length(study$space$used))
  gram_shares(decomposed(view_gram(view, weights)), view)
}

# Voxels are weighted by their whole variance first, which holds no noise up as
# a component. That shrinks sources too, so then by what the components leave.
noise_spectrum <- function(study, seed) {
  squares <- cpp_voxel_squares(study_data(study))
  weights <- 1 / sqrt(squares)
  view <- study_view(study, weights, seed)
  k <- 0
  for (round in 1:4) {
    gram <- decomposed(view_gram(view, weights))
    spectrum <- gram_shares(gram, view)
    found <- above_edge(spectrum)$k
    if (found <= k) {
      break
    }
    k <- found
    explained <- explained_squares(view, gram, k, weights)
    weights <- 1 / sqrt(pmax(squares - explained, 1e-3 * squares))
  }
  spectrum
}

# What each voxel shares with the time courses of the Gram matrix's first k
# vectors.
explained_squares <- function(view, gram, k, weights) {
  vectors <- t(gram$vectors(k))
  if (!view$over_time) {
    return(colSums(vectors^2 * gram$values[seq_len(k)]) / weights^2)
  }
  combine <- \(rows) core(cpp_combine_volumes, view$data, rows)
  run <- rep(seq_along(view$lefts), vapply(view$lefts, nrow, 0L))
  filters <- lapply(seq_along(view$lefts), \(i) {
    times(vectors[, run == i, drop = FALSE], view$lefts[[i]])
  })
  maps <- combine(do.call(cbind, filters)) * rep(weights^2, each = k)
  courses <- core(cpp_combine_voxels, view$data, maps)
  colSums(combine(t(qr.Q(qr(courses))))^2)
}

# Up to `most` combinations of a run's volumes, in rows, whose noise is
# uncorrelated if there are `weights`.
run_directions <- function(study, run, weights, most, seed) {
  n <- study$runs$n_kept[run]
  if (is.null(weights) || n > most_whitened) {
    volumes <- unique(round(seq(1, n, length.out = min(most, n))))
    return(outer(volumes, seq_len(n), `==`) + 0)
  }
  gram <- core(cpp_gram, study_data(study, run), weights, list(), TRUE)
  timeline <- study$timelines[[run]]
  # With enough voxels, the data also show what other software removed.
  span <- if (length(weights) >= 2 * n) {
    gram
  } else {
    diag(n) - tcrossprod(nuisance_basis(timeline))
  }
  rows <- whitener(
    gram,
    decomposed(span),
    study$runs$freedom[run],
    kept_volumes(timeline)
  )
  if (nrow(rows) <= most) {
    return(rows)
  }
  times(t(qr.Q(qr(cpp_normal_matrix(nrow(rows), most, seed, run)))), rows)
}

# Fits the noise without the components, and finds the components with the noise
# whitened, in turn until their number settles.
whitener <- function(gram, span, freedom, volumes) {
  values <- utils::head(resolved(span$values), freedom)
  vectors <- span$vectors()
  basis <- vectors[, seq_along(values), drop = FALSE]
  if (ncol(basis) < 2 * least_bulk) {
    return(t(basis) / sqrt(mean(diag(gram))))
  }
  outside <- vectors[, -seq_along(values), drop = FALSE]
  lags <- abs(outer(volumes, volumes, `-`))
  signal <- basis[, seq_len(above_edge(values)$k), drop = FALSE]
  for (round in 1:5) {
    noise <- autocovariance(gram, cbind(outside, signal), lags)
    noise <- decomposed(sandwiched(t(basis), noise))
    # A fit that components have bent need not be positive definite.
    roots <- sqrt(pmax(noise$values, 0.01 * mean(abs(noise$values))))
    axes <- times(basis, noise$vectors())
    rows <- t(axes) / roots
    white <- decomposed(sandwiched(rows, gram))
    k <- above_edge(resolved(white$values))$k
    if (k == ncol(signal)) {
      break
    }
    signal <- times(axes, white$vectors(k) * roots)
    signal <- qr.Q(qr(signal))[, seq_len(k), drop = FALSE]
  }
  rows
}

# The stationary covariance that fits `gram` best by least squares, outside the
# orthonormal columns of `removed`. It is free at short lags and decays beyond.
autocovariance <- function(gram, removed, lags) {
  steps <- 0:max(lags)
  n_free <- min(12, (nrow(gram) - ncol(removed)) %/% 6)
  shapes <- cbind(
    outer(steps, 0:n_free, `==`),
    outer(steps, c(0.8, 0.92, 0.98), \(lag, rate) rate^lag)
  )
  toeplitz <- \(shape) matrix(shape[lags + 1L], nrow(lags))
  by_lag <- function(x) {
    sums <- rowsum(c(x), c(lags))
    replace(0 * steps, as.integer(rownames(sums)) + 1L, sums)
  }
  # With P = I - N N', tr(P A P B) = <A, B> - 2 <A N, B N> + <N' A N, N' B N>.
  images <- lapply(seq_len(ncol(shapes)), \(i) {
    times(toeplitz(shapes[, i]), removed)
  })
  inner <- function(matrices) {
    columns <- matrix(unlist(matrices), ncol = length(matrices))
    cross(columns)
  }
  normal <- crossprod(shapes, shapes * tabulate(lags + 1L)) -
    2 * inner(images) +
    inner(lapply(images, cross, a = removed))
  projector <- diag(nrow(gram)) - times(removed, t(removed))
  target <- crossprod(shapes, by_lag(sandwiched(projector, gram)))
  # A band-pass leaves some shapes undetermined.
  parts <- eigen(normal, symmetric = TRUE)
  kept <- parts$values > 1e-9 * parts$values[1]
  axes <- parts$vectors[, kept, drop = FALSE]
  toeplitz(shapes %*% axes %*% (crossprod(axes, target) / parts$values[kept]))
}
