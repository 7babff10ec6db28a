# What every reader checks of a file first.

has_suffix <- function(path, pattern) grepl(fold_case(pattern), fold_case(path))

# Only the folder is resolved: a link, as git-annex makes them, must keep its
# place beside its sidecar and the other half of its pair.
absolute_path <- function(path) {
  folder <- normalizePath(dirname(path), winslash = "/", mustWork = FALSE)
  file.path(folder, basename(path))
}

abort_file <- function(path, reason, hint = NULL, abort = abort_input) {
  abort(c("Can't read {.file {path}}: {reason}.", i = hint))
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
