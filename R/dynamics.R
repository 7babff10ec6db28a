#' Recurring states of connectivity
#'
#' Slides a window along each run, and groups all the subjects' windows into
#' states (Allen et al. 2014). Windows show such states in stationary series
#' too, so the result begins with a test of whether connectivity changes at all.
#'
#' @section Windows and states:
#' A window is a rectangle smoothed by a Gaussian of 3 volumes, and moves by one
#' volume. It never bridges runs. Censored volumes keep their place in time and
#' get no weight, and a window that loses over half of its weight is left out.
#' A window should be longer than the slowest wave in the series, or not much
#' shorter: filter them as [fmri_study()] can.
#'
#' The windows' Fisher z, to the nearest 0.02, are clustered by city-block
#' distance. Ten random starts use each run's most variable windows, and the
#' best is refined on all. Past `options(neuroica.window_bytes)`, by default 800
#' MB, evenly spaced windows stand for the rest in that step. States are
#' numbered from the commonest.
#'
#' States also take up lasting differences between subjects, such as those that
#' motion or the global signal make. Look at the sequences: a subject who stays
#' in one state shows no dynamics.
#'
#' Given several numbers of `states`, it keeps the one with the best silhouette,
#' and `plot(x, type = "choice")` shows them all.
#'
#' @section The test of stationarity:
#' The statistic is the variance of each connection over a run's windows. Each
#' run has surrogates that keep its cross-spectrum, by one random phase for all
#' regions, and are censored and cleaned as it was. Surrogates of short,
#' filtered or censored runs are not exact. So each variance is taken relative
#' to what its series' own autocorrelation gives, and must exceed the
#' surrogates' by over 2%, or by 4% in a run with gaps.
#'
#' A small p says that the series are not stationary and Gaussian. Bursts of
#' motion and changes of amplitude or arousal give one too, so it does not show
#' that the states are neural, or that they are distinct.
#'
#' @section Testing groups:
#' [group_test()] tests every state's occupancy and dwell time as one family.
#' Its `what` chooses `"occupancy"`, `"dwell"` or `"transitions"`, which are
#' each pair of states' changes in a minute. All depend on the length and
#' censoring of the runs, so the degrees of freedom join the model where they
#' differ along a tested term.
#'
#' @inheritParams connectivity
#' @param x The series, as for [connectivity()]. For the methods, a result of
#'   `dynamic_connectivity()`.
#' @param window The length of a window, in seconds.
#' @param states The number of states, or several to choose from.
#' @param tr The repetition time in seconds, if the runs do not have it.
#' @param seed A whole number for the random starts and the surrogates. `NULL`
#'   takes one from R's generator.
#' @param what A row for each subject and one of its `"states"`, for each of its
#'   `"transitions"` `from` one state `to` another, or for each of its
#'   `"windows"`.
#' @param state The number of a state.
#' @return A `neuroica_dynamics`. `tidy()` has each `subject` and `state`, with
#'   the share of its windows as `occupancy`, its number of `visits`, and their
#'   mean length in seconds as `dwell`. All three are 0 for a state that was
#'   never visited. A visit goes on across windows that were left out.
#'
#'   `glance()` has the `p` of the test of stationarity, and the
#'   `variance_ratio` of the runs to their surrogates. `as.matrix()` gives a
#'   state's mean Fisher z. [plot()][neuroica-edge-plots] draws the states and
#'   each run's sequence.
#' @references
#' Allen EA, Damaraju E, Plis SM, Erhardt EB, Eichele T, Calhoun VD (2014).
#' Tracking whole-brain connectivity dynamics in the resting state. *Cerebral
#' Cortex* 24, 663-676.
#' @export
#' @examples
#' # Four regions are coupled in the second half of each run.
#' series <- replicate(6, simplify = FALSE, {
#'   matrix(rnorm(200 * 8), 200) + outer(c(numeric(100), rnorm(100)), 1:8 <= 4)
#' })
#' dynamics <- dynamic_connectivity(series, states = 2, tr = 2, seed = 1)
#' dynamics
#' head(tidy(dynamics))
dynamic_connectivity <- function(
  x,
  window = 60,
  states = 5,
  tr = NULL,
  seed = NULL,
  components = NULL
) {
  check_number(window, "window")
  counts <- check_state_counts(states)
  seed <- resolve_seed(seed)
  x <- connected_series(x, components, "Dynamic connectivity")
  tr <- series_tr(x, tr, "A window in seconds")
  runs <- windowed_runs(x, window, tr)
  n_windows <- sum(lengths(lapply(runs, \(run) run$starts)))
  if (n_windows < max(counts)) {
    abort_input(
      "There {cli::qty(n_windows)}{?is/are} {n_windows} window{?s}, too few for
       {max(counts)} {.arg states}. Use a shorter {.arg window}."
    )
  }
  found <- core(
    cpp_find_states,
    runs,
    seq_len(x$k),
    counts,
    byte_limit("neuroica.window_bytes", 8e8),
    seed
  )
  sizes <- tabulate(unlist(found$sequences) + 1L, ncol(found$means))
  if (any(sizes == 0)) {
    abort_input(
      "The windows are too much alike for {length(sizes)} {.arg states}: they
       form only {sum(sizes > 0)}."
    )
  }
  by_size <- order(-sizes)
  sequences <- Map(
    \(run, own) list(time = run$times, state = match(own + 1L, by_size)),
    runs,
    found$sequences
  )
  new_subject_result(
    "neuroica_dynamics",
    x,
    window = window,
    tr = tr,
    seed = seed,
    states = t(found$means[, by_size, drop = FALSE]),
    sequences = sequences,
    choice = new_table(
      states = counts,
      silhouette = found$silhouettes,
      distance = found$distances
    ),
    stationarity = test_stationarity(x, runs, seed)
  )
}

# Papers use up to about ten.
max_states <- 50

check_state_counts <- function(states) {
  counts <- if (is.numeric(states) && length(states) > 0) {
    states
  } else {
    list(states)
  }
  sort(unique(vapply(counts, check_count, 0L, "states", 2, max_states)))
}

# Windows ---------------------------------------------------------------------

# The standard deviation of the Gaussian that tapers a window, in volumes, and
# how far beyond the rectangle its weights are kept.
taper_sd <- 3
taper_reach <- 6L

# Fewer volumes give correlations that are mostly noise.
least_window <- 5

# Each run as src/connect/windows.h takes it, with the `width` of a window in
# volumes and the `times` of the windows' middles.
windowed_runs <- function(x, window, tr) {
  labels <- run_names(x$runs)
  runs <- unname(Map(
    windowed_run,
    x$time_courses,
    x$timelines,
    tr,
    labels,
    window
  ))
  empty <- labels[vapply(runs, \(run) length(run$starts) == 0, NA)]
  if (length(empty) > 0) {
    abort_input(c(
      "Censoring leaves no window of {.val {empty}} with half of its volumes.",
      i = "Exclude such runs, as {.arg min_volumes} does in {.fn fmri_study}."
    ))
  }
  runs
}

windowed_run <- function(series, timeline, tr, label, window) {
  volumes <- kept_volumes(timeline)
  places <- as.integer(volumes - volumes[1])
  span <- max(places) + 1
  width <- round(window / tr)
  if (width > span) {
    abort_input(c(
      "A {.arg window} of {window} s is longer than the run {.val {label}}, of
       {span * tr} s.",
      i = "Use a shorter one, or leave the run out."
    ))
  }
  if (width < least_window) {
    abort_input(c(
      "A {.arg window} of {window} s holds {count_of(width, 'volume')} of {tr}
       s, and needs at least {least_window}.",
      i = "It is in seconds. 30 to 100 are usual."
    ))
  }
  offsets <- seq(-taper_reach, width - 1 + taper_reach)
  taper <- stats::pnorm(offsets, -0.5, taper_sd) -
    stats::pnorm(offsets, width - 0.5, taper_sd)
  firsts <- seq(0, span - width)
  is_kept <- seq(-taper_reach, span - 1 + taper_reach) %in% places
  weights <- stats::filter(is_kept, taper, sides = 1)[firsts + length(taper)]
  firsts <- firsts[weights >= sum(taper) / 2]
  list(
    series = series,
    volumes = places,
    taper = taper,
    starts = as.integer(firsts - taper_reach),
    width = width,
    times = kept_times(timeline, tr)[1] + tr * (firsts + (width - 1) / 2)
  )
}
