# Each run's events, checked: `onset`, `duration`, `modulation` and `condition`,
# a factor with the levels of all runs.

# `x` is a series or a study, and `ends` are the times at which its runs end.
# `column` is the one with the conditions, or NULL to look for it, or NA for
# none.
run_events <- function(events, x, ends, column) {
  inputs <- if (is.null(events)) found_events(x) else paired_events(events, x)
  labels <- paste("The events table of run", seq_along(inputs))
  # One table may serve many runs. match() would compare the tables' factors by
  # their codes, and take two that differ only in their levels for one.
  hashes <- vapply(inputs, rlang::hash, "")
  first <- match(hashes, hashes)
  tables <- vector("list", length(inputs))
  tables[unique(first)] <- Map(
    as_table,
    inputs[unique(first)],
    labels[unique(first)],
    list(condition_pattern(column))
  )
  column <- column %||% condition_column(tables[unique(first)])
  identity <- run_identity(x$runs, x$numbered)
  tables <- lapply(seq_along(inputs), function(i) {
    own <- own_events(
      tables[[first[i]]],
      identity[i, , drop = FALSE],
      labels[i]
    )
    check_events(event_columns(own, column, labels[i]), labels[i], ends[i])
  })
  report_event_notes(tables, run_names(x$runs))
  # Checked together, as a slip may be in one run's file alone.
  levels <- levels(as_labels(
    c(character(), unlist(lapply(tables, \(table) table$condition))),
    column
  ))
  if (length(levels) == 0) {
    abort_input("{.arg events} holds no event.")
  }
  lapply(tables, function(table) {
    table$condition <- factor(table$condition, levels)
    take_columns(table, TRUE)
  })
}

# Whose events ----------------------------------------------------------------

paired_events <- function(events, x) {
  # A file that BIDS hands down to several runs may be listed for each.
  is_listed <- is.character(events) &&
    is.null(names(events)) &&
    all(grepl("(^|_)task-", basename(events)))
  if (is_listed) {
    events <- unique(events)
  }
  for_each_run(events, x$runs, x$numbered, "events", TRUE, x$excluded)
}

# Those that came with the table of runs.
found_events <- function(x) {
  events <- lapply(x$timelines, \(timeline) timeline[["events"]])
  lacking <- run_names(x$runs)[lengths(events) == 0]
  if (length(lacking) > 0) {
    abort_input(c(
      "{.val {lacking}} {?has/have} no events.",
      i = "Give {.arg events}, or tell {.fn find_runs} where the {.arg raw}
           dataset is."
    ))
  }
  lapply(events, function(own) {
    checksum <- attr(own, "checksum")
    if (is.null(checksum)) {
      return(own)
    }
    # A file that was mended since counts, and one that has moved is found.
    c(if (!file.exists(own)) find_file(own, checksum), own)[[1]]
  })
}

# As a timeline keeps them: a table, or a path by which to find it again.
kept_events <- function(events) {
  if (!rlang::is_string(events) || !file.exists(events)) {
    return(events)
  }
  structure(absolute_path(events), checksum = rlang::hash_file(events))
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
