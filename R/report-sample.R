# The report's table of whom a result is about, by group.

# A sample has a `table` with a row for each observation: its `subject`, and the
# variables to describe. The groups are those of the variable `by`, if any.

#' @export
report_sample.neuroica <- function(x) {
  if (is.null(x[["runs"]]) || length(unique(x$runs$subject)) < 2) {
    return(NULL)
  }
  units <- subject_units(x$runs)$table
  variables <- c(units[-1], x[["participants"]])
  by <- first_grouping(variables) %||% NA
  # A table of participants can have hundreds of columns.
  shown <- utils::head(unique(c(by[!is.na(by)], names(variables))), 8)
  table <- list2DF(c(units["subject"], variables[shown]))
  list(table = with_motion(table, x$runs), by = by)
}

#' @export
report_sample.neuroica_test <- function(x) {
  stored <- x[["clusters"]]
  if (is.null(stored)) {
    return(NULL)
  }
  table <- stored$design$table
  table$path <- NULL
  table <- list2DF(c(table, tested_motion(table, x[["runs"]])))
  weights <- do.call(rbind, lapply(stored$contrasts, \(one) one$weights))
  terms <- stored$design$terms[colSums(weights != 0) > 0]
  tested <- unlist(lapply(setdiff(terms, "(Intercept)"), \(term) {
    all.vars(str2lang(term))
  }))
  rows <- sort(unique(unlist(lapply(stored$contrasts, \(one) one$rows))))
  table <- table[rows, , drop = FALSE]
  # A tested number with two values is a group that was coded so.
  is_grouping <- \(name) {
    n <- length(unique(table[[name]]))
    if (is.numeric(table[[name]])) n == 2 && name %in% tested else n %in% 2:6
  }
  variables <- setdiff(union(tested, names(table)), "subject")
  list(table = table, by = Find(is_grouping, variables) %||% NA)
}

# The motion of a design's rows, for readers to judge the groups by. Subjects
# that we numbered may have other IDs in the design.
tested_motion <- function(table, runs) {
  if (is.null(runs) || all(grepl("^[1-9][0-9]*$", runs$subject))) {
    return(NULL)
  }
  units <- subject_units(runs)$table
  if (!all(names(units) %in% names(table))) {
    return(NULL)
  }
  keys <- \(ids) row_keys(list2DF(lapply(ids[names(units)], as.character)))
  rows <- match(keys(table), keys(units))
  motion <- motion_columns_of(runs)
  if (!anyNA(rows)) {
    lapply(motion[!names(motion) %in% names(table)], `[`, rows)
  }
}

sample_html <- function(sample) {
  # The opening has the number of subjects already.
  if (length(sample$table) < 2) {
    return(NULL)
  }
  table <- sample$table
  groups <- list(All = seq_len(nrow(table)))
  if (!is.na(sample$by)) {
    values <- table[[sample$by]]
    own <- split(
      groups$All,
      if (is.factor(values)) values else as_level(values),
      drop = TRUE
    )
    if (is.numeric(values) || is.logical(values)) {
      names(own) <- paste(sample$by, "=", names(own))
    }
    groups <- c(own, groups)
  }
  count <- \(f) vapply(groups, \(rows) format_count(f(rows)), "")
  variables <- table[setdiff(names(table), c("subject", sample$by))]
  names <- c(table_headings[c("mean_fd", "n_kept", "session")][names(
    variables
  )])
  rows <- rbind(
    Subjects = count(\(rows) length(unique(table$subject[rows]))),
    Observations = if (anyDuplicated(table$subject)) count(length),
    do.call(
      rbind,
      unname(Map(
        variable_rows,
        variables,
        names %|% names(variables),
        list(groups)
      ))
    )
  )
  columns <- c(list(rownames(rows)), unname(asplit(rows, 2)))
  names(columns) <- c(
    if (is.na(sample$by)) "Sample" else paste("Sample by", sample$by),
    names(groups)
  )
  html_table(list2DF(lapply(columns, c)), headings = character())
}

# A number's mean and standard deviation in each group, or a row of counts for
# each of up to six levels.
variable_rows <- function(values, name, groups) {
  by_group <- \(f) vapply(groups, \(rows) f(values[rows]), "")
  if (is.numeric(values)) {
    cells <- by_group(function(own) {
      both <- c(mean(own, na.rm = TRUE), stats::sd(own, na.rm = TRUE))
      text <- table_cells(list(both))[[1]]
      if (anyNA(both)) text[1] else sprintf("%s (%s)", text[1], text[2])
    })
    return(with_names(rbind(cells), paste0(name, ", mean (SD)")))
  }
  values <- as.character(values)
  levels <- sort_text(setdiff(values, NA))
  if (length(levels) %in% 1:6) {
    counts <- lapply(levels, \(level) {
      by_group(\(own) format_count(sum(own %in% level)))
    })
    with_names(do.call(rbind, counts), paste0(name, ": ", levels))
  }
}
