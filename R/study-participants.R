# The columns that a study holds for each of its subjects.

# A row for each unit of `runs`, or NULL.
study_participants <- function(table, runs, numbered, excluded) {
  if (is.null(table)) {
    return(NULL)
  }
  units <- subject_units(runs)$table
  table <- if (numbered) {
    rows <- rows_for_numbered(
      with_id_names(table),
      units$subject,
      known_paths(runs),
      "participants",
      excluded_numbers(runs, excluded)
    )
    take_columns(rows, names(rows) != "subject")
  } else {
    rows_by_id(
      with_id_names(table, units, "participants"),
      units,
      "participants"
    )
  }
  taken <- intersect(names(table), c("component", "amplitude"))
  if (length(taken) > 0) {
    abort_input(
      "Rename {.field {taken}} in {.arg participants}: results have {?a column/
       columns} of that name."
    )
  }
  table
}

# The path of each unit's first run, or NULL if some have none.
known_paths <- function(runs) {
  paths <- runs$path[!duplicated(subject_units(runs)$of_run)]
  if (!anyNA(paths)) paths
}

# Of subjects that we numbered, those who have no run left.
excluded_numbers <- function(runs, excluded) {
  as.integer(setdiff(excluded[["subject"]], runs$subject))
}

# Each unit's motion and volumes.
motion_columns_of <- function(runs) {
  if (is.null(runs[["mean_fd"]])) {
    return(NULL)
  }
  own <- list(
    mean_fd = if (!all(is.na(runs$mean_fd))) {
      c(average_runs(runs$mean_fd, runs$volumes - runs$dropped, runs))
    },
    n_kept = c(
      rowsum(runs$n_kept, subject_units(runs)$of_run),
      use.names = FALSE
    )
  )
  own[lengths(own) > 0]
}

# Those join the participants' columns, unless they have such columns already.
with_motion <- function(participants, runs) {
  own <- motion_columns_of(runs)
  if (is.null(own)) {
    return(participants)
  }
  list2DF(c(participants, own[!names(own) %in% names(participants)]))
}
