# The one projection that removes a run's confounds and its stop band.

# Cosine k makes k half cycles in the run. One on the high-pass edge is removed.
stop_band <- function(n, tr, options) {
  order <- seq_len(max(n - 1, 0))
  edge <- \(hertz) 2 * n * tr * hertz * (1 + 1e-9)
  below <- if (!is.null(options$high_pass)) {
    order[order <= edge(options$high_pass)]
  }
  above <- if (!is.null(options$low_pass)) order[order > edge(options$low_pass)]
  as.integer(c(below, above))
}

# The intercept, the confounds and the cosines, on the kept volumes. They go in
# one fit, as each step of a sequence would put back what another removed.
nuisance_qr <- function(cleaning) {
  phases <- (cleaning$kept - cleaning$drop - 0.5) * pi / cleaning$n
  qr(cbind(
    1,
    centre_columns(cleaning$confounds),
    cos(outer(phases, cleaning$cosines))
  ))
}

orthonormal_columns <- function(decomposition, columns) {
  qr.qy(
    decomposition,
    outer(seq_len(nrow(decomposition$qr)), columns, `==`) + 0
  )
}

nuisance_basis <- function(cleaning, n_kept) {
  if (is.null(cleaning)) {
    return(matrix(1, n_kept))
  }
  decomposition <- nuisance_qr(cleaning)
  orthonormal_columns(decomposition, seq_len(decomposition$rank))
}

# As src/clean/prepare.h takes them, none or one: what to remove or what to
# keep, whichever has fewer columns.
projection <- function(cleaning) {
  decomposition <- if (!is.null(cleaning)) nuisance_qr(cleaning)
  rank <- decomposition$rank
  if (is.null(rank) || rank == 1) {
    return(NULL)
  }
  n <- length(cleaning$kept)
  keeps <- n - rank < rank - 1
  basis <- orthonormal_columns(
    decomposition,
    if (keeps) (rank + 1):n else 2:rank
  )
  list(list(
    basis = basis,
    analysis = t(basis),
    keeps = keeps,
    freedom = n - rank
  ))
}
