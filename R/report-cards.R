# The grid of components. R writes each card's text, and the script adds its
# pictures and controls.

# Cards have a row of the `table` for each component, and the `overlays` of
# those at the places `mapped`. They may have `curves` in time and frequency,
# `notes`, and the `peaks` by which a labels file knows its fit.
new_cards <- function(x, overlays, mapped = seq_len(x$k), table = NULL) {
  table <- table %||% new_table(component = components_of(x))
  for (column in setdiff(names(x[["annotations"]]), names(table))) {
    table[[column]] <- annotation(x, column, table$component)
  }
  cards <- list(
    table = table,
    titles = component_titles(x, table$component),
    overlays = overlays,
    mapped = mapped,
    # A list of networks or regions is no fit, and takes no labels.
    takes_labels = !is.null(history_of(x)$networks[["k"]])
  )
  if (!is.null(x[["time_courses"]])) {
    rows <- seq_len(x$k)
    cards$curves <- list(course_curves(x, rows, 1), spectrum_curves(x, rows))
  }
  cards
}

#' @export
report_cards.neuroica_fit <- function(x, look) {
  overlays <- fit_overlays(x, seq_len(x$k), look)
  cards <- new_cards(x, overlays, table = tidy(x))
  c(cards, list(peaks = strongest_places(x$maps, used_voxels(x$space))))
}

#' @export
report_cards.neuroica_dual <- function(x, look) {
  table <- new_table(
    component = components_of(x),
    mean_amplitude = unname(colMeans(x$amplitude))
  )
  overlays <- held_overlays(x, seq_len(x$k), look)
  c(new_cards(x, overlays, table = table), list(peaks = held_peaks(x)))
}

# A test knows the names and verdicts of the components that it left out.
#' @export
report_cards.neuroica_test <- function(x, look) {
  if (is.null(x[["networks"]])) {
    return(NULL)
  }
  all <- x[["annotations"]]$component %||% x$components
  mapped <- match(x$components, all)
  overlays <- held_overlays(x, seq_along(mapped), look)
  cards <- new_cards(x, overlays, mapped, new_table(component = all))
  c(cards, list(peaks = held_peaks(x)[match(all, x$components)]))
}

# Networks from another study may have been moved to this one's voxels.
held_peaks <- function(x) {
  history <- history_of(x)
  if (identical(history$networks$sample, history$study)) {
    strongest_places(x$networks, x$space$voxels)
  }
}

# What a test `x` of subjects' maps found in each component.
with_findings <- function(cards, x) {
  places <- match(cards$table$component, x$components)
  found <- map_index(x)$component[test_peaks(x, stored_alpha)[, "row"]]
  noun <- cluster_noun(x)
  smallest <- smallest_p(x, seq_len(nrow(x$maps$p)))
  cards$table$p <- vapply(
    places,
    function(i) {
      p <- smallest[which(map_index(x)$component == i)]
      if (all(is.na(p))) NA_real_ else min(p, na.rm = TRUE)
    },
    0
  )
  counts <- tabulate(found, length(x$components))[places]
  cards$notes <- ifelse(
    counts > 0,
    paste(
      vapply(counts %|% 0L, count_of, "", noun),
      "with",
      significance_rule(x, stored_alpha)
    ),
    sprintf(
      "Nothing significant: the smallest %s is %.3g",
      p_name(x),
      cards$table$p
    )
  )
  cards$notes[is.na(cards$table$p)] <- "Not tested"
  cards
}

# The numbers that cards can be sorted by, and whether the largest comes first.
card_measures <- c(
  p = FALSE,
  variance = TRUE,
  stability = TRUE,
  mean_amplitude = TRUE,
  overlap = TRUE,
  grey = TRUE,
  edge = TRUE,
  motion = TRUE,
  high_frequency = TRUE
)

known_measures <- function(cards) {
  table <- cards$table[intersect(names(card_measures), names(cards$table))]
  Filter(\(column) !all(is.na(column)), table)
}

measure_names <- function(measures) {
  unname(c(table_headings, p = "Smallest p")[names(measures)])
}

cards_mark <- '<div id="cards">'

cards_html <- function(cards) {
  if (is.null(cards)) {
    return(NULL)
  }
  measures <- known_measures(cards)
  measures$p <- NULL
  facts <- Map(
    \(name, cells) {
      pairs <- paste0(text_element("dt", name), text_element("dd", cells))
      ifelse(nzchar(cells), pairs, "")
    },
    measure_names(measures),
    table_cells(measures)
  )
  paragraphs <- \(text) {
    if (!is.null(text)) ifelse(is.na(text), "", text_element("p", text))
  }
  bodies <- paste0(
    text_element("h3", cards$titles),
    paragraphs(cards$table[["reason"]]),
    paragraphs(cards$notes),
    element("dl", do.call(paste0, c(list(""), unname(facts))))
  )
  c(cards_mark, element('section class="card"', bodies), "</div>")
}
