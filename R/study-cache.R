# Runs as files. In a cache a file is named by the hash of all that went into
# it, and then by the hash of its own content. It gets that name only when it is
# whole. So no entry is stale or partial, and processes may share a cache.

# Raise this when the computation of a run changes.
store_version <- 1L

open_cache <- function(folder) {
  make_folder(folder)
  remove_old_drafts(folder)
  folder
}

# Where a saved study's cache is now, or NULL. One that is gone is made anew,
# if `remake`, unless the folder that held it is gone too.
find_cache <- function(folder, remake = TRUE) {
  if (is.null(folder)) {
    return(NULL)
  }
  if (!dir.exists(folder)) {
    has_runs <- \(place) length(dir(place, "\\.run$")) > 0
    folder <- Find(has_runs, moved_paths(folder)) %||%
      if (remake && dir.exists(dirname(folder))) folder
  }
  if (!is.null(folder)) open_cache(folder)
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
  volumes <- vapply(sources[wanted], \(s) length(s$timeline$kept), 0L)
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

# The layout of what is hashed is part of the store's version: any change to it
# makes every cache start again.
run_key <- function(source, setting) {
  timeline <- source$timeline
  # The rest of a grid's fields follow from these.
  stated <- names(setting$grid) %in%
    c("dim", "affine", "fields", "names", "cifti")
  if (!is.null(setting$fwhm) && is.null(source[["meshes"]])) {
    setting$meshes <- unlist(lapply(setting$grid$meshes, \(mesh) mesh$hash))
  }
  setting$grid <- unclass(setting$grid)[stated]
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
    if (length(timeline$removals) > 0) lapply(timeline$removals, `[`, 1:4),
    cleaning_key(timeline, typeof(source$n_volumes)),
    unname(source$checksums),
    setting
  )
  cache_key(inputs)
}

# Version 2 of R's format does not depend on how a vector is held.
cache_key <- function(inputs) {
  rlang::hash(serialize(
    list(store_version, .Platform$endian, inputs),
    NULL,
    version = 2
  )[-(1:14)])
}

cleaning_key <- function(timeline, count_type) {
  removed <- count_removed(timeline$removals)
  if (timeline$freedom + removed == length(timeline$scanned) - 1) {
    return(NULL)
  }
  key <- list(
    kept = as.vector(timeline$kept, count_type),
    confounds = timeline$confounds,
    cosines = timeline$cosines,
    drop = as.vector(timeline$drop, count_type)
  )
  is_whole <- length(timeline$scanned) == timeline$n_scanned
  if (is_whole && is.null(timeline$earlier)) {
    return(key)
  }
  c(key, unclass(timeline)[c("scanned", "earlier", "spent")])
}

cached_file <- function(key, folder, entries, suffix = ".run") {
  for (path in file.path(
    folder,
    entries[startsWith(entries, paste0(key, "-"))]
  )) {
    if (identical(path, entry_path(folder, key, path, suffix))) {
      return(path)
    }
    unlink(path, expand = FALSE)
  }
  NA_character_
}

entry_path <- function(folder, key, content, suffix = ".run") {
  file.path(folder, paste0(key, "-", rlang::hash_file(content), suffix))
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

# A list of `n` small values, which a cache keeps beside its runs. `key(i)` is
# all that goes into one, and `compute(wanted)` makes those that are not there.
cached_values <- function(n, cache, key, compute) {
  if (is.null(cache)) {
    return(compute(seq_len(n)))
  }
  keys <- vapply(seq_len(n), \(i) cache_key(key(i)), "")
  files <- vapply(keys, cached_file, "", cache, dir(cache, "\\.rds$"), ".rds")
  values <- vector("list", n)
  values[!is.na(files)] <- lapply(files[!is.na(files)], readRDS)
  wanted <- which(is.na(files))
  values[wanted] <- if (length(wanted) > 0) compute(wanted)
  for (i in wanted) {
    write_entry(values[[i]], cache, keys[i], ".rds")
  }
  values
}

# Gives the entry's path.
write_entry <- function(value, cache, key, suffix) {
  draft <- draft_paths(cache)
  on.exit(unlink(draft, expand = FALSE))
  write_bytes(serialize(value, NULL, version = 2), draft, cache)
  publish(draft, entry_path(cache, key, draft, suffix))
}

# NULL if there is none, or if another process removes it meanwhile.
read_entry <- function(cache, key, suffix) {
  entries <- dir(cache, paste0("\\", suffix, "$"))
  tryCatch(
    {
      path <- cached_file(key, cache, entries, suffix)
      if (!is.na(path)) suppressWarnings(readRDS(path))
    },
    error = \(e) NULL
  )
}
