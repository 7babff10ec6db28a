# Maps from an image, on a study's or a fit's voxels.

# The image's rows as they are, on a grid that holds the same points.
image_rows_on <- function(image, space) {
  if (!is_cifti(image$grid)) {
    require_volume(space$grid)
  }
  wanted <- matching_voxels(space$voxels, space$grid, image$grid, image$label)
  t(image_values(image)[wanted, , drop = FALSE])
}

# A template may lie on another grid, and may be one volume of labels.
template_maps <- function(image, space) {
  placed <- has_orientation(image$grid) && has_orientation(space$grid)
  resamples <- placed && is.null(same_points(space$grid, image$grid))
  values <- if (resamples) {
    t(image_values(image))
  } else {
    image_rows_on(image, space)
  }
  labels <- if (nrow(values) == 1) label_values(values, image)
  has_labels <- length(labels) > 0
  if (has_labels) {
    values <- round(values)
  }
  if (resamples) {
    values <- resample(values, image, space, nearest = has_labels)
  }
  if (has_labels) label_maps(values, labels, image, space) else values
}

# The labels of a volume whose values are whole numbers, or NULL. nibabel saves
# labels as scaled integers, usually of 16 bits, which come back up to a step of
# that scale away.
label_values <- function(values, image) {
  distinct <- setdiff(values, c(NA, NaN))
  if (length(distinct) == 0 || !all_finite(distinct)) {
    return(NULL)
  }
  slope <- abs(image$parts[[1]]$slope %||% 0)
  step <- max(diff(range(0, distinct)) / 65535, if (slope < 1) slope / 1.99)
  if (all(abs(distinct - round(distinct)) <= min(step, 0.25))) {
    sort(setdiff(round(distinct), 0))
  }
}

# Voxels beyond the image's own grid are NA.
resample <- function(values, image, space, nearest) {
  size <- image$grid$dim
  index <- t(locate(
    arrayInd(space$voxels, space$grid$dim) - 1,
    space$grid,
    image$grid
  ))
  inside <- colSums(index >= -0.5 & index <= size - 0.5) == 3
  if (!any(inside)) {
    abort_input("By their affines, {image$label} and the data do not overlap.")
  }
  inform_user(c(
    i = "Resampled {image$label} to the data's grid,
         {if (nearest) 'by nearest neighbours' else 'trilinearly'}. The two must
         be in one space."
  ))
  index <- pmin(
    pmax(if (nearest) round(index) else round(index, 6), 0),
    size - 1
  )
  result <- 0
  for (corner in if (nearest) 0 else 0:7) {
    upper <- bitwAnd(corner, c(1, 2, 4)) > 0
    at <- floor(index)
    shares <- abs(index - at - !upper)
    at[upper, ] <- ceiling(index[upper, ])
    weights <- shares[1, ] * shares[2, ] * shares[3, ]
    columns <- colSums(at * cumprod(c(1, size[1:2]))) + 1
    result <- result +
      values[, columns, drop = FALSE] * rep(weights, each = nrow(values))
  }
  result[, !inside] <- NA
  result
}

# A map of 0 and 1 for each label that the data's voxels hold. Labels that are
# not simply 1, 2, ... become the maps' names.
label_maps <- function(values, labels, image, space) {
  if (length(labels) > max_labels) {
    abort_input(
      "{image$label} has {length(labels)} whole-number values, and a label image
       may have {max_labels}."
    )
  }
  present <- intersect(labels, values[space$used])
  if (length(present) == 0) {
    abort_input("No label of {image$label} lies within the data's voxels.")
  }
  if (length(present) < length(labels)) {
    inform_user(c(
      `!` = "Left out the labels outside the data's voxels:
             {setdiff(labels, present)}."
    ))
  }
  values[is.na(values)] <- 0
  maps <- outer(present, c(values), `==`) + 0
  if (any(present != seq_along(present))) {
    rownames(maps) <- as_id(present)
  }
  structure(maps, labels = present)
}
