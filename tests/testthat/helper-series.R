# Region series with known connectivity. The benchmarks use these too.

# Stationary, with this correlation between all regions. `phi` is each region's
# autocorrelation.
region_series <- function(n_time = 60, n_regions = 5, r = 0.3, phi = 0) {
  n <- n_time + 50
  x <- sqrt(1 - r) *
    matrix(stats::rnorm(n * n_regions), n) +
    sqrt(r) * stats::rnorm(n)
  phi <- rep_len(phi, n_regions)
  for (t in if (any(phi != 0)) 2:n) {
    x[t, ] <- x[t, ] + phi * x[t - 1, ]
  }
  x <- x[-(1:50), , drop = FALSE]
  colnames(x) <- paste0("roi", seq_len(n_regions))
  x
}

subject_ids <- function(n) sprintf("sub-%02d", seq_len(n))

series_list <- function(n, ...) {
  lapply(rlang::set_names(subject_ids(n)), \(id) region_series(...))
}

# In each state the regions form two modules, which are parted in a way of its
# own. Gives the `series`, and the `states` of each one's volumes.
switching_series <- function(
  n,
  n_time = 300,
  n_regions = 16,
  n_states = 3,
  dwell = c(40, 90)
) {
  modules <- outer(seq_len(n_regions) - 1, seq_len(n_states), function(i, s) {
    vapply(bitwAnd(i, s), \(bits) sum(as.integer(intToBits(bits))) %% 2, 0)
  })
  states <- lapply(rlang::set_names(subject_ids(n)), function(id) {
    liking <- stats::rexp(n_states)
    lengths <- sample(dwell[1]:dwell[2], n_time, TRUE)
    rep(sample(n_states, n_time, TRUE, liking), lengths)[seq_len(n_time)]
  })
  series <- lapply(states, function(own) {
    first <- t(modules[, own])
    region_series(n_time, n_regions, 0) +
      first * stats::rnorm(n_time) +
      (1 - first) * stats::rnorm(n_time)
  })
  list(series = series, states = states)
}

# As subjects x states, from a tidy() of dynamics.
occupancies <- function(dynamics) {
  table <- neuroica::tidy(dynamics)
  matrix(table$occupancy, ncol = max(table$state), byrow = TRUE)
}

# A study of the series in which the volumes `censored(i)` of run i moved.
censored_study <- function(series, censored, confounds = 0, ...) {
  tables <- lapply(seq_along(series), function(i) {
    n <- nrow(series[[i]])
    drifts <- lapply(seq_len(confounds), \(j) cumsum(stats::rnorm(n)))
    names(drifts) <- sprintf("drift%d", seq_along(drifts))
    list2DF(c(list(framewise_displacement = +(1:n %in% censored(i))), drifts))
  })
  folder <- tempfile()
  dir.create(folder)
  on.exit(unlink(folder, recursive = TRUE))
  runs <- data.frame(
    path = file.path(folder, paste0(names(series), ".csv")),
    subject = names(series)
  )
  Map(data.table::fwrite, lapply(series, as.data.frame), runs$path)
  runs$confounds <- tables
  neuroica::fmri_study(
    runs,
    tr = 2,
    scrub_fd = 0.5,
    confounds = if (confounds > 0) names(tables[[1]])[-1],
    ...
  )
}
