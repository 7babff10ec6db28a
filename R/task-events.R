# Each run's events, checked: `onset`, `duration` and `condition`, a factor with
# the levels of all runs.

run_events <- function(events, runs, tr, excluded) {
  tables <- for_each_run(events, runs, "events", TRUE, excluded$position)
  tables <- Map(read_events, tables, seq_along(tables), runs$volumes * tr)
  labels <- unlist(lapply(tables, \(table) table$condition))
  # Checked together, as a slip may be in one run's file alone.
  levels <- levels(as_variable(factor(labels), "trial_type"))
  if (length(levels) == 0) {
    abort_input("{.arg events} holds no event.")
  }
  lapply(tables, function(table) {
    table$condition <- factor(table$condition, levels)
    table
  })
}

read_events <- function(input, number, seconds) {
  label <- paste("The events table of run", number)
  table <- as_table(input, label)
  names(table) <- tolower(names(table))
  numbers <- \(name) as_numbers(table_column(table, name, label), name)
  events <- new_table(onset = numbers("onset"), duration = numbers("duration"))
  kinds <- grep("^trial.?type$", names(table), value = TRUE)
  events$condition <- if (length(kinds) > 0) {
    as_id(table_column(table, kinds[1], label))
  } else {
    rep("task", nrow(events))
  }
  kept <- !is.na(events$condition) & !events$condition %in% missing_words
  bad <- which(
    kept & !(is.finite(events$onset + events$duration) & events$duration >= 0)
  )
  if (length(bad) > 0) {
    abort_input(c(
      "{label} needs an onset and a duration of 0 or more in every row.",
      x = "Row {bad[1]} has {events$onset[bad[1]]} and
           {events$duration[bad[1]]}."
    ))
  }
  events <- events[kept, ]
  late <- events$onset >= seconds
  if (2 * sum(late) > length(late)) {
    abort_input(c(
      "{label} has most onsets after the run's end at {seconds} s.",
      i = "Onsets and {.arg tr} must be in seconds."
    ))
  }
  if (any(late)) {
    inform_user(c(`!` = "Run {number} ends before {sum(late)} of its events."))
  }
  events
}
