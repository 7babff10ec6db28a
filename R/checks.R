# Each check returns its value, ready for use.

is_number <- function(x) {
  is.numeric(x) && length(x) == 1 && is.finite(x)
}

is_count <- function(x, min = 1, max = .Machine$integer.max) {
  is_number(x) && x == round(x) && x >= min && x <= max
}

check_count <- function(x, arg, min = 1, max = .Machine$integer.max) {
  if (!is_count(x, min, max)) {
    abort_input(
      "{.arg {arg}} must be a whole number from {format_count(min)} to
       {format_count(max)}, not {describe(x)}."
    )
  }
  as.integer(x)
}

check_number <- function(x, arg, min = 0, max = Inf) {
  if (!is_number(x) || x < min || x > max) {
    abort_input(
      "{.arg {arg}} must be a finite number from {min} to {max}, not
       {describe(x)}."
    )
  }
  as.double(x)
}

check_flag <- function(x, arg) {
  if (!rlang::is_bool(x)) {
    abort_input("{.arg {arg}} must be TRUE or FALSE, not {describe(x)}.")
  }
  x
}

check_path <- function(x, arg) {
  if (!rlang::is_string(x) || !nzchar(x)) {
    abort_input("{.arg {arg}} must be one path, not {describe(x)}.")
  }
  path.expand(x)
}

# All the choices, as in a function's signature, stand for the first.
check_choice <- function(x, choices, arg) {
  if (identical(x, choices)) {
    return(choices[1])
  }
  if (!rlang::is_string(x, choices)) {
    abort_input(
      "{.arg {arg}} must be {.or {.val {choices}}}, not {describe(x)}."
    )
  }
  x
}

# A misspelt argument must not be ignored.
check_no_dots <- function(...) {
  if (...length() > 0) {
    given <- rlang::`%|%`(as.character(...names())[1], "")
    abort_input(
      if (nzchar(given)) {
        "There is no argument {.arg {given}}."
      } else {
        "There is an argument too many. Give further options by name."
      }
    )
  }
}

# No seed means one from R's generator, so that set.seed() works.
resolve_seed <- function(seed) {
  if (is.null(seed)) {
    return(sample.int(.Machine$integer.max, 1))
  }
  check_count(seed, "seed", min = -.Machine$integer.max)
}

# Doubles from a matrix or a data frame, without a copy if they are already.
as_numeric_matrix <- function(x, label) {
  if (is.data.frame(x)) {
    other <- names(x)[!vapply(x, is.numeric, NA)]
    if (length(other) > 0) {
      abort_input(
        "{label} must hold only numbers, unlike its {cli::qty(other)}column{?s}
         {.field {other}}."
      )
    }
    x <- frame_matrix(x)
  }
  if (!is.matrix(x) || !is.numeric(x) || length(x) == 0) {
    abort_input(
      "{label} must be a numeric matrix that is not empty, not {describe(x)}."
    )
  }
  if (!is.double(x)) {
    storage.mode(x) <- "double"
  }
  x
}

# as.matrix() takes longer over a brain's columns than a PCA does.
frame_matrix <- function(x) {
  values <- unlist(x, use.names = FALSE)
  if (length(x) == 0 || length(values) != nrow(x) * ncol(x)) {
    return(as.matrix(x))
  }
  dim(values) <- dim(x)
  dimnames(values) <- list(if (.row_names_info(x) > 0) rownames(x), names(x))
  values
}

# `columns` numbers the columns as the user knows them.
require_finite <- function(
  x,
  label,
  columns = seq_len(ncol(x)),
  allow_na = FALSE
) {
  # A sum finds no fault much sooner than a search does.
  if (is.finite(sum(x))) {
    return(invisible())
  }
  bad <- if (allow_na) is.infinite(x) else !is.finite(x)
  if (any(bad)) {
    abort_input(c(
      "The values of {label} must be finite.",
      x = "The first that is not is {x[bad][1]}, in row {row(x)[bad][1]}, column
           {columns[col(x)[bad][1]]}."
    ))
  }
}

# Without a copy if they are all wanted.
keep_columns <- function(x, columns) {
  if (length(columns) == ncol(x)) x else x[, columns, drop = FALSE]
}

# As as_numeric_matrix(), where a plain vector is one map.
as_map_matrix <- function(x, label) {
  as_numeric_matrix(if (is_plain_vector(x)) t(x) else x, label)
}

# Setting even no names would copy a large matrix.
with_names <- function(x, rows = NULL, columns = NULL) {
  if (!is.null(c(rows, columns))) {
    dimnames(x) <- list(rows, columns)
  }
  x
}

centre_columns <- function(x) x - rep(colMeans(cbind(x)), each = NROW(x))
