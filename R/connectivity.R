#' Connectivity between networks or regions
#'
#' Gives each subject, within session, a value for every pair of networks or
#' regions, which [group_test()] then tests.
#'
#' @section Methods:
#' * `"correlation"` is each run's Fisher z. A subject's runs are averaged, with
#'   weights by their degrees of freedom.
#' * `"partial"` is the same for partial correlations, from the inverse of the
#'   correlation matrix with `ridge` added to its diagonal.
#' * `"tangent"` is the logarithm of the subject's correlation matrix, whitened
#'   by the geometric mean of all the subjects' (Varoquaux et al. 2010). Each
#'   run's regions are standardised, a subject's runs are joined, and the matrix
#'   is shrunk as Ledoit and Wolf (2004) estimate. The values are nilearn's off
#'   the diagonal. They are relative to this sample, whose mean is about 0.
#'
#' The default `ridge` is 0.1. For more than 50 regions, or more than half the
#' median run's degrees of freedom, it is raised to Ledoit and Wolf's estimate
#' for that run, with allowance for its autocorrelation. All runs get one ridge,
#' so that their values are on one scale.
#'
#' @section Missing regions:
#' A run may lack a region: see [parcellate()]. A correlation then comes from
#' the subject's other runs, or is `NA`, and a test leaves that connection out.
#' The other two methods use only the regions that every run has.
#'
#' @param x The series, as any of:
#'   * a result of [dual_regression()] or [parcellate()];
#'   * a study of region series, which is the way to clean them and to give them
#'     participants: see [fmri_study()];
#'   * a list of time by regions matrices, or the paths of
#'     [tables][neuroica-tables] or CIFTI `.ptseries.nii` files. Names are
#'     subject IDs. Regions are joined by name.
#'
#'   For the methods, a result of `connectivity()`.
#' @param method See below.
#' @param ridge The penalty of a partial correlation. 0 gives the plain one.
#' @param components The networks or regions to connect, by number or name.
#'   `NULL` is all but those that are marked as noise.
#' @param subject,session A subject, by ID or position, and the session if there
#'   are several. Without a subject, the mean of all is given.
#' @param ... Not used.
#' @return A `neuroica_connectivity`. `as.matrix()` gives regions by regions,
#'   with 0 on the diagonal. `tidy()` has a row for each subject and pair:
#'   `component`, `partner`, any `name` and `partner_name`, `fisher_z` or
#'   `tangent`, and the participants' columns. [plot()][neuroica-edge-plots]
#'   draws the matrix.
#' @references
#' Varoquaux G, Baronnet F, Kleinschmidt A, Fillard P, Thirion B (2010).
#' Detection of brain functional-connectivity difference in post-stroke patients
#' using group-level covariance modeling. *MICCAI*, 200-208.
#'
#' Ledoit O, Wolf M (2004). A well-conditioned estimator for large-dimensional
#' covariance matrices. *Journal of Multivariate Analysis* 88, 365-411.
#' @export
#' @examples
#' study <- simulate_study(k = 3, seed = 1)
#' edges <- connectivity(dual_regression(study, study$truth$maps), "partial")
#' as.matrix(edges, subject = "sub-01")
#' head(tidy(edges))
#'
#' series <- list(ann = matrix(rnorm(400), 100), bob = matrix(rnorm(400), 100))
#' as.matrix(connectivity(series, "tangent"), subject = "bob")
connectivity <- function(
  x,
  method = c("correlation", "partial", "tangent"),
  ridge = NULL,
  components = NULL
) {
  method <- check_choice(method, names(connectivity_names), "method")
  if (!is.null(ridge)) {
    check_number(ridge, "ridge")
  }
  x <- connected_series(
    x,
    components,
    if (method != "correlation") connectivity_names[[method]]
  )
  is_estimated <- method == "partial" && is.null(ridge) && has_many_regions(x)
  ridge <- if (is_estimated) {
    estimated_ridge(x)
  } else if (method == "partial") {
    ridge %||% least_ridge
  }
  found <- if (method == "tangent") tangent_edges(x) else fisher_edges(x, ridge)
  new_subject_result(
    "neuroica_connectivity",
    x,
    z = found$z,
    method = method,
    ridge = ridge,
    ridge_was_estimated = is_estimated,
    mean_r = edge_matrix(found$mean_r, x$k) + diag(x$k),
    samples = if (method != "tangent") effective_samples(x)
  )
}

connectivity_names <- c(
  correlation = "Correlation",
  partial = "Partial correlation",
  tangent = "Tangent space"
)

# The series of the chosen components. With a `purpose`, only of those that
# every run has.
connected_series <- function(x, components, purpose = NULL) {
  x <- as_series(current(x))
  x <- series_among(x, sort(analysed_components(x, components)))
  if (!is.null(purpose)) {
    x <- complete_series(x, purpose)
  }
  if (x$k < 2) {
    abort_input("Connectivity needs at least 2 {node_noun(x)}s.")
  }
  short <- run_names(x$runs)[x$runs$freedom < 3]
  if (length(short) > 0) {
    abort_input(
      "A correlation needs at least 4 volumes, after those that cleaning uses
       up, and {.val {short}} {?has/have} fewer."
    )
  }
  x
}

node_noun <- function(x) x[["noun"]] %||% "network"

# As src/r_connect.cpp takes them.
subject_series <- function(x) {
  runs <- split(seq_len(nrow(x$runs)), subject_units(x$runs)$of_run)
  lapply(unname(runs), function(own) {
    list(runs = x$time_courses[own], weights = x$runs$freedom[own])
  })
}

fisher_edges <- function(x, ridge) {
  # What cleaning removed comes back as rounding, which would hide the lack.
  short <- run_names(x$runs)[isTRUE(ridge == 0) & x$runs$freedom <= x$k]
  found <- if (length(short) == 0) {
    core(cpp_correlate_subjects, subject_series(x), seq_len(x$k), ridge %||% NA)
  }
  if (!is.null(ridge) && !is.null(found)) {
    short <- row_labels(x$subjects)[is.na(found$z[, 1])]
  }
  if (length(short) > 0) {
    abort_input(c(
      "The correlations of {.val {short}} have no inverse: there are too few
       degrees of freedom for {count_of(x$k, node_noun(x))}, or some of those
       are collinear.",
      i = "Give a larger {.arg ridge}, or leave it out."
    ))
  }
  require_distinct_nodes(x, found$mean_r)
  found
}

require_distinct_nodes <- function(x, mean_r) {
  twin <- match(TRUE, abs(mean_r) > 1 - 1e-10)
  if (!is.na(twin)) {
    abort_input(c(
      "{.val {component_titles(x)[edge_pairs(x$k)[twin, ]]}} have the same
       series, so their Fisher z is infinite.",
      i = "Leave one out with {.arg components}."
    ))
  }
}

tangent_edges <- function(x) {
  if (nrow(x$subjects) < 2) {
    abort_input(
      "Tangent space sets each subject beside the mean of all, so it needs at
       least 2. Runs with one name are one subject's."
    )
  }
  found <- core(cpp_tangent_space, subject_series(x), seq_len(x$k))
  if (!found$converged) {
    warn_user(
      "The geometric mean did not converge, so the subjects' values are centred
       only roughly."
    )
  }
  found
}

# The ridge -------------------------------------------------------------------

# The ridge for a few networks, and the least that an estimate may be.
least_ridge <- 0.1

has_many_regions <- function(x) {
  x$k > min(50, stats::median(x$runs$freedom) / 2)
}

# Shrinking a correlation matrix by s is, up to scale, a ridge of s / (1 - s). A
# few dozen runs settle the median.
estimated_ridge <- function(x) {
  shrinkages <- vapply(
    spread_among(x$time_courses, 50),
    \(run) core(cpp_shrinkage, run, seq_len(x$k)) * variance_inflation(run),
    0
  )
  shrinkage <- min(stats::median(shrinkages), 0.9)
  max(signif(shrinkage / (1 - shrinkage), 2), least_ridge)
}

# Bartlett's factor, by which the series' autocorrelation raises the variance of
# a correlation. Lags beyond a tenth of the run would add mostly noise.
variance_inflation <- function(run) {
  run <- scale(run[, spread_among(seq_len(ncol(run)), 50)])
  n <- nrow(run)
  products <- vapply(
    seq_len(n %/% 10),
    \(lag) sum(run[-seq_len(lag), ] * run[seq_len(n - lag), ]),
    0
  )
  1 + 2 * sum((products / sum(run^2))^2)
}
