# Subjects, their sessions, and their rows in the participants table.

# as.character() would make 100000 into "1e+05".
as_id <- function(x) {
  text <- if (is.numeric(x)) sprintf("%.15g", x) else as_text(as.character(x))
  replace(text, is.na(x), NA)
}

# One string for each row of some columns, which differs if any column does.
row_keys <- function(columns) {
  do.call(paste, unname(lapply(columns, encodeString, quote = '"')))
}

renumber <- function(x) match(x, unique(x))

only_ids <- function(table) table[intersect(names(id_columns), names(table))]

# A unit is a subject within a session: what a dual regression has maps for.
# Gives their `table` and the unit `of_run`.
subject_units <- function(runs) {
  ids <- only_ids(as.list(runs))
  keys <- row_keys(ids)
  list(
    table = list2DF(lapply(ids, \(id) id[!duplicated(keys)])),
    of_run = renumber(keys)
  )
}

# The weighted mean of each unit's runs, from a row for each run.
average_runs <- function(values, weights, runs) {
  unit <- subject_units(runs)$of_run
  unname(rowsum(values * weights, unit) / c(rowsum(weights, unit)))
}

# "sub-01", "01" and 1 are one ID.
canonical_id <- function(x) {
  sub("^0+(?=[0-9]+$)", "", sub("^(sub|ses|run)-", "", as_id(x)), perl = TRUE)
}

# The value of a BIDS entity in each file's name, such as "sub-01", or NA.
name_entity <- function(paths, entity) {
  pattern <- paste0("^(?:.*_)?(", entity, "-[[:alnum:]+]+)(?:[_.].*)?$")
  names <- basename(paths)
  ifelse(grepl(pattern, names), sub(pattern, "\\1", names), NA_character_)
}

# The subjects, and sessions if any, of files named as in BIDS. Else NULL.
ids_from_names <- function(paths) {
  ids <- lapply(c(subject = "sub", session = "ses"), name_entity, paths = paths)
  if (!anyNA(ids$subject)) Filter(Negate(anyNA), ids)
}

id_columns <- list(
  subject = c("participant_id", "subject", "subject_id", "participant", "id"),
  session = c("session", "session_id")
)

# A table whose ID columns are called `subject` and `session`.
with_id_names <- function(table) {
  for (id in names(id_columns)) {
    found <- stats::na.omit(match(id_columns[[id]], tolower(names(table))))
    if (length(found) > 0) {
      own <- seq_along(table) == found[1] | names(table) != id
      names(table)[found[1]] <- id
      table <- take_columns(table, own)
    }
  }
  if (is.null(table[["subject"]]) && is.character(attr(table, "row.names"))) {
    table$subject <- rownames(table)
  }
  table
}

# The table's other columns, with a row for each unit. Subjects are `numbered`
# if they came with no IDs.
match_participants <- function(table, units, numbered, arg, n_excluded = 0) {
  if (is.null(table[["subject"]])) {
    abort_input(c(
      "{.arg {arg}} needs a {.field participant_id} or {.field subject}
       column.",
      i = "Its columns are {.field {names(table)}}."
    ))
  }
  ids <- intersect(names(units), names(table))
  rows <- match_ids(units[ids], table[ids], arg)
  if (numbered && length(unique(rows)) + n_excluded < nrow(table)) {
    abort_input(c(
      "{.arg {arg}} has more rows than there are subjects, and the runs have no
       IDs to tell which are theirs.",
      i = "Name the runs by their subjects' IDs."
    ))
  }
  take_columns(table[rows, , drop = FALSE], !names(table) %in% ids)
}

# Unlike `[`, keeps duplicate names, which an error can then point out.
take_columns <- function(table, columns) {
  list2DF(as.list(table)[columns], nrow(table))
}

study_participants <- function(participants, runs, numbered, n_excluded) {
  if (is.null(participants)) {
    return(NULL)
  }
  table <- match_participants(
    with_id_names(as_table(participants, "`participants`")),
    subject_units(runs)$table,
    numbered,
    "participants",
    n_excluded
  )
  taken <- intersect(names(table), c("component", "amplitude"))
  if (length(taken) > 0) {
    abort_input(
      "Rename {.field {taken}} in {.arg participants}: results have {?a column/
       columns} of that name."
    )
  }
  table
}

match_ids <- function(wanted, offered, arg) {
  wanted_keys <- row_keys(lapply(wanted, canonical_id))
  offered_keys <- row_keys(lapply(offered, canonical_id))
  labels <- do.call(paste, c(unname(wanted), sep = ", "))
  refuse <- function(bad, problem) {
    if (any(bad)) {
      abort_input(c(
        "The subjects can't be joined to {.arg {arg}}.",
        x = "{problem}: {.val {unique(labels[bad])}}."
      ))
    }
  }
  distinct <- wanted_keys[!duplicated(labels)]
  refuse(
    wanted_keys %in% distinct[duplicated(distinct)],
    "These IDs differ only by a prefix or zeros"
  )
  refuse(!wanted_keys %in% offered_keys, "These IDs have no row")
  refuse(
    wanted_keys %in% offered_keys[duplicated(offered_keys)],
    "These IDs have more than one row"
  )
  match(wanted_keys, offered_keys)
}
