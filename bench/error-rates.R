# A setting's rates. Study i has the seed i.

neuroica <- asNamespace("neuroica")

# A function from a seed to that study's corrected p-values. Most of a small
# test's time goes to its design. So where that is the first study's, it is not
# made again, and the second study checks that the result is the same.
p_values <- function(setting, planted) {
  draw <- function(seed) {
    set.seed(seed)
    c(setting$draw(planted), n_perm = setting$n_perm, seed = seed)
  }
  whole <- \(study) suppressMessages(do.call(neuroica$group_test, study))
  first <- draw(1)
  second <- draw(2)
  if (!is.matrix(first$x) || !identical(first$data, second$data)) {
    return(\(seed) whole(draw(seed))$maps$p)
  }
  expected <- whole(second)
  input <- neuroica$test_input(first$x, "maps", NULL, first$mask)
  input$space$grid <- expected$space$grid
  design <- suppressMessages(neuroica$test_design(
    first$formula,
    first$test,
    input,
    first$data,
    first$blocks,
    NULL
  ))
  contrasts <- neuroica$contrast_models(design, expected$options, FALSE)
  shortened <- function(seed) {
    x <- draw(seed)$x
    input$read <- \(i) x
    options <- replace(expected$options, "seed", seed)
    neuroica$run_test(input, contrasts, options)$maps$p
  }
  stopifnot(identical(shortened(2), expected$maps$p))
  shortened
}

mean_over <- function(seeds, measure, cores) {
  values <- parallel::mclapply(seeds, measure, mc.cores = cores)
  rowMeans(rbind(vapply(values, identity, values[[1]] + 0)))
}

# A `measure` of some voxels, for all and then for each of a setting's
# compartments.
by_compartment <- function(setting, measure) {
  cortex <- setting$is_cortex
  c(
    measure(TRUE),
    if (!is.null(cortex)) c(measure(cortex), measure(!cortex))
  )
}

# With 100 or 200 shuffles, an exact test's rate is 0.05.
error_rates <- function(setting, seeds, cores) {
  p <- p_values(setting, FALSE)
  count <- function(seed) {
    found <- p(seed) <= 0.05
    by_compartment(setting, \(voxels) any(found[, voxels]))
  }
  mean_over(seeds, count, cores)
}

# The share of the first map's findings that are false, and then of the planted
# effects that it finds.
discoveries <- function(setting, seeds, cores) {
  p <- p_values(setting, TRUE)
  count <- function(seed) {
    found <- p(seed)[1, ] <= 0.05
    is_planted <- seq_along(found) %in% setting$places
    c(
      sum(found & !is_planted) / max(sum(found), 1),
      by_compartment(setting, \(voxels) mean(found[is_planted & voxels]))
    )
  }
  mean_over(seeds, count, cores)
}

environment()
