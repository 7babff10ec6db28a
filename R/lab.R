#' The teaching lab's data
#'
#' Simulated runs of 200 volumes by 360 voxels, with a repetition time of 2 s,
#' that mix two overlapping networks with white noise. They follow the recipe of
#' "Lab 31, Multivariate Decomposition: PCA and ICA" in *Elements of fMRI
#' Analysis*. `vignette("lab", package = "neuroica")` analyses them.
#'
#' @return A list of:
#'   * `run`: one run, with its true `maps` and `time_courses`;
#'   * `subjects`: six more runs, in which network 2 moves by 3 voxels from each
#'     subject to the next, with their true `subject_maps` and that network's
#'     `amplitudes`;
#'   * `sklearn_maps` and `sklearn_group_maps`: scikit-learn's FastICA maps for
#'     the run and for the subjects.
#' @export
#' @examples
#' str(lab_data(), max.level = 1)
lab_data <- function() {
  read <- function(name) {
    path <- system.file("extdata", "lab", name, package = "neuroica")
    unname(as.matrix(utils::read.csv(path, FALSE, colClasses = "numeric")))
  }
  maps <- function(shift) {
    rbind(1:360 %in% 1:150, 1:360 %in% (91:255 + shift)) + 0
  }
  list(
    run = read("single.csv.gz"),
    maps = maps(0),
    time_courses = read("true-time-courses.csv"),
    subjects = lapply(sprintf("subject-%d.csv.gz", 1:6), read),
    subject_maps = lapply(3 * 0:5, maps),
    amplitudes = seq(0.5, 2, by = 0.3),
    sklearn_maps = read("sklearn-single-maps.csv"),
    sklearn_group_maps = read("sklearn-group-maps.csv")
  )
}
