# A folder of results is written as a draft, and gets its name when it is whole.
# It lists its own files, so that a later call replaces those and no others.

own_list <- ".neuroica"

# A folder that exists may be a mount point, which can't be renamed. So the
# draft's files are moved into it one by one, and meanwhile this lists the old
# and the new. A folder that has it was cut short, and holds nothing to keep.
unfinished_list <- ".neuroica.unfinished"

# Calls write(draft), which fills a folder. `mark` is the file that tells other
# programs that the folder is whole: it goes first, and comes last.
write_folder <- function(folder, write, overwrite, mark) {
  require_free_folder(folder, overwrite, mark)
  home <- if (dir.exists(folder)) folder else dirname(folder)
  made <- missing_folders(home)
  draft <- draft_paths(home)
  on.exit({
    unlink(draft, recursive = TRUE, expand = FALSE)
    remove_if_empty(made)
  })
  remove_old_drafts(home)
  make_folder(draft)
  write(draft)
  files <- sort_text(dir(draft, all.files = TRUE, recursive = TRUE))
  write_text(files, file.path(draft, own_list), folder)
  # Another process may have written there meanwhile.
  require_free_folder(folder, overwrite, files)
  if (dir.exists(folder)) {
    suspendInterrupts(move_into(folder, draft, files, mark))
  } else {
    publish(draft, folder)
  }
  invisible(folder)
}

# An error, unless these `files` may and can be written in the folder.
require_free_folder <- function(folder, overwrite, files) {
  require_folder_writable(folder)
  ours <- own_files(folder)
  is_cut_short <- file.exists(file.path(folder, unfinished_list))
  # Hidden files are no results, and an empty disk has a lost+found.
  present <- setdiff(dir(folder), "lost+found")
  if (!overwrite && !is_cut_short && length(present) > 0) {
    abort_write(c(
      "{.file {folder}} {if (length(ours) > 0) 'already holds results' else
       'is not empty'}.",
      i = "Choose another folder, or use {.code overwrite = TRUE}, which
           replaces earlier results and leaves other files."
    ))
  }
  paths <- file.path(folder, files)
  above <- file.path(folder, folders_of(files))
  foreign <- c(
    paths[dir.exists(paths) | is_taken(paths) & !files %in% ours],
    above[is_taken(above) & !dir.exists(above)]
  )
  if (length(foreign) > 0) {
    abort_write(c(
      "{.file {foreign[1]}} is in the way, and is not one of neuroica's
       results.",
      i = "Choose another folder."
    ))
  }
}

# A link counts, even if it leads nowhere.
is_taken <- function(paths) {
  file.exists(paths) | !Sys.readlink(paths) %in% c("", NA)
}

# The folder and those above it that do not exist, deepest first.
missing_folders <- function(folder) {
  if (!is_taken(folder) && dirname(folder) != folder) {
    c(folder, missing_folders(dirname(folder)))
  }
}

# Makes nothing.
require_folder_writable <- function(folder) {
  missing <- missing_folders(folder)
  nearest <- if (is.null(missing)) folder else dirname(missing[length(missing)])
  if (!dir.exists(nearest)) {
    abort_write(
      "Can't write to {.file {folder}}: {.file {nearest}} is not a folder."
    )
  }
  if (file.access(nearest, 2) != 0) {
    abort_write(
      "Can't write to {.file {folder}}: {.file {nearest}} is read-only."
    )
  }
}

# An entry that leads out of the folder is none of ours.
own_files <- function(folder) {
  lists <- file.path(folder, c(own_list, unfinished_list))
  files <- unlist(lapply(
    lists[utils::file_test("-f", lists)],
    readLines,
    warn = FALSE
  ))
  files <- grep(
    "^[A-Za-z0-9._/+-]+$",
    files,
    value = TRUE,
    perl = TRUE,
    useBytes = TRUE
  )
  unique(files[!grepl("^/|(^|/)\\.\\.(/|$)", files)])
}

# The folders that hold these relative paths, at any depth, deepest first.
folders_of <- function(files) {
  folders <- setdiff(dirname(files), ".")
  if (length(folders) == 0) {
    return(character())
  }
  unique(c(folders, folders_of(folders)), fromLast = TRUE)
}

move_into <- function(folder, draft, files, mark) {
  inside <- \(names) file.path(folder, names)
  old <- own_files(folder)
  both <- file.path(draft, unfinished_list)
  write_text(union(old, files), both, folder)
  publish(both, inside(unfinished_list))
  stale <- inside(c(intersect(mark, old), setdiff(old, files)))
  unlink(stale, expand = FALSE)
  if (any(utils::file_test("-f", stale))) {
    abort_write("Can't remove the earlier results from {.file {folder}}.")
  }
  remove_if_empty(inside(folders_of(old)))
  lapply(inside(folders_of(files)), make_folder)
  for (names in list(setdiff(files, mark), own_list, mark)) {
    publish(file.path(draft, names), inside(names))
  }
  unlink(inside(unfinished_list), expand = FALSE)
}

remove_if_empty <- function(folders) {
  for (folder in folders) {
    is_plain <- dir.exists(folder) && Sys.readlink(folder) %in% c("", NA)
    if (is_plain && length(dir(folder, all.files = TRUE, no.. = TRUE)) == 0) {
      # Unlike unlink(), this fails if a file has come since.
      suppressWarnings(file.remove(folder))
    }
  }
}
