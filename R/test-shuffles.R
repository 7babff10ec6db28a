# Shuffles each map and contrast of a family in turn, keeping only the family's
# maxima for each shuffle. A `family` has the test's `input`, `options`, `nulls`
# and `contrasts`, its `islands` and its `progress`. A contrast's `number` is
# its place in the nulls, or NA.

# TFCE soon gives up on a map that cannot pass a floor, and only the top of a
# null decides anything. So a pilot of so many shuffles is scored in full, and
# the rest only where they pass a floor that the pilot sets. That leaves each p
# up to `exact_p` as it would be, and takes larger ones from the pilot (Besag
# and Clifford 1991).
pilot_size <- 200
exact_p <- 0.2

# Gives the `results` of each map and contrast, and each null's `maxima`, as
# shuffles x parts. The unshuffled data, number 0, need no turn.
shuffle_family <- function(family) {
  numbers <- lapply(family$nulls, \(null) seq_len(null$n - 1))
  pilots <- lapply(family$nulls, pilot_numbers, family$options)
  if (all(lengths(pilots) == 0)) {
    return(pass_over_maps(family, numbers))
  }
  pilot <- pass_over_maps(family, pilots)
  floors <- lapply(pilot$maxima, pilot_floors)
  numbers <- Map(setdiff, numbers, pilots)
  rest <- pass_over_maps(family, numbers, floors)
  filled <- Map(filled_maxima, rest$maxima, pilot$maxima, floors)
  # Rarely a floor was too high, and the null is made again without it.
  failed <- vapply(filled, is.null, NA)
  if (any(failed)) {
    again <- pass_over_maps(family, replace(numbers, !failed, list(integer())))
    filled[failed] <- again$maxima[failed]
  }
  list(
    results = Map(add_tallies, pilot$results, rest$results),
    maxima = Map(rbind, pilot$maxima, filled)
  )
}

# An exact null that is made whole keeps every p exact.
pilot_numbers <- function(null, options) {
  is_exact <- null$exhaustive && !"mirror" %in% null$moves
  if (options$method != "tfce" || null$n < 2.5 * pilot_size || is_exact) {
    return(integer())
  }
  as.integer(seq(1, null$n - 1, length.out = pilot_size))
}

# The share of a part's maxima that a family's p up to `exact_p` can depend on.
# It is `exact_p` for one part, and about half of that for two tails.
deciding_share <- function(maxima) {
  ranks <- apply(-maxima, 2, rank, ties.method = "max")
  best <- apply(matrix(ranks, nrow(maxima)), 1, min)
  stats::quantile(best, exact_p, names = FALSE, type = 1) / nrow(maxima)
}

pilot_floors <- function(maxima) {
  if (nrow(maxima) == 0) {
    return(rep(-Inf, ncol(maxima)))
  }
  # The floors let that share pass, with 3.5 of the pilot's standard errors to
  # spare. This is the upper end of Wilson's interval.
  share <- deciding_share(maxima)
  spare <- 3.5^2 / nrow(maxima)
  margin <- sqrt(spare * share * (1 - share) + spare^2 / 4)
  share <- min((share + spare / 2 + margin) / (1 + spare), 1)
  floors <- apply(maxima, 2, stats::quantile, 1 - share, type = 1)
  # Nothing passes the floor of a part that has no testable voxel.
  replace(unname(floors), floors <= 0, -Inf)
}

# A maximum that stayed on its floor is lower, and the pilot's low ones stand in
# for it. NULL if too few passed for each p up to `exact_p` to be known.
filled_maxima <- function(maxima, pilot, floors) {
  all <- rbind(pilot, maxima)
  n_passed <- colSums(all > rep(floors, each = nrow(all)))
  n_known <- min(n_passed[floors > -Inf], Inf)
  # The unshuffled data will take a rank too, and move the others by one.
  if (is.finite(n_known) && n_known < nrow(all) * deciding_share(all) + 2) {
    return(NULL)
  }
  for (part in which(floors > -Inf)) {
    unknown <- maxima[, part] <= floors[part]
    low <- pilot[, part] <= floors[part]
    maxima[unknown, part] <- rep_len(pilot[low, part], sum(unknown))
  }
  maxima
}

# Two results of one map, from different shuffles.
add_tallies <- function(result, other) {
  for (tally in c("counts", "histograms")) {
    result[[tally]] <- Map(`+`, result[[tally]], other[[tally]])
  }
  result
}

pass_over_maps <- function(family, numbers, floors = list(-Inf)) {
  maxima <- Map(
    \(null, own, floor) {
      matrix(rep(floor, each = length(own)), length(own), count_parts(null))
    },
    family$nulls,
    numbers,
    rep_len(floors, length(numbers))
  )
  begin_pass(family$progress, maxima)
  results <- list()
  maps <- seq_along(family$input$components)
  if (length(maps) > 1) {
    maps <- cli::cli_progress_along(maps, "Testing components")
  }
  for (i in maps) {
    pieces <- map_pieces(family$input, i, family$islands, family$options)
    for (model in family$contrasts) {
      own <- lapply(pieces, shuffle_piece, model, family, numbers)
      # A map whose mask is empty has no pieces.
      joined <- c(joined_results(own), list(number = model$number))
      results <- c(results, list(joined))
    }
  }
  list(results = results, maxima = pass_maxima(family$progress))
}

# Tests a piece, in stretches of shuffles between which progress may be saved. A
# piece that was finished before gets one empty stretch, for its observed maps.
shuffle_piece <- function(piece, model, family, numbers) {
  progress <- family$progress
  tally <- begin_turn(progress)
  repeat {
    started <- seconds_now()
    done <- tally$done %||% 0
    size <- stretch_size(progress, length(piece$values))
    rows <- lapply(lengths(numbers), \(n) {
      done + seq_len(max(0, min(size, n - done)))
    })
    maxima <- pass_maxima(progress)
    shuffles <- contrast_shuffles(
      model$number,
      piece$compartment,
      family$nulls,
      numbers,
      maxima,
      rows
    )
    result <- test_piece(piece, model, family$options, shuffles)
    for (j in seq_along(shuffles)) {
      maxima[[j]][rows[[j]], shuffles[[j]]$parts] <- result$maxima[[j]]
    }
    if (!is.null(tally)) {
      result <- add_tallies(result, tally)
    }
    n_made <- max(0, lengths(rows))
    tally <- c(result[c("counts", "histograms")], done = done + n_made)
    n_values <- n_made * length(piece$values) * (length(shuffles) > 0)
    record_stretch(progress, tally, maxima, n_values, seconds_now() - started)
    if (length(shuffles) == 0 || all(tally$done >= lengths(numbers))) {
      return(result)
    }
  }
}

# Each null's scheme for a contrast, with some `rows` of the `numbers` of its
# shuffles, and of the `maxima` so far in the contrast's own `parts` of a
# compartment.
contrast_shuffles <- function(
  number,
  compartment,
  nulls,
  numbers,
  maxima,
  rows
) {
  lapply(if (!is.na(number)) seq_along(nulls), function(i) {
    parts <- unique(part_columns(nulls[[i]], number, 1:2, compartment))
    own <- maxima[[i]][rows[[i]], parts, drop = FALSE]
    c(
      nulls[[i]]$schemes[[number]],
      list(numbers = numbers[[i]][rows[[i]]], parts = parts, maxima = own)
    )
  })
}
