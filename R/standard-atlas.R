# The names of the regions that places lie in.

standard_atlas <- function(name) {
  if (is.null(session$atlases[[name]])) {
    session$atlases[[name]] <- open_atlas(standard_path(name))
  }
  session$atlases[[name]]
}

# A shipped image of several volumes, with their `names`.
standard_volumes <- function(name) {
  if (is.null(session$atlases[[name]])) {
    path <- standard_path(name)
    names <- unname(labels_beside(path))
    session$atlases[[name]] <- c(read_volumes(path), list(names = names))
  }
  session$atlases[[name]]
}

# The `grid` of some images, and their `values` as voxels x volumes.
read_volumes <- function(paths) {
  images <- lapply(paths, open_file)
  grid <- require_one_grid(images)
  values <- do.call(cbind, lapply(images, image_values))
  list(grid = grid, values = finite_or_zero(values))
}

# The name of the region that holds each of the `voxels` of `grid`, or NA. With
# no `atlas`, only MNI space has names.
region_names <- function(grid, voxels, atlas = NULL) {
  if (is.null(atlas) && !is_mni(grid)) {
    return(rep(NA_character_, length(voxels)))
  }
  atlas <- if (is.null(atlas)) standard_atlas("regions") else open_atlas(atlas)
  # A mesh in MNI space lies in a volume's atlas as voxels do.
  if (
    !(has_orientation(grid) || is_mni(grid)) || !has_orientation(atlas$grid)
  ) {
    labels <- atlas_labels_on(atlas, new_space(grid, voxels))
    return(label_names(atlas, labels))
  }
  points <- place_points(grid, voxels)
  if (identical(atlas$names, standard_atlas("regions")$names)) {
    standard_regions(atlas, points)
  } else {
    label_names(atlas, labels_at(atlas, points))
  }
}

# The label of each of a space's voxels, and 0 where the atlas does not reach.
atlas_labels_on <- function(atlas, space) {
  atlas$label <- paste("the atlas", atlas$label)
  labels <- image_rows_on(atlas, space, nearest = TRUE, rbind(atlas$values))
  as.integer(labels) %|% 0L
}

label_names <- function(atlas, labels) {
  numbers <- as_id(replace(labels, labels == 0, NA))
  if (is.null(atlas$names)) numbers else unname(atlas$names[numbers])
}

# The label of the voxel nearest to each row of `points`, and 0 off the grid.
labels_at <- function(atlas, points) {
  atlas$values[nearest_voxels(atlas$grid, points)] %|% 0L
}

nearest_voxels <- function(grid, points) {
  to_index <- solve(rbind(in_millimetres(grid), c(0, 0, 0, 1)))[1:3, ]
  index <- round(to_index %*% rbind(t(untied(points)), rep(1, nrow(points))))
  inside <- colSums(index >= 0 & index < grid$dim) == 3
  replace(colSums(index * cumprod(c(1, grid$dim[1:2]))) + 1, !inside, NA)
}

# A point halfway between two voxels goes outwards, forwards and up, however the
# images are stored or their headers are rounded.
untied <- function(points) {
  points[, 1] <- points[, 1] + ifelse(points[, 1] < -0.005, -0.01, 0.01)
  points[, 2:3] <- points[, 2:3] + 0.01
  points
}

# Smoothing and registration move a peak by a few millimetres, off the atlas's
# edge or into white matter. Within this many, the nearest region is named too.
near_distance <- 5

standard_regions <- function(atlas, points) {
  # The side is the point's own, which its voxel in the midline can't tell.
  atlas$names[] <- sub("^(Left|Right) ", "", atlas$names)
  names <- c(NA, sort(unique(atlas$names), method = "radix"))
  # From here on a label is its place among those names, and 1 is none.
  labels <- match(atlas$names[as_id(0:max(atlas$values))], names)
  atlas$values <- labels[atlas$values + 1L]
  own <- pmax(labels_at(atlas, points), 1L)
  side <- sign(round(points[, 1], 2))
  near <- rep(1L, length(own))
  white <- "cerebral white matter"
  for (start in c(NA, white)) {
    skip <- c(NA, white, "lateral ventricle", if (!is.na(start)) "cerebellum")
    lost <- which(own == match(start, names) & !is.na(side))
    near[lost] <- nearest_labels(
      atlas,
      points[lost, , drop = FALSE],
      !names %in% skip
    )
  }
  # A whole brain has few different names to put together.
  kinds <- (own * length(names) + near) * 3 + side
  first <- which(!duplicated(kinds))
  texts <- region_texts(names[own[first]], names[near[first]], side[first])
  texts[match(kinds, kinds[first])]
}

region_texts <- function(names, near, side) {
  is_paired <- !(names %|% near) %in% "Brainstem"
  side <- c("left ", "", "right ")[2 + side * is_paired]
  text <- paste0(side, names)
  text[is.na(names)] <- paste0("near ", side, near)[is.na(names)]
  both <- !is.na(names) & !is.na(near)
  text[both] <- paste0(text, ", near ", near)[both]
  text <- sub("near Brainstem", "near brainstem", text, fixed = TRUE)
  replace(capitalised(text), is.na(names) & is.na(near), NA)
}

# The closest label that `is_usable`, within `near_distance` of each point and
# on its side of the brain, or else 1. Of equally close ones it is the lowest.
nearest_labels <- function(atlas, points, is_usable) {
  labels <- rep(1L, nrow(points))
  if (nrow(points) == 0) {
    return(labels)
  }
  # The atlas's voxels lie at even millimetres. Its box is read once, with room
  # for three steps around every point.
  cells <- round(points / 2)
  cells[] <- pmin(pmax(cells, -70), 70)
  low <- apply(cells, 2, min) - 3
  size <- apply(cells, 2, max) + 4 - low
  around <- 2 * t(t(arrayInd(seq_len(prod(size)), size)) - 1 + low)
  box <- pmax(labels_at(atlas, around), 1L)
  box[!is_usable[box]] <- 1L
  strides <- cumprod(c(1, size[1:2]))
  centres <- as.integer(1 + strides %*% (t(cells) - low))
  offsets <- 2 * cells - untied(points)
  steps <- arrayInd(1:343, c(7, 7, 7)) - 4
  lengths <- 2 * sqrt(rowSums(steps^2))
  slack <- sqrt(rowSums(offsets^2))
  best <- rep(near_distance, nrow(points))
  side <- round(points[, 1], 2)
  open <- seq_along(labels)
  for (reach in sort(unique(lengths))) {
    # No longer step can bring the other points anything closer.
    open <- open[reach - slack[open] <= best[open] + 1e-6]
    for (step in asplit(steps[lengths == reach, , drop = FALSE], 1)) {
      found <- box[centres[open] + as.integer(sum(step * strides))]
      i <- open[found > 1L]
      found <- found[found > 1L]
      distances <- sqrt(colSums(
        (t(offsets[i, , drop = FALSE]) + c(2 * step))^2
      ))
      is_tie <- abs(distances - best[i]) < 1e-9
      wins <- (cells[i, 1] + step[1]) * side[i] >= 0 &
        ifelse(is_tie, labels[i] == 1L | found < labels[i], distances < best[i])
      labels[i[wins]] <- found[wins]
      best[i[wins]] <- distances[wins]
    }
  }
  labels
}
