# Tables of participants and events, from a data frame or a CSV or TSV file.

# No "NaN": a word that reads as a number stops fread() at a blank line.
missing_words <- c("", "NA", "n/a", "N/A", "#N/A")

as_table <- function(x, label) {
  if (is.data.frame(x)) {
    return(as.data.frame(x))
  }
  if (!rlang::is_string(x) || !nzchar(x)) {
    abort_input(
      "{label} must be a data frame or the path of a CSV or TSV file, not
       {describe(x)}."
    )
  }
  read_table(path.expand(x))
}

# fread() warns where it leaves rows out, so its warnings are errors here.
read_table <- function(path, header = TRUE) {
  lines <- read_lines(path)
  # Spreadsheets pad a title, and the empty rows below it, with separators.
  first <- match(FALSE, grepl("^[^,;\t]*[,;\t]+$", lines), 1)
  lines <- lines[seq_along(lines) >= first]
  if (length(lines) == 0) {
    abort_file(path, "it is empty")
  }
  problems <- new.env()
  note <- function(condition) {
    rlang::env_cache(problems, "first", conditionMessage(condition))
    tryInvokeRestart("muffleWarning")
  }
  table <- tryCatch(
    withCallingHandlers(
      data.table::fread(
        text = paste0(lines, "\n", collapse = ""),
        header = header,
        dec = "auto",
        na.strings = missing_words,
        blank.lines.skip = TRUE,
        keepLeadingZeros = TRUE,
        integer64 = "character",
        encoding = "UTF-8",
        logical01 = FALSE,
        data.table = FALSE,
        showProgress = FALSE,
        nThread = 1
      ),
      warning = note
    ),
    error = note
  )
  if (!is.null(problems$first)) {
    abort_file(
      path,
      "it is not a table with the same columns in every row",
      gsub("([{}])", "\\1\\1", iconv(problems$first, "UTF-8", sub = "byte"))
    )
  }
  table[] <- lapply(table, with_quoted_gaps)
  # A separator at the end of each row makes a column with no name and no value.
  unnamed <- names(table) == paste0("V", seq_along(table))
  table <- take_columns(table, !unnamed | colSums(!is.na(table)) > 0)
  # Spreadsheets save empty rows as bare separators. A row of confounds is a
  # volume, even if it has no value.
  table[rowSums(!is.na(table)) > 0 | !isTRUE(header), , drop = FALSE]
}

# fread() takes a quoted "n/a" for text, and then its whole column.
with_quoted_gaps <- function(values) {
  if (
    !is.character(values) ||
      !any(values %in% missing_words) ||
      any(grepl("^0[0-9]", values))
  ) {
    return(values)
  }
  utils::type.convert(values, na.strings = missing_words, as.is = TRUE)
}

# The lines that are not blank.
read_lines <- function(path) {
  require_size(require_file(path.expand(path)), max_table_bytes)
  lines <- readLines(path, warn = FALSE, encoding = "UTF-8", skipNul = TRUE)
  if (!all(validUTF8(lines))) {
    abort_file(path, "its text is not UTF-8", "Save it as {.val CSV UTF-8}.")
  }
  lines <- sub("^\ufeff", "", lines, perl = TRUE)
  grep("[^ \u00a0\u001a]", lines, perl = TRUE, value = TRUE)
}

# A matrix from lines of numbers between spaces, as FSL writes them.
parse_numbers <- function(lines, path) {
  words <- Filter(length, strsplit(as_text(lines), "\\h+", perl = TRUE))
  if (length(unique(lengths(words))) != 1) {
    abort_file(path, "it is not a matrix with the same columns in every row")
  }
  values <- suppressWarnings(as.double(unlist(words)))
  if (!all(is.finite(values))) {
    word <- describe(unlist(words)[!is.finite(values)][1])
    abort_file(path, paste(word, "is no finite number"))
  }
  matrix(values, length(words), byrow = TRUE)
}

table_column <- function(table, name, label) {
  found <- which(names(table) == name)
  if (length(found) != 1) {
    abort_input(c(
      "{label} has {if (length(found) == 0) 'no' else 'more than one'} column
       {.field {name}}.",
      i = if (ncol(table) > 0) "Its columns are {.field {names(table)}}."
    ))
  }
  table[[found]]
}

# An accent may be part of its letter or follow it, as macOS has it.
as_text <- function(x) normalise_text(trimws(x, whitespace = "[\\h\\v]"))

normalise_text <- function(text, ...) {
  wide <- which(
    Encoding(text) != "unknown" |
      l10n_info()$`UTF-8` &
        is.na(iconv(text, "ASCII")) &
        validUTF8(text) &
        !is.na(text)
  )
  if (length(wide) > 0) {
    text[wide] <- utf8::utf8_normalize(text[wide], ...)
  }
  text
}

# A column as numbers or as a factor. Slips of typing must not become levels.
as_variable <- function(values, name) {
  if (!is.atomic(values)) {
    abort_input("Column {.field {name}} must hold numbers or labels.")
  }
  if (is.logical(values)) {
    return(factor(values))
  }
  if (!is.character(values) && !is.factor(values)) {
    return(unclass(values))
  }
  text <- as_text(values)
  text[text %in% missing_words] <- NA
  if (is.factor(values)) {
    levels <- intersect(as_text(levels(values)), text)
  } else {
    require_no_numbers(text[!is.na(text)], name)
    levels <- sort(unique(text))
  }
  folded <- normalise_text(
    levels,
    map_compat = TRUE,
    map_quote = TRUE,
    remove_ignorable = TRUE
  )
  folded <- tolower(gsub("\\s+", " ", sub("[.,;]+$", "", folded)))
  twins <- levels[folded %in% folded[duplicated(folded)]]
  if (length(twins) > 0) {
    abort_input(
      "In column {.field {name}}, {.val {twins}} differ only in case,
       spacing or punctuation. Spell each level one way."
    )
  }
  factor(text, levels)
}

require_no_numbers <- function(text, name) {
  number <- grepl("^[-+\u2212]?[0-9.,]*[0-9][0-9.,]*([eE][-+]?[0-9]+)?$", text)
  hint <- "Correct it, or make the column a factor in a data frame."
  if (!all(number) && 2 * sum(number) >= length(text)) {
    abort_input(c(
      "Column {.field {name}} holds numbers, and also
       {.val {unique(text[!number])}}.",
      i = hint
    ))
  }
  # Codes, such as sites "01" and "02", are whole and shared.
  codes <- all(
    grepl("^[0-9]+$", text),
    2 * length(unique(text)) <= length(text)
  )
  if (all(number) && length(text) > 0 && !codes) {
    abort_input(c(
      "Column {.field {name}} holds numbers as text, such as
       {.val {text[which.max(nchar(text))]}}.",
      i = hint
    ))
  }
}

as_numbers <- function(values, name) {
  if (all(is.na(values))) {
    return(as.double(values))
  }
  values <- as_variable(values, name)
  if (!is.numeric(values)) {
    abort_input(
      "Column {.field {name}} must hold numbers, not
       {.val {levels(values)[1]}}."
    )
  }
  values
}
