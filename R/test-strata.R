# Blocks make rows dependent, so each contrast is tested in a stratum: rows made
# from the design's `rows` that can be shuffled. A stratum has
#   level       "within" or "between" blocks, or "" if there are none
#   into        the new row that each old one adds to, times its `weights`
#   centred     the blocks whose means are taken out
#   sites       the blocks that get intercepts
#   pools       the new rows that may be permuted with each other
#   flip_units  the new rows that are flipped together, which are consecutive

in_stratum <- function(values, stratum) {
  if (!identical(stratum$rows, seq_len(nrow(values)))) {
    values <- values[stratum$rows, , drop = FALSE]
  }
  if (!is.null(stratum$into)) {
    values <- rowsum(values * stratum$weights, stratum$into)
  }
  if (!is.null(stratum$centred)) {
    means <- rowsum(values, stratum$centred) / tabulate(stratum$centred)
    values <- values - means[stratum$centred, , drop = FALSE]
  }
  values
}

new_stratum <- function(
  level,
  rows,
  n,
  ...,
  pools = rep(1L, n),
  flip_units = seq_len(n)
) {
  list(level = level, rows = rows, ..., pools = pools, flip_units = flip_units)
}

# In order of preference.
candidate_strata <- function(design, rows) {
  blocks <- renumber(design$blocks[rows])
  if (!anyDuplicated(blocks)) {
    return(list(new_stratum("", rows, length(rows))))
  }
  list(within_stratum(design, rows, blocks), between_stratum(rows, blocks))
}

within_stratum <- function(design, rows, blocks) {
  if (
    !design$by_subject &&
      max(blocks)^2 < length(rows) &&
      max(tabulate(blocks)) > 2
  ) {
    return(new_stratum(
      "within",
      rows,
      length(rows),
      sites = blocks,
      pools = blocks
    ))
  }
  shared <- tabulate(blocks)[blocks] > 1
  rows <- rows[shared]
  blocks <- renumber(blocks[shared])
  # Every block's rows go in one order, that of its factors before its numbers.
  columns <- asplit(design$matrix[rows, , drop = FALSE], 2)
  columns <- columns[order(vapply(columns, \(x) length(unique(x)), 0L))]
  sorted <- do.call(order, c(list(blocks), unname(columns)))
  rows <- rows[sorted]
  blocks <- blocks[sorted]
  if (length(rows) == 2 * max(blocks)) {
    return(new_stratum(
      "within",
      rows,
      max(blocks),
      into = blocks,
      weights = c(-1, 1)
    ))
  }
  new_stratum(
    "within",
    rows,
    length(rows),
    centred = blocks,
    pools = blocks,
    flip_units = blocks
  )
}

# Means of more rows vary less, so only blocks of one size are exchangeable.
between_stratum <- function(rows, blocks) {
  sizes <- tabulate(blocks)
  new_stratum(
    "between",
    rows,
    length(sizes),
    into = blocks,
    weights = 1 / sizes[blocks],
    pools = renumber(sizes)
  )
}

is_paired <- function(stratum) {
  stratum$level == "within" && !is.null(stratum$into)
}

# The design's rows behind some of a stratum's.
rows_behind <- function(stratum, new_rows) {
  stratum$rows[(stratum$into %||% seq_along(stratum$rows)) %in% new_rows]
}
