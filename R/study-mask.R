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
  grid <- if (!all(is_matrix)) {
    require_one_grid(sources[!is_matrix], reorders = TRUE)
  }
  matrices <- lapply(sources[is_matrix], function(source) {
    columns <- source$grid %||%
      plain_grid(ncol(source$matrix), colnames(source$matrix))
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
    if (identical(layout$grid$dim, columns$dim) && !is_cifti(layout$grid)) {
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

# A source once the study's grid and mask are known. Its own mask is read when
# the run is, but its header now.
placed_source <- function(source, layout) {
  if (is_cifti(source$grid) && !identical(source$grid, layout$grid)) {
    columns <- seq_len(grid_size(layout$grid))
    source$order <- matching_voxels(
      columns,
      source$grid,
      layout$grid,
      source$label
    )
  }
  source$mask <- if (
    !is.null(source$mask) && is.null(layout$mask) && is_volume(layout$grid)
  ) {
    mask <- open_file(check_path(source$mask, "mask"))
    matching_voxels(1, layout$grid, mask$grid, paste("The mask", mask$label))
    mask[c("path", "parts")]
  }
  source[c("grid", "confounds")] <- NULL
  with_checksums(source)
}

# Decodes the runs, and settles the study's space. No step holds the voxels of
# more than one run.
choose_voxels <- function(study) {
  runs <- stored_runs(study)
  varying_in <- function(i) {
    kinds <- cpp_run_voxels(runs[[i]])
    require_whole_columns(study$sources[[i]], kinds, study)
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

  automatic <- is.null(study$mask) && is_volume(study$grid)
  voxels <- study$mask %||%
    if (automatic) shared else seq_len(grid_size(study$grid))
  whole <- length(shared) == length(voxels)
  study$space <- list(
    grid = study$grid,
    voxels = voxels,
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
require_whole_columns <- function(source, kinds, study) {
  if (is.null(source$matrix) || length(kinds$not_finite) == 0) {
    return(invisible())
  }
  suspects <- match(
    in_mask(kinds$not_finite, study$mask),
    matrix_voxels(source$matrix, study)
  )
  kept <- source$cleaning$kept %||% seq_len(source$n_volumes)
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
  # A run is costly if it lacks a twentieth of what at least half the runs have.
  common <- counts >= nrow(study$runs) / 2
  lost <- numeric(nrow(study$runs))
  if (sum(common) > kept) {
    lost <- vapply(
      seq_along(lost),
      \(i) sum(common) - sum(common[varying_in(i)]),
      0
    )
  }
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
