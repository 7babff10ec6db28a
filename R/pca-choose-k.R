#' Count the components that stand out from noise
#'
#' Several runs are first brought to one level of noise, as in [group_ica()].
#'
#' @section Correlated noise:
#' The default allows for noise that is smooth in space, autocorrelated in time
#' and unequal between voxels. Voxels are scaled to one noise variance. Each run
#' is whitened in time by an autocovariance that is fitted to what cleaning and
#' the run's own components leave. The eigenvalues of such noise rise to an edge
#' along a curve of known form. A component counts if it lies above the edge
#' that the eigenvalues after it lead to, by more than chance allows. The count
#' ends where two in a row fail, unless a later one passes by twice the margin.
#'
#' A group of over 1,000 volumes in all is tested on 1,000 random directions in
#' time, shared evenly between its runs. Beyond that size, more runs do not
#' reveal weaker components. `k` is at most half the median run's degrees of
#' freedom, and less than any run's, so that [dual_regression()] can carry it.
#'
#' Real images hold ever weaker structure, with no gap before the noise. There
#' `k` counts what clearly stands out, and a larger `k` splits networks further.
#' [fit_ica()]'s stability and [reproducibility()] show how far that can go.
#'
#' @section White noise:
#' `"white"` shuffles each voxel's series on its own, within each run, and
#' counts the leading components whose share of the variance exceeds the largest
#' shuffled share of the same rank. **In real images it finds far too many.**
#'
#' @inheritParams fit_pca
#' @param noise The assumption about the noise.
#' @param n_perm For white noise, the number of shuffles. The chance of finding
#'   a component in such noise is `1 / (n_perm + 1)`.
#' @param seed A whole number, which leaves R's generator alone. `NULL` draws
#'   one from R's generator, so that [set.seed()] works. The result records it.
#' @return A `neuroica_k`, with the count `k`, the count `n_above` the noise
#'   before that limit, the `spectrum` that was tested as
#'   shares of its variance, and the `null` share that each rank had to exceed.
#'   For white noise `shuffled` has each shuffle's spectrum. For comparison,
#'   `rules` has the counts by simpler rules on the plain spectrum: the `elbow`,
#'   where a share is largest against the next; shares over a `threshold` of 5%;
#'   and those over the `mean`.
#' @export
#' @examples
#' choose_k(lab_data()$run, seed = 1)
choose_k <- function(
  x,
  noise = c("correlated", "white"),
  n_perm = 20,
  seed = NULL
) {
  noise <- check_choice(noise, c("correlated", "white"), "noise")
  n_perm <- check_count(n_perm, "n_perm", max = 1e5)
  seed <- resolve_seed(seed)
  study <- with_run_weights(as_study(x))
  found <- if (noise == "white") {
    count_by_shuffles(study, n_perm, seed)
  } else {
    count_above_edge(study, seed)
  }
  plain <- if (noise == "white") {
    found$spectrum
  } else {
    core(cpp_plain_spectrum, study_data(study))
  }
  new_result(
    "neuroica_k",
    study,
    k = found$k,
    n_above = found$n_above %||% found$k,
    limit = found$limit,
    spectrum = found$spectrum,
    null = found$null,
    shuffled = found$shuffled,
    rules = simple_rules(plain),
    noise = noise,
    seed = seed
  )
}

count_by_shuffles <- function(study, n_perm, seed) {
  spectra <- core(cpp_shuffle_null, study_data(study), n_perm, seed)
  null <- as.vector(do.call(pmax, asplit(spectra$shuffled, 2)))
  # The margin keeps single precision's rounding from deciding a tie.
  exceeds <- spectra$observed > null * (1 + 1e-5)
  list(
    k = match(FALSE, c(exceeds, FALSE)) - 1L,
    spectrum = spectra$observed,
    null = null,
    shuffled = spectra$shuffled
  )
}

count_above_edge <- function(study, seed) {
  time_axis <- \(run, with_nuisance) run_time_axis(study, run, with_nuisance)
  count <- core(cpp_count_above_edge, study_data(study), time_axis, seed)
  n <- length(count$spectrum)
  if (n >= count$least_length) {
    return(carried_count(count[c("k", "spectrum", "null")], study))
  }
  if (n >= min(sum(study$runs$freedom), length(study$space$used))) {
    abort_input(c(
      "The data have {n} dimension{?s}, and telling components from noise takes
       {count$least_length}.",
      i = "Give {.arg k}."
    ))
  }
  # Data of so low a rank have no noise.
  list(k = n, n_above = n, spectrum = count$spectrum, null = numeric(n))
}

# What the core needs of a run's cleaning: the kept volumes' numbers, and where
# voxels are too few to show it, a basis of what was projected out.
run_time_axis <- function(study, run, with_nuisance) {
  timeline <- study$timelines[[run]]
  # Any removal leaves the data orthogonal to the rows of its solver.
  solvers <- lapply(timeline$removals, \(removal) t(removal$analysis))
  list(
    volumes = kept_volumes(timeline),
    nuisance = if (with_nuisance) {
      nuisance_basis(timeline, do.call(cbind, solvers))
    }
  )
}

# A group may show more components than one of its runs can hold. Stage 2 of
# dual regression fits k time courses to each run, and with k at half the
# degrees of freedom the maps' variance has doubled. The `limit` says what held
# `k` down.
carried_count <- function(count, study) {
  freedom <- study$runs$freedom
  bounds <- pmax(c(floor(stats::median(freedom) / 2), min(freedom) - 1), 1)
  count$n_above <- count$k
  if (min(bounds) < count$k) {
    count$k <- as.integer(min(bounds))
    count$limit <- c(
      "as dual regression needs two degrees of freedom in a run for each",
      sprintf(
        "as dual regression can fit no more to run %d, of %s",
        which.min(freedom),
        study$runs$subject[which.min(freedom)]
      )
    )[which.min(bounds)]
  }
  count
}

simple_rules <- function(spectrum) {
  leading <- seq_len(length(spectrum) %/% 2)
  c(
    elbow = c(which.max(spectrum[leading] / spectrum[leading + 1]), 1L)[1],
    threshold = sum(spectrum > 0.05),
    mean = sum(spectrum > mean(spectrum))
  )
}
