# Images as files. The grid's methods know the format.

# Writes `rows(i)`, volumes x voxels of `space`, to `paths[i]`.
write_images <- function(paths, rows, space, overwrite, kind = "scalar") {
  lapply(paths, require_format, grid = space$grid, kind = kind)
  write <- \(i, draft) write_image(draft, rows(i), space, paths[i])
  write_files(paths, write, overwrite)
}

# Maps are 0 outside the mask, unless they say otherwise.
outside_value <- function(rows) attr(rows, "outside") %||% 0

# Writes to `draft` what belongs at `path`.
write_image <- function(draft, rows, space, path) {
  image <- encoded_image(space$grid, rows, space$voxels)
  image$outside <- outside_value(rows)
  image$gzip <- has_suffix(path, "\\.gz$")
  core(cpp_write_image, image, enc2native(draft), enc2native(path))
}
