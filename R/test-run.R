# From a test's contrasts to its maps of statistics and p-values.

run_test <- function(input, contrasts, options) {
  circular <- vapply(contrasts, \(model) model$is_circular, NA)
  if (any(circular)) {
    inform_user(c(
      `!` = "{.val {names(contrasts)[circular]}} gets no p-values: subject maps
             resemble their network by construction, so the test is circular."
    ))
  }
  nulls <- test_nulls(contrasts[!circular], input, options)
  contrasts[!circular] <- Map(
    \(model, i) c(model, list(schemes = lapply(nulls, \(x) x$schemes[[i]]))),
    contrasts[!circular],
    seq_len(sum(!circular))
  )
  family <- list(input = input, contrasts = contrasts, options = options)
  outcome <- shuffle_family(family, nulls)
  nulls <- Map(
    \(null, values) {
      c(null[c("moves", "n", "exhaustive")], list(maxima = sort(values)))
    },
    nulls,
    outcome$maxima
  )
  report_test(outcome$results, nulls)
  results <- lapply(outcome$results, with_p_values, nulls)
  list(maps = stack_maps(results, input$space), nulls = nulls)
}

# The unshuffled data are the 1 in each count.
with_p_values <- function(result, nulls) {
  if (length(result$columns) == 0) {
    return(result)
  }
  largest <- function(p) {
    if (length(result$counts) == 0) {
      return(NA_real_)
    }
    replace(do.call(pmax, Map(p, nulls, result$counts)), !result$testable, 1)
  }
  result$p <- largest(function(null, counts) {
    (null$n - findInterval(result$score, null$maxima, left.open = TRUE)) /
      null$n
  })
  result$p_uncorrected <- largest(\(null, counts) (1 + counts) / null$n)
  result
}

stack_maps <- function(results, space) {
  lapply(rlang::set_names(test_maps), function(what) {
    rows <- matrix(untested_value(what), length(results), length(space$used))
    for (i in seq_along(results)) {
      if (length(results[[i]]$columns) > 0) {
        rows[i, results[[i]]$columns] <- results[[i]][[what]]
      }
    }
    rows
  })
}

report_test <- function(results, nulls) {
  testable <- unlist(lapply(results, \(result) result$testable))
  if (!any(testable)) {
    abort_input(
      "Nothing can be tested: every voxel or feature is constant, not finite or
       fitted perfectly."
    )
  }
  if (!all(testable)) {
    inform_user(c(
      i = "Left out {format_count(sum(!testable))} of
           {format_count(length(testable))} tests, whose data are constant, not
           finite or fitted perfectly."
    ))
  }
  fewest <- min(Inf, vapply(nulls, \(null) null$n, 0))
  if (fewest < 20) {
    inform_user(c(`!` = "With {fewest} shuffle{?s} no p can reach 0.05."))
  }
}
