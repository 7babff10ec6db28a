# A test's variables and blocks, with a row for each row of its input.

test_table <- function(input, data) {
  own <- c(list(), input$ids, input$participants)
  added <- if (!is.null(data)) {
    data_rows(with_id_names(as_table(data, "`data`")), input)
  }
  list2DF(c(own[!names(own) %in% names(added)], added), input$n_rows)
}

data_rows <- function(data, input) {
  ids <- input$ids
  numbered <- isTRUE(input$result$numbered)
  by_id <- if (is.null(data[["subject"]])) {
    # A result's subjects are in an order that its user may never have seen.
    !is.null(input$result) && !numbered
  } else {
    # Where `x` does not tell a subject's rows apart, only their order can.
    row_for_row <- is.null(ids[["session"]]) &&
      anyDuplicated(ids$subject) &&
      identical(canonical_id(ids$subject), canonical_id(data$subject))
    !is.null(ids) && !row_for_row
  }
  if (by_id) {
    return(match_participants(
      data,
      ids,
      numbered,
      "data",
      NROW(input$result$excluded)
    ))
  }
  unit <- if (is.null(input$result)) {
    seq_len(input$n_rows)
  } else {
    rep_len(seq_len(nrow(input$result$subjects)), input$n_rows)
  }
  if (nrow(data) != max(unit)) {
    abort_input(c(
      "Without IDs on both sides {.arg data} is matched by position, and needs
       {max(unit)} row{?s}, not {nrow(data)}.",
      i = "Its header, which must be its first full row, is
           {.field {names(data)}}."
    ))
  }
  take_columns(data[unit, , drop = FALSE], TRUE)
}

row_labels <- function(table) {
  if (is.null(table[["subject"]])) {
    return(paste("row", seq_len(nrow(table))))
  }
  ids <- lapply(only_ids(table), as_id)
  do.call(paste, unname(ids))
}

# Each row's block as a number, and whether they are `subjects`. Without blocks
# each row is its own.
test_blocks <- function(blocks, table) {
  subjects <- if (!is.null(table[["subject"]])) {
    check_ids(table$subject, "subject", "row")
  }
  subjects <- renumber(subjects %||% seq_len(nrow(table)))
  repeated <- anyDuplicated(subjects) > 0
  if (is.null(blocks)) {
    return(list(of_row = subjects, subjects = repeated))
  }
  if (rlang::is_string(blocks) && has_suffix(blocks, "\\.grp$")) {
    blocks <- c(read_vest(blocks))
  } else if (rlang::is_string(blocks)) {
    id <- tolower(blocks) %in% id_columns$subject && !blocks %in% names(table)
    blocks <- table_column(table, if (id) "subject" else blocks, "The table")
  }
  if (!is.atomic(blocks) || length(blocks) != nrow(table)) {
    abort_input(
      "{.arg blocks} must be a column's name or {nrow(table)} values, not
       {describe(blocks)}."
    )
  }
  blocks <- renumber(check_ids(blocks, "block", "row"))
  # One block of all rows restricts nothing.
  if (max(blocks) == 1) {
    return(test_blocks(NULL, table))
  }
  if (repeated && !identical(blocks, subjects)) {
    abort_input(c(
      "Subjects repeat, so they are the blocks, and {.arg blocks} can't group
       the rows another way.",
      i = "Put a site or a scanner in the formula."
    ))
  }
  list(of_row = blocks, subjects = repeated)
}

report_dropped <- function(labels, reason) {
  if (length(labels) > 0) {
    inform_user(c(`!` = "Dropped {.val {in_full(unique(labels))}}: {reason}."))
  }
}
