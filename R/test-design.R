# From a formula and a table to a design: the `rows` of the input that are used,
# with their `labels` and model `matrix`, and the contrasts' `weights`. Rows
# have `subjects`, and those lie in `groups` of a `block_type`, such as sites.
# The `blocks` are the subjects if they repeat (`by_subject`), else the groups.

check_formula <- function(formula) {
  if (!rlang::is_formula(formula, lhs = FALSE)) {
    abort_input(
      "{.arg formula} must be one-sided, such as {.code ~ age + group}, or the
       path of FSL's {.file design.mat}."
    )
  }
  unusable <- intersect(all.names(formula), c("|", "||", "Error", "offset"))
  if (length(unusable) > 0) {
    abort_input(c(
      "{.arg formula} can't use {.code {unusable}}.",
      i = "Subjects that repeat are blocks already. See also {.arg blocks}."
    ))
  }
}

test_design <- function(formula, test, input, data, blocks, block_type) {
  table <- test_table(input, data)
  labels <- row_labels(table)
  blocks <- test_blocks(blocks, block_type, table)
  terms <- formula_terms(formula, table)
  variables <- formula_variables(terms, table)
  tested <- if (!is.list(test)) tested_names(test, terms)

  complete <- seq_along(labels) %in% complete_rows(input, labels)
  for (name in names(variables)) {
    known <- stats::complete.cases(variables[[name]])
    if (!any(known)) {
      abort_input("Column {.field {name}} has no values.")
    }
    report_dropped(labels[complete & !known], paste(name, "is missing"))
    complete <- complete & known
  }
  rows <- which(complete)
  frame <- model_frame(terms, variables, rows, labels)
  require_levels(frame)
  if (!is.null(tested)) {
    subjects <- blocks$subjects[rows]
    rows <- rows[!holds_level_alone(frame, subjects, tested, labels[rows])]
    frame <- model_frame(terms, variables, rows, labels)
  }
  columns <- model_columns(frame)
  weights <- if (is.null(tested)) {
    given_weights(test, colnames(columns), level_means(frame, columns))
  } else {
    term_weights(tested, frame, columns, input[["contrasts"]], test)
  }
  text <- deparse1(stats::formula(terms))
  design <- new_design(text, rows, labels, blocks, columns, weights)
  # Whose each row is, and its values of the formula's variables.
  ids <- table[intersect(names(id_columns), names(table))]
  columns <- c(ids[!names(ids) %in% names(variables)], variables)
  design$table <- list2DF(columns, length(labels))[rows, , drop = FALSE]
  design
}

new_design <- function(formula, rows, labels, blocks, columns, weights) {
  subjects <- renumber(blocks$subjects[rows])
  groups <- renumber(blocks$of_row[rows])
  by_subject <- anyDuplicated(subjects) > 0
  list(
    formula = formula,
    rows = rows,
    labels = labels[rows],
    subjects = subjects,
    groups = groups,
    blocks = if (by_subject) subjects else groups,
    by_subject = by_subject,
    block_type = blocks$type,
    matrix = columns,
    weights = weights
  )
}

complete_rows <- function(input, labels) {
  incomplete <- input$incomplete %||% logical(input$n_rows)
  report_dropped(labels[incomplete], "an estimate is missing")
  which(!incomplete)
}

formula_terms <- function(formula, table) {
  # A dot stands for the columns that are not IDs.
  others <- table[!names(table) %in% names(id_columns)]
  terms <- tryCatch(
    stats::terms(formula, data = if ("." %in% all.vars(formula)) others),
    error = \(e) abort_input("{.arg formula} is invalid: {conditionMessage(e)}")
  )
  if (length(labels(terms)) + attr(terms, "intercept") == 0) {
    abort_input("{.arg formula} has no term.")
  }
  terms
}

formula_variables <- function(terms, table) {
  names <- all.vars(attr(terms, "variables"))
  lapply(rlang::set_names(names), function(name) {
    id <- column_entity(name)
    column <- if (length(id) == 1 && !name %in% names(table)) id else name
    values <- table_column(table, column, "The subjects' table")
    if (column %in% names(id_columns) && !is.factor(values)) {
      return(as_level(values))
    }
    as_variable(values, name)
  })
}

# IDs are labels, in the order of their numbers where they have them.
as_level <- function(ids) {
  ids <- as_id(ids)
  levels <- sort_levels(setdiff(ids, NA))
  factor(ids, levels[order(suppressWarnings(as.double(canonical_id(levels))))])
}

model_frame <- function(terms, variables, rows, labels) {
  data <- list2DF(variables, length(labels))[rows, , drop = FALSE]
  frame <- tryCatch(
    stats::model.frame(terms, data, na.action = stats::na.pass),
    error = \(e) abort_input("{.arg formula} fails: {conditionMessage(e)}")
  )
  for (name in names(frame)) {
    values <- frame[[name]]
    bad <- if (is.numeric(values)) !is.finite(values) else is.na(values)
    if (any(bad)) {
      abort_input(
        "{.field {name}} is not finite for
         {.val {unique(labels[rows][row(cbind(bad))[bad]])}}."
      )
    }
    if (is.character(values)) {
      frame[[name]] <- factor(values, sort_levels(unique(values)))
    } else if (!is.numeric(values)) {
      frame[[name]] <- factor(values, ordered = FALSE)
    }
  }
  frame
}

require_levels <- function(frame) {
  for (name in names(Filter(is.factor, frame))) {
    if (nlevels(frame[[name]]) < 2) {
      abort_input(
        "{.field {name}} has only the level {.val {levels(frame[[name]])}}
         among these subjects. Take it out of the formula."
      )
    }
  }
}

# The rows of subjects that hold a level of a nuisance factor alone.
holds_level_alone <- function(frame, subjects, tested, labels) {
  in_terms <- attr(attr(frame, "terms"), "factors")
  alone <- logical(nrow(frame))
  for (i in which(vapply(frame, is.factor, NA))) {
    name <- names(frame)[i]
    holders <- tapply(subjects, frame[[i]], \(s) length(unique(s)))
    lone <- holders[frame[[i]]] == 1
    # Where every level is one subject's, the factor is the subject.
    if (all(lone) || !any(lone)) {
      next
    }
    if (any(in_terms[i, intersect(tested, colnames(in_terms))] > 0)) {
      abort_input(
        "{.field {name}} can't be tested: only {.val {labels[lone][1]}} has the
         level {.val {as.character(frame[[i]][lone][1])}}."
      )
    }
    report_dropped(labels[lone], paste("no one else has that level of", name))
    alone <- alone | lone
  }
  alone
}

model_columns <- function(frame) {
  terms <- attr(frame, "terms")
  is_factor <- vapply(frame, is.factor, NA)
  # With no intercept in any form, centring would change the model.
  if (
    attr(terms, "intercept") == 1 ||
      any(names(frame)[is_factor] %in% labels(terms))
  ) {
    frame[!is_factor] <- lapply(frame[!is_factor], centre_columns)
  }
  # Dropping a lone level can leave a nuisance factor with nothing to tell
  # apart.
  spent <- is_factor & vapply(frame, nlevels, 0L) < 2
  frame[spent] <- lapply(frame[spent], \(x) numeric(length(x)))
  coding <- lapply(frame[is_factor & !spent], function(x) {
    stats::contr.treatment(levels(x)) - 1 / nlevels(x)
  })
  columns <- stats::model.matrix(terms, frame, if (length(coding) > 0) coding)
  term <- attr(columns, "assign")
  if (any(spent)) {
    gone <- which(colSums(attr(terms, "factors")[spent, , drop = FALSE]) > 0)
    columns <- columns[, !term %in% gone, drop = FALSE]
    term <- term[!term %in% gone]
  }
  attr(columns, "term") <- c("(Intercept)", labels(terms))[term + 1]
  require_full_rank(columns)
  columns
}

require_full_rank <- function(columns) {
  terms <- attr(columns, "term")
  if (nrow(columns) <= ncol(columns)) {
    abort_input(
      "The model has {ncol(columns)} column{?s} for {nrow(columns)} row{?s},
       which leaves no residuals. Most are those of
       {.field {names(which.max(rev(table(factor(terms, unique(terms))))))}}."
    )
  }
  decomposition <- qr(columns)
  redundant <- unique(terms[decomposition$pivot[-seq_len(decomposition$rank)]])
  if (length(redundant) > 0) {
    abort_input(c(
      "The design is rank-deficient: {.field {redundant}} {?is/are} constant or
       follow{?s/} from the terms before.",
      i = "An interaction needs subjects in every cell."
    ))
  }
}

# Some `method`s depend on the degrees of freedom by an amount that no formula
# gives: guided ICA blends correlated networks more the fewer it has. So where
# those differ along a tested term by over 5%, their inverse joins the model as
# a nuisance.
with_freedom_covariate <- function(design, freedom, method) {
  freedom <- freedom[design$rows]
  model <- qr(design$matrix)
  is_uneven <- function(weights) {
    estimator <- qr.Q(model) %*%
      backsolve(qr.R(model), t(weights), transpose = TRUE)
    diff(range(qr.fitted(qr(estimator), log(freedom)))) > 0.05
  }
  uneven <- names(Filter(is_uneven, design$weights))
  if (length(uneven) == 0) {
    return(design)
  }
  columns <- cbind(design$matrix, centre_columns(1 / freedom))
  if (qr(columns)$rank < ncol(columns) || nrow(columns) <= ncol(columns)) {
    abort_input(c(
      "{.val {uneven}} can't be told from the runs' degrees of freedom, on which
       the results of {method} depend.",
      i = "Cut the runs to one length, or test the maps or correlations of
           {.fn dual_regression} or {.fn connectivity}."
    ))
  }
  inform_user(c(
    i = "The runs' degrees of freedom differ along {.val {uneven}}, and the
         results of {method} depend on them. They were added to the model as a
         nuisance."
  ))
  terms <- c(attr(design$matrix, "term"), "I(1/freedom)")
  design$matrix <- structure(columns, term = terms)
  design$weights <- lapply(design$weights, \(weights) cbind(weights, 0))
  design$formula <- paste(design$formula, "+ I(1/freedom)")
  design
}
