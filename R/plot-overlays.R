# The numeric model of maps in a figure. R paints it into pictures for ggplot2,
# and the report's script paints it in the browser. Overlays have
#   values   columns x maps, and the `legend` that names them
#   shown    which of those are drawn in full colour, as the `caption` says
#   limit    the size of a value that gets the lightest colour
# A test's overlays draw the rest of the statistic too, and outline what is
# shown. They add
#   tested   which values are statistics
#   faint    the size at which one that is not shown is `most_faint`

# It takes maps x columns, and turns them so that each map lies in one piece.
new_overlays <- function(values, shown, legend, caption, limit = NULL, ...) {
  values <- t(values)
  shown <- t(shown)
  if (is.null(limit)) {
    sizes <- vapply(
      seq_len(ncol(values)),
      \(i) max(0, abs(values[shown[, i], i])),
      0
    )
    # One strong map must not darken all the others.
    limit <- if (any(sizes > 0)) stats::median(sizes[sizes > 0]) else 1
    if (max(sizes) > limit) {
      caption <- c(caption, sprintf("Colours stop at a size of %.3g.", limit))
    }
  }
  list(
    values = values,
    shown = shown,
    legend = legend,
    caption = caption,
    limit = limit,
    ...
  )
}

# Maps of no known distribution, with their weak voxels hidden.
strong_overlays <- function(maps, look, legend, threshold = NULL) {
  # A profile hides nothing.
  if (is.null(look$frame)) {
    return(new_overlays(maps, is.finite(maps), legend, NULL, limit = 1))
  }
  maps <- finite_or_zero(maps)
  if (is.null(threshold)) {
    cuts <- 2 *
      finite_or_zero(column_sds(t(keep_columns(maps, look$space$used))))
    caption <- "Shown beyond twice the map's standard deviation."
  } else {
    cuts <- check_number(threshold, "threshold")
    caption <- sprintf("Shown from a size of %g.", cuts)
  }
  new_overlays(maps, abs(maps) >= cuts & maps != 0, legend, caption)
}

# Components' maps, drawn alike whichever result holds them.
network_overlays <- function(maps, are_z, look, threshold = NULL) {
  by_mixture <- are_z &&
    is.null(threshold) &&
    !is.null(look$frame) &&
    min(rowSums(maps != 0)) >= least_mixed
  if (!by_mixture) {
    return(strong_overlays(maps, look, if (are_z) "z" else "Weight", threshold))
  }
  new_overlays(
    maps,
    threshold_maps(maps) != 0,
    "z",
    "Shown where a mixture model finds activity more likely than not.",
    is_mixture = TRUE
  )
}

# Some `rows` of a test's maps, with what is significant shown.
statistic_overlays <- function(x, rows, alpha) {
  statistics <- finite_or_zero(whole_maps(x, "statistic", rows))
  p <- whole_maps(x, "p", rows)
  # A few very strong voxels must not fade out all the rest.
  sample <- spread_among(seq_along(p), 1e6)
  failed <- statistics[sample][p[sample] > alpha & statistics[sample] != 0]
  new_overlays(
    statistics,
    p <= alpha & statistics != 0,
    statistic_name(x, rows),
    NULL,
    limit = max(abs(range(statistics))),
    tested = t(was_tested(statistics, p)),
    faint = max(stats::quantile(abs(failed), 0.995), 1, na.rm = TRUE)
  )
}

whole_maps <- function(x, what, rows) {
  maps <- x$maps[[what]][rows, , drop = FALSE]
  with_unused(maps, x$space, untested_value(what))
}

# The opacity of the strongest voxels that are not significant. More would make
# them hard to tell from significant ones.
most_faint <- 0.4

# The opacity of the black over tissue that was not tested.
untested_darkness <- 0.45

faint_opacity <- function(values, overlays) {
  most_faint * pmin(abs(values) / overlays$faint, 1)
}

# A function that gives the coats of map `i` on a tile's `columns`.
overlay_painter <- function(i, overlays) {
  values <- overlays$values[, i]
  is_shown <- overlays$shown[, i]
  colours <- \(columns) colour_of(values[columns], overlays$limit)
  if (is.null(overlays$tested)) {
    return(function(columns) {
      shown <- which(is_shown[columns])
      list(new_coat(shown, colours(columns[shown])))
    })
  }
  is_tested <- overlays$tested[, i]
  function(columns) {
    shown <- which(is_shown[columns])
    faint <- which(is_tested[columns] & !is_shown[columns])
    untested <- which(is.na(columns) | !is_tested[columns])
    opacity <- faint_opacity(values[columns[faint]], overlays)
    list(
      new_coat(untested, "#000000", untested_darkness),
      new_coat(faint, colours(columns[faint]), opacity),
      new_coat(shown, colours(columns[shown]), outline = "#000000")
    )
  }
}
