#' Remove components from data
#'
#' Finds a fit's time courses in each run, as [predict()][fitted.neuroica_fit]
#' does, and regresses some of them out of every voxel. Voxels keep their means.
#'
#' By default all the time courses are fitted together, and only the chosen
#' ones' parts are subtracted, so variance that they share with the others
#' stays. An `aggressive` fit uses the chosen ones alone, and removes that too.
#' [fit_task()] then takes them out of its regressors, as it does confounds.
#'
#' @section A fit for each run:
#' `fit` may be a list with each run's own ICA, as from [ica_by_run()] or
#' [read_fsl()], and `remove` a list with each run's choice. Both are paired
#' with the runs as confounds are: see [neuroica-pairing]. A fit that is of
#' another run is refused.
#'
#' @inheritParams fit_pca
#' @param fit A result of [fit_ica()], [group_ica()] or [fit_pca()], or a list
#'   with one for each run.
#' @param remove The components to remove, by number or name, or a list of those
#'   for each run. If it is left out, those that are marked as noise.
#' @param aggressive Remove all variance that those components can explain?
#' @return For a matrix or a data frame, a matrix. Otherwise a study, which goes
#'   on to any other step, and which [write_runs()] writes as images.
#' @export
#' @examples
#' run <- lab_data()$run
#' fit <- fit_ica(run, k = 2, seed = 1)
#' choose_k(denoise(run, fit, remove = 1), seed = 1)$k
denoise <- function(x, fit, remove, aggressive = FALSE) {
  check_flag(aggressive, "aggressive")
  if (missing(remove)) {
    remove <- marked_noise
  }
  is_each <- rlang::is_bare_list(fit)
  if (!is_each) {
    fit <- require_own_fit(check_fit(fit))
  }
  if (is_each || is.list(remove)) {
    return(denoise_each(as_study(x), fit, remove, aggressive))
  }
  remove <- removed_places(fit, remove)
  is_matrix <- is_matrix_like(x)
  if (is_matrix) {
    x <- as_numeric_matrix(x, "`x`")
  }
  study <- as_study(x)
  if (length(remove) == 0) {
    return(if (is_matrix) x else study)
  }
  require_volumes(study, if (aggressive) length(remove) else fit$k)
  timelines <- Map(
    without_components,
    study$timelines,
    fit_courses(fit, study),
    run_labels(study),
    list(remove),
    aggressive
  )
  if (is_matrix) {
    removal <- timelines[[1]]$removals[[1]]
    shares <- times(removal$analysis, x)
    shares[, -used_voxels(study$space)] <- 0
    rest <- times(-removal$basis, shares, plus = x)
    return(with_names(rest, rownames(x), colnames(x)))
  }
  study$options$removed <- sum(study$options$removed, length(remove))
  with_removals(study, timelines)
}

marked_noise <- function(fit) {
  if (!is_annotated(fit)) {
    abort_input(c(
      "No component is marked as noise.",
      i = "Give {.arg remove}, or call {.fn classify_components} first."
    ))
  }
  components_of(fit)[annotation(fit, "is_noise")]
}

# `remove` may be a function of the fit that gives the components.
removed_places <- function(fit, remove) {
  if (is.function(remove)) {
    remove <- remove(fit)
  }
  if (length(remove) > 0) chosen_components(fit, remove, "remove")
}

# The study with these `timelines`, in which runs may have one more removal.
with_removals <- function(study, timelines) {
  parents <- stored_runs(study)
  n_removals <- \(timelines) lengths(lapply(timelines, \(x) x$removals))
  parents[n_removals(timelines) == n_removals(study$timelines)] <- list(NULL)
  study$timelines <- timelines
  study$runs$freedom <- timeline_columns(timelines)$freedom
  if (!is.null(study$options$denoised)) {
    study$runs$removed <- vapply(timelines, \(x) count_removed(x$removals), 0L)
  }
  if (all(lengths(parents) == 0)) {
    return(study)
  }
  study$store <- new.env(parent = emptyenv())
  fill_store(study, parents)
  with_quality(study)
}

without_components <- function(timeline, courses, label, remove, aggressive) {
  fitted <- if (aggressive) remove else seq_len(ncol(courses))
  own <- if (aggressive) courses[, remove, drop = FALSE] else courses
  solver <- course_solver(
    own,
    label,
    stats::setNames(rep(1, ncol(own)), fitted)
  )
  denoised_timeline(
    timeline,
    centre_columns(courses[, remove, drop = FALSE]),
    solver[match(remove, fitted), , drop = FALSE],
    aggressive
  )
}

# A fit or a choice for each run --------------------------------------------

denoise_each <- function(study, fit, remove, aggressive) {
  paired <- function(x, arg) {
    if (!rlang::is_bare_list(x)) {
      return(rep(list(x), nrow(study$runs)))
    }
    for_each_run(x, study$runs, study$numbered, arg, FALSE, study$excluded)
  }
  fits <- paired(fit, "fit")
  choices <- paired(remove, "remove")
  shared <- if (!rlang::is_bare_list(fit)) fit_courses(fit, study)
  removals <- lapply(seq_along(fits), function(run) {
    own <- if (!is.null(fits[[run]])) check_fit(fits[[run]])
    if (is.null(own)) {
      return(list())
    }
    places <- removed_places(own, choices[[run]])
    if (is.function(remove) && length(places) == own$k) {
      inform_user(c(
        `!` = "Every component is called noise in {run_labels(study)[run]}.
               Nothing is removed."
      ))
      return(list())
    }
    list(
      courses = shared[[run]] %||% own_courses(own, lone_run(study, run)),
      remove = places
    )
  })
  how <- if (is.null(shared)) "chosen" else "chosen from one fit"
  without_own_components(study, removals, aggressive, how)
}

# The time courses of a run's own fit. Its maps must find them again in the run,
# which those of another run do not.
own_courses <- function(fit, run) {
  run <- on_own_voxels(run)
  courses <- fit$time_courses
  agreement <- if (nrow(courses) == run$runs$n_kept) {
    # A fit may well have a smaller mask.
    found <- suppressMessages(fit_courses(fit, run), "neuroica_message")[[1]]
    stats::median(abs(diag(stats::cor(found, courses))))
  }
  if (!isTRUE(agreement > 0.7)) {
    abort_input(c(
      "The fit that was paired with {run_labels(run)} is not of that run.",
      i = "Fit each run as the study has it, as {.fn ica_by_run} does."
    ))
  }
  # MELODIC's run may have been cleaned less than this one.
  basis <- nuisance_basis(run$timelines[[1]])
  without_span(courses, basis)
}

# `removals` have each run's time `courses`, and the places to `remove`. `how`
# says how those were picked.
without_own_components <- function(study, removals, aggressive, how) {
  timelines <- study$timelines
  for (run in seq_along(removals)) {
    own <- removals[[run]]
    if (length(own$remove) > 0) {
      n_fitted <- if (aggressive) length(own$remove) else ncol(own$courses)
      require_volumes(study_part(study, run), n_fitted)
      timelines[[run]] <- without_components(
        timelines[[run]],
        own$courses,
        run_labels(study)[run],
        own$remove,
        aggressive
      )
    }
  }
  how <- paste0(how, if (aggressive) ", aggressively")
  study$options$denoised <- union(study$options$denoised, how)
  with_removals(study, timelines)
}
