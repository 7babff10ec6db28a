# Whatever group_test() is given, in one form:
#   ids           each row's identity, or NULL
#   n_rows, space
#   components    a label for each map
#   read(i)       map i, as rows x used voxels
# and where they apply:
#   result        the dual regression, connectivity or task result
#   participants  columns that came with it
#   paths         each row's file, by which to know it if it has no ID
#   positions     each map's place among all the result's components
#   tested        maps x used voxels, TRUE where the mask is
#   incomplete    the rows that lack a value
#   is_evened     whether cleaning's effect on the values was evened out
#   freedom       each row's degrees of freedom, and in `depends_on_freedom` the
#                 method whose values depend on them
#   contrasts     named weights on the levels of a factor
#   mean          the image to draw maps on
#   networks      the networks that the maps were regressed on, and `z_scales`

#' @export
test_input.default <- function(x, what, components, mask) {
  require_maps(what)
  if (!is.null(components)) {
    abort_input("Images and matrices have no {.arg components} to choose.")
  }
  if (is_plain_vector(x)) {
    x <- cbind(x, deparse.level = 0)
  }
  source <- if (is_matrix_like(x)) matrix_rows(x) else image_series(x)
  plain_input(source, if (is.matrix(mask) && nrow(mask) == 1) c(mask) else mask)
}

require_maps <- function(what) {
  if (what != "maps") {
    abort_input(
      if (what == "amplitude") {
        "Only a dual regression or region series has an {.val {what}} to test."
      } else {
        "Only {.fn dynamic_connectivity} gives {.val {what}} to test."
      }
    )
  }
}

# For a result with values for each subject. `unit` is each row's.
result_input <- function(
  x,
  ...,
  unit = seq_len(nrow(x$subjects)),
  depends_on_freedom = NULL
) {
  is_guided <- identical(history_of(x)$subjects$method, "guided")
  list(
    result = x,
    ids = x$subjects[unit, , drop = FALSE],
    participants = x$participants[unit, , drop = FALSE],
    n_rows = length(unit),
    freedom = rowsum(x$runs$freedom, subject_units(x$runs)$of_run)[unit],
    depends_on_freedom = if (is_guided) "guided ICA" else depends_on_freedom,
    ...
  )
}

# For a result's `values`, with a column for each voxel of `space`, and the
# subjects' rows once or several times over.
feature_input <- function(
  x,
  values,
  space,
  mask,
  ...,
  incomplete = is.na(rowSums(values))
) {
  if (!is.null(mask)) {
    abort_input("{.arg mask} is for maps. Choose with {.arg components}.")
  }
  result_input(
    x,
    space = space,
    components = 1L,
    read = \(i) values,
    incomplete = incomplete,
    unit = rep_len(seq_len(nrow(x$subjects)), nrow(values)),
    ...
  )
}

component_masks <- function(mask, x, chosen) {
  space <- x$space
  is_single <- if (is_image(mask)) {
    open_image(mask, "`mask`")$n_volumes == 1
  } else {
    identical(first_three(dim(mask)), space$grid$dim + 0)
  }
  rows <- if (is_single) {
    rbind(space$voxels %in% read_mask(mask, space$grid)$mask)
  } else if (is_image(mask)) {
    image_rows_on(open_image(mask, "`mask`"), space, nearest = TRUE)
  } else {
    maps_on(if (is.logical(mask)) mask + 0 else mask, space, "mask")
  }
  if (!nrow(rows) %in% c(1, x$k, length(chosen))) {
    abort_input("{.arg mask} must have 1 or {x$k} maps, not {nrow(rows)}.")
  }
  own <- if (nrow(rows) == x$k) {
    chosen
  } else {
    rep_len(seq_len(nrow(rows)), length(chosen))
  }
  rows <- rows[own, space$used, drop = FALSE]
  tested <- !is.na(rows) & rows != 0
  if (!any(tested)) {
    abort_input("{.arg mask} leaves no voxel to test.")
  }
  tested
}

# A source as a study has them, with `ids`. Its volumes are the subjects.
matrix_rows <- function(x) {
  ids <- if (is.data.frame(x)) {
    x <- with_id_names(as.data.frame(x))
    only_ids(x)
  } else if (!is.null(rownames(x))) {
    list(subject = rownames(x))
  }
  values <- as_numeric_matrix(
    if (is.data.frame(x)) x[!names(x) %in% names(ids)] else x,
    "`x`"
  )
  list(
    label = "`x`",
    matrix = values,
    n_volumes = nrow(values),
    ids = if (!is.null(ids[["subject"]])) {
      check_ids(ids$subject, "subject", "row")
      new_identity(ids)
    }
  )
}

image_series <- function(x) {
  entries <- open_entries(x, \(input, i) open_image(input, paste("image", i)))
  images <- entries$sources
  volumes <- vapply(images, \(image) image$n_volumes, 0)
  if (length(images) > 1 && any(volumes > 1)) {
    abort_input(
      "Give one 4-D image or several 3-D ones, but
       {images[volumes > 1][[1]]$label}
       has {volumes[volumes > 1][1]} volumes."
    )
  }
  # Files that name their columns may hold them in any order.
  series <- if (has_background(images[[1]]$grid)) {
    join_series(images)
  } else {
    list(
      label = images[[1]]$label,
      grid = require_one_grid(images, reorders = TRUE),
      n_volumes = sum(volumes)
    )
  }
  series$images <- images
  if (length(images) > 1) {
    paths <- source_paths(images)
    identity <- entry_identity(entries, paths, NULL)
    if (!is.null(identity[["subject"]])) {
      require_distinct_scans(
        cbind(identity, path = paths),
        !is.null(entries$identity[["subject"]]),
        are_maps = TRUE
      )
      series$ids <- identity
    }
    series$paths <- if (!anyNA(paths)) paths
  }
  series
}

plain_input <- function(source, mask) {
  layout <- study_layout(list(source), mask)
  read <- if (is.null(source$matrix)) covered_values else matrix_values
  data <- read(source, layout)
  list(
    ids = source$ids,
    paths = source[["paths"]],
    n_rows = nrow(data$values),
    space = data$space,
    components = 1L,
    read = \(i) data$values
  )
}

# A column with no finite value lies outside the brain. One with some has gaps.
matrix_values <- function(source, layout) {
  voxels <- layout$mask %||% seq_len(grid_size(layout$grid))
  columns <- match(voxels, matrix_voxels(source$matrix, layout))
  values <- keep_columns(source$matrix, columns)
  gaps <- which(!is.finite(colSums(values)))
  gaps <- gaps[colSums(is.finite(values[, gaps, drop = FALSE])) > 0]
  require_finite(values[, gaps, drop = FALSE], "`x`", columns[gaps])
  list(values = values, space = new_space(layout$grid, voxels))
}
