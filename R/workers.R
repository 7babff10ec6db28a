#' Clusters and other R processes
#'
#' By default neuroica uses threads in one process. Under any other
#' `future::plan()` it hands these steps to the plan's workers:
#'
#' * decoding and cleaning each run, in [fmri_study()];
#' * each run's ICA, in [auto_denoise()];
#' * each subject's regressions, in [dual_regression()];
#' * blocks of shuffles, in [group_test()].
#'
#' Results are the same under any plan, provided that the workers' processors
#' are of one kind. Each worker needs neuroica installed, and uses
#' `options(neuroica.worker_threads)` threads, by default 1. Set the plan before
#' making the study. Workers on other machines must see the runs at the same
#' paths, and the study needs a `cache` that they all share. A worker that dies
#' is a `neuroica_worker_error`, and what the cache has by then is not lost.
#'
#' @section Slurm:
#' Ask for the nodes in a batch script, and start one worker on each:
#'
#' ```sh
#' #!/bin/bash
#' #SBATCH --nodes=4 --ntasks-per-node=1 --cpus-per-task=16
#' Rscript analysis.R
#' ```
#'
#' ```r
#' nodes <- unique(parallelly::availableWorkers())
#' future::plan(future::cluster, workers = nodes)
#' options(neuroica.worker_threads = 16)
#' study <- fmri_study(find_runs("derivatives/fmriprep"), cache = "cache")
#' ```
#'
#' This needs SSH between the nodes of a job; see
#' [parallelly::makeClusterPSOCK()] for other ways to start workers. The package
#' is tested with local workers, not on a Slurm cluster.
#' @name neuroica-clusters
NULL

# A plan can only have been set if future is loaded.
has_workers <- function() {
  isNamespaceLoaded("future") && !inherits(future::plan(), "sequential")
}

# A scheduler's plan has no limit.
n_workers <- function() {
  if (has_workers()) min(future::nbrOfWorkers(), 64) else 1
}

in_chunks <- function(x, size) unname(split(x, (seq_along(x) - 1) %/% size))

# As lapply(). `fun` must be one of the package's functions, as a closure would
# take its whole frame along.
on_workers <- function(
  jobs,
  fun,
  ...,
  stage = NULL,
  distribute = has_workers()
) {
  steps <- if (!is.null(stage) && length(jobs) > 1) {
    cli::cli_progress_along(jobs, stage)
  } else {
    seq_along(jobs)
  }
  if (!distribute) {
    return(lapply(steps, \(i) fun(jobs[[i]], ...)))
  }
  threads <- getOption("neuroica.worker_threads", 1)
  engine <- engine_info()
  engine$memory <- getOption("neuroica.memory_bytes")
  engine$threads <- check_count(
    threads,
    "options(neuroica.worker_threads)",
    max = 4096
  )
  rlang::local_options(future.globals.maxSize = Inf)
  start <- function(i) {
    future::future(
      quote(run(fun, arguments, engine)),
      substitute = FALSE,
      globals = list(
        run = run_job,
        fun = fun,
        arguments = list(jobs[[i]], ...),
        engine = engine
      ),
      envir = baseenv()
    )
  }
  # An error in a job comes back as itself. future's own mean a lost worker.
  tryCatch(
    lapply(lapply(steps, start), future::value),
    FutureError = abort_lost_worker
  )
}

abort_lost_worker <- function(error) {
  abort_worker(c(
    "A worker process died, or can't be reached.",
    i = "It may have run out of memory or of its scheduler's time. Set the plan
         again and repeat the call, which resumes from any {.arg cache}.",
    x = "{conditionMessage(error)}"
  ))
}

run_job <- function(fun, arguments, engine) {
  set <- intersect(engine$instruction_set, session$instruction_sets)
  rlang::local_options(
    neuroica.threads = engine$threads,
    neuroica.memory_bytes = engine$memory,
    neuroica.instruction_set = if (length(set) > 0) set,
    cli.progress_show_after = Inf
  )
  rlang::inject(fun(!!!arguments))
}
