# Which voxels a study has: its space, which every result inherits.

# The grid, and the voxels of the given mask or NULL.
study_layout <- function(sources, mask) {
  is_matrix <- vapply(sources, \(source) !is.null(source$matrix), NA)
  grid <- if (!all(is_matrix)) {
    require_one_grid(sources[!is_matrix], reorders = TRUE)
  }
  matrices <- lapply(sources[is_matrix], function(source) {
    columns <- source$grid %||%
      column_grid(ncol(source$matrix), colnames(source$matrix))
    list(label = source$label, grid = columns)
  })
  columns <- if (any(is_matrix)) require_one_grid(matrices)
  if (is.null(mask)) {
    if (!is.null(grid) && !is.null(columns)) {
      abort_input("Matrices and images need a {.arg mask} to be in one study.")
    }
    return(list(grid = grid %||% columns))
  }
  layout <- read_mask(mask, grid)
  if (!is.null(columns)) {
    sizes <- c(length(layout$mask), grid_size(layout$grid))
    if (!columns$dim %in% sizes) {
      abort_input(
        "{.arg mask} holds {sizes[1]} of {sizes[2]} voxels, but
         {matrices[[1]]$label} has {columns$dim} column{?s}."
      )
    }
    if (identical(layout$grid$dim, columns$dim) && !has_geometry(layout$grid)) {
      layout$grid <- columns
    }
  }
  layout
}

read_mask <- function(mask, grid) {
  if (!is_image(mask) && !is_real_array(mask)) {
    abort_input(
      "{.arg mask} must be a path, an image or an array, not {describe(mask)}."
    )
  }
  image <- open_image(mask, "`mask`")
  if (image$n_volumes != 1) {
    abort_input("The mask {image$label} has {image$n_volumes} volumes, not 1.")
  }
  values <- abs(t(image_values(image)))
  # Resampling leaves values such as 1e-16 where there were zeros.
  values[] <- values > 1e-6 * max(0, values[is.finite(values)])
  if (is.null(dim(mask)) && !is.character(mask)) {
    # A plain vector runs through the grid, whatever its shape.
    fits <- !is.null(grid) && length(mask) == grid_size(grid)
    image$grid <- if (fits) grid else column_grid(length(mask))
  }
  grid <- grid %||% image$grid
  image$label <- paste(
    "the mask",
    if (is.character(mask)) image$label else "image"
  )
  voxels <- which(
    image_rows_on(image, new_space(grid), nearest = TRUE, values) == 1
  )
  if (length(voxels) == 0) {
    abort_input("On the data's grid, {image$label} is empty.")
  }
  list(grid = grid, mask = voxels)
}

# The sources once the study's grid and mask are known, with only what decoding
# needs. A run's own mask is read when the run is, but its header now.
placed_sources <- function(sources, layout, hashed = TRUE) {
  uses_own <- is.null(layout$mask) && has_background(layout$grid)
  masks <- lapply(sources, function(source) {
    if (uses_own && !is.null(source$mask)) {
      open_file(check_path(source$mask, "mask"))
    }
  })
  resampled <- Filter(
    \(mask) !is.null(mask) && needs_resampling(mask, layout$grid),
    masks
  )
  if (length(resampled) > 0) {
    inform_user(c(
      i = "The masks of {length(resampled)} run{?s}, such as
           {resampled[[1]]$label}, are resampled to the data's grid by nearest
           neighbours. They must be in the data's space."
    ))
  }
  Map(
    function(source, mask) {
      placed <- source[intersect(
        c(
          "label",
          "path",
          "n_volumes",
          "parts",
          "matrix",
          "is_series_major",
          "meshes"
        ),
        names(source)
      )]
      placed$order <- if (!is.null(source$grid)) {
        column_order(source, layout$grid)
      }
      placed$mask <- mask[c("path", "header_path", "parts")]
      if (hashed) with_checksums(placed) else placed
    },
    sources,
    masks
  )
}

# An error if the mask is on another grid that it can't be taken from.
needs_resampling <- function(mask, grid) {
  if (!is.null(resampler(grid, mask$grid, mask$label))) {
    return(TRUE)
  }
  matching_voxels(1, grid, mask$grid, paste("the mask", mask$label))
  FALSE
}

# Decodes the runs, and settles the study's space. No step holds the voxels of
# more than one run.
choose_voxels <- function(study) {
  runs <- stored_runs(study)
  varying_in <- function(i) {
    kinds <- cpp_run_voxels(runs[[i]])
    require_whole_columns(
      study$sources[[i]],
      study$timelines[[i]]$kept,
      kinds,
      study
    )
    in_mask(kinds$varying, study$mask)
  }
  counts <- integer(grid_size(study$grid))
  sizes <- integer(length(runs))
  for (i in seq_along(runs)) {
    varying <- varying_in(i)
    counts[varying] <- counts[varying] + 1L
    sizes[i] <- length(varying)
  }
  shared <- which(counts == length(runs))

  automatic <- is.null(study$mask) && has_background(study$grid)
  voxels <- study$mask %||%
    if (automatic) shared else seq_len(grid_size(study$grid))
  whole <- length(shared) == length(voxels)
  study$space <- new_space(
    study$grid,
    voxels,
    used = if (whole) seq_along(voxels) else match(shared, voxels)
  )
  study$runs$voxels <- sizes
  # With a mask, as.matrix() still has values to give.
  if (is.null(study$mask)) {
    require_voxels(study)
  }
  if (length(shared) < length(study$mask %||% counts)) {
    report_mask(study, counts, varying_in, automatic)
  }
  study
}

in_mask <- function(voxels, mask) {
  if (is.null(mask) || identical(voxels, mask)) {
    voxels
  } else {
    voxels[voxels %in% mask]
  }
}

# A column with no finite value lies outside the brain. One with some has gaps.
require_whole_columns <- function(source, kept, kinds, study) {
  if (is.null(source$matrix) || length(kinds$not_finite) == 0) {
    return(invisible())
  }
  suspects <- match(
    in_mask(kinds$not_finite, study$mask),
    matrix_voxels(source$matrix, study)
  )
  column <- Find(
    \(column) any(is.finite(source$matrix[kept, column])),
    suspects
  )
  if (is.null(column)) {
    return(invisible())
  }
  values <- source$matrix[, column, drop = FALSE]
  values[-kept, ] <- 0
  require_finite(values, source$label, column)
  abort_input("Column {column} of {source$label} is too large to square.")
}

require_voxels <- function(study) {
  short <- run_labels(study)[study$runs$volumes < 2]
  if (length(short) > 0) {
    abort_input(c(
      "A run needs at least 2 volumes, and {short} {?has/have} 1.",
      i = "Data are time x voxels, a 4-D image, or a series of 3-D images."
    ))
  }
  empty <- run_labels(study)[study$runs$voxels == 0]
  if (length(empty) > 0) {
    abort_input("No voxel is finite and varies over time in {empty}.")
  }
  if (length(study$space$used) == 0) {
    abort_input("The runs have no voxel in common that is finite and varies.")
  }
}

report_mask <- function(study, counts, varying_in, automatic) {
  kept <- length(study$space$used)
  total <- if (automatic) grid_size(study$grid) else length(study$space$voxels)
  costly <- costly_sources(counts, varying_in, run_labels(study))
  inform_user(c(
    i = sprintf(
      "Using %s of %s. Dropped %s as %sconstant or not finite.",
      format_count(kept),
      count_of(total, column_noun(study$grid)),
      format_count(total - kept),
      if (automatic) "background, " else ""
    ),
    `!` = if (length(costly) > 0) "Many voxels are lost to {costly}."
  ))
}
