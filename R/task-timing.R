# Whether the events would fit the data better at another time.

# Dummy volumes that were counted or dropped by mistake take up to about 12 s.
tried_shifts <- seq(-12, 12, by = 0.5)

# Real responses peak up to so many seconds from the model's.
usual_shift <- 2

# The logarithm of the Bayes factor that counts as clear: 20 for one shift, and
# allowance for trying them all and for noise that is not quite the model's.
clear_evidence <- 8

# A table of each `shift` that is added to the onsets, and the `evidence` of all
# the runs for a response there. `series(runs)` gives their time courses.
check_timing <- function(model, x, series) {
  runs <- which(vapply(model$events, nrow, 0L) > 0)
  chunks <- in_chunks(runs, 4 * engine_info()$threads)
  each <- lapply(cli::cli_progress_along(chunks, "Checking the timing"), \(i) {
    own <- chunks[[i]]
    timed <- Map(
      timed_run,
      series(own),
      x$timelines[own],
      model$events[own],
      model$tr[own]
    )
    rowSums(core(cpp_shift_evidence, unname(timed), tried_shifts))
  })
  timing <- new_table(shift = tried_shifts, evidence = Reduce(`+`, each))
  if (is_mistimed(timing)) {
    warn_user(c(
      "{timing_line(timing)}",
      i = "Check whether the onsets count dummy volumes, or already allow for
           the response's delay. If so, give
           {.code shift = {model$shift + best_shift(timing)}}."
    ))
  }
  timing
}

# As src/regress/timing.h takes it.
timed_run <- function(series, timeline, events, tr) {
  events$condition <- droplevels(events$condition)
  list(
    series = centre_columns(series),
    nuisance = nuisance_basis(timeline),
    gaps = diff(kept_volumes(timeline)),
    times = kept_times(timeline, tr),
    events = events,
    n_conditions = nlevels(events$condition)
  )
}

# NA if no shift shows a clear response. A design that repeats itself fits about
# as well half a period away, with the opposite sign. So of the peaks that the
# best does not clearly beat, the one nearest to 0 is taken.
best_shift <- function(timing) {
  evidence <- timing$evidence
  if (!isTRUE(max(evidence, -Inf) > clear_evidence)) {
    return(NA_real_)
  }
  is_peak <- evidence >= c(-Inf, evidence[-length(evidence)]) &
    evidence >= c(evidence[-1], -Inf)
  shifts <- timing$shift[is_peak & !is_clearly_below(evidence, max(evidence))]
  shifts[which.min(abs(shifts))]
}

# In a large study a slight difference would be clear, so it must also be a
# twentieth of all the evidence.
is_clearly_below <- function(evidence, best) {
  best - evidence > max(clear_evidence, best / 20)
}

is_mistimed <- function(timing) {
  at <- \(shift) timing$evidence[timing$shift %in% shift]
  best <- best_shift(timing)
  isTRUE(abs(best) > usual_shift) && is_clearly_below(at(0), at(best))
}

# NULL for a result from before timing was checked.
timing_line <- function(timing) {
  if (is.null(timing)) {
    return(NULL)
  }
  best <- best_shift(timing)
  when <- sprintf(
    "%g s %s",
    abs(best),
    if (isTRUE(best < 0)) "earlier" else "later"
  )
  if (is.na(best)) {
    "No response is clear enough to check the timing."
  } else if (is_mistimed(timing)) {
    one_line(sprintf(
      "The timing may be off: the events fit clearly better if shifted %s.
       Estimates may be too small, or have the wrong sign.",
      when
    ))
  } else {
    paste0("The timing fits", if (best != 0) paste(", best", when), ".")
  }
}
