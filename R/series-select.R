# Picking from a series, or from a result that was made of one.

# The series of the components at these places. A dual regression's maps stay as
# they were.
series_among <- function(x, chosen) {
  if (identical(chosen, seq_len(x$k))) {
    return(x)
  }
  x$time_courses <- lapply(x$time_courses, \(run) run[, chosen, drop = FALSE])
  x$amplitude <- x$amplitude[, chosen, drop = FALSE]
  x$components <- x$components[chosen]
  x$k <- length(chosen)
  x
}

# The units of one `subject`, or else of all, in one `session` or in any.
chosen_units <- function(x, subject = NULL, session = NULL) {
  units <- in_session(x$subjects, session)
  if (is.null(subject)) units else find_subject(x$subjects, units, subject)
}

in_session <- function(subjects, session) {
  if (is.null(session)) {
    return(seq_len(nrow(subjects)))
  }
  if (isTRUE(is.na(session)) && anyNA(subjects[["session"]])) {
    return(which(is.na(subjects$session)))
  }
  sessions <- setdiff(subjects[["session"]], NA)
  if (length(sessions) == 0) {
    abort_input("{.arg session} can't be chosen: the study has no sessions.")
  }
  which(subjects$session == check_id(session, sessions, "session"))
}

check_id <- function(id, ids, arg) {
  if (!is.atomic(id) || length(id) != 1 || !as_id(id) %in% ids) {
    abort_input("{.arg {arg}} must be {.or {.val {ids}}}, not {describe(id)}.")
  }
  as_id(id)
}

find_subject <- function(subjects, units, subject) {
  ids <- unique(subjects$subject)
  if (is_count(subject, max = length(ids))) {
    by_id <- ids[canonical_id(ids) == canonical_id(subject)]
    if (length(by_id) > 0 && !ids[subject] %in% by_id) {
      abort_input(c(
        "{.code subject = {subject}} could mean the ID {.val {by_id}}, or
         {.val {ids[subject]}} by position.",
        i = "Give the ID as a string."
      ))
    }
    subject <- ids[subject]
  }
  id <- check_id(subject, unique(subjects$subject[units]), "subject")
  unit <- units[subjects$subject[units] == id]
  if (length(unit) > 1) {
    abort_input(
      "Subject {.val {id}} has the sessions {.val {subjects$session[unit]}}.
       Choose one with {.arg session}."
    )
  }
  unit
}
