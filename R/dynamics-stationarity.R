# Whether connectivity changes more than it would in stationary series.

# Surrogates differ from a stationary run by up to 1% in variance, and by up to
# 3% if it has gaps (docs/validation.md). In a large study any bias is
# significant, so only a larger excess counts.
surrogate_tolerance <- function(run) {
  if (any(diff(run$volumes) > 1)) 1.04 else 1.02
}

# Gives the `p`, the `ratio` of the runs' variance to their surrogates', the
# `n_surrogates` of each run, and the mean `tolerance`. `runs` are from
# windowed_runs().
test_stationarity <- function(x, runs, seed) {
  runs <- lapply(runs, with_fewer_windows)
  usable <- which(vapply(runs, \(run) length(run$starts) > 1, NA))
  if (length(usable) == 0) {
    return(list(p = NA_real_, ratio = NA_real_, n_surrogates = 0L))
  }
  # Runs are independent, so a few surrogates of each combine into many studies.
  n_surrogates <- as.integer(max(9, ceiling(199 / length(usable))))
  # The nuisance of a long, low-passed run takes megabytes.
  chunks <- in_chunks(usable, 8 * engine_info()$threads)
  found <- do.call(
    c,
    lapply(cli::cli_progress_along(chunks, "Surrogates"), \(i) {
      own <- lapply(chunks[[i]], function(run) {
        c(
          runs[[run]],
          list(number = run, nuisance = nuisance_basis(x$timelines[[run]]))
        )
      })
      core(cpp_window_variances, own, seq_len(x$k), n_surrogates, seed)
    })
  )
  # Series x runs. Logarithms give each run the same say.
  logs <- \(column) {
    log(pmax(
      vapply(found, \(run) run[, column], numeric(1 + n_surrogates)),
      1e-30
    ))
  }
  # A surrogate's spectrum is not quite its run's, least of all where gaps were
  # bridged. So each variance is taken relative to what its own series'
  # autocorrelation gives. That overshoots where a low-pass filter was fitted
  # around gaps, and there the plain variance must agree.
  statistics <- c(
    list(logs(1) - logs(2)),
    if (!is.null(x$options$low_pass)) list(logs(1))
  )
  tolerances <- vapply(runs[usable], surrogate_tolerance, 0)
  p <- vapply(
    statistics,
    function(values) {
      values[1, ] <- values[1, ] - log(tolerances)
      cpp_share_reaching(values, 10000L, seed)
    },
    0
  )
  excess <- vapply(
    statistics,
    \(values) mean(values[1, ]) - mean(values[-1, ]),
    0
  )
  list(
    p = max(p),
    ratio = exp(min(excess)),
    n_surrogates = n_surrogates,
    tolerance = mean(tolerances)
  )
}

# Windows that overlap by more than half say nearly the same.
with_fewer_windows <- function(run) {
  n <- ceiling(2 * diff(range(run$starts)) / run$width) + 1
  run$starts <- spread_among(run$starts, n)
  run
}

stationarity_line <- function(stationarity) {
  if (is.na(stationarity$p)) {
    return("Stationarity was not tested: no run has two windows")
  }
  sprintf(
    "Test of stationarity: p = %.2g (%.2f times the surrogates' variance). %s",
    stationarity$p,
    stationarity$ratio,
    if (stationarity$p <= 0.05) {
      "Connectivity changes more than by chance."
    } else {
      "The states may be no more than chance."
    }
  )
}
