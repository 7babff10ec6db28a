#' @section Shapes:
#' Data are time by voxels, maps are components by voxels, and time courses are
#' time by components. Voxels come in the order of `which(mask)`.
#'
#' @section Options:
#' * `neuroica.threads`: how many threads to use. The default is
#'   [parallelly::availableCores()]. Results are identical for any number.
#' * `neuroica.instruction_set`: one of the sets that [engine_info()] lists. The
#'   default is the widest. Results of different sets differ by rounding.
#' * `neuroica.worker_threads`: see [neuroica-clusters].
#' * `neuroica.store_bytes` and `neuroica.maps_bytes`: how much memory runs and
#'   subject maps may take. See [fmri_study()] and [dual_regression()].
#' * `neuroica.window_bytes`: see [dynamic_connectivity()].
#' * `neuroica.checkpoint_seconds`: see [group_test()].
#' * `neuroica.report_bytes`: see [write_report()].
#' * `neuroica.memory_bytes`: see [neuroica-limits].
#'
#' @section Conditions:
#' Errors have the class `neuroica_error`, warnings `neuroica_warning`, and
#' messages `neuroica_message`. An error also has one of these classes:
#' * `neuroica_input_error`: an argument or a file is at fault;
#' * `neuroica_limit_error`: the work exceeds one of [neuroica-limits], the
#'   memory or the disk;
#' * `neuroica_write_error`: a file could not or may not be written;
#' * `neuroica_worker_error`: one of [future's workers][neuroica-clusters] died.
#'
#' @keywords internal
#' @useDynLib neuroica, .registration = TRUE
#' @importFrom Rcpp sourceCpp
#' @importFrom rlang %||% %|% .data
"_PACKAGE"

.onLoad <- function(libname, pkgname) {
  # Asking these takes longer than a small fit, so it is done once.
  session$threads <- unname(parallelly::availableCores())
  delayedAssign(
    "instruction_sets",
    cpp_instruction_sets(),
    assign.env = session
  )
  delayedAssign("inflater", cpp_inflater(), assign.env = session)
  delayedAssign("memory", cpp_system_memory(), assign.env = session)
  session$versions <- c(
    neuroica = unname(getNamespaceVersion(pkgname)),
    R = as.character(getRversion())
  )
  # Loading ggplot2 takes longer than most fits, so its generic is re-exported
  # as a promise.
  delayedAssign("autoplot", ggplot2::autoplot, assign.env = topenv())
}
