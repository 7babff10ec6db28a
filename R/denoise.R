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
#' @inheritParams fit_pca
#' @param fit A result of [fit_ica()], [group_ica()] or [fit_pca()].
#' @param remove The numbers of the components to remove.
#' @param aggressive Remove all variance that those components can explain?
#' @return For a matrix or a data frame, a matrix. Otherwise a study, which goes
#'   on to any other step, and which [write_runs()] writes as images.
#' @export
#' @examples
#' run <- lab_data()$run
#' fit <- fit_ica(run, k = 2, seed = 1)
#' choose_k(denoise(run, fit, remove = 1), seed = 1)$k
denoise <- function(x, fit, remove, aggressive = FALSE) {
  fit <- require_own_fit(check_result(
    fit,
    "neuroica_fit",
    "fit",
    "an ICA or a PCA"
  ))
  check_flag(aggressive, "aggressive")
  remove <- if (length(remove) > 0) chosen_components(fit, remove, "remove")
  is_matrix <- is_matrix_like(x)
  if (is_matrix) {
    x <- as_numeric_matrix(x, "`x`")
  }
  study <- as_study(x)
  if (length(remove) == 0) {
    return(if (is_matrix) x else study)
  }
  require_volumes(study, if (aggressive) length(remove) else fit$k)
  study$timelines <- Map(
    without_components,
    study$timelines,
    fit_courses(fit, study),
    run_labels(study),
    list(remove),
    aggressive
  )
  if (is_matrix) {
    removal <- study$timelines[[1]]$removals[[1]]
    shares <- times(removal$analysis, x)
    shares[, -used_voxels(study$space)] <- 0
    rest <- times(-removal$basis, shares, plus = x)
    return(with_names(rest, rownames(x), colnames(x)))
  }
  parents <- stored_runs(study)
  study$runs$freedom <- timeline_columns(study$timelines)$freedom
  study$options$removed <- sum(study$options$removed, length(remove))
  study$store <- new.env(parent = emptyenv())
  fill_store(study, parents)
  study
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
