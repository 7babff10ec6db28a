# The events of the runs that find_runs() lists. Pipelines leave them in the raw
# dataset.

# A path or NA for each of the `runs`. `files` are those of their own `folder`.
run_events_files <- function(runs, files, folder, raw) {
  found <- inherited_events(runs, files)
  for (dataset in raw_datasets(folder, raw)) {
    lacking <- is.na(found)
    if (any(lacking)) {
      found[lacking] <- rlang::try_fetch(
        inherited_events(runs[lacking, ], bids_files(dataset)),
        # A fault in a dataset that nobody asked for must not hide the runs.
        neuroica_input_error = \(e) if (is.null(raw)) NA else rlang::zap()
      )
    }
  }
  found
}

# Where the raw dataset may be: as the user or the derivatives' description
# says, within the derivatives as DataLad has it, or around them as BIDS has it.
raw_datasets <- function(folder, raw) {
  if (!is.null(raw)) {
    if (!dir.exists(check_path(raw, "raw"))) {
      abort_input("There is no folder {.file {raw}}.")
    }
    return(normalizePath(raw, "/"))
  }
  description <- file.path(folder, "dataset_description.json")
  fields <- if (file.exists(description)) sidecar_or_error(description)
  links <- fields[["DatasetLinks"]]
  link <- if (is.list(links) && rlang::is_string(links[["raw"]])) {
    sub("^file://", "", links[["raw"]])
  }
  above <- c(folder, dirname(folder))
  places <- c(
    dirname(above[basename(above) == "derivatives"]),
    file.path(folder, "sourcedata", "raw"),
    # A container's own path, such as /data, is another dataset here.
    if (!is.null(link) && !grepl("^/[^/]*/?$", link)) {
      if (xfun::is_abs_path(link)) link else file.path(folder, link)
    }
  )
  unique(normalizePath(places[dir.exists(places)], "/"))
}

# By BIDS's inheritance the file with the most of a run's entities is the run's,
# unless it is the very file of another scan, which lacks the rest too.
inherited_events <- function(runs, files) {
  fits <- companions(
    runs,
    files,
    "events",
    entity_keys,
    c("subject", entity_keys),
    within_scan
  )
  scans <- function(table) {
    keys <- setdiff(entity_keys, within_scan)
    row_keys(lapply(keys, \(key) canonical_id(entity_values(table, key))))
  }
  paths <- vapply(fits, \(own) if (length(own) == 1) own else NA_character_, "")
  owners <- scans(files)[match(paths, files$path)]
  is_borrowed <- owners != scans(runs) &
    owners %in% scans(files)[files$kind == "bold"]
  replace(paths, which(is_borrowed), NA)
}
