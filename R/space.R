# A space says where the columns of data and maps lie. It has
#   grid    all the places there are. Its class says what kind they are
#   voxels  the places that are columns, in ascending order
#   used    the positions among those that take part in fits
#
# Each kind of grid has a file of its own, with its methods for the generics
# here. Every grid has a `dim`. The defaults suit places with no geometry.

new_grid <- function(class, dim, ...) {
  structure(list(dim = as.integer(dim), ...), class = c(class, "neuroica_grid"))
}

new_space <- function(
  grid,
  voxels = seq_len(grid_size(grid)),
  used = seq_along(voxels)
) {
  list(grid = grid, voxels = voxels, used = used)
}

grid_size <- function(grid) prod(grid$dim)

all_used <- function(space) length(space$used) == length(space$voxels)

used_voxels <- function(space) {
  if (all_used(space)) space$voxels else space$voxels[space$used]
}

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

# Comparing ----------------------------------------------------------------

# Whether the grid stands for places in a brain, and not only for columns.
has_geometry <- function(grid) UseMethod("has_geometry")

#' @export
has_geometry.neuroica_grid <- function(grid) FALSE

# Whether the grid is a box around the brain, most of which a mask leaves out.
has_background <- function(grid) UseMethod("has_background")

#' @export
has_background.neuroica_grid <- function(grid) FALSE

# How `grid` differs from `reference`, in words, or NULL.
grid_difference <- function(grid, reference) {
  if (identical(grid, reference)) {
    return(NULL)
  }
  if (!identical(grid$dim, reference$dim)) {
    return(size_difference(grid, reference))
  }
  if (has_geometry(grid) == has_geometry(reference)) {
    place_difference(grid, reference)
  }
}

size_difference <- function(grid, reference) UseMethod("size_difference")

#' @export
size_difference.neuroica_grid <- function(grid, reference) {
  sprintf(
    "It has %s voxels, not %s.",
    format_dim(grid$dim),
    format_dim(reference$dim)
  )
}

# As grid_difference(), for two grids of one kind and size.
place_difference <- function(grid, reference) UseMethod("place_difference")

#' @export
place_difference.neuroica_grid <- function(grid, reference) NULL

all_labels <- function(grid) place_labels(grid, seq_len(grid$dim))

# As place_difference(), for places that their labels tell apart.
label_difference <- function(grid, reference) {
  labels <- all_labels(grid)
  found <- match(labels, all_labels(reference))
  if (anyNA(found)) {
    sprintf(
      "It has other vertices, voxels or parcels, such as %s.",
      labels[is.na(found)][1]
    )
  } else if (!identical(found, seq_along(found))) {
    "Its columns are in another order."
  }
}

# The position in `other` of each place of `grid`, if the two hold the same
# places in another order. Else NULL.
reordering <- function(grid, other) UseMethod("reordering")

#' @export
reordering.neuroica_grid <- function(grid, other) NULL

# The positions in `other` of the `voxels` of `grid`.
matching_voxels <- function(voxels, grid, other, label) {
  difference <- grid_difference(other, grid)
  if (is.null(difference)) {
    return(voxels)
  }
  reordering(grid, other)[voxels] %||%
    abort_input(c(
      "Can't use {label}: it is not on the grid of the data.",
      x = "{difference}",
      i = mismatch_hint(grid)
    ))
}

mismatch_hint <- function(grid) UseMethod("mismatch_hint")

#' @export
mismatch_hint.neuroica_grid <- function(grid) "Resample it to that grid."

# A function(values, voxels, nearest) that takes maps x places of `other` to the
# `voxels` of `grid`. NULL if there is no need for one, or no way.
resampler <- function(grid, other, label) UseMethod("resampler")

#' @export
resampler.neuroica_grid <- function(grid, other, label) NULL

# Neighbours and smoothing -------------------------------------------------

# Which of the `voxels` touch, and each one's extent, as src/r_infer.cpp takes
# them. NULL if the places have no neighbours.
neighbourhood <- function(grid, voxels, neighbours) UseMethod("neighbourhood")

#' @export
neighbourhood.neuroica_grid <- function(grid, voxels, neighbours) NULL

has_neighbours <- function(grid) !is.null(neighbourhood(grid, 1L, 6))

# Whether each place is a finding of its own, as a connection is and a voxel is
# not. A table then lists them all, and clusters are formed only if asked for.
is_itemised <- function(grid) UseMethod("is_itemised")

#' @export
is_itemised.neuroica_grid <- function(grid) FALSE

# The methods text's words for a test's TFCE or clusters.
score_method <- function(grid, options) UseMethod("score_method")

# For each of the `voxels`, the number of its `island`, which no cluster leaves,
# and the name of that island's `compartment`. Clusters in different
# compartments, such as the cortex and the subcortex, are on different scales.
islands <- function(grid, voxels) UseMethod("islands")

#' @export
islands.neuroica_grid <- function(grid, voxels) one_island(length(voxels))

one_island <- function(n) list(island = rep(1L, n), compartment = rep("all", n))

# An order of the `voxels` in which any stretch is a block of neighbours, or
# NULL if their own order is the best that is known.
compact_order <- function(grid, voxels) UseMethod("compact_order")

#' @export
compact_order.neuroica_grid <- function(grid, voxels) NULL

# Whether each of the `voxels` has no neighbour whose value lies further in its
# own direction. A grid with both neighbours and millimetres needs a method.
local_extremes <- function(grid, voxels, values) UseMethod("local_extremes")

# What src/r_store.cpp needs to smooth by `fwhm` millimetres: a list of the
# structures that are smoothed apart.
smoothing_kernel <- function(grid, fwhm) UseMethod("smoothing_kernel")

fwhm_sigma <- function(fwhm) fwhm / sqrt(8 * log(2))

#' @export
smoothing_kernel.neuroica_grid <- function(grid, fwhm) {
  abort_input(c(
    "{.arg fwhm} needs distances in millimetres.",
    i = geometry_hint(grid)
  ))
}

# Why the grid can't be smoothed or clustered, or what would mend that.
geometry_hint <- function(grid) UseMethod("geometry_hint")

#' @export
geometry_hint.neuroica_grid <- function(grid) "Give an image as {.arg mask}."

# Naming places ------------------------------------------------------------

# A line for print(), or NULL.
describe_grid <- function(grid) UseMethod("describe_grid")

#' @export
describe_grid.neuroica_grid <- function(grid) NULL

# What one place is called.
place_noun <- function(grid) UseMethod("place_noun")

#' @export
place_noun.neuroica_grid <- function(grid) "feature"

# What one column of a run is called.
column_noun <- function(grid) UseMethod("column_noun")

#' @export
column_noun.neuroica_grid <- function(grid) {
  if (has_geometry(grid)) place_noun(grid) else "voxel"
}

place_labels <- function(grid, voxels) UseMethod("place_labels")

#' @export
place_labels.neuroica_grid <- function(grid, voxels) {
  grid$names[voxels] %||% voxels
}

# A row of x, y and z in millimetres for each of the `voxels`, or of NA.
place_points <- function(grid, voxels) UseMethod("place_points")

#' @export
place_points.neuroica_grid <- function(grid, voxels) {
  matrix(NA_real_, length(voxels), 3)
}

# The columns that tell these places in a table: what applies of `component`,
# `feature`, `structure` and `vertex`, and `x`, `y` and `z` in millimetres.
place_table <- function(grid, voxels) UseMethod("place_table")

#' @export
place_table.neuroica_grid <- function(grid, voxels) {
  unknown <- rep(NA_real_, length(voxels))
  list(
    feature = place_labels(grid, voxels),
    x = unknown,
    y = unknown,
    z = unknown
  )
}

# Each place's `volume` in cubic millimetres, and where the grid has surfaces
# its `area` in square ones.
place_extents <- function(grid, voxels) UseMethod("place_extents")

#' @export
place_extents.neuroica_grid <- function(grid, voxels) {
  list(volume = rep(NA_real_, length(voxels)))
}

# Drawing ------------------------------------------------------------------

# What the argument `anatomy` means: the `image` under slices, or NULL for the
# mean image, and the `grid` to draw on.
choose_backdrop <- function(grid, anatomy) UseMethod("choose_backdrop")

#' @export
choose_backdrop.neuroica_grid <- function(grid, anatomy) {
  list(grid = grid, image = choose_anatomy(anatomy, grid))
}

# What draw_picture() needs of a space. For slices it has each voxel's `index`
# in three dimensions and the `order` in which to break ties, and for views its
# `surfaces`. NULL if maps are to be drawn as profiles along their columns.
picture_frame <- function(grid, space, margin) UseMethod("picture_frame")

#' @export
picture_frame.neuroica_grid <- function(grid, space, margin) NULL

# A caption for profiles that says what would give a picture, or NULL.
picture_hint <- function(grid) UseMethod("picture_hint")

#' @export
picture_hint.neuroica_grid <- function(grid) NULL

# A picture with a cell for each of the `peaks` that slices go through, painted
# by `paint(i, columns)`. `marks` are the columns that the cells must show,
# which on a surface are not their peaks.
draw_picture <- function(
  grid,
  look,
  peaks,
  titles,
  paint,
  caption,
  marks = NULL
) {
  UseMethod("draw_picture")
}

# The figures of some `rows` of a test `x` that are particular to these places:
# a function to make each, by its type. The attribute "summary" names those that
# stand in for the usual figure.
place_figures <- function(grid, x, rows, alpha, order) {
  UseMethod("place_figures")
}

#' @export
place_figures.neuroica_grid <- function(grid, x, rows, alpha, order) list()

# The ggplot2 scale of a profile along these voxels.
profile_axis <- function(grid, voxels) UseMethod("profile_axis")

#' @export
profile_axis.neuroica_grid <- function(grid, voxels) {
  labelled_axis("Column", voxels, place_labels(grid, voxels))
}

# Writing ------------------------------------------------------------------

# An error, unless the places fill a 3-D array.
require_volume <- function(grid) UseMethod("require_volume")

#' @export
require_volume.neuroica_grid <- function(grid) {
  abort_input(c(
    "The data came from a matrix, and have no geometry to match an image's.",
    i = "Give {.fn fmri_study} an image as {.arg mask}."
  ))
}

# How a file of maps ("scalar") or of a run ("tseries") ends.
file_suffix <- function(grid, kind = "scalar") UseMethod("file_suffix")

#' @export
file_suffix.neuroica_grid <- function(grid, kind = "scalar") ".nii.gz"

# An error, unless such a file can be written to `path`.
require_format <- function(grid, path, kind) UseMethod("require_format")

#' @export
require_format.neuroica_grid <- function(grid, path, kind) require_volume(grid)

# The files that an image at `path` is written as: their `paths`, and the
# `grids` to encode them with.
split_image <- function(grid, path) UseMethod("split_image")

#' @export
split_image.neuroica_grid <- function(grid, path) {
  list(paths = path, grids = list(grid))
}

# `rows`, maps or volumes x `voxels`, as src/io/encode.h takes them.
encoded_image <- function(grid, rows, voxels) UseMethod("encoded_image")

# What read_image() gives, from places x volumes.
as_r_image <- function(grid, values, timing) UseMethod("as_r_image")

#' @export
as_r_image.neuroica_grid <- function(grid, values, timing) t(values)
