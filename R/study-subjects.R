# Subjects, their sessions, and their rows in the participants table.

# as.character() would make 100000 into "1e+05".
as_id <- function(x) {
  text <- if (is.numeric(x)) sprintf("%.15g", x) else as.character(x)
  replace(trimws(text), is.na(x), NA)
}

# One string for each row of some columns, which differs if any column does.
row_keys <- function(columns) {
  do.call(paste, unname(lapply(columns, encodeString, quote = '"')))
}

# A unit is a subject within a session: what a dual regression has maps for.
# Gives their `table` and the unit `of_run`.
subject_units <- function(runs) {
  ids <- as.list(runs)[intersect(c("subject", "session"), names(runs))]
  keys <- row_keys(ids)
  list(
    table = list2DF(lapply(ids, \(id) id[!duplicated(keys)])),
    of_run = match(keys, unique(keys))
  )
}

# "sub-01", "01" and 1 are one ID.
canonical_id <- function(x) {
  sub("^0+(?=[0-9]+$)", "", sub("^(sub|ses)-", "", as_id(x)), perl = TRUE)
}

# The participants' other columns, with a row for each unit.
match_participants <- function(participants, units) {
  if (is.null(participants)) {
    return(NULL)
  }
  id <- intersect(c("participant_id", "subject"), names(participants))
  if (!is.data.frame(participants) || length(id) == 0) {
    abort_input(
      "{.arg participants} must be a data frame with a {.field participant_id}
       or {.field subject} column, not {describe(participants)}."
    )
  }
  by_session <- intersect(names(participants), names(units)[-1])
  wanted <- units[c("subject", by_session)]
  rows <- match_ids(wanted, participants[c(id[1], by_session)])
  columns <- setdiff(names(participants), c(id, by_session))
  taken <- intersect(columns, c("component", "amplitude"))
  if (length(taken) > 0) {
    abort_input(
      "Rename {.field {taken}} in {.arg participants}: results have {?a column/
       columns} of that name."
    )
  }
  table <- as.data.frame(participants)[rows, columns, drop = FALSE]
  rownames(table) <- NULL
  table
}

match_ids <- function(wanted, offered) {
  wanted_keys <- row_keys(lapply(wanted, canonical_id))
  offered_keys <- row_keys(lapply(offered, canonical_id))
  labels <- do.call(paste, c(unname(wanted), sep = ", "))
  refuse <- function(bad, problem) {
    if (any(bad)) {
      abort_input(c(
        "The runs can't be joined to {.arg participants}.",
        x = "{problem}: {.val {unique(labels[bad])}}."
      ))
    }
  }
  distinct <- wanted_keys[!duplicated(labels)]
  refuse(
    wanted_keys %in% distinct[duplicated(distinct)],
    "These runs' IDs differ only by a prefix or zeros"
  )
  refuse(!wanted_keys %in% offered_keys, "These IDs have no row")
  refuse(
    wanted_keys %in% offered_keys[duplicated(offered_keys)],
    "These IDs have more than one row"
  )
  match(wanted_keys, offered_keys)
}
