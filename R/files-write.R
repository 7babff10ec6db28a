# Every file is written as a draft beside its place, and then renamed.

# Calls write(i, draft) for each path. No file gets its name until all are
# whole.
write_files <- function(paths, write, overwrite) {
  require_writable(paths, check_flag(overwrite, "overwrite"))
  drafts <- draft_paths(dirname(paths))
  on.exit(unlink(drafts, expand = FALSE))
  for (i in seq_along(paths)) {
    write(i, drafts[i])
  }
  invisible(publish(drafts, paths))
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
      i = "Choose another path, or replace files with {.code overwrite = TRUE}."
    ))
  }
  lapply(unique(dirname(paths)), make_folder)
}

# R only warns of a full disk, so the file's size decides. `name` is what an
# error calls the file.
write_bytes <- function(bytes, draft, name) {
  try(suppressWarnings(writeBin(bytes, draft)), silent = TRUE)
  if (!isTRUE(file.size(draft) == length(bytes))) {
    abort_input(c(
      "Can't write {format_bytes(length(bytes))} to {.file {name}}.",
      i = "Is the disk full, or the folder read-only?"
    ))
  }
}

write_text <- function(lines, draft, name) {
  text <- paste0(enc2utf8(lines), "\n", collapse = "")
  write_bytes(charToRaw(text), draft, name)
}

make_folder <- function(folder) {
  dir.create(folder, showWarnings = FALSE, recursive = TRUE)
  if (!dir.exists(folder)) {
    abort_input("Can't make the folder {.file {folder}}.")
  }
}

# tempfile() knows the process, but not the machine.
draft_paths <- function(folders) {
  machine <- substr(rlang::hash(Sys.info()[["nodename"]]), 1, 8)
  tempfile(rep(paste0(".neuroica-", machine), length(folders)), folders)
}

publish <- function(drafts, paths) {
  renamed <- suspendInterrupts(suppressWarnings(file.rename(drafts, paths)))
  if (!all(renamed)) {
    abort_input("Can't write {.file {paths[!renamed]}}: renaming failed.")
  }
  paths
}
