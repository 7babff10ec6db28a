# A task's fit as group_test() takes it: each contrast on its own, or with the
# conditions in the formula a row for each subject and condition.

#' @export
tested_part.neuroica_task <- function(x, formula, test, contrast, data) {
  variables <- if (rlang::is_formula(formula)) all.vars(formula)
  taken <- c(names(x$participants), names(data))
  x$within <- setdiff(intersect(variables, c("condition", "trial_type")), taken)
  if ("condition" %in% intersect(variables, taken)) {
    inform_user(c(
      `!` = "{.field condition} is the participants' column. For the task's
             conditions write {.field trial_type}."
    ))
  }
  if (length(x$within) > 0) {
    if (!is.null(contrast)) {
      abort_input(
        "With {.field {x$within}} in the formula, give contrasts as
         {.arg test}."
      )
    }
    return(list(x = x, test = test))
  }
  # No term of this model can be a contrast of the conditions.
  is_contrast <- function(text) {
    !text %in% c(variables, "mean", "1") &&
      (text %in%
        estimate_labels(x) ||
        !is.null(text_weights(text, x$conditions)))
  }
  if (
    is.null(contrast) &&
      is.character(test) &&
      !anyNA(test) &&
      all(vapply(test, is_contrast, NA))
  ) {
    contrast <- test
    test <- NULL
  }
  x$weights <- tested_weights(x, contrast %||% x$tested)
  list(x = x, test = test)
}

#' @export
tested_part.neuroica_task_maps <- tested_part.neuroica_task

# Contrasts x conditions, of those that were fitted or of new ones.
tested_weights <- function(x, texts) {
  if (length(texts) == 0) {
    abort_input("{.arg contrast} is empty.")
  }
  fitted <- estimate_weights(x)
  rows <- lapply(seq_along(texts), function(i) {
    if (texts[i] %in% rownames(fitted)) {
      fitted[as_id(texts[i]), , drop = FALSE]
    } else {
      condition_contrasts(texts[i], x$conditions, "contrast")
    }
  })
  do.call(rbind, rows)
}

# The weighted sum of `read(condition)`. One that has no weight may be missing.
weighted_conditions <- function(weights, read) {
  Reduce(`+`, lapply(which(weights != 0), \(i) weights[[i]] * read(i)))
}

# The input with the conditions as a variable of its rows.
with_conditions <- function(input, x) {
  conditions <- rep(factor(x$conditions, x$conditions), each = nrow(x$subjects))
  input$participants <- input$participants %||%
    list2DF(nrow = length(conditions))
  input$participants[x$within] <- list(conditions)
  input$contrasts <- x$contrasts
  input
}

#' @export
test_input.neuroica_task <- function(x, what, components, mask) {
  require_maps(what)
  chosen <- analysed_components(x, components)
  labels <- x$components[chosen]
  read <- \(i) matrix(x$estimates[, chosen, i], nrow(x$subjects))
  if (length(x$within) > 0) {
    values <- do.call(rbind, lapply(seq_along(x$conditions), read))
    space <- new_space(feature_grid(labels, "estimate"))
    return(with_conditions(feature_input(x, values, space, mask), x))
  }
  n <- nrow(x$weights)
  values <- do.call(
    cbind,
    apply(x$weights, 1, weighted_conditions, read, simplify = FALSE)
  )
  # Each component's contrasts go together.
  values <- values[, order(rep(seq_along(chosen), n)), drop = FALSE]
  grid <- feature_grid(rep(labels, each = n), rownames(x$weights))
  feature_input(x, values, new_space(grid), mask)
}

#' @export
test_input.neuroica_task_maps <- function(x, what, components, mask) {
  require_maps(what)
  if (!is.null(components)) {
    # The maps of a test are its components.
    if (length(x$within) > 0) {
      abort_input(
        "With {.field {x$within}} in the formula there is only one map."
      )
    }
    labels <- list(components = rownames(x$weights))
    x$weights <- x$weights[
      chosen_components(labels, components),
      ,
      drop = FALSE
    ]
  }
  read <- \(i) component_maps(x, i)
  units <- seq_len(nrow(x$subjects))
  lacking <- is.na(x$freedom[, seq_along(x$conditions), drop = FALSE])
  input <- function(labels, ...) {
    maps <- list(space = x$space, k = length(labels))
    result_input(
      x,
      space = x$space,
      components = labels,
      mean = mean_image(x),
      tested = if (!is.null(mask)) {
        component_masks(mask, maps, seq_along(labels))
      },
      ...
    )
  }
  if (length(x$within) > 0) {
    x$noun <- NULL
    stacked <- input(
      1L,
      read = \(i) do.call(rbind, lapply(seq_along(x$conditions), read)),
      incomplete = c(lacking),
      unit = rep(units, length(x$conditions))
    )
    return(with_conditions(stacked, x))
  }
  input(
    rownames(x$weights),
    read = \(i) weighted_conditions(x$weights[i, ], read),
    incomplete = c(lacking %*% colSums(abs(x$weights))) > 0
  )
}
