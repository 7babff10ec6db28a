# Shuffles each map and contrast in turn, keeping only the family's maximum for
# each shuffle, and turns the scores into p-values.

tested_columns <- function(input, i) {
  if (is.null(input$tested)) {
    seq_along(input$space$used)
  } else {
    which(input$tested[i, ])
  }
}

read_map <- function(input, i) {
  keep_columns(input$read(i), tested_columns(input, i))
}

run_test <- function(input, contrasts, options) {
  circular <- vapply(contrasts, \(model) model$is_circular, NA)
  if (any(circular)) {
    inform_user(c(
      `!` = "{.val {names(contrasts)[circular]}} gets no p-values: subject maps
             resemble their network by construction, so the test is circular."
    ))
  }
  nulls <- test_nulls(contrasts[!circular], input, options)
  n_maps <- length(input$components)
  maxima <- lapply(nulls, \(null) rep(-Inf, null$n - 1))
  results <- list()
  for (i in cli::cli_progress_along(seq_len(n_maps), "Testing components")) {
    values <- read_map(input, i)
    for (j in seq_along(contrasts)) {
      schemes <- if (!circular[j]) {
        lapply(nulls, \(null) null$schemes[[sum(!circular[1:j])]])
      }
      result <- test_map(
        values,
        contrasts[[j]],
        schemes,
        maxima,
        map_options(input, i, contrasts[[j]], options)
      )
      if (!circular[j]) {
        maxima <- lapply(result$nulls, \(null) null$maxima)
      }
      result$columns <- tested_columns(input, i)
      results <- c(results, list(result))
    }
  }
  nulls <- Map(
    \(null, values) {
      c(null[c("moves", "n", "exhaustive")], list(maxima = sort(values)))
    },
    nulls,
    maxima
  )
  report_test(results, nulls)
  list(
    maps = stack_maps(lapply(results, with_p_values, nulls), input$space),
    nulls = nulls
  )
}

map_options <- function(input, i, model, options) {
  both_tails <- model$alternative == "two.sided"
  tail <- options$cluster_p / if (both_tails) 2 else 1
  list(
    method = options$method,
    both_tails = both_tails,
    threshold = stats::qt(tail, model$common_freedom, lower.tail = FALSE),
    dim = input$space$grid$dim,
    voxels = used_voxels(input$space)[tested_columns(input, i)],
    neighbours = options$neighbours
  )
}

test_map <- function(values, model, schemes, maxima, options) {
  if (ncol(values) == 0) {
    return(list(nulls = lapply(maxima, \(m) list(maxima = m))))
  }
  responses <- in_stratum(values, model$stratum)
  result <- shuffle_map(responses, model, schemes, maxima, options)
  is_t <- model$n_tested == 1
  estimate <- if (is_t) times(t(model$estimator), responses)
  list(
    statistic = if (is_t) {
      model$sign * result$statistics
    } else {
      result$statistics^2
    },
    estimate = if (is_t) {
      replace(estimate, !is.finite(estimate), 0)
    } else {
      NA_real_
    },
    score = result$scores,
    testable = result$testable == 1,
    nulls = result$nulls
  )
}

# Each worker takes a block of every null's shuffles. The unshuffled data,
# number 0, need no turn.
shuffle_map <- function(responses, model, schemes, maxima, options) {
  n_blocks <- if (length(schemes) > 0) n_workers() else 1
  jobs <- lapply(seq_len(n_blocks), function(block) {
    lapply(seq_along(schemes), function(i) {
      ends <- (length(maxima[[i]]) * (block - 1:0)) %/% n_blocks
      own <- maxima[[i]][ends[1] + seq_len(diff(ends))]
      c(schemes[[i]], list(first = ends[1] + 1, maxima = own))
    })
  })
  blocks <- on_workers(jobs, shuffle_block, responses, model, options)
  result <- blocks[[1]]
  result$nulls <- lapply(seq_along(schemes), function(i) {
    field <- \(name) lapply(blocks, \(block) block$nulls[[i]][[name]])
    list(
      maxima = unlist(field("maxima")),
      counts = Reduce(`+`, field("counts"))
    )
  })
  result
}

shuffle_block <- function(nulls, responses, model, options) {
  core(cpp_test_map, responses, model, options, nulls)
}

# The unshuffled data are the 1 in each count.
with_p_values <- function(result, nulls) {
  if (length(result$columns) == 0) {
    return(result)
  }
  largest <- function(p) {
    if (length(result$nulls) == 0) {
      return(NA_real_)
    }
    replace(do.call(pmax, Map(p, nulls, result$nulls)), !result$testable, 1)
  }
  result$p <- largest(function(null, own) {
    (null$n - findInterval(result$score, null$maxima, left.open = TRUE)) /
      null$n
  })
  result$p_uncorrected <- largest(\(null, own) (1 + own$counts) / null$n)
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
