# The columns of an events table, as BIDS defines them.

# What programs call the condition where they do not write BIDS's `trial_type`.
condition_keys <- c("condition", "stimtype", "stimulustype", "eventtype")

# "NA" may name a condition, so its column is read as it is written.
condition_pattern <- function(column) {
  keys <- c(
    "trialtype",
    condition_keys,
    if (is.character(column)) column_key(column)
  )
  letters <- strsplit(gsub("[^a-z0-9]", "", keys), "", fixed = TRUE)
  spaced <- vapply(letters, paste, "", collapse = "[^a-z0-9]*")
  paste0("^(", paste(spaced, collapse = "|"), ")$")
}

# BIDS's own spelling goes before E-Prime's "TrialType" or "Duration". NULL if
# there is neither.
event_column <- function(table, name, label) {
  found <- intersect(name, names(table))
  if (length(found) == 0) {
    found <- names(table)[column_key(names(table)) == column_key(name)]
  }
  if (length(found) > 1) {
    abort_input(
      "{label} has {.field {found}}, and any may be its {.field {name}}."
    )
  }
  if (length(found) == 1) table_column(table, found, label)
}

# The name of the column that holds the conditions in these tables, or NA.
condition_column <- function(tables) {
  filled <- lapply(tables, \(table) Filter(\(x) !all(is.na(x)), table))
  names <- unique(unlist(lapply(filled, names)))
  if ("trialtype" %in% column_key(names)) {
    return("trial_type")
  }
  known <- names[column_key(names) %in% condition_keys]
  if (length(known) == 1) {
    inform_user(c(
      i = "The events have no {.field trial_type}, so {.field {known}} gives the
           conditions."
    ))
    return(known)
  }
  others <- union(
    known,
    unlist(lapply(filled, \(x) names(Filter(has_kinds, x))))
  )
  others <- others[!column_key(others) %in% unlist(pooling_columns())]
  if (length(others) > 0) {
    abort_input(c(
      "The events have no {.field trial_type}, and {.or {.field {others}}} may
       hold their conditions.",
      i = "Name the column in {.arg condition}, or give {.code condition = NA}
           to take all events as one."
    ))
  }
  NA_character_
}

# Whether a column sorts the rows into a few kinds, as a stimulus's name does
# not.
has_kinds <- function(values) {
  is_text(values) && length(unique(values)) %in% 2:max(2, length(values) %/% 2)
}

event_columns <- function(table, column, label) {
  required <- \(name) {
    event_column(table, name, label) %||% table_column(table, name, label)
  }
  n <- nrow(table)
  modulation <- event_column(table, "modulation", label) %||% rep(1, n)
  list2DF(list(
    onset = as.double(as_numbers(required("onset"), "onset")),
    duration = as.double(as_numbers(required("duration"), "duration")),
    modulation = as.double(as_numbers(modulation, "modulation")),
    condition = if (is.na(column)) rep("task", n) else as_id(required(column))
  ))
}

# The events to model, with the `notes`: how many rows each rule met. The run
# ends at `seconds`.
check_events <- function(events, label, seconds) {
  # Where only some conditions are modulated, the others have no values.
  modulated <- events$condition[!is.na(events$modulation)]
  events$modulation[!events$condition %in% modulated] <- 1
  is_named <- !is.na(events$condition)
  is_placed <- is_named & !is.na(events$onset)
  is_whole <- is_placed & !is.na(events$modulation)
  is_brief <- is_whole & is.na(events$duration)
  events$duration[is_brief] <- 0
  sums <- events$onset + events$duration + events$modulation
  bad <- which(is_whole & !(is.finite(sums) & events$duration >= 0))[1]
  if (!is.na(bad)) {
    abort_input(c(
      "{label} needs finite values, and no duration below 0.",
      x = "Row {bad} has the onset {events$onset[bad]} and the duration
           {events$duration[bad]}."
    ))
  }
  events <- events[is_whole, , drop = FALSE]
  is_repeat <- duplicated(row_keys(lapply(events, as.character)))
  events <- events[!is_repeat, , drop = FALSE]
  require_seconds(events, label, seconds)
  notes <- c(
    unplaced = sum(is_named & !is_placed),
    unweighted = sum(is_placed & !is_whole),
    brief = sum(is_brief),
    repeated = sum(is_repeat),
    late = sum(events$onset >= seconds)
  )
  structure(events, notes = notes)
}

require_seconds <- function(events, label, seconds) {
  if (2 * sum(events$onset >= seconds) > nrow(events)) {
    abort_input(c(
      "{label} has most onsets after the run's end at {seconds} s.",
      i = "Onsets and {.arg tr} must be in seconds."
    ))
  }
  # In milliseconds, even short events outlast the gaps between them many times.
  overlap <- max(0, rowsum(events$duration, events$condition)) / seconds
  if (any(events$duration > 2 * seconds) || overlap > 5) {
    abort_input(c(
      "{label} has a duration of {max(events$duration)}, in a run that ends at
       {seconds} s.",
      i = "Durations must be in seconds, not milliseconds."
    ))
  }
}

report_event_notes <- function(tables, labels) {
  notes <- do.call(rbind, lapply(tables, attr, "notes"))
  words <- c(
    unplaced = "Left out %s with no onset",
    unweighted = "Left out %s with no modulation",
    brief = "Took %s with no duration as brief",
    repeated = "Left out %s with a duplicate in an earlier row",
    late = "The run ends before %s"
  )
  lines <- vapply(
    names(words)[colSums(notes) > 0],
    function(kind) {
      runs <- labels[notes[, kind] > 0]
      paste0(
        sprintf(words[[kind]], count_of(sum(notes[, kind]), "event")),
        if (length(labels) > 1) paste(", in", some_of(runs)),
        "."
      )
    },
    ""
  )
  if (length(lines) > 0) {
    inform_verbatim(stats::setNames(lines, rep("!", length(lines))))
  }
}
