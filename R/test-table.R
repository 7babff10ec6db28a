# A test's variables, with a row for each row of its input.

test_table <- function(input, data) {
  own <- c(list(), input$ids, input$participants)
  added <- if (!is.null(data)) data_rows(data, input)
  list2DF(c(own[!names(own) %in% names(added)], added), input$n_rows)
}

data_rows <- function(data, input) {
  result <- input$result
  # FSL's names for its subjects, unlike our numbers, are nobody else's IDs.
  has_ids <- !isTRUE(result$numbered) ||
    any(grepl("^subject0", with_id_names(data)[["subject"]]))
  ids <- if (has_ids) input$ids
  unit <- rep_len(
    seq_len(NROW(result$subjects %||% seq_len(input$n_rows))),
    input$n_rows
  )
  paths <- if (is.null(result)) input$paths else known_paths(result$runs)
  if (is.null(ids)) {
    found <- ids_from_table(paths, data)
    if (!is.null(found)) {
      report_position("data", paths, found, "the IDs in the files' paths")
      ids <- new_identity(list(subject = found[unit]))
      return(list2DF(c(ids, rows_by_id(with_id_names(data, ids), ids, "data"))))
    }
  }
  data <- with_id_names(data, ids)
  # Where `x` does not tell a subject's rows apart, only their order can.
  row_for_row <- is.null(ids[["session"]]) &&
    anyDuplicated(ids$subject) &&
    identical(canonical_id(ids$subject), canonical_id(data[["subject"]]))
  if (row_for_row) {
    return(data)
  }
  # A result's subjects are in an order that its user may never have seen.
  if (!is.null(ids) && (!is.null(data[["subject"]]) || !is.null(result))) {
    return(rows_by_id(data, ids, "data"))
  }
  data <- if (is.null(result)) {
    rows_by_position(
      data,
      max(unit),
      if (!is.null(ids)) row_labels(ids) else paths,
      "data"
    )
  } else {
    excluded <- excluded_numbers(result$runs, result$excluded)
    rows_for_numbered(data, result$subjects$subject, paths, "data", excluded)
  }
  take_columns(data[unit, , drop = FALSE], TRUE)
}

report_dropped <- function(labels, reason) {
  if (length(labels) > 0) {
    inform_user(c(`!` = "Dropped {.val {in_full(unique(labels))}}: {reason}."))
  }
}
