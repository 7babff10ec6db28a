# Users' matrices as ours, and small steps on them.

is_plain_vector <- function(x) is.numeric(x) && is.null(dim(x))

# Doubles from a matrix or a data frame, without a copy if they are already.
as_numeric_matrix <- function(x, label) {
  if (is.data.frame(x)) {
    x <- frame_matrix(x, label)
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
frame_matrix <- function(x, label) {
  names <- list(if (.row_names_info(x) > 0) rownames(x), names(x))
  values <- if (all(dim(x) > 0)) core(cpp_bind_columns, x, nrow(x), names)
  if (!is.null(values)) {
    return(values)
  }
  other <- names(x)[!vapply(x, is.numeric, NA)]
  if (length(other) > 0) {
    abort_input(
      "{label} must hold only numbers, unlike its {cli::qty(other)}column{?s}
       {.field {other}}."
    )
  }
  as.matrix(x)
}

# A sum is much quicker than a search, and errs only if it overflows.
all_finite <- function(x) is.finite(sum(x))

# `columns` numbers the columns as the user knows them.
require_finite <- function(
  x,
  label,
  columns = seq_len(ncol(x)),
  allow_na = FALSE
) {
  if (all_finite(x)) {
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

# Up to `most` of a vector's elements, evenly spaced from its first to its last.
spread_among <- function(x, most) {
  if (length(x) <= most) x else x[round(seq(1, length(x), length.out = most))]
}

centre_columns <- function(x) x - rep(colMeans(cbind(x)), each = NROW(x))

column_sds <- function(x) stats::setNames(core(cpp_column_sds, x), colnames(x))

finite_or_zero <- function(x) {
  if (is.double(x) && all_finite(x)) x else replace(x, !is.finite(x), 0)
}

# Squared magnitudes without the constant. An odd length is padded with a 0.
power_spectra <- function(courses) {
  padded <- rbind(courses, if (nrow(courses) %% 2 == 1) 0)
  Mod(stats::mvfft(padded))[1 + seq_len(nrow(padded) / 2), , drop = FALSE]^2
}
