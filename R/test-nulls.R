# Which shuffles a test makes. A null has a shuffle scheme for each contrast, as
# src/infer/shuffler.h takes it, and their number `n`.

test_nulls <- function(contrasts, input, options) {
  if (length(contrasts) == 0) {
    return(list())
  }
  permutes <- vapply(contrasts, can_permute, NA)
  flips <- rep("flip", length(contrasts))
  moves <- switch(
    options$errors,
    symmetric = list(flips),
    exchangeable = list(vapply(contrasts, exchange_move, "")),
    either = {
      skewed <- vapply(contrasts[!permutes], is_skewed, NA, input, options$seed)
      second <- replace(flips, permutes, "permute")
      unique(list(flips, replace(second, which(!permutes)[skewed], "resample")))
    }
  )
  if ("resample" %in% unlist(moves)) {
    inform_user(c(
      `!` = "The data are skewed, which sign flips do not allow for. Each p is
             the larger of theirs and a conservative bootstrap's."
    ))
  }
  lapply(moves, new_null, contrasts, options)
}

can_permute <- function(model) {
  tested <- model$basis[, seq_len(model$n_tested), drop = FALSE]
  pools <- model$stratum$pools
  means <- rowsum(tested, pools) / tabulate(pools)
  !model$tests_mean && max(abs(tested - means[pools, ])) > design_tolerance
}

# Swapping the rows of a pair flips their difference.
exchange_move <- function(model) {
  if (model$tests_mean || is_paired(model$stratum)) {
    return("flip")
  }
  if (!can_permute(model)) {
    abort_input(c(
      "{.val {model$label}} can't be permuted: only blocks of one size are
       exchangeable, and those do not differ in it.",
      i = 'Use {.code errors = "either"}.'
    ))
  }
  "permute"
}

shuffle_scheme <- function(move, model) {
  stratum <- model$stratum
  groups <- switch(move, flip = stratum$flip_units, stratum$pools)
  list(move = move, groups = groups, kinds = model$kinds)
}

count_shuffles <- function(scheme) {
  orders <- \(sets) sum(lfactorial(tabulate(sets)))
  switch(
    scheme$move,
    flip = 2^max(scheme$groups),
    permute = round(exp(
      orders(scheme$groups) -
        orders(renumber(paste(scheme$groups, scheme$kinds)))
    )),
    resample = Inf
  )
}

new_null <- function(moves, contrasts, options) {
  schemes <- Map(shuffle_scheme, moves, contrasts)
  # Contrasts can be enumerated together only if they are shuffled alike.
  n <- if (length(unique(schemes)) == 1) count_shuffles(schemes[[1]]) else Inf
  exhaustive <- n <= options$n_perm
  list(
    schemes = lapply(schemes, function(scheme) {
      stream <- match(scheme$move, c("flip", "permute", "resample"))
      c(scheme, exhaustive = exhaustive, seed = options$seed, stream = stream)
    }),
    moves = unique(moves),
    n = min(n, options$n_perm),
    exhaustive = exhaustive
  )
}

# Compares the mean over voxels of the skewness, and of its square, with their
# values under flips, each at 0.025.
is_skewed <- function(model, input, seed) {
  null <- new_null("flip", list(model), list(n_perm = 400, seed = seed))
  sums <- 0
  for (i in seq_along(input$components)) {
    responses <- in_stratum(read_map(input, i), model$stratum)
    sums <- sums +
      core(cpp_flipped_skewness, responses, model, null$schemes[[1]], null$n)
  }
  reached <- t(abs(sums)) >= abs(sums[1, ]) * (1 - 1e-9)
  any(rowMeans(reached) <= 0.025)
}
