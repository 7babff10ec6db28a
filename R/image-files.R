# From a path to the files of an image, and what can be checked without
# decoding them.

image_suffix <- "\\.(nii|hdr|img)(\\.gz)?$"

nifti_suffix <- "\\.nii(\\.gz)?$"

without_suffix <- function(path) sub(image_suffix, "", path, ignore.case = TRUE)

has_suffix <- function(path, pattern) grepl(pattern, path, ignore.case = TRUE)

# Only the folder is resolved: a link, as git-annex makes them, must keep its
# place beside its sidecar and the other half of its pair.
absolute_path <- function(path) {
  folder <- normalizePath(dirname(path), winslash = "/", mustWork = FALSE)
  file.path(folder, basename(path))
}

abort_file <- function(path, reason, hint = NULL) {
  abort_input(c("Can't read {.file {path}}: {reason}.", i = hint))
}

fetch_hint <- "Fetch it with {.code git lfs pull} or {.code datalad get}."

require_file <- function(path) {
  if (dir.exists(path)) {
    abort_file(path, "it is a folder")
  }
  if (!file.exists(path)) {
    if (grepl("annex", Sys.readlink(path), fixed = TRUE)) {
      abort_file(path, "it is a git-annex link with no content", fetch_hint)
    }
    abort_file(path, "it does not exist")
  }
  if (file.access(path, 4) != 0) {
    abort_file(path, "permission is denied")
  }
  start <- first_bytes(path, 24)
  pointer <- "^(version https://git-lfs|/annex/objects|(\\.\\./)*\\.git/annex)"
  if (length(grepRaw(pointer, start)) > 0) {
    abort_file(path, "it is a Git LFS or git-annex pointer", fetch_hint)
  }
  path
}

first_bytes <- function(path, n, gzip = FALSE) {
  con <- if (gzip) gzfile(path, "rb") else file(path, "rb", raw = TRUE)
  on.exit(close(con))
  readBin(con, "raw", n)
}

is_gzip <- function(path) {
  # A bare .img starts with a voxel, which may look like gzip's two bytes.
  !has_suffix(path, "\\.img$") &&
    identical(first_bytes(path, 2), as.raw(c(0x1f, 0x8b)))
}

# The file of that type beside `path`, in either case, and by preference
# compressed as `path` is. NA if there is none.
companion <- function(path, type) {
  zips <- c("", ".gz", ".GZ")
  if (has_suffix(path, "\\.gz$")) {
    zips <- rev(zips)
  }
  suffixes <- outer(paste0(".", c(type, toupper(type))), zips, paste0)
  candidates <- paste0(without_suffix(path), suffixes)
  candidates[file.exists(candidates)][1]
}

image_files <- function(path) {
  path <- require_file(absolute_path(path))
  if (!has_suffix(path, "\\.(hdr|img)(\\.gz)?$")) {
    return(list(header = path, values = path))
  }
  is_header <- has_suffix(path, "\\.hdr(\\.gz)?$")
  type <- if (is_header) "img" else "hdr"
  other <- companion(path, type)
  if (is.na(other)) {
    abort_file(path, paste0("there is no .", type, " file beside it"))
  }
  require_file(other)
  if (is_header) {
    list(header = path, values = other)
  } else {
    list(header = other, values = path)
  }
}

read_header <- function(path) {
  bytes <- tryCatch(
    first_bytes(path, 540, is_gzip(path)),
    warning = function(w) raw(),
    error = function(e) raw()
  )
  parse_header(bytes) %||%
    abort_file(path, "it is truncated, corrupt, or no NIfTI or Analyze image")
}

# Deflate compresses by at most 1032 to 1, so a header that claims more than
# that is refused before anything is allocated.
require_bytes <- function(path, n) {
  size <- file.size(path)
  if (n > size * if (is_gzip(path)) 1032 else 1) {
    abort_file(
      path,
      sprintf(
        "it is truncated or corrupt. Its header needs %.0f bytes, not %.0f",
        n,
        size
      )
    )
  }
}

read_sidecar <- function(path) {
  require_size(require_file(path), max_table_bytes)
  fields <- tryCatch(
    jsonlite::read_json(path),
    error = function(e) abort_file(path, "it is not valid JSON")
  )
  if (is.list(fields)) fields else list()
}
