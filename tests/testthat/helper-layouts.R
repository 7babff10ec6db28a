# Small studies on disk, in which each file's values tell whose it is.

# Writes `values` to `name` below `folder`, and gives the path.
put_image <- function(folder, name, values = test_run(c(4, 3, 3), 12), ...) {
  path <- file.path(folder, name)
  dir.create(dirname(path), showWarnings = FALSE, recursive = TRUE)
  RNifti::writeNifti(nifti(values, ...), path, datatype = "float")
  path
}

put_images <- function(names, folder = tempfile()) {
  vapply(names, put_image, "", folder = folder, USE.NAMES = FALSE)
}

task_maps <- rbind(sin(1:36), cos(1:36 / 3))

events_at <- function(shift, ...) {
  data.frame(
    onset = seq(10, 130, 24) + shift,
    duration = 2,
    trial_type = "go",
    ...
  )
}

# A run of 80 volumes whose first network answers `events` with a height of 1.
task_run <- function(events, start = 0, noise = 1e-3) {
  response <- plain_regressor(events$onset, 2, start + 2 * 0:79)
  courses <- cbind(response, 0) + noise * normals(80, 2)
  array(t(courses %*% task_maps + noise * normals(80, 36)), c(4, 3, 3, 80))
}

# Each subject's estimate for the first network.
first_estimates <- function(runs, events, ...) {
  study <- if (inherits(runs, "neuroica")) {
    runs
  } else {
    fmri_study(runs, rescale = FALSE, ...)
  }
  table <- tidy(fit_task(dual_regression(study, task_maps), events))
  table$estimate[table$component == 1]
}

expect_all_one <- function(values) {
  testthat::expect_lt(max(abs(values - 1)), 0.01)
}
