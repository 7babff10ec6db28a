# From a test's contrasts to its maps of statistics and p-values.

run_test <- function(input, contrasts, options, cache = NULL) {
  circular <- vapply(contrasts, \(model) model$is_circular, NA)
  if (any(circular)) {
    inform_user(c(
      `!` = "{.val {names(contrasts)[circular]}} gets no p-values: subject maps
             resemble their network by construction, so the test is circular."
    ))
  }
  numbers <- replace(cumsum(!circular), circular, NA)
  islands <- test_islands(input, options)
  family <- list(
    input = input,
    islands = islands,
    options = options,
    contrasts = Map(c, contrasts, number = numbers),
    nulls = test_nulls(contrasts[!circular], options, islands$compartments)
  )
  # The design has now passed every check. The command relies on `cache` being
  # first looked at here: see checks_before().
  force(cache)
  require_memory(test_bytes(family), "This test")
  family$progress <- open_progress(family, cache)
  outcome <- shuffle_family(family)
  close_progress(family$progress)
  results <- outcome$results
  report_untestable(results)
  tested <- vapply(results, \(x) length(x$counts) > 0, NA)
  nulls <- Map(
    \(null, maxima) {
      null$maxima <- rbind(observed_maxima(null, results[tested]), maxima)
      null[names(null) != "schemes"]
    },
    family$nulls,
    outcome$maxima
  )
  if (any(tested)) {
    results[tested] <- with_p_values(
      results[tested],
      nulls,
      contrasts[!circular],
      options
    )
  }
  list(maps = stack_maps(results, input$space), nulls = nulls)
}

# The memory that a test adds to its input's. The factors are bytes, fitted to
# the peak size of processes with up to 5,000 rows or a million voxels.
test_bytes <- function(family) {
  input <- family$input
  n_rows <- as.double(input$n_rows)
  n_voxels <- length(input$space$used)
  threads <- engine_info()$threads
  of_models <- \(size) vapply(family$contrasts, size, 0)
  n_maxima <- sum(vapply(family$nulls, \(null) null$n * count_parts(null), 0))
  # One map's tiles, and its values if they must be read.
  n_copies <- 1 + !is.null(input$networks)
  sizes <- c(
    maps = 100 * length(input$components) * length(family$contrasts) * n_voxels,
    data = 8 * n_copies * n_rows * n_voxels,
    models = 100 * sum(of_models(\(model) length(model$basis))),
    maxima = 64 * n_maxima,
    residuals = 6144 * n_rows * min(threads, ceiling(n_voxels / 2048)),
    shuffles = threads * n_rows * 768 * (1 + max(of_models(\(x) x$n_tested))),
    clusters = threads * n_voxels * 150 * (family$options$method != "voxel")
  )
  sum(sizes)
}

stack_maps <- function(results, space) {
  lapply(rlang::set_names(test_maps), function(what) {
    rows <- matrix(untested_value(what), length(results), length(space$used))
    for (i in seq_along(results)) {
      if (length(results[[i]]$columns) > 0) {
        rows[i, results[[i]]$columns] <- results[[i]][[what]] %||% NA
      }
    }
    rows
  })
}

report_untestable <- function(results) {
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
}
