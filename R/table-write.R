# Tables as BIDS's TSV files, and lists as JSON.

table_lines <- function(table) {
  c(
    paste(quoted_cells(column_names(table)), collapse = "\t"),
    do.call(paste, c(unname(lapply(table, column_cells)), sep = "\t"))
  )
}

# As they are written, before any quotes. BIDS wants each to be of its own.
column_names <- function(table) {
  names <- enc2utf8(names(table))
  make.unique(
    inert_text(replace(names, names %in% c("", NA, "n/a"), "unnamed")),
    "_"
  )
}

column_cells <- function(column) {
  if (is.numeric(column) && !is.object(column)) {
    return(number_cells(column))
  }
  if (is.list(column)) {
    column <- vapply(column, toString, "")
  }
  # Long tables repeat a few texts.
  text <- enc2utf8(as.character(column))
  distinct <- unique(text)
  cells <- quoted_cells(inert_text(distinct))
  replace(cells, distinct %in% c("", NA), "n/a")[match(text, distinct)]
}

# 17 digits give every number back, and would make 0.05 hard to read.
number_cells <- function(x) {
  distinct <- unique(as.double(x))
  is_short <- (signif(distinct, 15) == distinct) %in% TRUE
  cells <- character(length(distinct))
  cells[is_short] <- plain_number(distinct[is_short])
  is_short[is_short] <- as.double(cells[is_short]) == distinct[is_short]
  cells[!is_short] <- sprintf("%.17g", distinct[!is_short])
  replace(cells, is.na(distinct), "n/a")[match(x, distinct)]
}

# A spreadsheet runs a cell that starts as a formula does, even within quotes.
# An apostrophe before it makes it text. A level such as "-1" needs none.
inert_text <- function(text) {
  has <- \(pattern) grepl(pattern, text, perl = TRUE, useBytes = TRUE)
  is_risky <- has("^\\s*[=+@-]|^[\t\r\n]") & !has("^-[0-9]+(\\.[0-9]+)?\\z")
  replace(text, is_risky, paste0("'", text[is_risky]))
}

# Some spreadsheets also split at commas and semicolons, where a formula could
# then start.
quoted_cells <- function(text) {
  needs <- grepl('["\t\r\n]|[,;]\\s*[=+@-]', text, perl = TRUE, useBytes = TRUE)
  doubled <- gsub('"', '""', text[needs], fixed = TRUE)
  replace(text, needs, paste0('"', doubled, '"'))
}

# Fields that are empty are left out, and so is NA in a table's rows.
json_text <- function(fields, digits = 15) {
  c(jsonlite::toJSON(
    Filter(length, fields),
    auto_unbox = TRUE,
    digits = I(digits),
    pretty = TRUE
  ))
}
