# Which row of a table of participants belongs to each subject.

# The usual names of ID columns, best first, in small letters and without
# punctuation. "SES" is more often socio-economic status.
id_columns <- list(
  subject = c(
    "participantid",
    "subject",
    "subjectid",
    "participant",
    "subid",
    "sub",
    "id"
  ),
  session = c("session", "sessionid")
)

column_key <- function(names) gsub("[^a-z0-9]", "", fold_case(names))

# The entity that a column of this name holds, or NULL.
column_entity <- function(name) {
  Find(\(entity) column_key(name) %in% id_columns[[entity]], names(id_columns))
}

# A table whose ID columns are called `subject` and `session`. A column of any
# name serves if it holds the IDs of `wanted`, and keeps its own name too.
with_id_names <- function(table, wanted = NULL, arg = "data") {
  if (
    is.character(attr(table, "row.names")) &&
      !any(column_key(names(table)) %in% id_columns$subject)
  ) {
    table$subject <- rownames(table)
  }
  for (entity in names(id_columns)) {
    usual <- stats::na.omit(match(
      id_columns[[entity]],
      column_key(names(table))
    ))
    needed <- entity == "subject" || anyDuplicated(table[["subject"]]) > 0
    found <- id_column(table, usual, if (needed) wanted[[entity]], arg)
    if (length(found) == 1) {
      others <- names(table) != entity &
        !(seq_along(table) == found & found %in% usual)
      ids <- stats::setNames(list(table[[found]]), entity)
      table <- list2DF(c(ids, as.list(table)[others]), nrow(table))
    }
  }
  table
}

# The column that holds `ids`. One of the `usual` names is believed, unless
# another column spells IDs such as "sub-07" exactly and it does not: a column
# called "id" may only count the rows.
id_column <- function(table, usual, ids, arg) {
  ids <- unique(ids[!is.na(ids)])
  best <- utils::head(usual, 1)
  if (length(ids) == 0 || (length(best) == 1 && all(ids %in% table[[best]]))) {
    return(best)
  }
  columns <- which(vapply(table, \(x) is.atomic(x) && is.null(dim(x)), NA))
  share <- function(form) {
    vapply(table[columns], \(x) mean(form(ids) %in% form(unique(x))), 0)
  }
  is_text <- !any(grepl("^[0-9]+$", ids))
  found <- if (is_text) columns[share(as_id) > 0.5]
  if (length(found) == 0 && length(best) == 0) {
    found <- columns[holds_ids(
      table[columns],
      share(canonical_id),
      length(ids)
    )]
    if (length(found) > 0) {
      inform_user(c(
        i = "The IDs in {.arg {arg}} are taken from the column
             {.field {names(table)[found[1]]}}."
      ))
    }
  }
  rows <- lapply(table[found], \(x) match(canonical_id(ids), canonical_id(x)))
  if (length(unique(rows)) > 1) {
    abort_input(
      "In {.arg {arg}}, the columns {.field {names(table)[found]}} could each
       hold the IDs. Call the right one {.field participant_id}."
    )
  }
  unname(utils::head(c(found, best), 1))
}

# Which columns of unusual names hold IDs, given the `shares` of the `n` wanted
# ones that each has.
holds_ids <- function(table, shares, n) {
  each <- \(f) vapply(table, f, NA)
  is_named <- grepl("id$|^sub|^part", column_key(names(table)))
  is_label <- !each(is.numeric)
  # Any column that counts the rows holds the IDs 1 to n.
  is_counter <- each(\(x) identical(as_id(x), as_id(seq_along(x)))) & !is_named
  holds <- (shares == 1 & n > 1 & !is_counter) | (shares > 0.5 & is_label)
  # Other IDs than the wanted ones must not leave the rows to go by position.
  if (any(holds)) {
    holds
  } else {
    is_named & is_label & !each(\(x) anyDuplicated(x) > 0)
  }
}

# The subjects' IDs in `table` that the files' `paths` hold, or NULL.
ids_from_table <- function(paths, table) {
  table <- with_id_names(table)
  # Small numbers are in every path.
  is_label <- \(x) is_text(x) || (is.numeric(x) && isTRUE(min(x) >= 1000))
  columns <- if (is.null(table[["subject"]])) {
    Filter(is_label, table)
  } else {
    table["subject"]
  }
  for (column in columns) {
    # Labels that repeat are groups, after which folders are named too.
    if (!is.null(table[["subject"]]) || !anyDuplicated(column)) {
      found <- ids_in_paths(paths, as_id(column))
      if (!is.null(found)) {
        return(found)
      }
    }
  }
  NULL
}

# The table's other columns, with a row for each row of the identity `wanted`.
rows_by_id <- function(table, wanted, arg) {
  if (is.null(table[["subject"]])) {
    abort_input(c(
      "{.arg {arg}} needs a {.field participant_id} or {.field subject}
       column.",
      i = "Its columns are {.field {names(table)}}, and none holds IDs such as
           {.val {wanted$subject[1]}}."
    ))
  }
  # A subject's maps of several tasks or runs may each have a row.
  n_units <- nrow(unique(only_ids(wanted)))
  varies <- vapply(
    wanted,
    \(x) nrow(unique(cbind(only_ids(wanted), x))) > n_units,
    NA
  )
  entities <- intersect(
    names(wanted)[varies | names(wanted) %in% unit_entities],
    names(table)
  )
  wanted <- wanted[entities]
  labels <- identity_labels(wanted, " ")
  refuse <- function(bad, problem) {
    if (any(bad)) {
      abort_input(c(
        "The subjects can't be joined to {.arg {arg}}.",
        x = "{problem}: {.val {unique(labels[bad])}}."
      ))
    }
  }
  keys <- row_keys(lapply(wanted, canonical_id))
  distinct <- keys[!duplicated(labels)]
  refuse(
    keys %in% distinct[duplicated(distinct)],
    "These IDs differ only by a prefix or zeros"
  )
  fits <- pair_identities(
    wanted,
    new_identity(table[entities], nrow(table)),
    "session",
    "session"
  )
  refuse(lengths(fits) == 0, "These IDs have no row")
  refuse(lengths(fits) > 1, "These IDs have more than one row")
  take_columns(table[unlist(fits), , drop = FALSE], !names(table) %in% entities)
}

# The rows of a table for `n` subjects, where one side has no IDs. `labels` name
# the subjects, if anything does. The table may still have rows for the subjects
# at the positions `excluded`.
rows_by_position <- function(table, n, labels, arg, excluded = NULL) {
  has_ids <- !is.null(table[["subject"]])
  rows <- if (nrow(table) == n) {
    seq_len(n)
  } else {
    setdiff(seq_len(n + length(excluded)), excluded)
  }
  if (!nrow(table) %in% c(n, n + length(excluded))) {
    abort_input(c(
      "Without IDs on both sides {.arg {arg}} is matched by position, and needs
       {n} row{?s}, not {nrow(table)}.",
      i = if (has_ids) {
        "The data have no IDs to tell which are theirs. Name them by their
         subjects' IDs."
      } else {
        "Its header, which must be its first full row, is
         {.field {names(table)}}."
      }
    ))
  }
  if (has_ids || !is.null(labels)) {
    report_position(
      arg,
      labels %||% paste("number", rows),
      row_labels(table)[rows]
    )
  }
  take_columns(table[rows, , drop = FALSE], TRUE)
}

# For the `subjects` that we numbered, in a study that left out those of the
# numbers `excluded`. A table's own IDs can't be matched to our numbers, so they
# must at least be in the same order.
rows_for_numbered <- function(table, subjects, labels, arg, excluded) {
  ids <- table[["subject"]]
  is_sized <- nrow(table) %in% (length(subjects) + c(0, length(excluded)))
  ours <- if (nrow(table) == length(subjects)) {
    subjects
  } else {
    seq_len(nrow(table))
  }
  if (
    !is.null(ids) &&
      is_sized &&
      !identical(canonical_id(ids), canonical_id(ours))
  ) {
    abort_input(c(
      "The runs have no IDs, so they have no row among {.val {ids}} in
       {.arg {arg}}.",
      i = "Name the runs by their subjects' IDs. Or take the IDs out of the
           table, to pair its rows with the runs by position."
    ))
  }
  rows_by_position(table, length(subjects), labels, arg, excluded)
}
