# Tables of region series, with a row for each volume: see ?"neuroica-tables".

series_suffix <- "\\.(tsv|csv|txt|1d)$"

is_series_path <- function(x) {
  rlang::is_string(x) && has_suffix(x, series_suffix)
}

# A source that holds its matrix.
open_series_table <- function(input) {
  path <- path.expand(input)
  table <- without_empty_end(read_table(path, header = "auto"))
  table <- without_index(with_region_names(table))
  if (any(dim(table) == 0)) {
    abort_file(path, "it holds no series")
  }
  values <- series_values(table, path)
  list(
    label = paste0("'", input, "'"),
    path = normalizePath(path, "/"),
    matrix = values,
    n_volumes = nrow(values),
    grid = region_grid(ncol(values), colnames(values))
  )
}

# A spreadsheet may save empty rows below the data. One among them is a gap.
without_empty_end <- function(table) {
  if (!all(is.na(lapply(table, `[`, nrow(table))))) {
    return(table)
  }
  last <- max(0, vapply(table, \(column) max(0, which(!is.na(column))), 0))
  if (last < nrow(table)) table[seq_len(last), , drop = FALSE] else table
}

with_region_names <- function(table) {
  if (!is_unnamed(table)) {
    return(table)
  }
  # C-PAC and AFNI write the header as a comment, some with a # on each name.
  comment <- c(attr(table, "comment"), "")[1]
  parted_by <- if (grepl("[\t,;]", comment)) "[\t,;]" else " "
  words <- trimws(gsub(
    "#",
    "",
    strsplit(comment, parted_by)[[1]],
    fixed = TRUE
  ))
  words <- words[nzchar(words)]
  if (length(words) == ncol(table) && !anyDuplicated(words)) {
    return(stats::setNames(table, words))
  }
  if (has_label_row(table)) {
    labels <- as_id(unlist(table[1, ], use.names = FALSE))
    return(stats::setNames(table[-1, , drop = FALSE], labels %|% ""))
  }
  table
}

# A header of an atlas's labels, or of pandas's 0, 1, 2, looks like a volume.
has_label_row <- function(table) {
  if (nrow(table) < 2 || !all(vapply(table, is_number_column, NA))) {
    return(FALSE)
  }
  is_whole <- \(x) all(x == round(x), na.rm = TRUE)
  first <- vapply(table, \(column) as.double(column[1]), 0)
  is_whole(first) &&
    !anyDuplicated(first) &&
    (isTRUE(all(diff(first[-1]) == 1)) &&
      length(first) > 3 ||
      !is_whole(unlist(table, use.names = FALSE)))
}

is_number_column <- function(column) is.numeric(column) || all(is.na(column))

# R and pandas number the rows, and some programs give their times. No region's
# series rises in equal steps.
without_index <- function(table) {
  while (ncol(table) > 0 && is_index(table[[1]])) {
    table <- take_columns(table, -1)
  }
  table
}

is_index <- function(column) {
  steps <- if (is.numeric(column)) diff(column)
  length(steps) > 1 && isTRUE(all(abs(steps - steps[1]) < 0.01 * steps[1]))
}

series_values <- function(table, path) {
  is_text <- !vapply(table, is_number_column, NA)
  if (
    is_text[1] && !any(is_text[-1]) && !any(grepl("^[-0-9.]+$", table[[1]]))
  ) {
    abort_file(
      path,
      "its first column holds names, so its regions seem to be in rows",
      transposing_hint
    )
  }
  table[is_text] <- rlang::try_fetch(
    Map(as_numbers, table[is_text], names(table)[is_text]),
    neuroica_input_error = \(e) abort_file(path, rlang::cnd_header(e))
  )
  values <- matrix(as.double(unlist(table, use.names = FALSE)), nrow(table))
  # Without a header the columns are V1, V2 and on, or from V2 after an index.
  is_named <- !all(grepl("^V[0-9]+$", names(table))) ||
    any(diff(as.double(substring(names(table), 2))) != 1)
  with_names(values, columns = if (is_named) names(table))
}

transposing_hint <- "Give a row for each volume and a column for each region."

# The sources, with the matrices' columns in the order of the first that names
# them.
joined_by_name <- function(sources) {
  names <- lapply(sources, \(source) colnames(source[["matrix"]]))
  first <- Find(Negate(is.null), names)
  Map(
    function(source, own) {
      if (
        identical(own, first) || anyDuplicated(own) || !setequal(own, first)
      ) {
        return(source)
      }
      source$matrix <- source$matrix[, match(first, own), drop = FALSE]
      if (!is.null(source$grid)) {
        source$grid$names <- first
      }
      source
    },
    sources,
    names
  )
}

# Real series have either a baseline for each region, or one mean for all. So
# the regions' means differ far more than chance would have it, or far less, and
# the volumes' means do neither.
require_regions_in_columns <- function(values, label) {
  are_words <- \(names) !all(grepl("^[VX]?[0-9.]*$", names))
  if (are_words(colnames(values)) || ncol(values) < 20 || nrow(values) < 3) {
    return(invisible())
  }
  is_transposed <- any(grepl("[[:alpha:]].*[[:alpha:]]", rownames(values))) &&
    !any(grepl("^(vol|time|tr|frame|scan)", fold_case(rownames(values))))
  values <- values[is.finite(rowSums(values)), , drop = FALSE]
  if (!is_transposed && nrow(values) >= 3) {
    rest <- mean(centre_columns(t(centre_columns(values)))^2)
    is_like_regions <- function(means, n) {
      ratio <- stats::var(means) / rest
      isTRUE(ratio > 100 || ratio < 0.05 / n)
    }
    is_transposed <- is_like_regions(rowMeans(values), ncol(values)) &&
      !is_like_regions(colMeans(values), nrow(values))
  }
  if (is_transposed) {
    abort_input(c(
      "By their names or means, the {nrow(values)} rows of {label} are regions,
       and not volumes.",
      i = "{transposing_hint} If they are volumes, name the columns."
    ))
  }
}
