# What is tested. A contrast's weights are a matrix with a row for each part,
# over the model's columns.

tested_names <- function(test, terms) {
  known <- labels(terms)
  if (is.null(test)) {
    return(utils::tail(c("(Intercept)", known), 1))
  }
  if (!is.character(test) || length(test) == 0 || anyNA(test)) {
    abort_input(
      "{.arg test} must be names of terms or a named list of weights, not
       {describe(test)}."
    )
  }
  # An interaction's variables may come in any order.
  key <- function(x) {
    parts <- strsplit(gsub("[` ]", "", x), ":", fixed = TRUE)
    vapply(parts, \(part) paste(sort(part), collapse = ":"), "")
  }
  term <- known[match(key(test), key(known))]
  other <- ifelse(test %in% c("mean", "1"), "(Intercept)", test)
  unique(ifelse(is.na(term), other, term))
}

term_weights <- function(tested, frame, columns) {
  terms <- attr(columns, "term")
  unknown <- setdiff(tested, c(terms, colnames(columns)))
  if (length(unknown) > 0) {
    abort_input(c(
      "{.arg test} names {.val {unknown}}, which the model does not have.",
      i = "Its terms and columns are {.val {union(terms, colnames(columns))}}."
    ))
  }
  weights <- lapply(tested, function(name) {
    own <- if (name %in% terms) terms == name else colnames(columns) == name
    diag(ncol(columns))[own, , drop = FALSE]
  })
  labels <- unlist(Map(term_label, tested, weights, list(frame)))
  shared <- labels %in% labels[duplicated(labels)]
  stats::setNames(weights, ifelse(shared, paste0(tested, ": ", labels), labels))
}

term_label <- function(name, weights, frame) {
  levels <- levels(frame[[gsub("`", "", name)]])
  if (name == "(Intercept)") {
    "mean"
  } else if (length(levels) == 2 && nrow(weights) == 1) {
    paste(levels[2], "-", levels[1])
  } else {
    name
  }
}

given_weights <- function(test, columns) {
  if (
    length(test) == 0 || !rlang::is_named(test) || anyDuplicated(names(test))
  ) {
    abort_input("Each set of weights in {.arg test} needs a name of its own.")
  }
  Map(contrast_weights, test, names(test), list(columns))
}

contrast_weights <- function(given, name, columns) {
  if (is_plain_vector(given)) {
    given <- t(given)
  }
  valid <- is.matrix(given) && is.numeric(given) && all(is.finite(given))
  own <- if (valid) {
    colnames(given) %||% if (ncol(given) == length(columns)) columns
  }
  if (is.null(own) || !all(own %in% columns) || anyDuplicated(own)) {
    abort_input(c(
      "The weights of {.val {name}} must be finite numbers, one for each of the
       model's columns or named after them.",
      i = "The columns are {.val {columns}}."
    ))
  }
  weights <- matrix(0, nrow(given), length(columns))
  weights[, match(own, columns)] <- given
  # A row that follows from others adds nothing to an F test.
  decomposition <- qr(t(weights))
  if (decomposition$rank == 0) {
    abort_input("The weights of {.val {name}} are all 0.")
  }
  weights[decomposition$pivot[seq_len(decomposition$rank)], , drop = FALSE]
}
