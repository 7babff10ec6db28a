# A group test in its report: the finding, the table, the maps and the figures.

#' @export
headline.neuroica_test <- function(x) {
  contrasts <- sub("^mean$", "the mean", x$contrasts$contrast)
  rows <- match(seq_along(contrasts), map_index(x)$contrast)
  is_tested <- !is.na(smallest_p(x, rows))
  list(
    title = paste("Test of", some_of(contrasts), "in", tested_words(x)),
    finding = finding_sentence(x, replace(contrasts, !is_tested, NA)),
    warnings = c(
      if (any(is_tested)) {
        sprintf(
          "There is no p for %s: that test is circular.",
          contrasts[!is_tested]
        )
      },
      reach_warning(x),
      sprintf("%s.", influence_lines(x))
    )
  )
}

# Of 40 shuffles or fewer, the data and their mirror image are a twentieth.
reach_warning <- function(x) {
  null <- Find(\(null) null$n <= 40, x$nulls)
  if (!is.null(null) && glance(x)$p > stored_alpha) {
    sprintf(
      "With only %s, even a strong effect could hardly reach a p of %g.",
      sub("^all ", "", describe_null(null)),
      stored_alpha
    )
  }
}

# As "12 networks" or "6,216 connections".
tested_words <- function(x) {
  sizes <- glance(x)
  grid <- x$space$grid
  features <- if (!is_itemised(grid) && !is.null(grid[["features"]])) {
    unique(place_table(grid, x$space$voxels)$feature)
  }
  components <- count_of(sizes$components, x[["noun"]] %||% "network")
  if (!is.null(x[["networks"]])) {
    components
  } else if (length(features) == 1) {
    paste("the", features, "of", components)
  } else {
    count_of(sizes$voxels, place_noun(grid))
  }
}

# What a row of its table is.
cluster_noun <- function(x) {
  if (forms_clusters(x)) "cluster" else place_noun(x$space$grid)
}

# `contrasts` are the words for each, or NA if it has no p-values.
finding_sentence <- function(x, contrasts) {
  if (is_circular(x)) {
    return(
      "These maps are a description, and have no p-values: subjects' maps
       resemble their network by construction, so their mean can't be tested."
    )
  }
  among <- if (!is.na(x$n_subjects %||% NA)) {
    paste("In", count_of(x$n_subjects, "subject"))
  } else {
    "In this sample"
  }
  table <- tidy(x, stored_alpha)
  table <- table[table$peak == 1, ]
  if (nrow(table) == 0) {
    return(sprintf(
      "%s, nothing was significant for %s: the smallest %s was %.2g.",
      among,
      some_of(contrasts[!is.na(contrasts)]),
      p_name(x),
      glance(x)$p
    ))
  }
  found <- contrasts[x$contrasts$contrast %in% table$contrast]
  best <- table[order(table$p, -abs(table$statistic))[1], ]
  sprintf(
    "%s, %s %s significant (%s) in %s%s; %s.",
    among,
    some_of(found),
    if (length(found) == 1) "was" else "were",
    significance_rule(x, stored_alpha),
    count_of(nrow(table), cluster_noun(x)),
    if (is.null(x[["networks"]])) {
      ""
    } else {
      paste(", within", some_of(component_titles(x, unique(table$component))))
    },
    strongest_words(x, best, table)
  )
}

# Of one `row` of the `table` of findings.
strongest_words <- function(x, row, table) {
  is_f <- x$contrasts$df1[x$contrasts$contrast == row$contrast] > 1
  grid <- x$space$grid
  details <- c(
    if (nrow(x$contrasts) > 1) row$contrast,
    if (!is.null(grid[["features"]]) || any(table$component != row$component)) {
      paste(
        component_titles(x, c(row$component, row$partner)),
        collapse = " with "
      )
    },
    if (!has_geometry(grid) && is.null(row$partner)) row$feature,
    if (!is.na(row$region)) paste("peak:", decapitalised(row$region)),
    sprintf("%s = %.3g, p = %.2g", if (is_f) "F" else "t", row$statistic, row$p)
  )
  paste0(
    if (nrow(table) == 1) "it " else "the strongest ",
    if (is_f) {
      paste("had", paste(rev(details), collapse = "; "))
    } else {
      sprintf(
        "%s (%s)",
        direction_words(x, row),
        paste(details, collapse = "; ")
      )
    }
  )
}

direction_words <- function(x, row) {
  factors <- Filter(\(v) nlevels(v) == 2, x[["clusters"]]$design$table)
  is_tested <- \(v) paste(rev(levels(v)), collapse = " - ") == row$contrast
  levels <- levels(Find(is_tested, factors))
  if (is.null(levels)) {
    return(if (row$statistic > 0) "was positive" else "was negative")
  }
  sprintf(
    "was %s in %s than in %s",
    if (row$statistic > 0) "higher" else "lower",
    levels[2],
    levels[1]
  )
}

# The maps from the smallest p on.
#' @export
report_maps.neuroica_test <- function(x, look) {
  if (is.null(look$frame)) {
    return(NULL)
  }
  p <- smallest_p(x, seq_len(nrow(x$maps$p)))
  rows <- order(p, na.last = if (is_circular(x)) TRUE else NA)
  if (is_circular(x)) {
    overlays <- circular_overlays(x, rows, look)
    overlays$caption <- c(paste0(circular_warning, "."), overlays$caption)
  } else {
    overlays <- statistic_overlays(x, rows, stored_alpha)
    overlays$caption <- one_line(overlay_caption(x, rows, stored_alpha, TRUE))
  }
  overlays$legends <- ifelse(is_f_map(x, rows), "F", "t")
  list(
    overlays = overlays,
    titles = map_titles(x)[rows],
    rows = rows
  )
}

#' @export
report_results.neuroica_test <- function(x, look) {
  look$detail <- figure_detail
  rows <- chosen_rows(x, NULL, NULL)
  own <- place_figures(x$space$grid, x, rows, stored_alpha, NULL)
  notes <- if (isTRUE(x$imported)) {
    "FSL's randomise corrected each map on its own"
  } else {
    statistic_lines(x)
  }
  c(
    findings_html(x, look),
    text_element(
      'p class="note"',
      paste0(notes, ".", collapse = " ")
    ),
    viewer_html(look),
    unlist(lapply(attr(own, "summary"), function(type) {
      html_figure(
        own[[type]](),
        paste0(significant_where(x), ", as a ", type),
        6
      )
    })),
    html_figure(
      plot_findings(x, rows, stored_alpha, look, 6),
      significant_where(x),
      if (length(own) > 0) 6 else 4.5
    ),
    values_html(x, 6),
    if (length(x$nulls) > 0) {
      html_figure(plot_null(x, stored_alpha), "The null and its threshold", 2.4)
    }
  )
}

# tidy()'s table, as a paper would have it.
findings_html <- function(x, look) {
  table <- tidy(x, stored_alpha)
  if (nrow(table) == 0) {
    return(NULL)
  }
  peaks <- test_peaks(x, stored_alpha)[table$cluster, , drop = FALSE]
  links <- peak_links(
    look,
    result_key(match(peaks[, "row"], look$results$rows)),
    x$space$used[peaks[, "column"]]
  )
  ends <- table_cells(table[c("conf.low", "conf.high")])
  table$interval <- ifelse(
    nzchar(ends[[1]]),
    paste(ends[[1]], "to", ends[[2]]),
    NA
  )
  has_components <- !identical(unique(x$components), 1L) ||
    !is.null(x[["networks"]]) ||
    !is.null(x$space$grid[["features"]])
  for (column in intersect(c("component", "partner"), names(table))) {
    table[[column]] <- if (has_components) component_titles(x, table[[column]])
  }
  if (!is.null(table$structure)) {
    table$structure <- capitalised(structure_words(table$structure))
  }
  shown <- c(
    if (forms_clusters(x)) "cluster",
    "component",
    "partner",
    if (is.null(table$partner) && is.null(table$structure)) "feature",
    if (nrow(x$contrasts) > 1) "contrast",
    c("region", "structure", "p", "statistic", "estimate", "interval"),
    if (forms_clusters(x)) c("size", "volume", "area"),
    c("vertex", "x", "y", "z")
  )
  headings <- c(
    p = p_name(x),
    statistic = statistic_name(x, peaks[, "row"]),
    size = capitalised(sub(
      "^\\S+ ",
      "",
      count_of(2, place_noun(x$space$grid))
    )),
    component = capitalised(x[["noun"]] %||% "network"),
    table_headings
  )
  table <- table[intersect(shown, names(table))]
  html_table(Filter(\(column) !all(is.na(column)), table), 300, links, headings)
}

# An imported or older test has kept no subject's values.
values_html <- function(x, most) {
  if (!isTRUE(x[["clusters"]]$n_clusters > 0)) {
    return(NULL)
  }
  peaks <- utils::head(by_significance(test_peaks(x, stored_alpha)), most)
  # Each contrast has its own rows of three panels.
  n_rows <- sum(ceiling(table(map_index(x)$contrast[peaks[, "row"]]) / 3))
  html_figure(
    plot_cluster_values(x, most),
    paste("Subjects' values at", significance_rule(x, stored_alpha)),
    0.8 + 2.2 * n_rows
  )
}

significant_where <- function(x) {
  paste("What is significant at", significance_rule(x, stored_alpha))
}
