# Contrasts that are written with names, as in "face - (house + chair) / 2".

# The weight of each of the `names`, or NULL unless the text is a weighted sum
# of them. A name may hold any character, so the longest that fits is taken.
text_weights <- function(text, names) {
  tokens <- contrast_tokens(as_text(text), names)
  sum <- tryCatch(str2lang(paste(tokens, collapse = " ")), error = \(e) NULL)
  # A value is the names' weights, followed by a constant.
  values <- if (!is.null(sum)) linear_value(sum, length(names))
  n <- length(names)
  if (!is.null(values) && all(is.finite(values)) && values[n + 1] == 0) {
    stats::setNames(values[seq_len(n)], names)
  }
}

# Numbers, operators, and "x3" for the third name. NULL if there is anything
# else.
contrast_tokens <- function(text, names) {
  spellings <- c(names, paste0("`", names, "`"))
  tokens <- character()
  while (nzchar(text <- trimws(text, "left"))) {
    rests <- substring(text, nchar(spellings) + 1)
    fits <- startsWith(text, spellings) & grepl("^\\s*($|[-+*/)])", rests)
    # Conditions may be numbered. Then a bare number is a factor beside * and /.
    is_factor <- grepl("^\\s*[*]", rests) |
      isTRUE(utils::tail(tokens, 1) %in% c("/", "*"))
    fits <- fits & !(grepl("^[0-9.]+$", spellings) & is_factor)
    own <- which(fits)[which.max(nchar(spellings[fits]))]
    other <- regmatches(text, regexpr("^([-+*/()]|[0-9]*[.]?[0-9]+)", text))
    if (length(c(own, other)) == 0) {
      return(NULL)
    }
    tokens <- c(
      tokens,
      c(sprintf("x%d", (own - 1L) %% length(names) + 1L), other)[1]
    )
    text <- substring(text, nchar(c(spellings[own], other)[1]) + 1)
  }
  tokens
}

# NA where the expression is not linear. Nothing in it is evaluated.
linear_value <- function(expression, n) {
  if (is.numeric(expression)) {
    return(c(numeric(n), expression))
  }
  if (is.name(expression)) {
    return(c(paste0("x", seq_len(n)) == as.character(expression), 0))
  }
  parts <- lapply(as.list(expression)[-1], linear_value, n)
  last <- c(list(NA), parts)[[length(parts) + 1]]
  first <- if (length(parts) == 2) parts[[1]] else numeric(n + 1)
  constant <- \(x) if (isTRUE(all(x[seq_len(n)] == 0))) x[n + 1] else NA
  switch(
    deparse(expression[[1]])[1],
    `(` = last,
    `+` = first + last,
    `-` = first - last,
    `*` = if (is.na(constant(first))) {
      first * constant(last)
    } else {
      last * constant(first)
    },
    `/` = first / constant(last),
    rep(NA, n + 1)
  )
}

# Each text's name if it has one, and else the text.
contrast_labels <- function(texts) {
  names <- rlang::names2(texts)
  ifelse(nzchar(names), names, trimws(texts))
}

# Contrasts x conditions, with their labels as row names.
condition_contrasts <- function(texts, conditions, arg) {
  if (rlang::is_bare_list(texts) && all(vapply(texts, rlang::is_string, NA))) {
    texts <- unlist(texts)
  }
  if (!is.null(texts) && (!is.character(texts) || anyNA(texts))) {
    abort_input(
      "{.arg {arg}} must be texts such as {.val face - house}, not
       {describe(texts)}."
    )
  }
  weights <- vapply(
    texts,
    function(text) {
      own <- text_weights(text, conditions)
      if (!any(own != 0)) {
        abort_input(c(
          "The contrast {.val {text}} is no weighted sum of the conditions.",
          i = "They are {.val {in_full(conditions)}}."
        ))
      }
      own
    },
    numeric(length(conditions))
  )
  labels <- as.character(contrast_labels(texts))
  matrix(
    weights,
    length(labels),
    length(conditions),
    TRUE,
    list(labels, conditions)
  )
}
