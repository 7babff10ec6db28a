#' The quality of each run
#'
#' Measures each run, and flags those that are far worse than the rest.
#' [fmri_study()] names these too, and `plot(study, run = )` shows one.
#'
#' | Column | Holds |
#' |---|---|
#' | `tsnr` | The median voxel's mean over its standard deviation |
#' | `dvars` | The mean standardised DVARS |
#' | `mean_fd` | The mean framewise displacement, in millimetres |
#' | `noise` | The median voxel's standard deviation, as it is analysed |
#'
#' `tsnr` and `dvars` are of the kept volumes before smoothing and cleaning, in
#' the run's own mask. Runs with no baseline have no `tsnr`.
#'
#' DVARS is the root mean square of the change since the volume before. It is
#' standardised as fMRIPrep's `std_dvars` is, by what each voxel's quartiles and
#' autocorrelation lead one to expect. That expectation is estimated from 600
#' voxels, to within 2%. Steady volumes lie from 1 to 1.3, and spikes above 1.5.
#'
#' @section Outliers:
#' A run is an outlier if the logarithm of a measure is worse than the runs'
#' median by three robust standard deviations, and the measure is worse by
#' enough to matter: 1.5 times for `tsnr` and `noise`, 1.2 times for `dvars`,
#' and twice for a `mean_fd` of over 0.2 mm. That takes three runs or more, of
#' which most are good. An outlier stays in the study.
#'
#' @param study A study, or anything else that [fmri_study()] takes.
#' @return A data frame with a row for each run: its IDs, the measures, whether
#'   it is an `outlier`, and the `reason`.
#' @references
#' Nichols TE (2017). Notes on creating a standardized version of DVARS.
#' arXiv:1704.01469.
#' @export
#' @examples
#' runs <- lab_data()$subjects
#' runs[[3]] <- runs[[3]] + rnorm(length(runs[[3]]), sd = 5)
#' run_quality(fmri_study(runs))
run_quality <- function(study) {
  study <- as_study(study)
  require_voxels(study)
  quality_table(study, run_qualities(study))
}

quality_table <- function(study, qualities) {
  runs <- study$runs
  traces <- Map(dvars_trace, qualities, study$timelines)
  tsnr <- vapply(qualities, \(quality) quality$tsnr %||% NA_real_, 0)
  measures <- new_table(
    # As for rescaling, a baseline is five standard deviations.
    tsnr = if (isTRUE(stats::median(tsnr, na.rm = TRUE) >= 5)) {
      tsnr
    } else {
      NA_real_
    },
    dvars = vapply(traces, mean, 0, na.rm = TRUE),
    mean_fd = runs[["mean_fd"]] %||% NA_real_,
    noise = noise_levels(study)
  )
  measures$dvars[is.nan(measures$dvars)] <- NA
  reasons <- outlier_reasons(measures)
  list2DF(c(
    new_identity(runs),
    measures,
    list(outlier = !is.na(reasons), reason = reasons)
  ))
}

# Outliers -----------------------------------------------------------------

least_compared <- 3

# Whether each value is above the median by three robust standard deviations,
# and by at least this `ratio`. Ratios keep near twins from being told apart.
stands_out <- function(values, ratio) {
  logs <- log(pmax(values, 1e-300))
  excess <- logs - stats::median(logs, na.rm = TRUE)
  bar <- max(3 * stats::mad(logs, na.rm = TRUE), log(ratio))
  (excess > bar) %in% TRUE & sum(!is.na(logs)) >= least_compared
}

outlier_reasons <- function(measures) {
  said <- function(words, values, is_out) {
    usual <- stats::median(values, na.rm = TRUE)
    ifelse(is_out, sprintf("%s (%.3g against %.3g)", words, values, usual), NA)
  }
  fd <- measures$mean_fd
  joined_reasons(cbind(
    said(
      "low temporal SNR",
      measures$tsnr,
      stands_out(1 / pmax(measures$tsnr, 0.1), 1.5)
    ),
    said("high DVARS", measures$dvars, stands_out(measures$dvars, 1.2)),
    said("much motion", fd, stands_out(fd, 2) & fd > 0.2),
    said("high noise", measures$noise, stands_out(measures$noise, 1.5))
  ))
}

# The study with the `quality` that its report shows, if it has runs to compare.
with_quality <- function(study) {
  is_comparable <- nrow(study$runs) >= least_compared &&
    length(study$space$used) > 0
  study["quality"] <- list(
    if (is_comparable) quality_table(study, stored_qualities(study))
  )
  study
}

report_outliers <- function(study) {
  quality <- study[["quality"]]
  if (is.null(quality)) {
    return(invisible())
  }
  labels <- run_labels(study)
  worse <- sprintf("%s has %s", labels, quality$reason)[quality$outlier]
  if (length(worse) > 0) {
    inform_user(c(
      `!` = "Worse than the other runs: {worse}.",
      i = "See {.fn run_quality} and {.code plot(study, run = )}."
    ))
  }
  scales <- quality$noise / run_gains(study)
  unlike <- sprintf(
    "%s (%.2g times)",
    labels,
    scales / stats::median(scales)
  )[stands_out(scales, 5) | stands_out(1 / scales, 5)]
  if (length(unlike) > 0) {
    inform_user(c(
      `!` = "Far from the median run's scale: {unlike}.",
      i = if (anyNA(study$runs$baseline)) {
        "Amplitudes and maps will differ as much. Was all preprocessing alike?"
      } else {
        "Rescaling evens that out, but was all preprocessing alike?"
      }
    ))
  }
}

# Measuring ----------------------------------------------------------------

# What src/io/quality.h gives, for some of a study's runs. It is NULL for a run
# that release 0.2.1 cached.
stored_qualities <- function(study, runs = seq_along(study$sources)) {
  lapply(stored_runs(study)[runs], core, fun = cpp_run_quality)
}

# The same, with those runs measured anew.
run_qualities <- function(study, runs = seq_along(study$sources)) {
  qualities <- stored_qualities(study, runs)
  lacking <- lengths(qualities) == 0
  qualities[lacking] <- decoded_qualities(
    lapply(study$sources[runs[lacking]], verified),
    lapply(study$timelines[runs[lacking]], \(timeline) timeline$kept),
    study,
    study$cache
  )
  qualities
}

# The same from a pass of its own over the `kept` volumes of some sources.
decoded_qualities <- function(sources, kept, layout, cache) {
  setting <- list(grid = layout$grid, mask = layout$mask)
  plain <- function(source, volumes) {
    source$timeline <- cleaned_timeline(new_timeline(source$n_volumes), volumes)
    source
  }
  batches <- in_chunks(Map(plain, sources, kept), engine_info()$threads)
  qualities <- on_workers(
    batches,
    measure_batch,
    setting,
    if (length(sources) > 0) find_cache(cache),
    stage = "Measuring runs"
  )
  do.call(c, qualities)
}

measure_batch <- function(sources, setting, cache) {
  cached_values(
    length(sources),
    cache,
    key = \(i) list("quality", run_key(sources[[i]], setting)),
    compute = function(wanted) {
      runs <- prepare_runs(sources[wanted], setting, only_measures = TRUE)
      lapply(runs, core, fun = cpp_run_quality)
    }
  )
}

# For each of the file's volumes. NA where the volume before was not measured.
dvars_trace <- function(quality, timeline, kept = timeline$kept) {
  follows <- which(diff(timeline$scanned[kept]) == 1 & is.finite(quality$dvars))
  trace <- rep(NA_real_, length(timeline$scanned))
  replace(trace, kept[follows + 1], quality$dvars[follows])
}

# The opened runs with each timeline's `dvars`, by which cleaning will censor.
with_dvars <- function(opened, mask, drop, cache) {
  layout <- study_layout(opened$sources, mask)
  cache <- if (!is.null(cache)) normalizePath(open_cache(cache), "/")
  kept <- lapply(opened$timelines, \(x) x$kept[x$kept > sum(drop)])
  runs <- which(lengths(kept) > 1)
  sources <- placed_sources(opened$sources[runs], layout)
  opened$timelines[runs] <- Map(
    function(timeline, quality, volumes) {
      timeline$dvars <- dvars_trace(quality, timeline, volumes)
      timeline
    },
    opened$timelines[runs],
    decoded_qualities(sources, kept[runs], layout, cache),
    kept[runs]
  )
  opened
}
