# What a result of connectivity() answers.

#' @export
test_input.neuroica_connectivity <- function(
  x,
  what,
  components,
  mask
) {
  require_maps(what)
  chosen <- chosen_components(x, components)
  space <- edges_among(node_grid(x), chosen)
  report_untested_nodes(x, chosen)
  feature_input(
    x,
    keep_columns(evened_edges(x), space$voxels),
    space,
    mask,
    incomplete = NULL,
    is_evened = !is.null(x$samples),
    # A shorter run is noisier and is shrunk more, and both move its logarithm.
    depends_on_freedom = if (x$method == "tangent") "tangent space"
  )
}

# The grid of a result's edges, with what figures group its nodes by.
node_grid <- function(x, mean_r = x$mean_r) {
  edge_grid(
    x$components,
    component_names(x),
    networks = region_networks(x),
    tree = if (!is.null(mean_r)) node_tree(mean_r)
  )
}

report_untested_nodes <- function(x, chosen) {
  if (!anyNA(x$z)) {
    return(invisible())
  }
  # A subject who has a node has its edges to all the others that it has.
  pairs <- edge_pairs(x$k)
  missing <- vapply(
    seq_len(nrow(x$z)),
    \(unit) tabulate(pairs[!is.na(x$z[unit, ]), ], x$k) == 0,
    logical(x$k)
  )
  missing[-chosen, ] <- FALSE
  if (any(missing)) {
    inform_verbatim(c(
      `!` = "A connection is tested only if every subject has it. Missing:",
      as_bullets(where_missing(x, missing, row_labels(x$subjects))),
      i = "To test those regions, leave those subjects out."
    ))
  }
}

#' @export
as_step.neuroica_connectivity <- function(x) {
  list(features = new_step(x, c("method", "ridge", "ridge_was_estimated")))
}

#' @export
methods_text.neuroica_connectivity <- function(step) {
  switch(
    step$method,
    correlation = "Connectivity was the Fisher z of the time courses'
      correlation.",
    partial = sprintf(
      "Connectivity was the Fisher z of the time courses' partial correlation,
       with a ridge of %g%s.",
      step$ridge,
      if (isTRUE(step$ridge_was_estimated)) {
        ", estimated from the median run (Ledoit and Wolf 2004)"
      } else {
        ""
      }
    ),
    tangent = "Each subject's correlation matrix was shrunk (Ledoit and Wolf
      2004), and projected into the tangent space at the geometric mean of all
      (Varoquaux et al. 2010)."
  )
}

#' @export
report_results.neuroica_connectivity <- function(x, look) {
  c(
    overview_html(x, 50),
    html_figure(ggplot2::autoplot(x), "The mean connectivity", 6)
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
  x <- current(x)
  units <- chosen_units(x, subject, session)
  edge_matrix(mean_edges(x, units), x$k, component_names(x))
}

mean_edges <- function(x, units = seq_len(nrow(x$z))) {
  z <- if (length(units) < nrow(x$z)) x$z[units, , drop = FALSE] else x$z
  means <- colMeans(z, na.rm = TRUE)
  replace(means, is.nan(means), NA)
}

#' @rdname connectivity
#' @export
tidy.neuroica_connectivity <- function(x, ...) {
  x <- current(x)
  columns <- edge_columns(x)
  values <- c(t(x$z))
  name <- if (x$method == "tangent") "tangent" else "fisher_z"
  columns[[name]] <- replace(values, is.nan(values), NA)
  subject_rows(x, columns)
}

edge_columns <- function(x) {
  ends <- edge_ends(list(nodes = x$components, pairs = edge_pairs(x$k)))
  ends$name <- annotation(x, "name", ends$component)
  ends$partner_name <- annotation(x, "name", ends$partner)
  ends
}

#' @export
glance.neuroica_connectivity <- function(x, ...) {
  glance_sizes(x, k = x$k, method = x$method)
}

# Tangent vectors average to 0, so their reference is shown.
#' @export
overview.neuroica_connectivity <- function(x) {
  is_tangent <- x$method == "tangent"
  lines <- heading(
    x,
    "Connectivity",
    paste0(
      count_of(x$k, node_noun(x)),
      sprintf(", partial correlation (ridge %g)", c(numeric(), x$ridge)),
      if (is_tangent) {
        " in tangent space. The strongest in their geometric mean:"
      } else {
        ". The strongest mean Fisher z:"
      }
    )
  )
  means <- if (is_tangent) x$mean_r[lower.tri(x$mean_r)] else mean_edges(x)
  table <- edge_columns(x)
  table[[if (is_tangent) "correlation" else "fisher_z"]] <- means
  new_overview(lines, list2DF(table)[order(-abs(means)), ])
}
