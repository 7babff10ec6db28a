# Every file is written as a draft beside its place, and then renamed.

# Calls write(i, draft) for each path. No file gets its name until all are
# whole.
write_files <- function(paths, write, overwrite) {
  require_writable(paths, check_flag(overwrite, "overwrite"))
  local_plain_numbers()
  lapply(unique(dirname(paths)), remove_old_drafts)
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
    abort_write("Can't write {.file {folders[1]}}: it is a folder.")
  }
  existing <- paths[file.exists(paths)]
  if (!overwrite && length(existing) > 0) {
    abort_write(c(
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
    abort_write(c(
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
    abort_write("Can't make the folder {.file {folder}}.")
  }
}

# A draft's name tells the machine and the process that are writing it.
draft_prefix <- function() {
  paste0(
    ".neuroica-",
    substr(rlang::hash(Sys.info()[c("nodename", "user")]), 1, 8),
    "-"
  )
}

draft_paths <- function(folders) {
  tempfile(
    rep(paste0(draft_prefix(), Sys.getpid(), "-"), length(folders)),
    folders
  )
}

# A killed process leaves its drafts. Of another machine's processes nothing is
# known, so their drafts go only after a day.
remove_old_drafts <- function(folder) {
  drafts <- dir(folder, "^\\.neuroica-", all.files = TRUE, full.names = TRUE)
  if (length(drafts) == 0) {
    return(invisible())
  }
  is_old <- difftime(Sys.time(), file.mtime(drafts), units = "days") > 1
  # Signal 0 only asks whether a process exists. On Windows it would end it.
  own <- which(
    startsWith(basename(drafts), draft_prefix()) & .Platform$OS.type == "unix"
  )
  writers <- strtoi(
    sub("^[^-]*-[^-]*-([0-9]*).*", "\\1", basename(drafts[own])),
    10
  )
  is_old[own[!is.na(writers) & !tools::pskill(writers, 0)]] <- TRUE
  unlink(drafts[which(is_old)], recursive = TRUE, expand = FALSE)
}

publish <- function(drafts, paths) {
  renamed <- suspendInterrupts(suppressWarnings(file.rename(drafts, paths)))
  if (!all(renamed)) {
    abort_write("Can't write {.file {paths[!renamed]}}: renaming failed.")
  }
  paths
}
