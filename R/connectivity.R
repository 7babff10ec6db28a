#' Connectivity between networks
#'
#' Correlates each run's stage-1 time courses, and averages a subject's runs as
#' Fisher z, within session and with weights by their degrees of freedom.
#'
#' @param x A dual regression. For the methods, a result of `connectivity()`.
#' @param method Full `"correlation"`, or `"partial"` correlation from the
#'   inverse of the correlation matrix with `ridge` added to its diagonal.
#' @param ridge The penalty. 0 gives the plain partial correlation.
#' @param subject,session A subject, by ID or position, and the session if there
#'   are several. Without a subject, the mean of all is given.
#' @param ... Not used.
#' @return A `neuroica_connectivity`, which [group_test()] takes. `as.matrix()`
#'   gives networks by networks, with 0 on the diagonal. `tidy()` has a row for
#'   each subject and pair: `component`, `partner`, `fisher_z` and the
#'   participants' columns.
#' @export
#' @examples
#' study <- simulate_study(k = 3, seed = 1)
#' edges <- connectivity(dual_regression(study, study$truth$maps), "partial")
#' as.matrix(edges, subject = "sub-01")
#' head(tidy(edges))
connectivity <- function(x, method = c("correlation", "partial"), ridge = 0.1) {
  require_dual(x)
  method <- check_choice(method, c("correlation", "partial"), "method")
  check_number(ridge, "ridge")
  if (x$k < 2) {
    abort_input("Connectivity needs at least 2 networks.")
  }
  ridge <- if (method == "partial") ridge
  r <- lapply(x$time_courses, \(run) stats::cov2cor(cross(centre_columns(run))))
  z <- lapply(r, fisher_z, ridge)
  new_subject_result(
    "neuroica_connectivity",
    x,
    z = average_runs(do.call(rbind, z), x$runs$freedom, x$runs),
    method = method,
    ridge = ridge,
    mean_r = Reduce(`+`, r) / length(r),
    moments = x$moments
  )
}

# Of each edge's correlation, or with a `ridge` its partial correlation.
fisher_z <- function(r, ridge) {
  if (!is.null(ridge)) {
    r <- -stats::cov2cor(solve(r + diag(ridge, nrow(r))))
  }
  atanh(r[lower.tri(r)])
}

# The pairs of components, in the order of the columns of `z`.
edge_pairs <- function(k) {
  which(lower.tri(diag(k)), arr.ind = TRUE)[, 2:1, drop = FALSE]
}

edge_features <- function(x, chosen) {
  pairs <- edge_pairs(x$k)
  kept <- pairs[, 1] %in% chosen & pairs[, 2] %in% chosen
  if (!any(kept)) {
    abort_input("A connection needs two {.arg components}.")
  }
  offsets <- edge_offsets(x)
  list(
    values = (x$z - (offsets %||% 0))[, kept, drop = FALSE],
    is_evened = !is.null(offsets),
    table = new_table(
      component = x$components[pairs[kept, 1]],
      feature = paste("with", x$components[pairs[kept, 2]])
    )
  )
}

#' @rdname connectivity
#' @export
as.matrix.neuroica_connectivity <- function(
  x,
  subject = NULL,
  session = NULL,
  ...
) {
  check_no_dots(...)
  units <- in_session(check_version(x)$subjects, session)
  if (!is.null(subject)) {
    units <- find_subject(x$subjects, units, subject)
  }
  z <- matrix(0, x$k, x$k, dimnames = list(x$components, x$components))
  z[lower.tri(z)] <- colMeans(x$z[units, , drop = FALSE])
  z + t(z)
}

#' @rdname connectivity
#' @export
tidy.neuroica_connectivity <- function(x, ...) {
  pairs <- edge_pairs(check_version(x)$k)
  subject_rows(
    x,
    component = x$components[pairs[, 1]],
    partner = x$components[pairs[, 2]],
    fisher_z = c(t(x$z))
  )
}

#' @export
glance.neuroica_connectivity <- function(x, ...) {
  glance_sizes(x, k = x$k, method = x$method)
}

#' @export
overview.neuroica_connectivity <- function(x) {
  lines <- heading(
    x,
    "Connectivity",
    paste0(
      count_of(x$k, "network"),
      if (x$method == "partial") {
        sprintf(", partial correlation (ridge %g)", x$ridge)
      },
      ". The strongest mean Fisher z:"
    )
  )
  pairs <- edge_pairs(x$k)
  means <- colMeans(x$z)
  table <- new_table(
    component = x$components[pairs[, 1]],
    partner = x$components[pairs[, 2]],
    fisher_z = means
  )
  new_overview(lines, table[order(-abs(means)), ])
}
