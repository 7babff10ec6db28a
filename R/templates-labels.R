# Maps from an image, which may be one volume of labels.

template_maps <- function(x, label, space) {
  image <- open_image(x, label)
  if (isTRUE(image$is_labels)) {
    return(atlas_maps(read_atlas(x), space))
  }
  if (image$n_volumes > 1) {
    return(image_rows_on(image, space, nearest = FALSE))
  }
  values <- t(image_values(image))
  labels <- label_values(values, image)
  if (length(labels) == 0) {
    return(image_rows_on(image, space, nearest = FALSE, values))
  }
  values <- image_rows_on(image, space, nearest = TRUE, round(values))
  label_maps(values, labels, image, space)
}

atlas_maps <- function(atlas, space) {
  labels <- sort(setdiff(atlas$values, 0))
  label_maps(atlas_labels_on(atlas, space), labels, atlas, space)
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

# Those of an image's `labels` that are among the data's voxels' `values`.
present_labels <- function(labels, values, image) {
  if (length(labels) > max_labels) {
    abort_limit(
      "{image$label} has {length(labels)} whole-number values, and a label image
       may have {max_labels}."
    )
  }
  present <- intersect(labels, values)
  if (length(present) == 0) {
    abort_input("No label of {image$label} lies within the data's voxels.")
  }
  if (length(present) < length(labels)) {
    inform_user(c(
      `!` = "Left out the labels outside the data's voxels:
             {setdiff(labels, present)}."
    ))
  }
  present
}

# A map of 0 and 1 for each label that the data's voxels hold. Labels that are
# not simply 1, 2, ... become the maps' names.
label_maps <- function(values, labels, image, space) {
  present <- present_labels(labels, values[space$used], image)
  values[is.na(values)] <- 0
  maps <- outer(present, c(values), `==`) + 0
  if (any(present != seq_along(present))) {
    rownames(maps) <- as_id(present)
  }
  structure(maps, labels = present)
}
