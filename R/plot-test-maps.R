# A test's maps as a picture. All of the statistic is drawn, faintly, and what
# is significant is opaque and outlined.

plot_test_maps <- function(x, rows, alpha, look, most) {
  peaks <- test_peaks(x, alpha, rows)
  has_findings <- nrow(peaks) > 0
  all_cells <- if (!has_findings) {
    null_cells(x, rows)
  } else if (look$view == "peak") {
    cluster_cells(x, peaks)
  } else {
    map_cells(peaks)
  }
  cells <- utils::head(all_cells, most)
  shown <- unique(cells$row)
  overlays <- statistic_overlays(x, shown, alpha)
  painters <- lapply(seq_along(shown), overlay_painter, overlays)
  limits <- range(0, overlays$values)
  marks <- significance_marks(x, shown, alpha, limits)
  caption <- c(
    overlay_caption(x, shown, alpha, has_findings),
    marks_caption(x, shown, marks),
    if (shows_untested(x, shown, look)) "Untested tissue is darkened.",
    selection_caption(nrow(cells), nrow(all_cells), has_findings, look),
    empty_maps_caption(rows, peaks)
  )
  found <- x$space$used[cells$column]
  picture <- draw_picture(
    x$space$grid,
    look,
    unlist(Map(sliced_column, found, cells$row, list(x), list(look$frame))),
    cell_titles(x, cells),
    \(i, columns) painters[[match(cells$row[i], shown)]](columns),
    paste(caption, collapse = " "),
    if (look$view == "peak") found
  )
  picture$subtitle <- if (!has_findings) no_finding(x, rows, alpha)
  picture$scale <- statistic_scale(overlays, limits, marks$at)
  picture
}

# Cells ----------------------------------------------------------------------

# A cell has a `row` of the maps, the `column` to cut through, and `details` for
# its title. Those with the smallest p come first.

# No slice goes through a vertex. Those beside it go through the map's peak.
sliced_column <- function(column, row, x, frame) {
  if (column %in% frame$order) {
    return(column)
  }
  peak_column(finite_or_zero(c(whole_maps(x, "statistic", row))), frame)
}

cluster_cells <- function(x, peaks) {
  peaks <- by_significance(peaks)
  new_table(
    row = peaks[, "row"],
    column = peaks[, "column"],
    details = paste0(
      sprintf(
        "Cluster %d: %s, smallest p = %.2g",
        peaks[, "cluster"],
        vapply(peaks[, "size"], count_of, "", place_noun(x$space$grid)),
        peaks[, "p"]
      ),
      peak_lines(x, peaks[, "column"])
    )
  )
}

# A line for each title, if any has a region. A large cluster reaches beyond its
# peak's.
peak_lines <- function(x, columns) {
  regions <- region_names(x$space$grid, used_voxels(x$space)[columns])
  if (!all(is.na(regions))) {
    paste("\nPeak:", ifelse(is.na(regions), "in no named region", regions))
  }
}

by_significance <- function(peaks) {
  peaks[order(peaks[, "p"], -peaks[, "size"]), , drop = FALSE]
}

# Slices that follow no peak show all of a map's clusters at once.
map_cells <- function(peaks) {
  peaks <- by_significance(peaks)
  first <- peaks[!duplicated(peaks[, "row"]), , drop = FALSE]
  counts <- tabulate(peaks[, "row"])[first[, "row"]]
  new_table(
    row = first[, "row"],
    column = first[, "column"],
    details = vapply(counts, count_of, "", "significant cluster")
  )
}

# Each map, through the strongest voxel of those with its smallest p. With TFCE
# or clusters, the strongest of all may be a stray one far from them.
null_cells <- function(x, rows) {
  strengths <- Map(
    function(row, tail) {
      statistic <- x$maps$statistic[row, ]
      strength <- if (tail == 0) abs(statistic) else tail * statistic
      replace(strength, x$maps$p[row, ] > smallest_p(x, row), -Inf)
    },
    rows,
    tested_tails(x, rows)
  )
  p <- smallest_p(x, rows)
  cells <- new_table(
    row = rows,
    column = vapply(strengths, which.max, 0L),
    details = sprintf("Not significant, smallest p = %.3g", p)
  )
  cells[order(p, -vapply(strengths, max, 0)), ]
}

# 1 or -1 for a t that was tested in one tail, and else 0.
tested_tails <- function(x, rows) {
  # An imported test has one alternative for all its contrasts.
  alternatives <- row_contrasts(x, rows)$alternative %||% x$options$alternative
  tails <- c(two.sided = 0, greater = 1, less = -1)[alternatives]
  unname(tails * !is_f_map(x, rows))
}

cell_titles <- function(x, cells) {
  is_f <- is_f_map(x, cells$row)
  kinds <- if (any(is_f) && !all(is_f)) ifelse(is_f, " (F)", " (t)")
  paste0(map_titles(x)[cells$row], kinds, "\n", cells$details)
}

# Colours --------------------------------------------------------------------

shows_untested <- function(x, rows, look) {
  !is.null(look$anatomy) ||
    !all_used(x$space) ||
    !all(was_tested(x$maps$statistic[rows, ], x$maps$p[rows, ]), na.rm = TRUE)
}

# The bar is faint as far as the marks, as the map is over mid-grey tissue.
statistic_scale <- function(overlays, limits, marks) {
  colour <- function(values) {
    is_beyond <- values >= min(marks[marks > 0], Inf) |
      values <= max(marks[marks < 0], -Inf)
    blend(
      rep(greys[100], length(values)),
      colour_of(values, overlays$limit),
      ifelse(is_beyond, 1, faint_opacity(values, overlays))
    )
  }
  if (diff(limits) > 0) new_scale(overlays$legend, limits, colour, marks)
}

# The weakest significant statistic `at` each tail within the `limits`, over all
# components' maps of these rows' contrasts. `are_thresholds` if every stronger
# voxel is significant too.
significance_marks <- function(x, rows, alpha, limits) {
  contrasts <- map_index(x)$contrast
  rows <- which(contrasts %in% contrasts[rows])
  statistics <- x$maps$statistic[rows, ]
  p <- x$maps$p[rows, ]
  passed <- statistics[which(p <= alpha)]
  failed <- statistics[which(p > alpha)]
  at <- c(max(passed[passed < 0], -Inf), min(passed[passed > 0], Inf))
  list(
    at = at[at >= limits[1] & at <= limits[2]],
    are_thresholds = x$options$method == "voxel" &&
      !any(failed < at[1] | failed > at[2], na.rm = TRUE)
  )
}

# The caption ----------------------------------------------------------------

overlay_caption <- function(x, rows, alpha, has_findings) {
  tails <- unique(tested_tails(x, rows)[!is_f_map(x, rows)])
  c(
    if (has_findings) {
      sprintf(
        "Opaque and outlined: %s (%s%s). The rest is not significant, and is
         fainter nearer 0.",
        significance_rule(x, alpha),
        sub(
          "statistic",
          paste0(place_noun(x$space$grid), "-wise"),
          score_names[[x$options$method]]
        ),
        if (isTRUE(x$imported)) ", each map on its own" else ""
      )
    } else {
      "The unthresholded statistic is drawn, fainter nearer 0."
    },
    if (length(tails) == 1 && tails != 0) {
      sprintf(
        "Only %s t was tested.",
        if (tails > 0) "positive" else "negative"
      )
    }
  )
}

marks_caption <- function(x, rows, marks) {
  name <- statistic_name(x, rows)
  if (length(marks$at) == 0) {
    NULL
  } else if (marks$are_thresholds) {
    sprintf(
      "The bar marks the threshold: the weakest significant %s%s.",
      name,
      if (length(marks$at) > 1) " of each sign" else ""
    )
  } else {
    sprintf(
      "There is no single threshold of %s: the bar marks the weakest significant
       value, and stronger ones elsewhere may fail.",
      name
    )
  }
}

selection_caption <- function(n_shown, n_all, has_findings, look) {
  at_peaks <- look$view == "peak"
  c(
    if (!has_findings && at_peaks) {
      if (has_surfaces(look)) {
        "The peak is the strongest place with the smallest p."
      } else {
        "Slices go through the strongest voxel with the smallest p."
      }
    },
    if (has_findings && !at_peaks) {
      unseen <- c(
        if (has_slices(look)) "between the slices",
        if (has_surfaces(look)) "that face away"
      )
      sprintf("Clusters %s are not seen.", paste(unseen, collapse = " or "))
    },
    shown_caption(
      n_shown,
      n_all,
      if (has_findings && at_peaks) "cluster" else "map"
    )
  )
}

empty_maps_caption <- function(rows, peaks) {
  n_empty <- sum(!rows %in% peaks[, "row"])
  if (n_empty > 0 && nrow(peaks) > 0) {
    sprintf(
      "Nothing is significant in %d of the %d maps.",
      n_empty,
      length(rows)
    )
  }
}
