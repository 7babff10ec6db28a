# Every file is written as a draft beside its place, and then renamed.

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
