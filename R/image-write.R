# Writes `rows(i)`, volumes x voxels of `space`, to `paths[i]`.
write_images <- function(paths, rows, space, overwrite, kind = "scalar") {
  lapply(paths, require_format, space$grid, kind)
  write <- \(i, draft) write_image(draft, rows(i), space, paths[i])
  write_files(paths, write, overwrite)
}

require_format <- function(path, grid, kind) {
  if (!is_cifti(grid)) {
    require_volume(grid)
    if (has_suffix(path, "\\.[dp](scalar|tseries|label)\\.nii$")) {
      abort_input(
        "{.file {path}} names a CIFTI file, and the data are volumes."
      )
    }
  } else if (!endsWith(tolower(path), image_suffix_for(grid, kind))) {
    abort_input(
      "CIFTI data need a path that ends in {image_suffix_for(grid, kind)}."
    )
  }
}

# Maps are 0 outside the mask, unless they say otherwise.
outside_value <- function(rows) attr(rows, "outside") %||% 0

# Writes to `draft` what belongs at `path`.
write_image <- function(draft, rows, space, path) {
  image <- if (is_cifti(space$grid)) {
    cifti_image(rows, space)
  } else {
    nifti_image(rows, space)
  }
  image$outside <- outside_value(rows)
  image$gzip <- has_suffix(path, "\\.gz$")
  core(cpp_write_image, image, enc2native(draft), enc2native(path))
}

nifti_image <- function(rows, space) {
  grid <- space$grid
  grid$fields <- grid$fields %||% list(pixdim = rep(1, 8), xyzt_units = 0)
  fields <- with_tr(grid, attr(rows, "tr") %||% NA)$fields
  list(
    header = float_header_bytes(fields, image_dim(grid, nrow(rows))),
    volumes = rows,
    voxels = space$voxels,
    grid_size = grid_size(grid)
  )
}

# Its maps vary fastest, so to the core they are all one volume.
cifti_image <- function(rows, space) {
  k <- nrow(rows)
  list(
    header = cifti_header_bytes(
      space$grid,
      as.character(component_labels(rows)),
      attr(rows, "tr")
    ),
    volumes = matrix(rows, 1),
    voxels = c(outer(seq_len(k), k * (space$voxels - 1L), `+`)),
    grid_size = k * grid_size(space$grid)
  )
}
