# The edges between some `nodes`: a connectivity matrix's lower triangle, by
# columns. `pairs` holds each edge's two nodes, by position. Figures group the
# nodes by their `networks` or by a `tree` of their likeness, where known.

edge_grid <- function(nodes, names = nodes, networks = NULL, tree = NULL) {
  pairs <- edge_pairs(length(nodes))
  feature_grid(
    nodes[pairs[, 1]],
    paste("with", names)[pairs[, 2]],
    "neuroica_edges",
    nodes = nodes,
    pairs = pairs,
    networks = networks,
    tree = tree
  )
}

edge_pairs <- function(n) {
  firsts <- seq_len(n - 1)
  cbind(rep(firsts, n - firsts), sequence(n - firsts, firsts + 1L))
}

# The space of the edges whose nodes are both among those `chosen`.
edges_among <- function(grid, chosen) {
  kept <- grid$pairs[, 1] %in% chosen & grid$pairs[, 2] %in% chosen
  if (!any(kept)) {
    abort_input("A connection needs two {.arg components}.")
  }
  new_space(grid, which(kept))
}

# Each edge's two ends, for a table.
edge_ends <- function(grid) {
  list(
    component = grid$nodes[grid$pairs[, 1]],
    partner = grid$nodes[grid$pairs[, 2]]
  )
}

# The n x n matrix, with 0 on the diagonal.
edge_matrix <- function(values, n, names = NULL) {
  whole <- matrix(0, n, n)
  whole[lower.tri(whole)] <- values
  with_names(whole + t(whole), names, names)
}

# Ward's clustering, on the distance between standardised series.
node_tree <- function(r) {
  distances <- sqrt(pmax(1 - finite_or_zero(r), 0))
  tree <- stats::hclust(stats::as.dist(distances), "ward.D2")
  unclass(tree)[c("merge", "height", "order")]
}

#' @export
place_noun.neuroica_edges <- function(grid) "connection"

#' @export
place_table.neuroica_edges <- function(grid, voxels) {
  c(NextMethod(), list(partner = grid$nodes[grid$pairs[voxels, 2]]))
}

# Edges that share a node are neighbours. The exponents are the defaults of
# MRtrix3's connectomestats.
#' @export
neighbourhood.neuroica_edges <- function(grid, voxels, neighbours) {
  list(
    ends = grid$pairs[voxels, , drop = FALSE],
    n_nodes = length(grid$nodes),
    E = 0.4,
    H = 3
  )
}

#' @export
is_itemised.neuroica_edges <- function(grid) TRUE

#' @export
score_method.neuroica_edges <- function(grid, options) {
  switch(
    options$method,
    tfce = "score of threshold-free cluster enhancement (Smith and Nichols
      2009) of connections that share a node (Baggio et al. 2018; E = 0.4,
      H = 3)",
    cluster = sprintf(
      "network-based statistic (Zalesky et al. 2010): the mass of connections
       that share nodes, above an uncorrected p of %g",
      options$cluster_p
    )
  )
}
