# When each run's volumes were taken, and what says so.

# Anything longer is milliseconds taken for seconds.
is_plausible_tr <- function(tr) is_number(tr) && tr > 0 && tr <= 60

read_sidecar <- function(path) {
  require_size(require_file(path), max_table_bytes)
  fields <- tryCatch(
    jsonlite::read_json(path),
    error = function(e) abort_file(path, "it is not valid JSON")
  )
  if (is.list(fields)) fields else list()
}

# The fields of a source's BIDS sidecars, by path: the one that it was given,
# then the one beside it. One that cannot be read gives its error, which matters
# only if the repetition time depends on it.
source_sidecars <- function(source) {
  beside <- if (!is.null(source$path)) {
    plain <- sub("\\.[dp]tseries(\\.nii)$", "\\1", source$path)
    vapply(unique(c(source$path, plain)), companion, "", "json")
  }
  paths <- as.character(unique(c(source$sidecar, beside[!is.na(beside)])))
  lapply(rlang::set_names(paths), sidecar_or_error)
}

sidecar_or_error <- function(path) {
  tryCatch(read_sidecar(path), neuroica_error = identity)
}

timing_keys <- c("RepetitionTime", "VolumeTiming")

# NA if no sidecar tells, and Inf if the volumes come at uneven times.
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
      return(Inf)
    }
  }
  NA_real_
}

# Slice timing correction moves each volume to a time within its repetition,
# which fMRIPrep records.
with_start_time <- function(source, sidecars) {
  starts <- lapply(sidecars, \(fields) fields[["StartTime"]])
  source$start_time <- Find(is_number, starts)
  source
}

check_tr <- function(tr, n_runs) {
  valid <- is.numeric(tr) &&
    length(tr) %in% c(1, n_runs) &&
    all(vapply(tr, is_plausible_tr, NA))
  if (!valid) {
    abort_input(
      "{.arg tr} must be seconds, above 0 and up to 60, for all runs or for
       each, not {describe(tr)}."
    )
  }
  rep_len(as.double(tr), n_runs)
}

repetition_times <- function(sources, sidecars, tr) {
  if (!is.null(tr)) {
    return(new_table(
      tr = check_tr(tr, length(sources)),
      tr_source = "argument"
    ))
  }
  sidecar <- vapply(sidecars, sidecar_tr, 0)
  header <- vapply(sources, \(source) source$tr, 0)
  uneven <- is.infinite(sidecar)
  sidecar[uneven] <- header[uneven] <- NA
  origin <- ifelse(is.na(header), NA_character_, "header")
  new_table(
    tr = ifelse(is.na(sidecar), header, sidecar),
    tr_source = ifelse(is.na(sidecar), origin, "sidecar")
  )
}

# Headers often hold 1 for want of a value, so that alone is not trusted.
is_tr_doubted <- function(runs) {
  is.na(runs$tr) | (runs$tr_source == "header" & runs$tr == 1)
}

trusted_tr <- function(runs, purpose) {
  doubted <- is_tr_doubted(runs)
  if (any(doubted)) {
    first <- which(doubted)[1]
    abort_input(c(
      "{purpose} needs the repetition time. Give it as {.arg tr}.",
      x = if (is.na(runs$tr[first])) {
        "Run {first} has none."
      } else {
        "Run {first} has only its header's 1 s, which is often a placeholder."
      }
    ))
  }
  runs$tr
}
