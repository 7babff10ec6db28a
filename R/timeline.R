# A timeline says when one run's volumes were taken, and what has been removed
# from it in time. Reading makes it, cleaning and denoise() update it, and later
# steps only read it. The scanner's volumes are counted from 1, and a file may
# lack some of them.
#   tr, tr_source  the repetition time in seconds, or NA, and what states it
#   stated_tr      a header's repetition time that no scanner gives, or NULL
#   start          the time of the scanner's first volume
#   n_scanned      how many volumes the scanner took
#   scanned        the scanner's number of each volume in the file
#   kept           the file's volumes that are analysed
#   drop           how many were dropped from its start
#   earlier        regressors that were removed before the file was written
#   confounds      regressors that cleaning removes. Both have the kept rows
#   cosines        the orders of the cosines that it removes
#   removals       denoise()'s projections, as src/clean/prepare.h takes them
#   spent          degrees of freedom that are gone, and in none of the above
#   freedom        the degrees of freedom that are left
#   displacement   each of the file's volumes' framewise displacement, or NULL
#   events         the table or path that came with the run, or NULL
#   motion, dvars  likewise their six parameters, and the DVARS that censored

new_timeline <- function(n_volumes, ...) {
  timeline <- list(
    tr = NA_real_,
    tr_source = NA_character_,
    start = 0,
    n_scanned = n_volumes,
    scanned = seq_len(n_volumes),
    kept = seq_len(n_volumes),
    drop = 0L,
    spent = 0L,
    freedom = as.integer(n_volumes) - 1L
  )
  given <- Filter(Negate(is.null), list(...))
  structure(replace(timeline, names(given), given), class = "neuroica_timeline")
}

# The timeline of the file's volumes `kept`, less these regressors.
cleaned_timeline <- function(
  timeline,
  kept,
  drop = 0L,
  confounds = NULL,
  cosines = NULL
) {
  timeline$earlier <- timeline$earlier[
    match(kept, timeline$kept),
    ,
    drop = FALSE
  ]
  timeline[c("kept", "drop", "confounds", "cosines")] <- list(
    kept,
    drop,
    confounds,
    cosines
  )
  rank <- if (length(kept) > 0) cleaning_rank(timeline) else 0L
  timeline$freedom <- max(length(kept) - rank - timeline$spent, 0L)
  timeline
}

# The timeline after denoise() has removed the `basis` times the `analysis` of
# each series.
denoised_timeline <- function(timeline, basis, analysis, aggressive) {
  timeline$freedom <- timeline$freedom - ncol(basis)
  removal <- list(
    basis = basis,
    analysis = analysis,
    keeps = FALSE,
    freedom = timeline$freedom,
    aggressive = aggressive
  )
  timeline$removals <- c(timeline$removals, list(removal))
  timeline
}

# The degrees of freedom of a network's time course. A removal that is not
# aggressive takes some from the voxels, and leaves the networks whole.
course_freedom <- function(timelines) {
  of_run <- function(timeline) {
    partial <- Filter(\(removal) !removal$aggressive, timeline$removals)
    timeline$freedom + timeline$spent + count_removed(partial)
  }
  vapply(timelines, of_run, 0, USE.NAMES = FALSE)
}

count_removed <- function(removals) {
  sum(vapply(removals, \(removal) ncol(removal$basis), 0L))
}

# Whether anything is to be done to the file's values.
is_cleaned <- function(timeline) timeline$freedom < length(timeline$scanned) - 1

# The scanner's number of each kept volume, and its time.
kept_volumes <- function(timeline) timeline$scanned[timeline$kept]

kept_times <- function(timeline, tr = timeline$tr) {
  timeline$start + tr * (kept_volumes(timeline) - 1)
}

# Filtering -----------------------------------------------------------------

# The stretch of the scan that filters span: the scanner's volumes `before` it,
# and its length `n`.
filtered_span <- function(timeline, drop = timeline$drop) {
  scanned <- timeline$scanned[seq_along(timeline$scanned) > drop]
  if (length(scanned) == 0) {
    return(list(before = 0, n = 0))
  }
  list(before = scanned[1] - 1, n = diff(range(scanned)) + 1)
}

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

cosine_columns <- function(volumes, span, orders) {
  cos(outer((volumes - span$before - 0.5) * pi / span$n, c(numeric(), orders)))
}

# The repetition time -------------------------------------------------------

# A longer one is milliseconds taken for seconds, and a shorter one the reverse.
is_plausible_tr <- function(tr) is_number(tr) && tr >= 0.01 && tr <= 60

check_tr <- function(tr, n_runs) {
  valid <- is.numeric(tr) &&
    length(tr) %in% c(1, n_runs) &&
    all(vapply(tr, is_plausible_tr, NA))
  if (!valid) {
    abort_input(
      "{.arg tr} must be in seconds, from 0.01 to 60, for all runs or for each,
       not {describe(tr)}."
    )
  }
  rep_len(as.double(tr), n_runs)
}

# Each run's, or NA. Headers often hold 1 for want of a value, so that alone is
# not trusted.
known_tr <- function(timelines) {
  vapply(
    timelines,
    \(x) if (identical(x$tr_source, "header") && x$tr == 1) NA_real_ else x$tr,
    0,
    USE.NAMES = FALSE
  )
}

trusted_tr <- function(timelines, purpose) {
  tr <- known_tr(timelines)
  first <- match(NA, tr)
  if (!is.na(first)) {
    doubted <- timelines[[first]]
    abort_input(c(
      "{purpose} needs the repetition time. Give it as {.arg tr}, in seconds.",
      x = if (!is.na(doubted$tr)) {
        "Run {first} has only its header's 1 s, which is often a placeholder."
      } else if (!is.null(doubted$stated_tr)) {
        "The header of run {first} says {doubted$stated_tr} s, which no scanner
         gives. Its unit may be wrong."
      } else {
        "Run {first} has none."
      }
    ))
  }
  tr
}

# The columns of a table of runs that sum their timelines up.
timeline_columns <- function(timelines) {
  each <- \(f, type) vapply(timelines, f, type, USE.NAMES = FALSE)
  list(
    volumes = each(\(x) length(x$scanned), 0L),
    tr = each(\(x) x$tr, 0),
    tr_source = each(\(x) x$tr_source, ""),
    n_kept = each(\(x) length(x$kept), 0L),
    freedom = each(\(x) as.integer(x$freedom), 0L)
  )
}

# When the scan ended. A start that is hours away is a clock's time, or is not
# in seconds.
scan_end <- function(timeline, tr, number) {
  if (abs(timeline$start) > 3600) {
    abort_input(c(
      "The files of run {number} put its first volume at {timeline$start} s.",
      i = "Correct its header's offset, or give its sidecar a {.field StartTime}
           in seconds."
    ))
  }
  timeline$start + tr * timeline$n_scanned
}
