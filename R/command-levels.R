# The work of the command's two levels.

start_step <- function(job, text) log_lines(job$log, text)

start_reading <- function(job) {
  runs <- count_of(NROW(job$runs), "run")
  start_step(job, paste("Reading", runs, "into", job$cache))
}

# Group -----------------------------------------------------------------------

group_level <- function(job) {
  job$log$step <- "write"
  require_free_folder(
    job$out,
    isTRUE(job$values[["overwrite"]]),
    c(fixed_files, "participants.tsv")
  )
  check_study(job, sketched_study(job, job$runs))
  release_log(job$log)
  made <- missing_folders(job$cache)
  on.exit(remove_if_empty(made))

  start_reading(job)
  arguments <- study_arguments(job)
  study <- call_step(
    job,
    "study",
    fmri_study,
    job$runs,
    cache = job$cache,
    arguments = arguments
  )
  study <- denoised(job, study)
  networks <- if ("ica" %in% job$steps) curated_networks(job, study)
  chain <- subject_results(job, study, networks)
  if ("test" %in% job$steps) {
    start_step(job, "Testing")
    last <- chain[[length(chain)]]
    chain <- c(
      chain,
      list(call_step(job, "test", group_test, last, seed = job$seed))
    )
  }
  result <- chain[[length(chain)]]
  summary <- utils::capture.output(print(result))
  start_step(job, paste("Writing", job$out))
  call_step(
    job,
    "write",
    write_results,
    result,
    job$out,
    networks = networks,
    subjects = chain[-length(chain)]
  )
  writeLines(summary)
  start_step(job, paste("Done. Open", file.path(job$out, "report.html")))
}

denoised <- function(job, study) {
  if (!"denoise" %in% job$steps) {
    return(study)
  }
  start_step(job, "Denoising each run")
  call_step(job, "denoise", auto_denoise, study, seed = job$seed)
}

curated_networks <- function(job, study) {
  fit <- cached_ica(job, study)
  job$log$step <- "curation"
  if (is.null(job$values[["no-classify"]])) {
    fit <- classify_components(fit, study)
  }
  if (!is.null(job$values[["labels"]])) {
    fit <- label_components(fit, job$values[["labels"]])
  }
  log_lines(job$log, paste0("  ", overview(fit)$lines[-1]))
  fit
}

# Raise this when a group ICA would change.
networks_version <- 1L

# The key has all that the fit is made from or copies. The participants are not
# among that, so their table may be corrected.
cached_ica <- function(job, study) {
  key <- cache_key(list(
    "networks",
    networks_version,
    format_version,
    engine_version(),
    vapply(timed_sources(study), run_key, "", store_setting(study)),
    unclass(study)[c("made_by", "space", "runs", "timelines")],
    history_of(study),
    step_arguments(job, "ica"),
    job$seed
  ))
  fit <- read_entry(job$cache, key, ".rds")
  start_step(
    job,
    if (is.null(fit)) "Group ICA" else "Group ICA, from the cache"
  )
  if (is.null(fit)) {
    fit <- call_step(job, "ica", group_ica, study, seed = job$seed)
    write_entry(fit, job$cache, key, ".rds")
  }
  fit
}

# The subjects' series and what is measured of them, as far as there are any.
subject_results <- function(job, study, networks) {
  series <- if ("dual" %in% job$steps) {
    start_step(job, "Dual regression")
    call_step(
      job,
      "dual",
      dual_regression,
      study,
      networks %||% job$values[["networks"]]
    )
  } else if ("regions" %in% job$steps) {
    start_step(job, "Region series")
    call_step(job, "regions", parcellate, study)
  }
  step <- intersect(names(measure_steps()), job$steps)
  measure <- if (length(step) > 0) {
    start_step(job, measure_steps()[[step]])
    measured(job, series %||% study, step)
  }
  Filter(Negate(is.null), list(series, measure))
}

measure_steps <- function() {
  c(
    connectivity = "Connectivity",
    dynamics = "Dynamic states",
    task = "Fitting the task"
  )
}

measured <- function(job, x, step) {
  fun <- command_steps()[[step]]$fun
  if (step == "dynamics") {
    call_step(job, step, fun, x, seed = job$seed)
  } else {
    call_step(job, step, fun, x)
  }
}

# Participant -----------------------------------------------------------------

participant_level <- function(job) {
  sketch <- unless_none_left(sketched_study(job, job$runs))
  if (!is.null(sketch)) {
    check_study(job, sketch)
  }
  release_log(job$log)
  start_reading(job)
  study <- own_study(job)
  if (!is.null(study)) {
    denoised(job, settled(study))
  }
  start_step(
    job,
    if (is.null(study)) "Done. Every run of this job is excluded." else "Done"
  )
}

unless_none_left <- function(study) {
  tryCatch(study, neuroica_none_left = function(e) {
    inform_verbatim(c(`!` = conditionMessage(e)))
    NULL
  })
}

# Headers may differ by rounding, and a run is cached on its study's grid. So
# the job's runs are planned together with those that give the group its grid,
# which are then left out again. NULL if none of its own is left.
own_study <- function(job) {
  leaders <- leading_runs(job)
  runs <- stack_rows(list(
    leaders,
    job$runs[!job$runs$path %in% leaders$path, ]
  ))
  # What there is to say of the job's own runs has been said.
  study <- suppressMessages(
    unless_none_left(planned_study(job, runs, cache = job$cache)),
    "neuroica_message"
  )
  own <- study$runs$subject %in% job$runs$subject
  if (!any(own)) {
    return(NULL)
  }
  study$runs <- take_columns(study$runs[own, ], TRUE)
  study[c("sources", "timelines")] <- list(
    study$sources[own],
    study$timelines[own]
  )
  study
}

# The folder's first run, on whose grid DVARS is measured, and its first that is
# not excluded. NULL if those can't be read, as where a job has fetched only its
# own files: that is for the group to report.
leading_runs <- function(job) {
  find <- function() {
    runs <- command_runs(job, everyone = TRUE)
    for (last in seq_len(nrow(runs))) {
      leaders <- runs[unique(c(1, last)), ]
      plan <- unless_none_left(planned_study(
        job,
        leaders,
        cache = job$cache,
        hashed = FALSE
      ))
      if (!is.null(plan)) {
        return(leaders)
      }
    }
  }
  tryCatch(
    suppressWarnings(suppressMessages(find())),
    neuroica_input_error = \(e) NULL
  )
}
