# A run's timeline, from its header and the files beside it.

# `tr` is the user's, or NULL. Gives the `timeline`, and the cleaning `options`
# of the study that wrote the run, if one did.
read_timeline <- function(source, tr) {
  sidecars <- source_sidecars(source)
  written <- written_timeline(sidecars, source)
  timeline <- written$timeline %||% new_timeline(source$n_volumes)
  in_sidecar <- if (is.null(tr)) sidecar_tr(sidecars)
  stated <- tr %||% in_sidecar %||% source$tr
  if (is_plausible_tr(stated)) {
    timeline$tr <- stated
    timeline$tr_source <- if (!is.null(tr)) {
      "argument"
    } else if (!is.null(in_sidecar)) {
      "sidecar"
    } else {
      "header"
    }
  } else if (isTRUE(stated > 0)) {
    timeline$stated_tr <- stated
  }
  if (is.null(written)) {
    # Slice timing correction moves each volume to a time within its repetition,
    # which fMRIPrep records.
    starts <- lapply(sidecars, \(fields) fields[["StartTime"]])
    timeline$start <- Find(is_number, c(starts, source$start)) %||% 0
    timeline <- without_xcpd_outliers(timeline, source)
  }
  timeline$events <- kept_events(source[["events"]])
  list(timeline = timeline, options = written$options)
}

# Sidecars ------------------------------------------------------------------

read_sidecar <- function(path) {
  require_size(require_file(path), max_table_bytes)
  fields <- tryCatch(
    jsonlite::read_json(path),
    error = function(e) abort_file(path, "it is not valid JSON")
  )
  if (is.list(fields)) fields else list()
}

sidecar_or_error <- function(path) {
  tryCatch(read_sidecar(path), neuroica_error = identity)
}

# Where BIDS puts the sidecar of an image.
sidecar_path <- function(path) {
  paste0(sub("\\.[dp]tseries$", "", without_suffix(path)), ".json")
}

# The fields of a source's sidecars, by path: the one that it was given, then
# those beside it. One that cannot be read gives its error, which matters only
# if the repetition time depends on it.
source_sidecars <- function(source) {
  beside <- if (!is.null(source$path)) {
    plain <- sub("\\.[dp]tseries(\\.nii)$", "\\1", source$path)
    vapply(unique(c(source$path, plain)), companion, "", "json")
  }
  # XCP-D states the timing of region series only beside their image.
  if (isTRUE(is_xcpd_series(source$path %||% ""))) {
    beside <- c(beside, scan_file(source$path, "_desc-denoised_bold\\.json$"))
  }
  paths <- as.character(unique(c(source$sidecar, beside[!is.na(beside)])))
  lapply(rlang::set_names(paths), sidecar_or_error)
}

timing_keys <- c("RepetitionTime", "VolumeTiming")

# NULL if no sidecar tells, and NA if the volumes come at uneven times.
sidecar_tr <- function(sidecars) {
  for (path in names(sidecars)) {
    fields <- sidecars[[path]]
    if (rlang::is_error(fields)) {
      stop(fields)
    }
    tr <- fields[["RepetitionTime"]]
    if (is_plausible_tr(tr)) {
      return(as.double(tr))
    }
    if (!is.null(tr)) {
      abort_file(
        path,
        paste("its RepetitionTime must be in seconds, and is", describe(tr)),
        "Correct it, or give {.arg tr}."
      )
    }
    if (!is.null(fields[["VolumeTiming"]])) {
      return(NA_real_)
    }
  }
  NULL
}

# XCP-D ---------------------------------------------------------------------

is_xcpd_run <- function(paths) {
  grepl("_desc-(denoised|residual|interpolated)", basename(paths)) |
    is_xcpd_series(paths)
}

is_xcpd_series <- function(paths) {
  grepl("_(seg|atlas)-.*_timeseries\\.(tsv|ptseries\\.nii)$", basename(paths))
}

# XCP-D flags volumes of high motion in *_outliers.tsv. Its "linc" mode leaves
# them out of the image, and its other modes interpolate them, which makes no
# data. Dummy volumes are in neither file, and its quality table counts them.
without_xcpd_outliers <- function(timeline, source) {
  path <- if (isTRUE(is_xcpd_run(source$path %||% ""))) {
    scan_file(source$path, "_outliers\\.tsv$")
  }
  if (is.null(path)) {
    return(timeline)
  }
  column <- \(path, name) {
    as_numbers(table_column(read_table(path), name, path), name)
  }
  flags <- column(path, "framewise_displacement")
  good <- which(flags == 0)
  if (!source$n_volumes %in% c(length(flags), length(good))) {
    abort_input(
      "{source$label} has {source$n_volumes} volumes, and {.file {path}} keeps
       {length(good)} of {length(flags)}. They are not from one analysis."
    )
  }
  quality <- scan_file(source$path, "_desc-linc_qc\\.tsv$")
  dummies <- if (!is.null(quality)) read_table(quality)[["num_dummy_volumes"]]
  dummies <- if (is_count(dummies)) as.integer(dummies) else 0L
  is_whole <- source$n_volumes == length(flags)
  timeline$n_scanned <- dummies + length(flags)
  timeline$scanned <- dummies + if (is_whole) seq_along(flags) else good
  if (is_whole) cleaned_timeline(timeline, good) else timeline
}

# The file beside `path` whose name ends so and is of the same scan, or NULL.
scan_file <- function(path, ending) {
  paths <- dir(dirname(path), ending, full.names = TRUE)
  own <- pair_identities(
    path_identity(path),
    path_identity(paths),
    within_scan,
    within_scan
  )[[1]]
  if (length(own) > 0) paths[own[1]]
}
