# The runs that a command is about, and so the steps that it takes.

with_runs <- function(job, runs) {
  job$runs <- runs %||% command_runs(job)
  job$steps <- chosen_steps(job)
  require_used_options(job)
  job
}

# With `everyone`, whatever subjects the job was given.
command_runs <- function(job, everyone = FALSE) {
  filters <- step_arguments(job, "runs")
  filters <- c(
    filters[names(filters) != "entity"],
    other_entities(filters[["entity"]])
  )
  if (everyone) {
    filters$subject <- NULL
  }
  if (!is.null(filters[["space"]])) {
    filters$space <- wanted_spaces(filters$space, job$folder)
  }
  twice <- names(filters)[duplicated(names(filters))]
  if (length(twice) > 0) {
    abort_input("The entity {.field {twice[1]}} is given twice.")
  }
  # `dir` is taken, so the phase direction has another name there.
  names(filters)[names(filters) == "dir"] <- "direction"
  call_step(job, "runs", find_runs, dir = job$folder, arguments = filters)
}

other_entities <- function(pairs) {
  wrong <- grep("^[[:alnum:]]+=.", pairs, invert = TRUE, value = TRUE)
  if (length(wrong) > 0) {
    abort_input(
      "{.arg entity} must be such as {.code echo=1}, not {describe(wrong[1])}."
    )
  }
  split(as_entity(sub("^[^=]*=", "", pairs)), sub("=.*", "", pairs))
}

# "MNI" never takes runs that are named for another space.
wanted_spaces <- function(space, folder) {
  if (space != "MNI") {
    return(as_entity(space))
  }
  files <- bids_files(folder)
  named <- files[["space"]][files$kind == "bold"]
  spaces <- setdiff(named, NA)
  spaces <- spaces[is_mni_entity(as.character(spaces))]
  if (length(spaces) > 0) {
    return(spaces)
  }
  # Else the error is that no run has this space.
  if (is.null(files[["space"]]) || anyNA(named)) NA else space
}

# In their order.
chosen_steps <- function(job) {
  has <- \(name) !is.null(job$values[[name]])
  fits <- if (has("fit-task")) {
    check_choice(job$values[["fit-task"]], c("series", "voxels"), "fit_task")
  }
  is_voxelwise <- identical(fits, "voxels")
  require_one_of(c(
    `--networks` = has("networks"),
    `--atlas` = has("atlas"),
    `--fit-task voxels` = is_voxelwise
  ))
  measures <- c(
    connectivity = has("connectivity"),
    dynamics = has("states"),
    task = has("fit-task")
  )
  require_one_of(stats::setNames(
    measures,
    c("--connectivity", "--states", "--fit-task")
  ))
  c(
    "study",
    if (has("auto-denoise")) "denoise",
    if (has("networks")) {
      "dual"
    } else if (is_voxelwise) {
      NULL
    } else if (has("atlas") || holds_regions(job$runs)) {
      "regions"
    } else {
      c("ica", "curation", "dual")
    },
    names(which(measures)),
    if (has("formula")) "test"
  )
}

holds_regions <- function(runs) {
  path <- if (is.data.frame(runs)) runs$path[1] else runs[1]
  has_suffix(path, series_suffix) || endsWith(path, ".ptseries.nii")
}

require_one_of <- function(given) {
  if (sum(given) > 1) {
    abort_input("{.code {names(which(given))}} can't go together.")
  }
}

# An option that is ignored could pass for one that was obeyed.
require_used_options <- function(job) {
  for (option in command_options()[names(job$values)]) {
    needs <- command_steps()[[option$step]]$needs
    if (!is.null(needs) && !option$step %in% job$steps) {
      abort_input("{.code --{option$name}} needs {needs}.")
    }
  }
}

# fmri_study()'s arguments, but for the runs and the cache.
study_arguments <- function(job) {
  job$log$step <- "study"
  arguments <- step_arguments(job, "study")
  arguments$participants <- if (job$level == "group") participants_file(job)
  arguments$space <- if (identical(job$values[["space"]], "MNI")) "MNI"
  arguments
}

# fMRIPrep leaves the table in the raw dataset.
participants_file <- function(job) {
  given <- job$values[["participants"]]
  if (!is.null(given)) {
    return(if (given != "none") given)
  }
  folder <- normalizePath(job$folder, "/")
  places <- c(folder, raw_datasets(folder, job$values[["raw"]]))
  path <- Find(is_taken, file.path(places, "participants.tsv"))
  if (!is.null(path)) {
    inform_user(c(i = "The participants are those of {.file {path}}."))
  }
  path
}

# As fmri_study(), up to where it would decode the runs. `...` go to
# plan_study().
planned_study <- function(job, runs, ..., arguments = study_arguments(job)) {
  is_cleaning <- names(arguments) %in% names(formals(cleaning_options))
  rest <- utils::modifyList(
    formals(fmri_study)["rescale"],
    arguments[!is_cleaning]
  )
  options <- given_cleaning(arguments)
  call_step(job, "study", plan_study, runs, options, ..., arguments = rest)
}

given_cleaning <- function(arguments) {
  all <- c(arguments, formals(fmri_study))
  do.call(cleaning_options, all[names(formals(cleaning_options))])
}

# What headers and tables tell, at no cost and with no trace. DVARS would need
# the values.
sketched_study <- function(job, runs) {
  arguments <- study_arguments(job)
  given_cleaning(arguments)
  arguments$scrub_dvars <- NULL
  planned_study(job, runs, hashed = FALSE, arguments = arguments)
}
