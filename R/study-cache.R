# Runs as files. In a cache a file is named by the hash of all that went into
# it, and then by the hash of its own content. It gets that name only when it is
# whole. So no entry is stale or partial, and processes may share a cache.

# Raise this when a run's file or its computation changes.
store_version <- 1L

open_cache <- function(folder) {
  make_folder(folder)
  # A killed process leaves its drafts. Younger ones may still be in use.
  drafts <- dir(folder, "^\\.neuroica-", all.files = TRUE, full.names = TRUE)
  age <- difftime(Sys.time(), file.mtime(drafts), units = "days")
  unlink(drafts[which(age > 1)], expand = FALSE)
  folder
}

run_files <- function(sources, setting, folder, is_cache) {
  keys <- if (is_cache) {
    vapply(sources, run_key, "", setting)
  } else {
    seq_along(sources)
  }
  entries <- dir(folder, "\\.run$")
  files <- vapply(keys, cached_file, "", folder, entries, USE.NAMES = FALSE)
  wanted <- which(is.na(files))
  volumes <- vapply(
    sources[wanted],
    \(s) length(s$cleaning$kept %||% seq_len(s$n_volumes)),
    0L
  )
  require_space(stored_bytes(setting, sum(volumes), 1 / 5), folder)
  # An interrupt loses the batch at hand, and each batch ends with idle threads.
  size <- if (has_workers()) {
    1
  } else {
    engine_info()$threads * if (is_cache) 2 else 10
  }
  batches <- lapply(in_chunks(wanted, size), \(i) {
    list(sources = sources[i], keys = keys[i])
  })
  files[wanted] <- unlist(on_workers(
    batches,
    store_batch,
    setting,
    folder,
    is_cache,
    stage = "Reading runs"
  ))
  if (!all(file.exists(files))) {
    abort_input(c(
      "The runs stored in {.file {folder}} are not there.",
      i = "Give {.arg cache} a folder that all workers share."
    ))
  }
  files
}

run_key <- function(source, setting) {
  parts <- lapply(source$parts, function(part) {
    if (!is.null(part$path)) {
      part$path <- source$checksums[[part$path]]
    }
    part
  })
  inputs <- list(
    parts,
    source$matrix,
    source$order,
    source$removals,
    source$cleaning[c("kept", "confounds", "cosines", "drop")],
    unname(source$checksums),
    setting
  )
  # Version 2 of R's format does not depend on how a vector is held.
  rlang::hash(serialize(
    list(store_version, .Platform$endian, inputs),
    NULL,
    version = 2
  )[-(1:14)])
}

cached_file <- function(key, folder, entries) {
  for (path in file.path(
    folder,
    entries[startsWith(entries, paste0(key, "-"))]
  )) {
    if (identical(path, entry_path(folder, key, path))) {
      return(path)
    }
    unlink(path, expand = FALSE)
  }
  NA_character_
}

entry_path <- function(folder, key, content) {
  file.path(folder, paste0(key, "-", rlang::hash_file(content), ".run"))
}

store_batch <- function(batch, setting, folder, is_cache) {
  drafts <- draft_paths(rep(folder, length(batch$keys)))
  on.exit(unlink(drafts, expand = FALSE))
  prepare_runs(batch$sources, setting, drafts)
  paths <- if (is_cache) {
    entry_path(folder, batch$keys, drafts)
  } else {
    file.path(folder, paste0(batch$keys, ".run"))
  }
  publish(drafts, paths)
}

source_files <- function(source) {
  parts <- c(source$parts, source$mask$parts)
  unique(unlist(lapply(parts, \(part) part$path)))
}

file_stamps <- function(paths) {
  paste(file.size(paths), as.double(file.mtime(paths)))
}

# Checksums, unlike times, survive a copy to another machine.
with_checksums <- function(source) {
  files <- source_files(source)
  if (!is.null(files)) {
    source$stamps <- file_stamps(files)
    source$checksums <- stats::setNames(rlang::hash_file(files), files)
  }
  source
}

verified <- function(source) {
  lapply(source_files(source), require_file)
  now <- with_checksums(source)
  abort_if_changed(source, now$checksums != source$checksums)
  now
}

# What was decoded must be what was hashed.
require_untouched <- function(source) {
  if (!is.null(source$stamps)) {
    abort_if_changed(source, file_stamps(source_files(source)) != source$stamps)
  }
}

abort_if_changed <- function(source, changed) {
  if (any(changed)) {
    abort_input(c(
      "{.file {source_files(source)[changed][1]}} has changed since the study
       was made.",
      i = "Call {.fn fmri_study} again."
    ))
  }
}
