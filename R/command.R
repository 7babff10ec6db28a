#' The neuroica command
#'
#' The package installs a command, which takes a folder of preprocessed runs to
#' a folder of results, as a BIDS App does.
#'
#' ```sh
#' neuroica derivatives/fmriprep results group --confounds motion24 \
#'   --high-pass 0.01 --fwhm 6 --k 30 --formula "~ age + group"
#' ```
#'
#' That is these lines, with a `cache`:
#'
#' ```r
#' study <- fmri_study(find_runs("derivatives/fmriprep"),
#'   participants = "participants.tsv",
#'   confounds = "motion24", high_pass = 0.01, fwhm = 6)
#' networks <- classify_components(group_ica(study, k = 30, seed = 1), study)
#' subjects <- dual_regression(study, networks)
#' result <- group_test(subjects, ~ age + group, seed = 1)
#' write_results(result, "results", networks = networks, subjects = subjects)
#' ```
#'
#' [write_results()] lists the files. Without `--formula` the last step is left
#' out, and the results are the subjects'.
#'
#' @section Putting it on the path:
#' Link to it from any folder on your `PATH`. It needs `Rscript` there too, and
#' uses the library that it was installed in.
#'
#' ```sh
#' mkdir -p ~/.local/bin
#' package=$(Rscript -e 'cat(find.package("neuroica"))')
#' ln -s "$package/exec/neuroica" ~/.local/bin/
#' neuroica --help
#' ```
#'
#' On Windows, give that file's path to `Rscript`, and then the arguments.
#'
#' @section Options:
#' `neuroica --help` lists them all. They are the R functions' arguments with
#' dashes, and have the same defaults, except that `--seed` is 1. Several values
#' follow one option, as in `--confounds motion24 tissue`, so put `FOLDER OUT
#' LEVEL` first. An option that the analysis has no use for is an error.
#'
#' | For | Give |
#' |---|---|
#' | Artefacts removed by [auto_denoise()] | `--auto-denoise` |
#' | Your labels, by [label_components()] | `--labels FILE --overwrite` |
#' | A template's networks | `--networks FILE` |
#' | An atlas's regions, by [parcellate()] | `--atlas FILE` |
#' | CIFTI, GIFTI or region series | `--format`, if there are several |
#' | Amplitudes | `--what amplitude` |
#' | [connectivity()] | `--connectivity correlation` |
#' | [dynamic_connectivity()] | `--states 5` |
#' | [fit_task()] | `--fit-task series` or `voxels`, and `--contrasts` |
#'
#' `--participants` is by default `participants.tsv` in `FOLDER`. fMRIPrep
#' writes none, so otherwise it is the raw dataset's, which is found as
#' [find_runs()] finds events. The log says which.
#'
#' `--space MNI` takes the runs whose names have an MNI space. If there are
#' none, it says that the runs which name no space are in it, as in
#' [fmri_study()].
#'
#' `--formula` may call only functions that transform a variable, such as `log`,
#' `factor`, `relevel`, `poly` and `I`.
#'
#' @section On a cluster:
#' The level `participant` decodes, cleans and denoises some subjects' runs into
#' the cache, and writes nothing to `OUT`. `group` does the rest, and whatever
#' those jobs have not done. Give both the same options. With Slurm:
#'
#' ```sh
#' options='--confounds motion24 --fwhm 6 --auto-denoise'
#' jobs=$(sbatch --parsable --array=1-80 --cpus-per-task=2 --wrap \
#'   "neuroica fmriprep results participant $options \
#'    --participant-label \$SLURM_ARRAY_TASK_ID")
#' sbatch --dependency=afterok:$jobs --cpus-per-task=32 --wrap \
#'   "neuroica fmriprep results group $options --k 30 --formula '~ age + group'"
#' ```
#'
#' The label `7` finds `sub-007`. A job whose runs are all excluded succeeds.
#' Results are the same as those of `group` alone, if the jobs' processors are
#' of one kind. The package is tested with local jobs, not on a Slurm cluster.
#'
#' @section The cache:
#' It is `OUT-cache`, beside `OUT`, unless `--cache` names another folder. It
#' holds subjects' runs, so keep it as private as those. It also keeps the group
#' ICA and the test's progress. So a command that was killed resumes when it is
#' run again, and gives the same files, and one with another formula or other
#' labels decodes and fits nothing again. Delete it when you are done, unless
#' `result.rds` [keeps its maps there][dual_regression()].
#'
#' @section Exit status:
#' | Status | Means |
#' |---|---|
#' | 0 | Done |
#' | 2 | Bad input, or `OUT` holds something and there is no `--overwrite` |
#' | 1 | Anything else, such as a full disk, too little memory or an interrupt |
#'
#' Options, headers, tables, labels and the design are checked before any run is
#' decoded or any folder is made. What only the values can show, such as a
#' damaged image, stops the command later. It then leaves no `OUT`, and the
#' cache keeps the work that was done. The log goes to the standard error, and a
#' summary of the result to the standard output.
#' @name neuroica-command
NULL

# Gives the exit status. `runs` may stand in for those of the folder.
run_command <- function(args, runs = NULL) {
  local_plain_numbers()
  local_utf8()
  log <- new_log()
  fail <- function(message, status) {
    writeLines(paste("neuroica:", cli::ansi_strip(message)), stderr())
    status
  }
  with_log(
    log,
    tryCatch(
      {
        do_command(args, runs, log)
        0L
      },
      neuroica_error = function(e) {
        # Before the work starts, whatever is refused is the input's fault.
        is_input <- log$is_held ||
          rlang::inherits_any(e, "neuroica_input_error")
        fail(
          in_option_words(conditionMessage(e), log$step),
          if (is_input) 2L else 1L
        )
      },
      error = \(e) fail(paste("Unexpected error:", conditionMessage(e)), 1L),
      interrupt = \(e) fail("Interrupted. Run it again to resume.", 1L)
    )
  )
}

# A scheduler's job often has the C locale, in which R can't read a name with an
# accent.
local_utf8 <- function(frame = parent.frame()) {
  before <- Sys.getlocale("LC_CTYPE")
  if (before %in% c("C", "POSIX")) {
    suppressWarnings(Sys.setlocale("LC_CTYPE", "C.UTF-8"))
    restore <- as.call(list(Sys.setlocale, "LC_CTYPE", before))
    do.call(on.exit, list(restore, add = TRUE), envir = frame)
  }
}

do_command <- function(args, runs, log) {
  if (any(args %in% c("--help", "-h"))) {
    return(writeLines(command_help()))
  }
  if ("--version" %in% args) {
    return(writeLines(paste("neuroica", session$versions[["neuroica"]])))
  }
  job <- new_job(parse_command(args), log)
  rlang::local_options(!!!engine_options(job))
  log_lines(log, describe_engine())
  job <- with_runs(job, runs)
  check_arguments(job)
  if (job$level == "participant") participant_level(job) else group_level(job)
}

# A job has the command's `folder`, `out`, `level`, `cache` and `seed`, its
# options' `values` and its `log`. with_runs() adds its `runs` and `steps`.
new_job <- function(parsed, log) {
  words <- parsed$positional
  if (length(words) != 3) {
    abort_usage(c(
      "The usage is {.code {command_usage}}.",
      x = if (length(words) > 0) {
        "Beside the options there {cli::qty(length(words))}{?is/are}
         {.val {words}}."
      }
    ))
  }
  values <- parsed$values
  out <- full_path(check_path(words[2], "OUT"))
  job <- list(
    folder = check_path(words[1], "FOLDER"),
    out = out,
    level = check_choice(words[3], c("participant", "group"), "LEVEL"),
    cache = full_path(values[["cache"]] %||% paste0(out, "-cache")),
    seed = resolve_seed(values[["seed"]] %||% 1),
    values = values,
    log = log
  )
  if (!dir.exists(job$folder)) {
    abort_input("There is no folder {.file {job$folder}}.")
  }
  if (startsWith(paste0(job$cache, "/"), paste0(out, "/"))) {
    abort_input(
      "{.arg cache} must be outside {.file {out}}, which is for results."
    )
  }
  job
}

# As normalizePath(), for a folder that may not exist yet.
full_path <- function(path) {
  path <- path.expand(path)
  if (file.exists(path) || dirname(path) == path) {
    return(normalizePath(path, "/", mustWork = FALSE))
  }
  file.path(sub("/$", "", full_path(dirname(path))), basename(path))
}

engine_options <- function(job) {
  threads <- job$values[["threads"]]
  memory <- job$values[["memory-gb"]]
  Filter(
    length,
    list(
      neuroica.threads = if (!is.null(threads)) {
        check_count(threads, "threads", max = 4096)
      },
      neuroica.memory_bytes = if (!is.null(memory)) {
        1e9 * check_number(memory, "memory_gb", 0.1)
      }
    )
  )
}

describe_engine <- function() {
  engine <- engine_info()
  sprintf(
    "neuroica %s, %s, %s",
    session$versions[["neuroica"]],
    count_of(engine$threads, "thread"),
    engine$instruction_set
  )
}

# The options of a step that were given, as its function's arguments.
step_arguments <- function(job, step) {
  options <- Filter(\(x) x$step == step, command_options()[names(job$values)])
  stats::setNames(job$values[names(options)], vapply(options, \(x) x$arg, ""))
}

# Calls `fun` with `...` and the step's options. `...` stay unevaluated until
# `fun` needs them.
call_step <- function(
  job,
  step,
  fun,
  ...,
  arguments = step_arguments(job, step)
) {
  job$log$step <- step
  do.call(fun, c(quote(...), arguments))
}
