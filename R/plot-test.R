#' @rdname autoplot
#' @exportS3Method ggplot2::autoplot
autoplot.neuroica_test <- function(
  object,
  type = c("summary", "clusters", "null", "networks", "values"),
  component = NULL,
  contrast = NULL,
  alpha = 0.05,
  clusters = 6,
  view = c("peak", "mosaic"),
  anatomy = NULL,
  slices = NULL,
  order = NULL,
  ...
) {
  check_no_dots(...)
  x <- current(object)
  check_number(alpha, "alpha", max = 1)
  rows <- chosen_rows(x, component, contrast)
  own <- place_figures(x$space$grid, x, rows, alpha, order)
  if (rlang::is_string(type, names(own) %||% character())) {
    return(own[[type]]())
  }
  types <- eval(formals(autoplot.neuroica_test)$type)
  type <- check_choice(
    type,
    c(types, if (length(type) == 1) names(own)),
    "type"
  )
  if (type == "null") {
    return(plot_null(x, alpha))
  }
  most <- check_count(clusters, "clusters")
  if (type == "values") {
    require_stored_alpha(alpha)
    return(plot_cluster_values(x, most, rows))
  }
  look <- map_look(x, view, anatomy, slices)
  if (type == "networks") {
    return(as_ggplot(plot_tested_networks(x, rows, look)))
  }
  found <- if (type == "summary" && !is.null(attr(own, "summary"))) {
    patchwork::wrap_plots(lapply(own[attr(own, "summary")], \(make) make()))
  } else {
    as_ggplot(plot_findings(x, rows, alpha, look, most))
  }
  if (type == "clusters" || length(x$nulls) == 0) {
    return(found)
  }
  stacked(found, plot_null(x, alpha), c(3, 1))
}

require_stored_alpha <- function(alpha) {
  if (alpha != stored_alpha) {
    abort_input(
      "A test keeps its subjects' values only in the clusters of
       {.code alpha = {stored_alpha}}, not {alpha}."
    )
  }
}

plot_tested_networks <- function(x, rows, look) {
  if (is.null(x$networks)) {
    abort_input("Only a test of subjects' maps has networks to draw.")
  }
  own <- utils::head(unique(map_index(x)$component[rows]), 30)
  plot_overlays(held_overlays(x, own, look), look, component_titles(x)[own])
}

# The contrast of each of these rows of the maps.
row_contrasts <- function(x, rows) x$contrasts[map_index(x)$contrast[rows], ]

is_f_map <- function(x, rows) row_contrasts(x, rows)$df1 > 1

statistic_name <- function(x, rows) {
  paste(c("t", "F")[sort(unique(is_f_map(x, rows) + 1))], collapse = " or ")
}

map_titles <- function(x) {
  map_labels(x, if (is.null(x$networks)) x$components else component_titles(x))
}

# What the map "p" holds.
p_name <- function(x) {
  is_fdr <- x$options$correction == "fdr"
  if (is_fdr) "FDR-adjusted p" else "FWE-corrected p"
}

# In words, as R's PDF fonts have no sign for it.
significance_rule <- function(x, alpha) {
  sprintf("%s of %g or less", p_name(x), alpha)
}

# NA for a circular map.
smallest_p <- function(x, rows) {
  vapply(rows, \(row) min(x$maps$p[row, ]), 0)
}

no_finding <- function(x, rows, alpha) {
  sprintf(
    "Nothing is significant at %g: the smallest %s is %.3g",
    alpha,
    p_name(x),
    min(smallest_p(x, rows), na.rm = TRUE)
  )
}

shown_caption <- function(n_shown, n_all, noun) {
  if (n_shown < n_all) {
    sprintf(
      "Of %s, the %d with the smallest p %s shown.",
      count_of(n_all, noun),
      n_shown,
      if (n_shown == 1) "is" else "are"
    )
  }
}

circular_warning <- "A description only: the test is circular"

# Up to `most` clusters or maps, or else the features.
plot_findings <- function(x, rows, alpha, look, most) {
  if (is.null(look$frame)) {
    return(plot_features(x, rows, alpha))
  }
  tested <- rows[!is.na(smallest_p(x, rows))]
  if (length(tested) > 0) {
    plot_test_maps(x, tested, alpha, look, most)
  } else {
    plot_circular_maps(x, utils::head(rows, 30), look)
  }
}

circular_overlays <- function(x, rows, look) {
  maps <- whole_maps(x, "statistic", rows)
  strong_overlays(maps, look, statistic_name(x, rows))
}

plot_circular_maps <- function(x, rows, look) {
  overlays <- circular_overlays(x, rows, look)
  picture <- plot_overlays(overlays, look, map_titles(x)[rows])
  picture$subtitle <- circular_warning
  picture
}
