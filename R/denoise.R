#' Remove components from data
#'
#' Finds a fit's time courses in each run, as [predict()][fitted.neuroica_fit]
#' does, and regresses some of them out of every voxel. Voxels keep their means.
#'
#' By default all the time courses are fitted together, and only the chosen
#' ones' parts are subtracted, so variance that they share with the others
#' stays. An `aggressive` fit uses the chosen ones alone, and removes that too.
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
  if (!inherits(fit, "neuroica_fit")) {
    abort_input("{.arg fit} must be an ICA or a PCA, not {describe(fit)}.")
  }
  check_flag(aggressive, "aggressive")
  remove <- unique(vapply(
    remove,
    check_count,
    0L,
    "remove",
    max = require_own_fit(fit)$k
  ))
  is_matrix <- is_matrix_like(x)
  if (is_matrix) {
    x <- as_numeric_matrix(x, "`x`")
  }
  study <- as_study(x)
  if (length(remove) == 0) {
    return(if (is_matrix) x else study)
  }
  require_volumes(study, if (aggressive) length(remove) else fit$k)
  removals <- Map(
    removal,
    fit_courses(fit, study),
    run_labels(study),
    study$runs$freedom,
    list(remove),
    aggressive
  )
  if (is_matrix) {
    shares <- times(removals[[1]]$analysis, x)
    shares[, -used_voxels(study$space)] <- 0
    rest <- times(-removals[[1]]$basis, shares, plus = x)
    return(with_names(rest, rownames(x), colnames(x)))
  }
  parents <- stored_runs(study)
  study$sources <- Map(
    \(source, step) {
      replace(source, "removals", list(c(source$removals, list(step))))
    },
    study$sources,
    removals
  )
  study$runs$freedom <- study$runs$freedom - length(remove)
  study$options$removed <- sum(study$options$removed, length(remove))
  study$store <- new.env(parent = emptyenv())
  fill_store(study, parents)
  study
}

# A projection, as src/clean/prepare.h takes it.
removal <- function(courses, label, freedom, remove, aggressive) {
  fitted <- if (aggressive) remove else seq_len(ncol(courses))
  own <- if (aggressive) courses[, remove, drop = FALSE] else courses
  solver <- course_solver(
    own,
    label,
    stats::setNames(rep(1, ncol(own)), fitted)
  )
  list(
    basis = centre_columns(courses[, remove, drop = FALSE]),
    analysis = solver[match(remove, fitted), , drop = FALSE],
    keeps = FALSE,
    freedom = freedom - length(remove)
  )
}
