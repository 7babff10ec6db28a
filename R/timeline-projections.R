# What a timeline's cleaning removes, as orthonormal bases.

# The `rank` of `x`, and as its `basis` the columns of its Q from the first to
# the last of `wanted(rank)`. Those after the rank are orthogonal to `x`.
column_span <- function(x, wanted = \(rank) c(1, rank)) {
  core(cpp_column_span, x, wanted)
}

complement_of <- function(x) column_span(x, \(rank) c(rank + 1, nrow(x)))$basis

# `basis` has orthonormal columns.
without_span <- function(x, basis) x - basis %*% crossprod(basis, x)

with_intercept <- function(timeline, more) {
  regressors <- cbind(timeline$earlier, timeline$confounds, more)
  cbind(
    rep(1, length(timeline$kept)),
    if (!is.null(regressors)) centre_columns(regressors)
  )
}

# The intercept and all the regressors go in one fit, as each step of a sequence
# would put back what another removed.
cleaning_columns <- function(timeline, more = NULL) {
  cbind(
    with_intercept(timeline, more),
    cosine_columns(
      kept_volumes(timeline),
      filtered_span(timeline),
      timeline$cosines
    )
  )
}

# A low-pass removes most cosines, and their QR is cubic in the volumes. What it
# keeps is found sooner: the sums of the other `cosines` whose coefficients are
# orthogonal to some `constraints`, which make them 0 at censored volumes and
# orthogonal to the regressors. NULL if there is no gain. Also NULL if the
# constraints nearly depend on each other, as in a long gap: the rank then hangs
# on a tolerance, and must be the one that the columns themselves give.
pass_band <- function(timeline, more = NULL) {
  span <- filtered_span(timeline)
  orders <- setdiff(seq_len(max(span$n - 1, 0)), timeline$cosines)
  if (length(timeline$cosines) < max(length(orders), least_for_pass_band)) {
    return(NULL)
  }
  unit_cosines <- \(at) sqrt(2 / span$n) * cosine_columns(at, span, orders)
  kept <- kept_volumes(timeline)
  censored <- setdiff(span$before + seq_len(span$n), kept)
  regressors <- column_span(with_intercept(timeline, more), \(rank) c(2, rank))
  if (length(censored) + regressors$rank > length(orders)) {
    return(NULL)
  }
  cosines <- unit_cosines(kept)
  constraints <- cbind(
    t(unit_cosines(censored)),
    crossprod(cosines, regressors$basis)
  )
  least <- if (ncol(constraints) > 0) {
    min(eigen(cross(constraints), TRUE, only.values = TRUE)$values)
  }
  if (!isTRUE(least < 1e-10)) list(cosines = cosines, constraints = constraints)
}

# The QR of fewer cosines takes under a millisecond.
least_for_pass_band <- 50

count_passed <- function(band) ncol(band$cosines) - ncol(band$constraints)

passed_basis <- function(band) {
  times(band$cosines, complement_of(band$constraints))
}

# How many dimensions cleaning removes, the intercept's included.
cleaning_rank <- function(timeline, more = NULL) {
  band <- pass_band(timeline, more)
  if (is.null(band)) {
    column_span(cleaning_columns(timeline, more), \(rank) c(1, 0))$rank
  } else {
    length(timeline$kept) - count_passed(band)
  }
}

# The time courses that denoise() projected out whole. A removal that is not
# aggressive leaves the other components' time courses as they were.
removed_courses <- function(timeline) {
  whole <- Filter(\(removal) removal$aggressive, timeline$removals)
  do.call(cbind, lapply(whole, \(removal) removal$basis))
}

# An orthonormal basis of all that was projected out, the intercept first.
nuisance_basis <- function(timeline, removed = removed_courses(timeline)) {
  n <- length(timeline$kept)
  intercept <- matrix(1 / sqrt(n), n)
  if (timeline$freedom == n - 1) {
    return(intercept)
  }
  band <- pass_band(timeline, removed)
  if (is.null(band)) {
    column_span(cleaning_columns(timeline, removed))$basis
  } else {
    cbind(intercept, complement_of(cbind(intercept, passed_basis(band))))
  }
}

# As src/clean/prepare.h takes them. Cleaning is one, of what to remove or what
# to keep, whichever has fewer columns.
projections <- function(timeline) {
  if (!is_cleaned(timeline)) {
    return(c(list(), timeline$removals))
  }
  n <- length(timeline$kept)
  keeps <- \(rank) n - rank < rank - 1
  band <- pass_band(timeline)
  span <- if (is.null(band)) {
    # The series come centred, so the intercept's column removes nothing.
    column_span(cleaning_columns(timeline), \(rank) {
      if (keeps(rank)) c(rank + 1, n) else c(min(2, rank), rank)
    })
  } else {
    list(rank = n - count_passed(band), basis = passed_basis(band))
  }
  cleaning <- list(
    basis = span$basis,
    analysis = t(span$basis),
    keeps = !is.null(band) || keeps(span$rank),
    freedom = n - span$rank - timeline$spent
  )
  is_idle <- span$rank == 1 && timeline$spent == 0
  c(list(cleaning)[!is_idle], timeline$removals)
}
