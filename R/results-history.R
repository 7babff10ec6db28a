# How a result came about, for its report. Its `history` is the steps before it,
# in order and under these names, of which any may be absent:
#   study     its runs, options and exclusions
#   networks  where the networks came from
#   subjects  how each subject's time courses and maps were found
#   features  what was made of those time courses

# A step has its result's class, so that methods_text() can tell them apart.
new_step <- function(x, fields, ...) {
  structure(
    c(unclass(x)[intersect(fields, names(x))], list(...)),
    class = setdiff(class(x), "neuroica")
  )
}

# The steps up to and including this object's own.
history_of <- function(x) c(x$history, as_step(x))

#' @export
as_step.neuroica_study <- function(x) {
  step <- new_step(
    x,
    c("excluded", "options", "earlier", "rescale", "quality"),
    runs = x$runs[names(x$runs) != "path"],
    n_voxels = length(x$space$used)
  )
  if (column_noun(x$space$grid) != "voxel") {
    step$noun <- column_noun(x$space$grid)
  }
  list(study = step)
}

# `sample` is the study that the fit was made on.
#' @export
as_step.neuroica_fit <- function(x) {
  step <- new_step(
    x,
    c("k_was_chosen", "centred", "converged", "options"),
    k = count_fitted(x),
    n_runs = nrow(x$runs),
    weighs_runs = any(x$run_weights != 1),
    sample = x$history$study
  )
  if (!is.null(x[["curation"]])) {
    step$curation <- c(
      x$curation,
      list(components = components_of(x), annotations = x[["annotations"]])
    )
  }
  list(networks = step)
}

given_networks_step <- function(file = NULL) {
  structure(list(file = file), class = "neuroica_given")
}

#' @export
as_step.neuroica_dual <- function(x) {
  list(
    subjects = new_step(
      x,
      c("method", "normalize", "k", "weighted", "from_labels")
    )
  )
}

#' @export
mean_image.neuroica_fit <- function(x) {
  Reduce(`+`, x$centres) / length(x$centres)
}

# One run's is held at a time.
#' @export
mean_image.neuroica_study <- function(x) {
  runs <- stored_runs(x)
  gains <- run_gains(x)
  total <- 0
  for (i in seq_along(runs)) {
    total <- total + gains[i] * cpp_run_means(runs[[i]], x$space$voxels)
  }
  total / length(runs)
}
