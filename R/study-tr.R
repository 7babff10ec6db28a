# Each run's repetition time, and where it came from.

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

repetition_times <- function(sources, tr) {
  if (!is.null(tr)) {
    return(new_table(
      tr = check_tr(tr, length(sources)),
      tr_source = "argument"
    ))
  }
  sidecar <- vapply(sources, sidecar_tr, 0)
  header <- vapply(sources, \(source) source$tr, 0)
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
