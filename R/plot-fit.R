component_types <- c("maps", "time_courses", "spectra", "card")

#' @rdname autoplot
#' @exportS3Method ggplot2::autoplot
autoplot.neuroica_fit <- function(
  object,
  type = NULL,
  component = NULL,
  view = c("peak", "mosaic"),
  anatomy = NULL,
  threshold = NULL,
  run = 1,
  null = NULL,
  slices = NULL,
  ...
) {
  check_no_dots(...)
  object <- current(object)
  type <- choose_type(type, plot_types(object), component)
  if (type == "scree") {
    return(pca_scree(object, null))
  }
  if (type == "stability") {
    return(plot_stability(object))
  }
  if (type == "overview") {
    look <- map_look(object, view, anatomy, slices)
    rows <- chosen_components(object, component, "component")
    overlays <- fit_overlays(object, rows, look, threshold)
    return(as_ggplot(plot_overview(object, rows, overlays, look)))
  }
  rows <- drawn_components(object, component)
  maps <- function() {
    look <- map_look(object, view, anatomy, slices)
    titles <- fit_titles(object, length(rows) == 1)[rows]
    plot_overlays(fit_overlays(object, rows, look, threshold), look, titles)
  }
  plot_components(object, type, rows, maps, run)
}

# The default comes first.
plot_types <- function(fit) UseMethod("plot_types")

#' @export
plot_types.neuroica_pca <- function(fit) c("scree", component_types)

#' @export
plot_types.neuroica_ica <- function(fit) {
  union(
    if (fit$options$domain == "temporal") "time_courses",
    c(if (is_annotated(fit)) "overview", component_types, "stability")
  )
}

choose_type <- function(type, types, component) {
  type <- check_choice(
    type %||% if (length(component) == 1) "card" else types,
    types,
    "type"
  )
  if (type == "card" && length(component) != 1) {
    abort_input("A card shows one {.arg component}. Say which.")
  }
  type
}

drawn_components <- function(x, component) {
  utils::head(
    chosen_components(x, component, "component"),
    if (is.null(component)) 30 else Inf
  )
}

fit_titles <- function(fit, in_full) {
  table <- tidy(fit)
  known <- \(values, text) ifelse(is.na(values), "", text)
  paste0(
    component_titles(fit),
    known(
      table$variance,
      paste0(
        ": ",
        format_percent(table$variance),
        if (in_full) " of the variance"
      )
    ),
    if (in_full && !is.null(table$stability)) {
      known(table$stability, sprintf(", stability %.2f", table$stability))
    }
  )
}

# The components at these `rows`, of which the `overlays` are: the named
# networks, the other ones, and then the artefacts.
plot_overview <- function(fit, rows, overlays, look) {
  table <- tidy(fit)
  is_noise <- table$is_noise %||% logical(fit$k)
  is_nameless <- is.na(table$name %||% rep(NA, fit$k)) & !is_noise
  sorted <- order(is_noise[rows], is_nameless[rows])
  details <- ifelse(
    is_noise,
    sub(";.*", "", table$reason),
    if (anyNA(table$variance)) "" else format_percent(table$variance)
  )
  titles <- paste0(component_titles(fit), "\n", details)
  plot_overlays(overlays, look, titles[rows[sorted]], sorted)
}

fit_overlays <- function(fit, rows, look, threshold = NULL) {
  fit$maps <- fit$maps[rows, , drop = FALSE]
  fit$error_factors <- fit$error_factors[rows]
  z <- if (has_drawn_z(fit)) z_maps(fit)
  maps <- move_maps(
    with_unused(z %||% fit$maps, fit$space),
    fit$space,
    look$space,
    "`networks`"
  )
  network_overlays(finite_or_zero(maps), !is.null(z), look, threshold)
}

# Every figure of an ICA's component shows its z map, except that mixed
# recordings are better told by their weights.
has_drawn_z <- function(fit) {
  length(fit[["noise"]]) > 0 &&
    (has_geometry(fit$space$grid) || fit$options$domain == "spatial")
}

# `maps()` gives the figure of the components' maps.
plot_components <- function(x, type, rows, maps, run) {
  switch(
    type,
    maps = as_ggplot(maps()),
    time_courses = plot_curves(course_curves(x, rows, run)),
    spectra = plot_curves(spectrum_curves(x, rows)),
    card = patchwork::wrap_plots(
      as_ggplot(maps()),
      plot_curves(course_curves(x, rows, run)),
      plot_curves(spectrum_curves(x, rows)),
      design = "AAA\nBBC",
      heights = c(2, 1)
    )
  )
}

plot_stability <- function(fit) {
  if (anyNA(fit$stability)) {
    abort_input("This ICA has no stability, which takes 2 {.arg restarts}.")
  }
  plot_agreement(
    tidy(fit),
    "stability",
    "Correlation between halves of the samples"
  )
}

#' @rdname autoplot
#' @exportS3Method ggplot2::autoplot
autoplot.neuroica_reproducibility <- function(object, ...) {
  check_no_dots(...)
  plot_agreement(
    tidy(object),
    "reproducibility",
    "Correlation between halves of the subjects"
  ) +
    ggplot2::geom_linerange(
      ggplot2::aes(ymin = .data$lowest, ymax = .data$reproducibility),
      colour = ink[["blue"]]
    ) +
    ggplot2::labs(caption = "Lines reach down to the lowest split.")
}

plot_agreement <- function(table, column, name) {
  chart(table, ggplot2::aes(.data$component, .data[[column]])) +
    ggplot2::geom_point(colour = ink[["blue"]], size = 2) +
    count_axis("Component") +
    ggplot2::scale_y_continuous(
      sub("(.)", "\\U\\1", column, perl = TRUE),
      limits = c(0, 1)
    ) +
    ggplot2::labs(subtitle = name)
}
