# Small steps on data frames.

# data.frame(), without its cost or its changes to names.
new_table <- function(...) {
  columns <- list(...)
  list2DF(lapply(columns, rep, length.out = max(lengths(columns))))
}

# Unlike `[`, keeps duplicate names, which an error can then point out.
take_columns <- function(table, columns) {
  list2DF(as.list(table)[columns], nrow(table))
}

# As rbind(), with NA in the columns that a table lacks.
stack_rows <- function(tables) {
  tables <- Filter(\(table) NROW(table) > 0, tables)
  names <- unique(unlist(lapply(tables, names)))
  columns <- lapply(rlang::set_names(as.character(names)), function(name) {
    parts <- lapply(tables, \(table) table[[name]])
    known <- Filter(Negate(is.null), parts)
    if (!all(vapply(known, is.factor, NA))) {
      parts <- lapply(parts, \(x) if (is.factor(x)) as.character(x) else x)
    }
    blank <- Filter(Negate(is.null), parts)[[1]][NA_integer_]
    do.call(c, Map(\(x, table) x %||% rep(blank, nrow(table)), parts, tables))
  })
  list2DF(columns, sum(vapply(tables, nrow, 0L)))
}

without_empty_columns <- function(table) {
  Filter(\(column) !all(column %in% c(0, NA)), table)
}
