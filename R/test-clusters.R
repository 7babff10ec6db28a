# A test's significant clusters, and their peaks. Clusters are numbered through
# the whole family: map by map, and within a map the most significant first.

# A list of each cluster's map `row`, its smallest `p`, and its `columns`, from
# the highest to the lowest.
test_clusters <- function(x, alpha) {
  # Most maps have none, and taking a row out of the maps is slow.
  rows <- which(
    tabulate(1L + (which(x$maps$p <= alpha) - 1L) %% nrow(x$maps$p)) > 0
  )
  do.call(c, c(list(list()), lapply(rows, map_clusters, x, alpha)))
}

forms_clusters <- function(x) {
  grid <- x$space$grid
  has_neighbours(grid) && !(is_itemised(grid) && x$options$method == "voxel")
}

# A cluster's voxels touch and have one sign. With no neighbours each is alone.
map_clusters <- function(row, x, alpha) {
  p <- x$maps$p[row, ]
  statistic <- x$maps$statistic[row, ]
  columns <- which(p <= alpha)
  touching <- if (forms_clusters(x)) {
    neighbourhood(
      x$space$grid,
      used_voxels(x$space)[columns],
      x$options$neighbours
    )
  }
  labels <- if (!is.null(touching)) {
    cpp_label_clusters(touching, ifelse(statistic[columns] < 0, -1L, 1L))
  } else {
    seq_along(columns)
  }
  sorted <- order(-abs(statistic[columns]))
  # They are listed by their peaks' heights, which so break the last ties.
  members <- unname(split(columns[sorted], renumber(labels[sorted])))
  smallest <- vapply(members, \(own) min(p[own]), 0)
  lapply(order(smallest, -lengths(members)), function(i) {
    list(row = row, p = smallest[i], columns = members[[i]])
  })
}

cluster_rows <- function(clusters) vapply(clusters, \(one) one$row, 0L)

cluster_members <- function(clusters) lapply(clusters, \(one) one$columns)

# What place_extents() gives, summed within each cluster.
cluster_extents <- function(x, clusters) {
  members <- cluster_members(clusters)
  voxels <- used_voxels(x$space)[unlist(members)]
  owners <- rep(seq_along(members), lengths(members))
  lapply(place_extents(x$space$grid, voxels), \(own) c(rowsum(own, owners)))
}

# A matrix with a row for each cluster of some maps.
test_peaks <- function(x, alpha, rows = seq_len(nrow(x$maps$p))) {
  peaks <- highest_peaks(test_clusters(x, alpha))
  peaks[peaks[, "row"] %in% rows, , drop = FALSE]
}

highest_peaks <- function(clusters) {
  cbind(
    row = cluster_rows(clusters),
    column = vapply(clusters, \(one) one$columns[1], 0L),
    size = lengths(cluster_members(clusters)),
    p = vapply(clusters, \(one) one$p, 0),
    cluster = seq_along(clusters)
  )
}

# Maps x used voxels of the clusters' numbers, and 0 elsewhere.
cluster_index <- function(x, alpha) {
  clusters <- test_clusters(x, alpha)
  index <- array(0, dim(x$maps$p))
  for (i in seq_along(clusters)) {
    index[clusters[[i]]$row, clusters[[i]]$columns] <- i
  }
  index
}

# In millimetres, as in SPM's tables.
peak_distance <- 8

# For each cluster, the columns of up to `most` peaks, or of all its items.
cluster_peaks <- function(x, clusters, most) {
  grid <- x$space$grid
  voxels <- used_voxels(x$space)
  members <- cluster_members(clusters)
  if (is_itemised(grid)) {
    return(members)
  }
  peaks <- lapply(members, `[`, 1)
  open <- which(most > 1 & lengths(members) > 1)
  points <- if (length(open) > 0) place_points(grid, voxels)
  if (anyNA(points)) {
    inform_user(c(
      i = "These data have no millimetres to keep peaks apart, so each cluster
           gets one."
    ))
    return(peaks)
  }
  for (own in split(open, cluster_rows(clusters)[open])) {
    statistic <- x$maps$statistic[clusters[[own[1]]]$row, ]
    is_peak <- local_extremes(grid, voxels, statistic)
    peaks[own] <- lapply(members[own], function(columns) {
      columns <- union(columns[1], columns[is_peak[columns]])
      columns[spaced_apart(t(points[columns, , drop = FALSE]), most)]
    })
  }
  peaks
}

# The first of some points, one in each column, that keep their distance from
# those taken before.
spaced_apart <- function(points, most) {
  taken <- integer()
  left <- seq_len(ncol(points))
  while (length(left) > 0 && length(taken) < most) {
    taken <- c(taken, left[1])
    gaps <- sqrt(colSums((points[, left, drop = FALSE] - points[, left[1]])^2))
    # A header's rounding must not part two peaks of exactly that distance.
    left <- left[gaps >= peak_distance - 1e-3]
  }
  taken
}
