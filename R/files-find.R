# Files that a saved object names may have moved with their project.

# The places where `path` may be now, likeliest first: where it was, and then
# each of its endings below the working directory or a folder above that. The
# caller must check a file's content.
moved_paths <- function(path) {
  parts <- strsplit(path, "/", fixed = TRUE)[[1]]
  parts <- parts[nzchar(parts)]
  endings <- vapply(
    seq_along(parts),
    \(i) paste(parts[i:length(parts)], collapse = "/"),
    ""
  )
  # A script may run in a project's folder of code or reports.
  folders <- unique(Reduce(
    \(folder, i) dirname(folder),
    1:2,
    getwd(),
    accumulate = TRUE
  ))
  places <- unique(c(path, t(outer(folders, endings, file.path))))
  places[file.exists(places)]
}

# Where the file with this `checksum` is, or NULL.
find_file <- function(path, checksum) {
  has_content <- \(place) {
    !dir.exists(place) &&
      file.access(place, 4) == 0 &&
      file_checksum(place) == checksum
  }
  if (file.exists(path) && has_content(path)) {
    path
  } else {
    Find(has_content, setdiff(moved_paths(path), path))
  }
}

file_stamps <- function(paths) {
  if (all(is.na(paths))) {
    return(paths)
  }
  info <- file.info(paths, extra_cols = FALSE)
  stamps <- sprintf("%.0f %.6f", info$size, as.double(info$mtime))
  replace(stamps, is.na(paths), NA)
}

# A file of maps is read once for each component, and need not be hashed again
# while its size and times stay the same.
file_checksum <- function(path) {
  state <- paste(
    path,
    file_stamps(path),
    sprintf("%.6f", file.info(path)$ctime)
  )
  session$checksums <- session$checksums %||% new.env(parent = emptyenv())
  rlang::env_cache(
    session$checksums,
    rlang::hash(state),
    rlang::hash_file(path)
  )
}
