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
  names <- label_names(atlas, labels_at(atlas, points))
  is_white <- names %in% "cerebral white matter"
  near <- rep(NA_character_, length(names))
  for (i in which(is.na(names) | is_white)) {
    near[i] <- nearest_region(
      atlas,
      points[i, ],
      skip = c(
        "cerebral white matter",
        "lateral ventricle",
        if (is_white[i]) "cerebellum"
      )
    )
  }
  x <- round(points[, 1], 2)
  is_paired <- !(names %|% near) %in% "Brainstem"
  side <- c("left ", "", "right ")[2 + sign(x) * is_paired]
  text <- paste0(side, names)
  text[is.na(names)] <- paste0("near ", side, near)[is.na(names)]
  both <- is_white & !is.na(near)
  text[both] <- paste0(text, ", near ", near)[both]
  text <- sub("near Brainstem", "near brainstem", text, fixed = TRUE)
  replace(capitalised(text), is.na(names) & is.na(near), NA)
}

nearest_region <- function(atlas, point, skip) {
  steps <- arrayInd(1:343, c(7, 7, 7)) - 4
  # The atlas's voxels lie at even millimetres.
  around <- t(2 * (t(steps) + round(point / 2)))
  distances <- sqrt(colSums((t(around) - c(untied(t(point))))^2))
  names <- label_names(atlas, labels_at(atlas, around))
  usable <- !names %in% c(NA, skip) &
    distances <= near_distance &
    around[, 1] * round(point[1], 2) >= 0
  names[usable][order(distances[usable], names[usable], method = "radix")][1]
}
