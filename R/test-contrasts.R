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

# `named` are contrasts of levels that came with the input, and `test` is as the
# user gave it, perhaps with names.
term_weights <- function(tested, frame, columns, named = NULL, test = NULL) {
  terms <- attr(columns, "term")
  means <- level_means(frame, columns)
  is_own <- tested %in% c(terms, colnames(columns))
  weights <- lapply(tested, function(name) {
    if (!name %in% c(terms, colnames(columns))) {
      return(level_contrast(name, means, named, columns))
    }
    own <- if (name %in% terms) terms == name else colnames(columns) == name
    diag(ncol(columns))[own, , drop = FALSE]
  })
  labels <- tested
  labels[is_own] <- unlist(Map(
    term_label,
    tested[is_own],
    weights[is_own],
    list(frame)
  ))
  labels[!is_own] <- contrast_labels(test)[match(tested[!is_own], test)]
  # A level alone must not pass for its difference from the first.
  is_level <- !is_own & labels == tested & tested %in% rownames(means)
  labels[is_level] <- paste("mean of", labels[is_level])
  shared <- labels %in% labels[duplicated(labels)]
  stats::setNames(weights, ifelse(shared, paste0(tested, ": ", labels), labels))
}

# Levels x columns: the weights that give the fitted mean of each level of a
# main effect, averaged over the other factors. A name that two factors have is
# left out.
level_means <- function(frame, columns) {
  terms <- gsub("`", "", attr(columns, "term"))
  factors <- Filter(is.factor, frame[names(frame) %in% terms])
  # Without an intercept, one factor has a column for each of its levels.
  whole <- Find(
    \(name) sum(terms == name) == nlevels(frame[[name]]),
    names(factors)
  )
  constant <- terms %in% c("(Intercept)", whole)
  means <- lapply(names(factors), function(name) {
    levels <- levels(frame[[name]])
    rows <- outer(rep(1, length(levels)), constant / max(sum(constant), 1))
    rows[, terms == name] <- columns[
      match(levels, frame[[name]]),
      terms == name
    ]
    with_names(rows, levels)
  })
  means <- do.call(rbind, c(list(matrix(0, 0, ncol(columns))), means))
  means[
    !rownames(means) %in% rownames(means)[duplicated(rownames(means))],
    ,
    drop = FALSE
  ]
}

level_contrast <- function(text, means, named, columns) {
  levels <- as.character(rownames(means))
  weights <- if (text %in% rownames(named)) {
    own <- stats::setNames(named[text, ], colnames(named))
    own[own != 0]
  } else {
    text_weights(text, levels)
  }
  if (!any(weights != 0) || !all(names(weights) %in% levels)) {
    abort_input(c(
      "{.arg test} names {.val {text}}, which the model does not have.",
      i = "Its terms and columns are
           {.val {union(attr(columns, 'term'), colnames(columns))}}.",
      i = if (length(levels) > 0) {
        "A contrast may use the levels {.val {levels}}."
      }
    ))
  }
  on_columns(t(weights), means[names(weights), , drop = FALSE])
}

# Weights that cancel must leave exactly 0, or a contrast would test the mean.
on_columns <- function(weights, means) {
  sums <- unname(weights %*% means)
  replace(sums, abs(sums) < 1e-9 * abs(weights) %*% abs(means), 0)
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

given_weights <- function(test, columns, means = NULL) {
  if (
    length(test) == 0 || !rlang::is_named(test) || anyDuplicated(names(test))
  ) {
    abort_input("Each set of weights in {.arg test} needs a name of its own.")
  }
  Map(contrast_weights, test, names(test), list(columns), list(means))
}

contrast_weights <- function(given, name, columns, means = NULL) {
  known <- rbind(with_names(diag(length(columns)), columns), means)
  if (is_plain_vector(given)) {
    given <- t(given)
  }
  valid <- is.matrix(given) && is.numeric(given) && all(is.finite(given))
  own <- if (valid) {
    colnames(given) %||% if (ncol(given) == length(columns)) columns
  }
  if (is.null(own) || !all(own %in% rownames(known)) || anyDuplicated(own)) {
    abort_input(c(
      "The weights of {.val {name}} must be finite numbers, one for each of the
       model's columns or named after them.",
      i = "The columns are {.val {columns}}.",
      i = if (NROW(means) > 0) {
        "They may also name the levels {.val {rownames(means)}}."
      }
    ))
  }
  weights <- on_columns(
    given,
    known[match(own, rownames(known)), , drop = FALSE]
  )
  # A row that follows from others adds nothing to an F test.
  decomposition <- qr(t(weights))
  if (decomposition$rank == 0) {
    abort_input("The weights of {.val {name}} are all 0.")
  }
  weights[decomposition$pivot[seq_len(decomposition$rank)], , drop = FALSE]
}
