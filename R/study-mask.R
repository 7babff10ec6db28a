# Which voxels a study has. Its `space`, which every result inherits, is the
# `grid`, the `voxels` that are the columns of data and maps, and the positions
# among those that are `used` in fits.

used_voxels <- function(space) {
  if (all_used(space)) space$voxels else space$voxels[space$used]
}

whole_space <- function(grid, voxels = seq_len(grid_size(grid))) {
  list(grid = grid, voxels = voxels, used = seq_along(voxels))
}

all_used <- function(space) length(space$used) == length(space$voxels)

voxel_names <- function(space) space$grid$names[space$voxels]

# From maps over the used voxels to maps over all.
with_unused <- function(maps, space, fill = 0) {
  if (!all_used(space)) {
    used <- maps
    maps <- matrix(fill, nrow(used), length(space$voxels))
    maps[, space$used] <- used
  }
  if (!is.null(space$grid$names)) {
    colnames(maps) <- voxel_names(space)
  }
  maps
}

# The grid, and the voxels of the given mask or NULL.
study_layout <- function(sources, mask) {
  is_matrix <- vapply(sources, \(source) !is.null(source$matrix), NA)
  grid <- if (!all(is_matrix)) require_one_grid(sources[!is_matrix])
  matrices <- lapply(sources[is_matrix], function(source) {
    columns <- plain_grid(ncol(source$matrix), colnames(source$matrix))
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
    if (identical(layout$grid$dim, columns$dim)) {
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
  values <- image_values(image)
  if (is.null(dim(mask)) && !is.character(mask)) {
    # A plain vector runs through the grid, whatever its shape.
    fits <- !is.null(grid) && length(mask) == grid_size(grid)
    image$grid <- if (fits) grid else plain_grid(length(mask))
  }
  grid <- grid %||% image$grid
  label <- paste("The mask", image$label)
  order <- matching_voxels(seq_len(grid_size(grid)), grid, image$grid, label)
  voxels <- which(values[order] != 0)
  if (length(voxels) == 0) {
    abort_input("{label} is empty.")
  }
  list(grid = grid, mask = voxels)
}

# Decodes the runs, and settles the study's space.
choose_voxels <- function(study) {
  runs <- stored_runs(study)
  kinds <- lapply(runs, cpp_run_voxels)
  Map(require_whole_columns, study$sources, runs, kinds, list(study))
  varying <- lapply(kinds, \(kind) in_mask(kind$varying, study$mask))
  shared <- in_every(varying, study$grid)

  automatic <- is.null(study$mask) && is_volume(study$grid)
  voxels <- study$mask %||%
    if (automatic) shared else seq_len(grid_size(study$grid))
  whole <- length(shared) == length(voxels)
  study$space <- list(
    grid = study$grid,
    voxels = voxels,
    used = if (whole) seq_along(voxels) else match(shared, voxels)
  )
  study$runs$voxels <- lengths(varying)
  # With a mask, as.matrix() still has values to give.
  if (is.null(study$mask)) {
    require_voxels(study)
  }
  if (automatic || !whole) {
    report_mask(study, varying, automatic)
  }
  study
}

in_mask <- function(voxels, mask) {
  if (is.null(mask)) voxels else voxels[voxels %in% mask]
}

in_every <- function(voxel_sets, grid) {
  if (length(voxel_sets) == 1) {
    return(voxel_sets[[1]])
  }
  which(tabulate(unlist(voxel_sets), grid_size(grid)) == length(voxel_sets))
}

# A column with no finite value lies outside the brain. One with some has gaps.
require_whole_columns <- function(source, run, kinds, study) {
  suspects <- in_mask(kinds$not_finite, study$mask)
  if (is.null(source$matrix) || length(suspects) == 0) {
    return(invisible())
  }
  voxel <- suspects[cpp_run_finite_counts(run, suspects) > 0][1]
  if (is.na(voxel)) {
    return(invisible())
  }
  column <- match(voxel, matrix_voxels(source$matrix, study))
  require_finite(source$matrix[, column, drop = FALSE], source$label, column)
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

report_mask <- function(study, varying, automatic) {
  kept <- length(study$space$used)
  total <- if (automatic) grid_size(study$grid) else length(study$space$voxels)
  # A run is costly if it lacks a twentieth of what at least half the runs have.
  common <- tabulate(unlist(varying), grid_size(study$grid)) >=
    length(varying) / 2
  lost <- vapply(varying, \(voxels) sum(common) - sum(common[voxels]), 0)
  costly <- paste0(run_labels(study), " (", format_count(lost), ")")[
    lost > 0.05 * sum(common)
  ]
  inform_user(c(
    i = sprintf(
      "Using %s of %s voxels. Dropped %s as %sconstant or not finite.",
      format_count(kept),
      format_count(total),
      format_count(total - kept),
      if (automatic) "background, " else ""
    ),
    `!` = if (length(costly) > 0) "Many voxels are lost to {costly}."
  ))
}
