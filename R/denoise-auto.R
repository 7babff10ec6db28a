#' Remove each run's artefacts by its own ICA
#'
#' `auto_denoise()` fits an ICA to each run, judges its components as
#' [classify_components()] does, and regresses the noise out as [denoise()]
#' does. The result goes on to [group_ica()].
#'
#' Give it runs that are smoothed, and not yet low-pass filtered or cleaned of
#' motion: those steps take away what tells an artefact. A run whose components
#' are all called noise, or that has none, is named and left as it was.
#'
#' The ICA is [fit_ica()]'s with `restarts = 1`, `tol = 1e-4`, `scale = "noise"`
#' and `sharpen = TRUE`. Each run is fitted on its own voxels and with one
#' seed, so its result does not depend on the other runs. No maps are kept, so
#' memory does not grow with the number of runs. With a `cache`, an interrupted
#' call resumes and a later one fits nothing. It also runs on
#' [workers][neuroica-clusters].
#'
#' @section Checking the verdicts:
#' `tidy(study, components = TRUE)` has every run's components. `ica_by_run()`
#' gives the same fits with their maps, to plot or to correct with
#' [label_components()]. `denoise(study, fits)` then removes their noise.
#'
#' @param study A study, or anything else that [fmri_study()] takes.
#' @param k The number of components in each run. `NULL` takes each run's own
#'   from [choose_k()].
#' @param seed A whole number. It is fixed, so that a cache can be used again.
#' @param runs The numbers of the runs to fit. `NULL` is all.
#' @inheritParams denoise
#' @return `auto_denoise()` returns a study, and `ica_by_run()` a list of
#'   classified fits, with `NULL` for a run that has no component.
#' @export
#' @examples
#' study <- simulate_study(2, k = 3, seed = 1)
#' tidy(auto_denoise(study, k = 5), components = TRUE)
auto_denoise <- function(study, k = NULL, aggressive = FALSE, seed = 1) {
  check_flag(aggressive, "aggressive")
  study <- as_study(study)
  results <- on_each_run(study, seq_along(study$sources), judge_run, k, seed)
  report_run_fits(results, run_labels(study))
  removals <- lapply(results, function(result) {
    is_noise <- result$table$is_noise
    list(courses = result$courses, remove = if (!all(is_noise)) which(is_noise))
  })
  study$verdicts <- lapply(results, \(result) result$table)
  without_own_components(study, removals, aggressive, "classified")
}

#' @rdname auto_denoise
#' @export
ica_by_run <- function(study, k = NULL, runs = NULL, seed = 1) {
  study <- as_study(study)
  n_runs <- nrow(study$runs)
  runs <- vapply(
    runs %||% seq_len(n_runs),
    check_count,
    0L,
    "runs",
    max = n_runs
  )
  fits <- on_each_run(study, runs, fit_job, k, seed)
  report_run_fits(lapply(fits, fit_outcome), run_labels(study)[runs])
  stats::setNames(fits, study$runs$subject[runs])
}

# Calls fun(job, k, seed) for each run, where a job has the `run` as a study and
# its `key` in any cache.
on_each_run <- function(study, runs, fun, k, seed) {
  seed <- check_count(seed, "seed", min = -.Machine$integer.max)
  require_voxels(study)
  if (!is.null(k)) {
    k <- require_run_fits(study, k)
  }
  stored_runs(study)
  distribute <- has_workers() && !anyNA(study$store$files)
  cache <- find_cache(study$cache)
  sources <- timed_sources(study)
  jobs <- lapply(runs, function(run) {
    list(
      run = lone_run(study, run, distribute),
      cache = cache,
      key = if (!is.null(cache)) run_key(sources[[run]], store_setting(study))
    )
  })
  stage <- "Finding each run's components"
  on_workers(jobs, fun, k, seed, stage = stage, distribute = distribute)
}

require_run_fits <- function(study, k) {
  k <- check_count(k, "k", max = max_ica_k)
  # z maps need a residual.
  require_volumes(study, k + 1)
  k
}

# The run's classified ICA, or NULL if nothing stands out from its noise.
fit_job <- function(job, k, seed) {
  run <- on_own_scale(job$run)
  withCallingHandlers(
    {
      n <- k %||% count_above_edge(run, seed)$k
      fit <- if (n > 0) {
        fit_ica(
          run,
          n,
          restarts = 1,
          tol = 1e-4,
          scale = "noise",
          seed = seed,
          sharpen = TRUE
        )
      }
    },
    # report_run_fits() names all the runs that did not converge.
    neuroica_warning = \(condition) invokeRestart("muffleWarning"),
    neuroica_input_error = function(condition) {
      abort_input(c(
        "Can't fit an ICA to {run_labels(run)}.",
        x = "{conditionMessage(condition)}"
      ))
    }
  )
  if (!is.null(fit)) {
    fit$k_was_chosen <- is.null(k)
    classified(fit, run$runs, run$timelines)
  }
}

# The study's baselines are over the voxels that all its runs share, and would
# make a run's fit depend on the others.
on_own_scale <- function(run) {
  run <- on_own_voxels(run)
  if (!is.na(run$runs$baseline)) {
    run$runs$baseline <- run_baselines(run)
  }
  run
}

# Raise this when a run's fit or its verdicts would change.
verdicts_version <- 1L

judge_run <- function(job, k, seed) {
  run <- job$run
  # The run's own key has its values, and these are what else is judged by.
  key <- function(i) {
    list(
      "verdicts",
      verdicts_version,
      job$key,
      c(k = k, seed = seed),
      on_own_scale(run)$runs$baseline,
      known_tr(run$timelines),
      run$timelines[[1]][["motion"]],
      is_mni(run$space$grid),
      unlist(lapply(run$space$grid$meshes, \(mesh) mesh$hash)),
      rlang::hash_file(as.character(unlist(tissue_files(run$runs$path))))
    )
  }
  compute <- \(wanted) list(fit_outcome(fit_job(job, k, seed)))
  cached_values(1, job$cache, key, compute)[[1]]
}

# All that is kept of a run's fit.
fit_outcome <- function(fit) {
  table <- if (!is.null(fit)) tidy(fit)
  list(
    table = table[names(table) != "stability"],
    courses = fit$time_courses,
    converged = fit$converged %||% TRUE,
    unknown = fit[["curation"]]$unknown
  )
}

report_run_fits <- function(outcomes, labels) {
  whose <- \(is) in_full(labels[vapply(outcomes, is, NA)])
  empty <- whose(\(x) is.null(x$table))
  all_noise <- whose(\(x) !is.null(x$table) && all(x$table$is_noise))
  unsettled <- whose(\(x) !x$converged)
  fitted <- Filter(\(x) !is.null(x$table), outcomes)
  report_unknown_features(lapply(fitted, \(x) x$unknown))
  lines <- c(
    `!` = if (length(empty) > 0) {
      "No component stands out from the noise in {empty}. Nothing is removed."
    },
    `!` = if (length(all_noise) > 0) {
      "Every component is called noise in {all_noise}. Nothing is removed."
    },
    `!` = if (length(unsettled) > 0) "ICA did not converge in {unsettled}."
  )
  if (length(lines) > 0) {
    inform_user(lines)
  }
}

run_verdicts <- function(study) {
  tables <- study[["verdicts"]] %||%
    abort_input("Only a study from {.fn auto_denoise} has components to list.")
  rows <- rep(seq_along(tables), vapply(tables, NROW, 0L))
  list2DF(c(new_identity(study$runs[rows, , drop = FALSE]), stack_rows(tables)))
}
