# What is done to each run in time. A run's `cleaning` is NULL for nothing, or
#   kept       the volumes that are left, counted in the file
#   drop, n    the volumes dropped at the start, and the number after them
#   confounds  a row for each kept volume
#   cosines    the orders of the cosines to remove, over those n volumes

cleaning_options <- function(
  drop,
  fwhm,
  confounds,
  high_pass,
  low_pass,
  scrub_fd,
  max_mean_fd,
  min_volumes
) {
  positive <- function(x, arg, max = Inf) {
    if (!is.null(x) && check_number(x, arg, max = max) > 0) as.double(x)
  }
  limit <- \(x, arg) if (!is.null(x)) check_number(x, arg, min = 1e-6)
  options <- list(
    drop = if (check_count(drop, "drop", min = 0) > 0) as.integer(drop),
    fwhm = positive(fwhm, "fwhm", 100),
    confounds = confounds,
    high_pass = positive(high_pass, "high_pass"),
    low_pass = limit(low_pass, "low_pass"),
    scrub_fd = limit(scrub_fd, "scrub_fd"),
    max_mean_fd = limit(max_mean_fd, "max_mean_fd"),
    min_volumes = if (!is.null(min_volumes)) {
      check_count(min_volumes, "min_volumes")
    }
  )
  if (isTRUE(options$high_pass >= options$low_pass)) {
    abort_input(
      "{.arg high_pass} must be below {.arg low_pass}. Both are in Hz."
    )
  }
  options[lengths(options) > 0]
}

# Names of strategies and columns, as opposed to a table or a path for each run.
is_confound_names <- function(x) {
  is.character(x) &&
    is.null(dim(x)) &&
    !any(grepl("[/\\\\]|\\.(tsv|csv|txt|par|1D)$", x))
}

# Gives the `runs` with what each lost, and the `sources` with their cleaning.
plan_cleaning <- function(sources, runs, options) {
  tables <- lapply(sources, \(source) source$confounds)
  if (length(options[names(options) != "fwhm"]) + sum(lengths(tables)) == 0) {
    runs$n_kept <- runs$volumes
    runs$freedom <- runs$volumes - 1L
    return(list(runs = runs, sources = sources))
  }
  given <- if (
    !is.null(options$confounds) && !is_confound_names(options$confounds)
  ) {
    own <- options$confounds
    for_each_run(if (is.numeric(own)) list(own) else own, runs, "confounds")
  }
  if (!is.null(c(options$high_pass, options$low_pass))) {
    require_below_nyquist(options, trusted_tr(runs, "Filtering"))
  }
  plans <- lapply(seq_along(sources), function(i) {
    plan_run(sources[[i]], runs$tr[i], given[[i]], options)
  })
  summary <- do.call(rbind, lapply(plans, \(plan) plan$summary))
  sources <- Map(
    \(source, plan) c(source, plan[c("cleaning", "displacement")]),
    sources,
    plans
  )
  list(runs = cbind(runs, summary), sources = sources)
}

require_below_nyquist <- function(options, tr) {
  for (arg in c("high_pass", "low_pass")) {
    if (isTRUE(options[[arg]] > 1 / (2 * max(tr)))) {
      abort_input(c(
        "{.arg {arg}} must be at most the Nyquist frequency,
         {signif(1 / (2 * max(tr)), 3)} Hz, not {options[[arg]]}.",
        i = "A cut-off of 100 s is 0.01 Hz."
      ))
    }
  }
}

plan_run <- function(source, tr, given, options) {
  given <- if (!is.null(given)) read_confounds(given, source)
  table <- if (!is.null(source$confounds)) {
    read_confounds(source$confounds, source)
  } else {
    given
  }
  drop <- min(options$drop %||% 0L, source$n_volumes)
  volumes <- drop + seq_len(source$n_volumes - drop)
  fd <- run_displacement(table, source, options)
  non_steady <- if (!is.null(table)) {
    intersect(non_steady_volumes(table), volumes)
  }
  moved <- setdiff(
    intersect(which(fd > (options$scrub_fd %||% Inf)), volumes),
    non_steady
  )
  kept <- setdiff(volumes, c(non_steady, moved))
  # fMRIPrep's own high-pass is at 128 s.
  drifts <- isTRUE(
    (source$n_volumes - length(non_steady)) * tr >= 128 + 10 * tr
  ) &&
    !isTRUE(options$high_pass >= 1 / 128)
  cleaning <- list(
    kept = kept,
    drop = drop,
    n = length(volumes),
    confounds = run_confounds(
      table,
      given,
      options$confounds,
      drifts,
      kept,
      source
    ),
    cosines = stop_band(length(volumes), tr, options)
  )
  freedom <- if (length(kept) > 0) {
    length(kept) - nuisance_qr(cleaning)$rank
  } else {
    0L
  }
  list(
    cleaning = if (freedom < source$n_volumes - 1) cleaning,
    displacement = fd,
    summary = new_table(
      dropped = as.integer(drop),
      non_steady = length(non_steady),
      scrubbed = length(moved),
      n_kept = length(kept),
      confounds = ncol(cleaning$confounds),
      cosines = length(cleaning$cosines),
      freedom = freedom,
      mean_fd = if (any(!is.na(fd[volumes]))) {
        mean(fd[volumes], na.rm = TRUE)
      } else {
        NA_real_
      }
    )
  )
}

run_displacement <- function(table, source, options) {
  fd <- if (!is.null(table)) framewise_displacement(table)
  needs <- intersect(c("scrub_fd", "max_mean_fd"), names(options))
  if (length(needs) > 0 && (is.null(fd) || anyNA(fd[-1]))) {
    abort_input(c(
      "{.arg {needs[1]}} needs the framewise displacement of every volume of
       {source$label}.",
      i = "Give it fMRIPrep's confounds table, a table with
           {.field {motion_columns}}, or a motion file named as by FSL (*.par),
           SPM (rp_*) or AFNI (*.1D)."
    ))
  }
  fd
}

run_confounds <- function(table, given, wanted, drifts, kept, source) {
  if (is.null(wanted)) {
    return(matrix(0, length(kept), 0))
  }
  if (is.null(table)) {
    abort_input(c(
      "{.arg confounds} names columns, and {source$label} has no table of
       them.",
      i = "Use {.fn find_runs}, or give the runs as a data frame with a
           {.field confounds} column."
    ))
  }
  columns <- if (is.null(given)) {
    chosen_confounds(table, wanted, drifts)
  } else {
    numeric_columns(given)
  }
  # A difference has no first value.
  is_change <- grepl(
    "derivative|dvars|framewise|rmsd",
    tolower(colnames(columns))
  )
  columns[1, is_change & is.na(columns[1, ])] <- 0
  columns <- columns[kept, , drop = FALSE]
  bad <- which(!is.finite(columns), arr.ind = TRUE)
  if (nrow(bad) > 0) {
    abort_input(
      "{.field {colnames(columns)[bad[1, 2]]}} has no finite value in row
       {kept[bad[1, 1]]} of {attr(given %||% table, 'label')}."
    )
  }
  columns
}

# Each unit's motion and volumes join the participants' columns.
with_motion <- function(participants, runs) {
  if (is.null(runs[["mean_fd"]])) {
    return(participants)
  }
  own <- list(
    mean_fd = if (!all(is.na(runs$mean_fd))) {
      c(average_runs(runs$mean_fd, runs$volumes - runs$dropped, runs))
    },
    n_kept = c(
      rowsum(runs$n_kept, subject_units(runs)$of_run),
      use.names = FALSE
    )
  )
  list2DF(c(
    participants,
    own[lengths(own) > 0 & !names(own) %in% names(participants)]
  ))
}
