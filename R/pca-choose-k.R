#' Count components against shuffled data
#'
#' Shuffles each voxel's series on its own, within each run, which keeps the
#' voxels' variances and destroys what they share. `k` counts the leading
#' components whose share of the variance exceeds the largest shuffled share of
#' the same rank.
#'
#' The test assumes noise that is independent between volumes and between
#' voxels. **Real images are smooth and autocorrelated, and on them it finds far
#' too many components.** So `noise` has no default, and [fit_ica()] does not
#' call this function.
#'
#' @inheritParams fit_pca
#' @param noise The assumption about the noise, which must be `"white"`.
#' @param n_perm The number of shuffles. In white noise the chance of finding a
#'   component is `1 / (n_perm + 1)`.
#' @param seed A whole number, which leaves R's generator alone. `NULL` draws
#'   one from R's generator, so that [set.seed()] works. The result records it.
#' @return A `neuroica_k`, with the count `k`, the `spectrum` as shares of the
#'   variance, the spectra of the `shuffled` data in columns, and their maximum
#'   as `null`.
#' @export
#' @examples
#' choose_k(lab_data()$run, noise = "white", seed = 1)
choose_k <- function(x, noise, n_perm = 20, seed = NULL) {
  if (missing(noise)) {
    abort_input(c(
      "{.arg noise} must be given, and the only choice is {.val white}.",
      `!` = "That test finds too many components in smooth or autocorrelated
             noise, such as real images have."
    ))
  }
  check_choice(noise, "white", "noise")
  n_perm <- check_count(n_perm, "n_perm", max = 1e5)
  seed <- resolve_seed(seed)
  study <- as_study(x)
  spectra <- core(cpp_shuffle_null, study_data(study), n_perm, seed)
  null <- do.call(pmax, asplit(spectra$shuffled, 2))
  # The margin keeps single precision's rounding from deciding a tie.
  exceeds <- spectra$observed > null * (1 + 1e-5)
  new_result(
    "neuroica_k",
    study,
    k = match(FALSE, c(exceeds, FALSE)) - 1L,
    spectrum = spectra$observed,
    null = as.vector(null),
    shuffled = spectra$shuffled,
    noise = noise,
    seed = seed
  )
}
