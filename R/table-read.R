#' Tables and motion files
#'
#' How files of participants, events, region series, confounds and motion are
#' read.
#'
#' @section Tables:
#' Files are UTF-8, with tabs, commas or semicolons between cells. Each column's
#' type is settled by its own cells. The decimal mark is a point, or with
#' semicolons also a comma. Numbers that could be read in two ways, such as
#' `1,010` beside `990`, stay text, and are an error only if the column is used.
#'
#' Blanks, `n/a`, `NA`, `n.a.`, `<NA>`, `#N/A`, `NaN`, `null`, `#NULL!` and `.`
#' are missing, in capitals or not, and also in data frames. In an events
#' table's `trial_type` only `n/a` and blanks are. Levels are sorted without
#' regard to case or locale.
#'
#' @section Region series:
#' A `.tsv`, `.csv`, `.txt` or `.1D` file has a row for each volume and a column
#' for each region. The regions' names or labels are in a header, as XCP-D
#' writes it, or in a comment, as C-PAC does. Without one they are numbered. All
#' runs must have the same regions, in any order. A first column that numbers or
#' times the rows is dropped. A column that is constant or wholly `n/a` is
#' missing for that run, and any other gap is an error.
#'
#' Regions in rows are refused where their names, their means or the runs'
#' lengths show it. XCP-D's series take their repetition time and censored
#' volumes from the files beside them.
#'
#' @section Confounds:
#' fMRIPrep's old and new column names both work, and `n/a` in the first row of
#' a difference is 0. `"acompcor"` takes the components of the combined mask.
#' fMRIPrep 20.2 numbers three masks' components in one series, so its tables
#' need their JSON file beside them.
#'
#' @section Motion files:
#' A motion file with no header serves as a confounds table. Its name tells its
#' layout, and lines that start with `#` are comments.
#'
#' | Name | Tool | Columns |
#' |---|---|---|
#' | `rp_*` | SPM | x, y, z in mm, then rotations in radians |
#' | `*.par` | FSL | Rotations in radians, then x, y, z in mm |
#' | `MotionCorrection/*_mc.par` | HCP | x, y, z in mm, then degrees |
#' | `Movement_Regressors.txt`, `*_dt.txt` | HCP | Those, and their changes |
#' | `*.1D` | AFNI, C-PAC | Roll, pitch, yaw, dS, dL, dP; or `-dfile`'s nine |
#'
#' The columns become `trans_x` to `rot_z`, in mm and radians, with the tool's
#' own signs. A `*_mc.par` in another folder is FSL's or the HCP's, whichever
#' its values allow. Six columns of unknown layout serve for `"motion6"` and
#' `"motion24"`, but give no framewise displacement and no column by name.
#'
#' A file is refused if, in the layout of its name, the head turns by over a
#' radian, or rotations (at 50 mm) and translations differ over 20-fold in their
#' median step. Named columns with such values are regressed out, but give no
#' displacement: add a `framewise_displacement` column.
#' @name neuroica-tables
NULL

# Tables of participants, events and confounds, from a data frame or a file.

# Columns whose names match `literal`, in any case, stay text, and only "n/a"
# and blanks are missing in them.
as_table <- function(x, label, literal = NULL) {
  if (is.data.frame(x)) {
    x <- as.data.frame(x)
    as_written <- is_literal(names(x), literal)
    for (i in which(vapply(x, is_text, NA))) {
      x[[i]] <- with_gaps(x[[i]], as_written[i])
    }
    return(x)
  }
  if (!rlang::is_string(x) || !nzchar(x)) {
    abort_input(
      "{label} must be a data frame or the path of a CSV or TSV file, not
       {describe(x)}."
    )
  }
  read_table(path.expand(x), literal = literal)
}

is_literal <- function(names, literal) {
  if (is.null(literal)) {
    return(logical(length(names)))
  }
  # An escape, such as \W, means something else in lower case.
  capitals <- gregexpr("(?<!\\\\)[A-Z]", literal, perl = TRUE)
  regmatches(literal, capitals) <- lapply(
    regmatches(literal, capitals),
    fold_case
  )
  grepl(literal, fold_case(names), perl = TRUE)
}

# `header = "auto"` is for series of numbers, with a row for each volume. They
# may lack a header and have comments, of which the last is kept as `comment`.
read_table <- function(path, header = TRUE, literal = NULL) {
  lines <- read_lines(path)
  series <- !isTRUE(header)
  # A spreadsheet's #N/A or #DIV/0! starts no comment.
  comments <- series & grepl("^ *#(?!N/A|[A-Z/0]+[!?])", lines, perl = TRUE)
  comment <- utils::tail(lines[comments], 1)
  lines <- lines[!comments]
  sep <- separator(lines, path)
  lines <- without_title(lines, sep)
  if (length(lines) == 0) {
    abort_file(path, "it is empty")
  }
  # fread() takes a first row of numbers for names if they have decimal commas.
  if (series && !grepl('[^-+0-9.,;"\t ]', gsub("[0-9][eE]", "", lines[1]))) {
    header <- FALSE
  }
  # Wide tables of confounds would take twice as long if read as text.
  cells <- read_cells(lines, sep, header, !series || sep == ";", path)

  # A separator at the end of each row makes a column with no name and no value.
  unnamed <- names(cells) == paste0("V", seq_along(cells))
  padding <- unnamed
  # Matching numbers against text would write each of them out.
  is_blank <- \(x) !is.double(x) && all(x %in% c(NA, ""))
  padding[unnamed] <- vapply(cells[unnamed], is_blank, NA)
  cells <- take_columns(cells, !padding)
  if (all(unnamed)) {
    names(cells) <- sprintf("V%d", seq_along(cells))
  }
  table <- list2DF(
    Map(typed_column, cells, is_literal(names(cells), literal), sep == ";"),
    nrow(cells)
  )
  if (series) {
    return(structure(table, comment = if (length(comment) > 0) comment))
  }
  # Spreadsheets save empty rows as bare separators.
  filled <- rowSums(!is.na(table)) > 0
  list2DF(lapply(table, \(values) values[filled]), sum(filled))
}

# The rules for quotes and decimal marks depend on the separator, and fread()
# does not tell which it chose. "auto" leaves it spaces, or a single column.
separator <- function(lines, path) {
  marks <- c("\t", ";", ",")
  shares <- vapply(marks, \(mark) mean(grepl(mark, lines, fixed = TRUE)), 0)
  tsv <- endsWith(fold_case(path), ".tsv") && isTRUE(shares[1] >= 0.5)
  # Below a single name, 0,5 is one cell and not two.
  one_column <- !grepl("[,;]", lines[1], perl = TRUE) &&
    all(grepl("^-?[0-9]+(,[0-9]+)?$", lines[-1], perl = TRUE))
  if (tsv || one_column) {
    "\t"
  } else if (max(shares) < 0.5) {
    "auto"
  } else {
    marks[which.max(shares)]
  }
}

# Spreadsheets pad a title, and the empty rows below it, with separators.
without_title <- function(lines, sep) {
  if (sep == "auto") {
    return(lines)
  }
  title <- sprintf('^("[^"]*"|[^%1$s]*)%1$s*$', sep)
  first <- match(FALSE, grepl(title, lines, perl = TRUE), 1)
  lines[seq_along(lines) >= first]
}

read_cells <- function(lines, sep, header, text_only, path) {
  # In a TSV a quote is part of the text, unless it surrounds a whole cell. Only
  # a row that a line break has cut short needs the quoting rules of a CSV.
  has_quotes <- any(grepl('"', lines, fixed = TRUE))
  own_quotes <- sep == "\t" && has_quotes
  if (own_quotes) {
    tabs <- nchar(gsub("[^\t]+", "", lines, perl = TRUE))
    own_quotes <- all(tabs >= tabs[1])
  }
  if (own_quotes) {
    lines[tabs > tabs[1]] <- hide_quoted_tabs(lines[tabs > tabs[1]])
  }
  cells <- strictly(
    data.table::fread(
      text = paste0(lines, "\n", collapse = ""),
      sep = sep,
      dec = ".",
      # Trying its rules for quotes takes fread() longer than the reading.
      quote = if (has_quotes && !own_quotes) '"' else "",
      header = header,
      colClasses = if (text_only) "character",
      na.strings = c("n/a", if (!text_only) c("NA", "N/A", "#N/A")),
      blank.lines.skip = TRUE,
      integer64 = "double",
      keepLeadingZeros = FALSE,
      encoding = "UTF-8",
      logical01 = FALSE,
      logicalYN = FALSE,
      data.table = FALSE,
      showProgress = FALSE,
      nThread = 1
    ),
    path
  )
  if (own_quotes) {
    text <- vapply(cells, is.character, NA)
    cells[text] <- lapply(cells[text], unquote)
    names(cells) <- unquote(names(cells))
  }
  names(cells) <- as_text(names(cells))
  cells
}

# The control character "unit separator" stands in for a tab within a cell.
hide_quoted_tabs <- function(lines) {
  quoted <- gregexpr('(?<![^\t])"(?:[^"]|"")*"(?![^\t])', lines, perl = TRUE)
  regmatches(lines, quoted) <- lapply(
    regmatches(lines, quoted),
    \(cells) chartr("\t", "\037", cells)
  )
  lines
}

unquote <- function(cells) {
  chartr("\037", "\t", sub('^"(.*)"$', "\\1", cells, perl = TRUE))
}

# fread() warns where it leaves rows out, so its warnings are errors here.
strictly <- function(reading, path) {
  problems <- new.env()
  note <- function(condition) {
    rlang::env_cache(problems, "first", conditionMessage(condition))
    tryInvokeRestart("muffleWarning")
  }
  table <- tryCatch(withCallingHandlers(reading, warning = note), error = note)
  if (!is.null(problems$first)) {
    abort_file(
      path,
      "it is not a table with the same columns in every row",
      gsub("([{}])", "\\1\\1", iconv(problems$first, "UTF-8", sub = "byte"))
    )
  }
  table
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
