# Writes `rows(i)`, volumes x voxels of `space`, to `paths[i]`. No file gets its
# name until all are whole.
write_images <- function(paths, rows, space, overwrite) {
  require_volume(space$grid)
  require_writable(paths, overwrite)
  drafts <- tempfile(rep(".neuroica-", length(paths)), dirname(paths))
  on.exit(unlink(drafts, expand = FALSE))
  for (i in seq_along(paths)) {
    write_image(drafts[i], rows(i), space, paths[i])
  }
  renamed <- suspendInterrupts(suppressWarnings(file.rename(drafts, paths)))
  if (!all(renamed)) {
    abort_input("Can't write {.file {paths[!renamed]}}: renaming failed.")
  }
  invisible(paths)
}

require_writable <- function(paths, overwrite) {
  folders <- paths[dir.exists(paths)]
  if (length(folders) > 0) {
    abort_input("Can't write {.file {folders[1]}}: it is a folder.")
  }
  existing <- paths[file.exists(paths)]
  if (!overwrite && length(existing) > 0) {
    abort_input(c(
      "{.file {existing}} already exist{?s/}.",
      i = "Choose another path, or let {.fn write_maps} replace files with
           {.code overwrite = TRUE}."
    ))
  }
  for (folder in unique(dirname(paths))) {
    dir.create(folder, showWarnings = FALSE, recursive = TRUE)
    if (!dir.exists(folder)) {
      abort_input("Can't make the folder {.file {folder}}.")
    }
  }
}

# Maps are 0 outside the mask, unless they say otherwise.
outside_value <- function(rows) attr(rows, "outside") %||% 0

# Writes to `draft` what belongs at `path`.
write_image <- function(draft, rows, space, path) {
  grid <- space$grid
  fields <- grid$fields %||% list(pixdim = rep(1, 8))
  image <- list(
    header = float_header_bytes(fields, image_dim(grid, nrow(rows))),
    volumes = rows,
    voxels = space$voxels,
    outside = outside_value(rows),
    grid_size = grid_size(grid),
    gzip = has_suffix(path, "\\.gz$")
  )
  core(cpp_write_image, image, enc2native(draft), enc2native(path))
}
