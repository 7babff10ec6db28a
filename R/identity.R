# An identity says whose scan each row is. It is a table with a column of text
# for each BIDS entity that some row has, and NA where a row lacks it. Subjects
# and sessions keep their prefix, as in "sub-01".

# Our name for each entity, and its key in a file's name.
entity_keys <- c(
  subject = "sub",
  session = "ses",
  task = "task",
  acq = "acq",
  ce = "ce",
  rec = "rec",
  dir = "dir",
  run = "run",
  echo = "echo",
  part = "part"
)

# The echoes of a scan, and its magnitude and phase, are one scan.
within_scan <- c("echo", "part")

# A subject in a session is a unit: what a dual regression has maps for.
unit_entities <- c("subject", "session")

# From any list of `n` values each, of which only the entities count.
new_identity <- function(columns, n = max(0, lengths(columns))) {
  force(n)
  columns <- as.list(columns)
  known <- list()
  for (name in names(entity_keys)[names(entity_keys) %in% names(columns)]) {
    if (!all(is.na(columns[[name]]))) {
      ids <- as_id(columns[[name]])
      known[[name]] <- if (!all(ids %in% c("", NA))) {
        replace(ids, !nzchar(ids), NA)
      }
    }
  }
  list2DF(known, n)
}

# `first`, with the columns that it lacks taken from `second`.
joined_identity <- function(first, second) {
  new_identity(c(first, second), nrow(first))
}

as_id <- function(x) {
  text <- if (is.numeric(x)) plain_number(x) else as_text(as.character(x))
  replace(text, is.na(x), NA)
}

# "sub-01", "01" and 1 are one ID.
canonical_id <- function(x) {
  sub("^0+(?=[0-9]+$)", "", sub("^(sub|ses|run)-", "", as_id(x)), perl = TRUE)
}

check_ids <- function(ids, what, place = "run") {
  ids <- as_id(ids)
  absent <- which(is.na(ids) | !nzchar(ids))
  if (length(absent) > 0) {
    abort_input("The {what} is missing for {place} {absent}.")
  }
  ids
}

# One string for each row of some columns, which differs if any column does.
row_keys <- function(columns) {
  do.call(paste, unname(lapply(columns, encodeString, quote = '"')))
}

renumber <- function(x) match(x, unique(x))

only_ids <- function(table) table[intersect(unit_entities, names(table))]

# The units' `table`, and the unit `of_run`.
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

# Each row as BIDS would name it, such as "sub-01_task-rest_run-2".
identity_labels <- function(
  identity,
  separator = "_",
  encode = base::identity
) {
  labels <- character(nrow(identity))
  for (name in intersect(names(entity_keys), names(identity))) {
    known <- !is.na(identity[[name]])
    values <- as_id(identity[[name]][known])
    if (!name %in% unit_entities) {
      values <- sub(paste0("^(", name, "-)?"), paste0(name, "-"), values)
    }
    gaps <- ifelse(nzchar(labels[known]), separator, "")
    labels[known] <- paste0(labels[known], gaps, encode(values))
  }
  labels
}

# A table's rows by their subjects and sessions, or else by number.
row_labels <- function(table) {
  if (is.null(table[["subject"]])) {
    return(paste("row", seq_len(nrow(table))))
  }
  identity_labels(only_ids(table), " ")
}

# Runs as figures and messages name them.
run_names <- function(runs) {
  names <- row_labels(runs)
  repeated <- names %in% names[duplicated(names)]
  names[repeated] <- identity_labels(new_identity(runs), " ")[repeated]
  number <- stats::ave(seq_along(names), names, FUN = seq_along)
  ifelse(names %in% names[number > 1], paste(names, "run", number), names)
}
