# From a header's fields to a volume's grid.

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
  volume_grid(dim, affine, fields)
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
