#' Principal component analysis
#'
#' Centres each voxel over time and decomposes the data as \eqn{X = U S V^T}.
#' The maps are the rows of \eqn{V^T} and the time courses are \eqn{U S}, each
#' turned so that its largest excursion is positive. Several runs are each
#' centred on their own, and concatenated in time.
#'
#' A matrix is decomposed in double precision and images in single. The
#' precision rises by itself where a wanted component needs it. Several runs
#' with over 1,500 volumes in all, and as many voxels, are decomposed by an
#' iteration that stops when each eigenpair's residual is below 0.001 of its
#' eigenvalue.
#'
#' @param x Data: a time by voxels matrix, a study, or anything else that
#'   [fmri_study()] takes.
#' @param k The number of components. `NULL` gives all for one run, and up to
#'   100 for several.
#' @param center Subtract each voxel's mean?
#' @param scale What to divide each voxel by before the decomposition: nothing
#'   (`"none"`), its standard deviation (`"sd"`), or its residual standard
#'   deviation after `k` principal components (`"noise"`). The last is held at a
#'   tenth of its median or more, so that a nearly constant voxel cannot
#'   dominate, and a voxel that is a component all by itself counts as noise.
#'   Maps are multiplied back to the data's scale.
#' @return A `neuroica_pca`, to be read with [spatial_maps()], [time_courses()],
#'   [tidy()][neuroica-tidiers] and [fitted()][fitted.neuroica_fit]. Its
#'   `spectrum` holds shares of the whole (scaled) variance: all of them for one
#'   run, whatever `k` is, and at least the first `k` for several.
#' @export
#' @examples
#' fit <- fit_pca(lab_data()$run, k = 5)
#' fit
#' plot(fit$spectrum[1:20], xlab = "Component", ylab = "Share of variance")
fit_pca <- function(x, k = NULL, center = TRUE, scale = "none") {
  check_flag(center, "center")
  scale <- check_choice(scale, voxel_scales, "scale")
  if (scale == "noise" && is.null(k)) {
    abort_input(
      '{.code scale = "noise"} needs {.arg k} to tell signal from noise.'
    )
  }
  study <- if (center) as_study(x) else with_constant_voxels(x)
  is_group <- nrow(study$runs) > 1
  fit <- core_fit(
    cpp_fit_pca,
    study_data(study, centred = center),
    allow_fewer = is.null(k),
    scale = scale,
    k = k %||% if (is_group) 100 else .Machine$integer.max
  )
  new_fit(
    "neuroica_pca",
    study,
    fit,
    is_group = is_group,
    centred = center,
    singular_values = fit$singular_values,
    spectrum = fit$singular_values^2 / fit$total_squares,
    options = list(scale = scale)
  )
}

voxel_scales <- c("none", "sd", "noise")

# Without centring a constant voxel is part of the data.
with_constant_voxels <- function(x) {
  study <- suppressMessages(as_study(x), classes = "neuroica_message")
  gaps <- lapply(stored_runs(study), \(run) cpp_run_voxels(run)$not_finite)
  study$space$used <- which(!study$space$voxels %in% unlist(gaps))
  study
}

# What PCA and ICA share. `maps` and `weights` cover the used voxels, `centres`
# cover all, and `time_courses` has the rows of all runs.
new_fit <- function(class, study, fit, is_group, centred, ...) {
  no_centre <- list(numeric(length(study$space$voxels)))
  new_result(
    c(class, "neuroica_fit"),
    study,
    k = nrow(fit$maps),
    maps = fit$maps,
    time_courses = fit$time_courses,
    weights = fit$weights,
    centres = if (centred) run_centres(study) else no_centre,
    centred = centred,
    is_group = is_group,
    ...
  )
}
