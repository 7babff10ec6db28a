# Each run's events, checked: `onset`, `duration` and `condition`, a factor with
# the levels of all runs.

# `ends` are the times at which the series' runs end.
run_events <- function(events, series, ends) {
  inputs <- for_each_run(
    events,
    series$runs,
    series$numbered,
    "events",
    TRUE,
    series$excluded
  )
  labels <- paste("The events table of run", seq_along(inputs))
  # One table may serve many runs. match() would compare the tables' factors by
  # their codes, and take two that differ only in their levels for one.
  hashes <- vapply(inputs, rlang::hash, "")
  first <- match(hashes, hashes)
  tables <- vector("list", length(inputs))
  tables[unique(first)] <- Map(
    read_events,
    inputs[unique(first)],
    labels[unique(first)]
  )
  identity <- run_identity(series$runs, series$numbered)
  tables <- lapply(seq_along(inputs), function(i) {
    own <- own_events(
      tables[[first[i]]],
      identity[i, , drop = FALSE],
      labels[i]
    )
    check_events(own, labels[i], i, ends[i])
  })
  # Checked together, as a slip may be in one run's file alone.
  levels <- levels(as_labels(
    c(character(), unlist(lapply(tables, \(table) table$condition))),
    "trial_type"
  ))
  if (length(levels) == 0) {
    abort_input("{.arg events} holds no event.")
  }
  lapply(tables, function(table) {
    table$condition <- factor(table$condition, levels)
    table
  })
}

# "NA" may name a condition, so this column is read as it is written.
condition_column <- "^trial.?type$"

read_events <- function(input, label) {
  table <- as_table(input, label, literal = condition_column)
  names(table) <- fold_case(names(table))
  table
}

# The columns by which one table may hold many runs' events. A plain "id" is
# more often a stimulus's.
pooling_columns <- function() {
  list(
    subject = setdiff(id_columns$subject, "id"),
    session = c(id_columns$session, "ses"),
    run = c("run", "runid")
  )
}

# The rows of a table that are this `run`'s, which is a row of an identity.
own_events <- function(table, run, label) {
  found <- lapply(pooling_columns(), \(names) {
    stats::na.omit(match(names, column_key(names(table))))[1]
  })
  found <- unlist(found)
  # A column with one value tells no rows apart.
  found <- found[vapply(
    found,
    \(i) !is.na(i) && length(unique(stats::na.omit(table[[i]]))) > 1,
    NA
  )]
  if (length(found) == 0) {
    return(table)
  }
  offered <- new_identity(
    stats::setNames(table[found], names(found)),
    nrow(table)
  )
  # Rows without a value, such as pauses, are anybody's.
  rows <- pair_identities(
    run[intersect(names(run), names(found))],
    offered,
    names(found),
    best = FALSE
  )[[1]]
  if (!any(stats::complete.cases(offered[rows, , drop = FALSE]))) {
    abort_input(c(
      "{label} tells its rows apart by {.field {names(table)[found]}}, and none
       of them is known to be this run's.",
      i = "Give the runs the same IDs, or remove the column if it holds none."
    ))
  }
  table[rows, , drop = FALSE]
}

check_events <- function(table, label, number, seconds) {
  numbers <- \(name) as_numbers(table_column(table, name, label), name)
  events <- new_table(onset = numbers("onset"), duration = numbers("duration"))
  kinds <- grep(condition_column, names(table), value = TRUE)
  events$condition <- if (length(kinds) > 0) {
    as_id(table_column(table, kinds[1], label))
  } else {
    rep("task", nrow(events))
  }
  kept <- !is.na(events$condition)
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
  if (any(events$duration > 2 * seconds)) {
    abort_input(c(
      "{label} has a duration of {max(events$duration)}, in a run that ends at
       {seconds} s.",
      i = "Durations must be in seconds, not milliseconds."
    ))
  }
  if (any(late)) {
    inform_user(c(`!` = "Run {number} ends before {sum(late)} of its events."))
  }
  events
}
