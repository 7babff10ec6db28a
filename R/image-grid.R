# A grid says where voxels lie. An image's has `dim` (three sizes), `affine`
# (from indices counted from 0 to millimetres) and `fields` (the header fields
# to write back). A plain array's has only `dim`, a plain matrix's has one size
# and perhaps `names`, and image-cifti.R describes a CIFTI file's.

plain_grid <- function(dim, names = NULL) {
  list(dim = as.integer(dim), names = names)
}

is_volume <- function(grid) length(grid$dim) == 3

has_geometry <- function(grid) is_volume(grid) || is_cifti(grid)

require_volume <- function(grid) {
  if (is_cifti(grid)) {
    abort_input(c(
      "The data came from CIFTI files, and have no 3-D grid.",
      i = "{.fn spatial_maps} and {.fn write_maps} give their maps."
    ))
  }
  if (!is_volume(grid)) {
    abort_input(c(
      "The data came from a matrix, and have no geometry to match an image's.",
      i = "Give {.fn fmri_study} an image as {.arg mask}."
    ))
  }
}

image_dim <- function(grid, n_volumes) c(grid$dim, if (n_volumes > 1) n_volumes)

# A grid whose header also has a repetition time, in seconds (unit 8).
with_tr <- function(grid, tr) {
  if (!is.na(tr)) {
    grid$fields$pixdim[5] <- tr
    grid$fields$xyzt_units <- grid$fields$xyzt_units + 8
  }
  grid
}

grid_size <- function(grid) prod(grid$dim)

# Sizes beyond those given are 1.
first_three <- function(dim) c(dim, 1, 1)[1:3]

# nibabel's rules: the sform, else the qform, else Analyze's layout.
header_grid <- function(header, dim) {
  sizes <- abs(header$pixdim[2:4])
  sizes[!is.finite(sizes) | sizes == 0] <- 1
  code <- function(x) if (header$is_nifti && x %in% 1:5) x else 0
  fields <- list(
    pixdim = c(if (header$pixdim[1] %in% -1) -1 else 1, sizes, 1, 1, 1, 1),
    xyzt_units = if (header$is_nifti) header$xyzt_units %% 8 else 2,
    qform_code = code(header$qform_code),
    sform_code = code(header$sform_code),
    quatern = header$quatern,
    qoffset = header$qoffset,
    srow = header$srow
  )
  affine <- if (fields$sform_code > 0) {
    rbind(matrix(fields$srow, 3, byrow = TRUE), c(0, 0, 0, 1))
  } else if (fields$qform_code > 0) {
    qform_affine(fields)
  } else {
    analyze_affine(dim, sizes, if (!header$is_nifti) header$spm_origin)
  }
  if (!header$is_nifti) {
    fields <- utils::modifyList(fields, mirrored_fields(affine))
  }
  list(dim = as.integer(dim), affine = affine, fields = fields)
}

# "Method 2" of the NIfTI-1 standard. The rotation of the unit quaternion
# (a, v) is I + 2 a K + 2 K K, where K is the cross product with v.
qform_affine <- function(fields) {
  v <- fields$quatern
  # Rounding to single precision leaves a half turn's `a` a little off 0.
  rest <- 1 - sum(v^2)
  half_turn <- isTRUE(rest < 3 * 2^-23)
  a <- if (half_turn) 0 else sqrt(rest)
  if (half_turn) {
    v <- v / sqrt(sum(v^2))
  }
  cross <- matrix(c(0, v[3], -v[2], -v[3], 0, v[1], v[2], -v[1], 0), 3)
  rotation <- diag(3) + 2 * a * cross + 2 * cross %*% cross
  steps <- fields$pixdim[2:4] * c(1, 1, fields$pixdim[1])
  rbind(cbind(rotation %*% diag(steps), fields$qoffset), c(0, 0, 0, 1))
}

# x runs from right to left. SPM's origin counts from 1; without a plausible
# one the origin is the centre.
analyze_affine <- function(dim, sizes, origin = NULL) {
  given <- any(origin != 0) && all(origin > -dim & origin < 2 * dim)
  origin <- if (given) origin - 1 else (dim - 1) / 2
  steps <- sizes * c(-1, 1, 1)
  rbind(cbind(diag(steps), -origin * steps), c(0, 0, 0, 1))
}

# An analyze_affine() as NIfTI fields. Its qform is a half turn about y with z
# mirrored.
mirrored_fields <- function(affine) {
  list(
    pixdim = c(-1, abs(diag(affine)[1:3]), 1, 1, 1, 1),
    qform_code = 2,
    sform_code = 2,
    quatern = c(0, 1, 0),
    qoffset = affine[1:3, 4],
    srow = c(t(affine[1:3, ]))
  )
}

# In voxels. Rounding in headers stays well below it.
grid_tolerance <- 0.05

# Where the voxels `index` of `grid`, one in each row, lie in `other`.
locate <- function(index, grid, other) {
  (cbind(index, 1) %*% t(solve(other$affine, grid$affine)))[, 1:3, drop = FALSE]
}

in_millimetres <- function(grid) {
  # The codes are for no unit, metres, millimetres and micrometres.
  unit <- c(1, 1000, 1, 0.001, 1, 1, 1, 1)[sum(grid$fields$xyzt_units) %% 8 + 1]
  unit * grid$affine[1:3, ]
}

voxel_sizes <- function(grid) sqrt(colSums(in_millimetres(grid)[, 1:3]^2))

column_labels <- function(voxels, grid) {
  if (is_cifti(grid)) {
    brainordinates(grid)$label[voxels]
  } else {
    grid$names[voxels] %||% voxels
  }
}

# The `x`, `y` and `z` of voxels, which are NA where they have no place.
millimetres <- function(voxels, grid) {
  if (is_cifti(grid)) {
    return(as.list(brainordinates(grid)[voxels, c("x", "y", "z")]))
  }
  positions <- matrix(NA_real_, 3, length(voxels))
  if (!is.null(grid$affine) && length(voxels) > 0) {
    positions <- in_millimetres(grid) %*%
      rbind(t(arrayInd(voxels, grid$dim)) - 1, 1)
  }
  list(x = positions[1, ], y = positions[2, ], z = positions[3, ])
}

# How `grid` differs from `reference`, in words, or NULL.
grid_difference <- function(grid, reference) {
  if (identical(grid, reference)) {
    return(NULL)
  }
  if (!identical(grid$dim, reference$dim)) {
    return(sprintf(
      "It has %s voxels, not %s.",
      format_dim(grid$dim),
      format_dim(reference$dim)
    ))
  }
  if (is_cifti(grid) && is_cifti(reference)) {
    return(cifti_difference(grid, reference))
  }
  reordered <- !identical(grid$names, reference$names) &&
    setequal(grid$names, reference$names)
  if (reordered) {
    return("Its columns have the same names in another order.")
  }
  both_placed <- !is.null(grid$affine) && !is.null(reference$affine)
  if (both_placed) affine_difference(grid, reference)
}

affine_difference <- function(grid, reference) {
  corners <- (arrayInd(1:8, c(2, 2, 2)) - 1) %*% diag(grid$dim - 1)
  if (max(abs(locate(corners, grid, reference) - corners)) <= grid_tolerance) {
    return(NULL)
  }
  if (!has_orientation(grid) && has_orientation(reference)) {
    return("Its header has no orientation, so left and right are unknown.")
  }
  if (axis_codes(grid) != axis_codes(reference)) {
    return(sprintf(
      "Its orientation is %s, not %s.",
      axis_codes(grid),
      axis_codes(reference)
    ))
  }
  gaps <- (grid$affine - reference$affine) %*% rbind(t(corners), 1)
  sprintf(
    "Its affine puts voxels up to %.3g mm away.",
    sqrt(max(colSums(gaps^2)))
  )
}

has_orientation <- function(grid) {
  sum(grid$fields$qform_code, grid$fields$sform_code) > 0
}

# The side towards which each index grows, such as "LAS".
axis_codes <- function(grid) {
  sides <- rbind(c("L", "P", "I"), c("R", "A", "S"))
  codes <- apply(grid$affine[1:3, 1:3], 2, function(step) {
    axis <- which.max(abs(step))
    sides[1 + (step[axis] > 0), axis]
  })
  paste(codes, collapse = "")
}

# The positions in `other` of the `voxels` of `grid`. The two must hold the same
# points in space, but may store them flipped or with swapped axes.
matching_voxels <- function(voxels, grid, other, label) {
  difference <- grid_difference(other, grid)
  if (is.null(difference)) {
    return(voxels)
  }
  if (is_cifti(grid) && is_cifti(other) && grid$dim == other$dim) {
    positions <- matching_columns(grid, other)
    if (!anyNA(positions) && !anyDuplicated(positions)) {
      return(positions[voxels])
    }
  }
  positions <- same_points(grid, other)
  if (!is.null(positions)) {
    return(positions[voxels])
  }
  abort_input(c(
    "{label} is not on the grid of the data.",
    x = "{difference}",
    i = "Resample it to that grid."
  ))
}

# The position in `other` of every voxel of `grid`, or NULL if they differ.
same_points <- function(grid, other) {
  if (
    !has_orientation(grid) ||
      !has_orientation(other) ||
      grid_size(grid) != grid_size(other)
  ) {
    return(NULL)
  }
  found <- locate(arrayInd(seq_len(grid_size(grid)), grid$dim) - 1, grid, other)
  index <- round(found)
  positions <- drop(index %*% cumprod(c(1, other$dim[1:2]))) + 1
  same <- max(abs(found - index)) <= grid_tolerance &&
    all(index >= 0, t(index) < other$dim) &&
    !anyDuplicated(positions)
  if (same) positions
}
