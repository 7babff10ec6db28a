#' Read a group test
#'
#' `tidy()` gives the table for a paper, and `spatial_maps()` the maps, which
#' [as_image()] and [write_maps()] put on the input's grid.
#'
#' @section Estimates at a peak are too large:
#' A peak is chosen for its height, so its `estimate` is biased upwards, away
#' from 0, and more so the less power the study has. The interval makes no
#' allowance for that, nor for multiple comparisons. Use neither to plan a
#' study's size.
#'
#' @section Which correction:
#' `glance()` gives the test's `correction`. With `"family"`, `p` controls the
#' family-wise error over the whole call. With `"fdr"` it is adjusted for the
#' false discovery rate, which is a share of the significant voxels or features,
#' and not of the clusters that they form.
#'
#' @section Regions:
#' In MNI space peaks are named from [standard_image()]'s `"regions"`. The side
#' is that of the peak's own `x`, and a peak in the midline has none. One off
#' every label is `"Near"` the closest within 5 mm, or else `NA`. One in white
#' matter says so, and names such a neighbour too. The name is the peak's: a
#' large cluster reaches into other regions.
#'
#' With another `atlas` a peak gets the name of the label that it lies in, or
#' else its number, or `NA`.
#'
#' @param x A result of [group_test()].
#' @param alpha The level of significance for the corrected p. The clusters, and
#'   so their numbers, depend on it.
#' @param peaks The most rows for each cluster: its highest voxel, and then its
#'   next local maxima that lie at least 8 mm from those before.
#' @param atlas A label image in the data's space, on any grid, a label file, or
#'   what [read_atlas()] makes of either.
#' @param what The kind of map:
#'   * `"statistic"`, t or F;
#'   * `"estimate"`, the contrast's value in the data's unit, `NA` for an F;
#'   * `"std_error"`, the standard error that t divides it by;
#'   * `"p"`, corrected for the whole family;
#'   * `"p_uncorrected"`, from the same shuffles of the voxel's plain statistic,
#'     or for the false discovery rate the p that was adjusted;
#'   * `"score"`, the TFCE, cluster mass or height that `"p"` is based on. It
#'     is lowered by the shuffles' rounding error, so that ties count;
#'   * `"cluster"`, each significant voxel's `cluster` in `tidy()`, and else 0.
#' @param component,contrast Only the maps of this component, or of this
#'   contrast, by number or name.
#' @param ... Not used.
#' @return `tidy()` has a row for each peak of each cluster of significant
#'   voxels of one sign, or without geometry for each significant `feature` or
#'   connection:
#'
#'   | Column | Holds |
#'   |---|---|
#'   | `component`, `contrast` | The map |
#'   | `partner`, `partner_name` | A connection's other end |
#'   | `size`, `volume` | The cluster's voxels, and their cubic millimetres |
#'   | `area` | On a surface, its square millimetres |
#'   | `structure`, `vertex` | Where the peak lies; vertices count from 0 |
#'   | `statistic`, `estimate`, `std.error` | The values at the peak |
#'   | `x`, `y`, `z`, `region` | The peak's place, in millimetres and by name |
#'   | `p` | The cluster's smallest corrected p, or a further peak's own |
#'   | `cluster` | Its number in the whole table, as in [cluster_values()] |
#'   | `peak` | The peak's rank in its cluster |
#'   | `conf.low`, `conf.high` | The two-sided 95% t interval of the estimate |
#'
#'   What does not apply or is not known is `NA`.
#'
#'   `spatial_maps()` has a row for each component and contrast, with a
#'   component's contrasts together. Amplitudes, connections and task estimates
#'   are the columns of one row for each contrast.
#'
#'   `glance()` has the sizes, the settings, the number of shuffles made as
#'   `n_perm`, the smallest corrected `p`, and the `correction`.
#' @name neuroica-test-results
#' @examples
#' study <- simulate_study(16, 60, k = 3, effect = 0.5, seed = 1)
#' subjects <- dual_regression(study, study$truth$maps)
#' result <- group_test(subjects, ~group, n_perm = 100, seed = 1)
#' tidy(result, peaks = 2)
#' range(spatial_maps(result, "p", component = 1))
NULL

test_maps <- c(
  "statistic",
  "estimate",
  "std_error",
  "p",
  "p_uncorrected",
  "score"
)

# The clusters follow from the stored maps.
readable_maps <- c(test_maps, "cluster")

untested_value <- function(what) if (what %in% c("p", "p_uncorrected")) 1 else 0

# Of its subjects' data a test keeps only the means in its clusters.
new_test <- function(input, design, contrasts, outcome, options) {
  x <- new_object(
    "neuroica_test",
    space = input$space,
    runs = input$result$runs,
    history = if (!is.null(input$result)) history_of(input$result),
    timelines = input$result$timelines,
    mean = input[["mean"]],
    networks = input$networks,
    z_scales = input$z_scales,
    components = input$components,
    annotations = input$result[["annotations"]],
    noun = input$result[["noun"]],
    positions = input$positions %||% seq_along(input$components),
    is_evened = isTRUE(input$is_evened),
    formula = design$formula,
    n_subjects = count_subjects(contrasts, design),
    contrasts = contrast_table(contrasts, design),
    maps = outcome$maps,
    nulls = outcome$nulls,
    options = options
  )
  x$clusters <- store_clusters(x, input, design, contrasts)
  for (line in influence_lines(x)) {
    inform_user(c(`!` = "{line}."))
  }
  x
}

# The components that have a map, a feature or an end of a connection in a test.
tested_components <- function(x) {
  places <- if (!is.null(x$space$grid[["features"]])) {
    place_table(x$space$grid, x$space$voxels)
  }
  unique(c(places$component %||% x$components, places$partner))
}

# The component and the contrast of each row of the maps, by position.
map_index <- function(x) {
  expand.grid(
    contrast = seq_len(nrow(x$contrasts)),
    component = seq_along(x$components)
  )
}

#' @rdname neuroica-test-results
#' @export
spatial_maps.neuroica_test <- function(
  x,
  what = "statistic",
  component = NULL,
  contrast = NULL,
  alpha = 0.05,
  ...
) {
  check_no_dots(...)
  what <- check_choice(what, readable_maps, "what")
  check_number(alpha, "alpha", max = 1)
  x <- current(x)
  rows <- chosen_rows(x, component, contrast)
  maps <- if (what == "cluster") cluster_index(x, alpha) else x$maps[[what]]
  maps <- with_unused(
    maps[rows, , drop = FALSE],
    x$space,
    untested_value(what)
  )
  rownames(maps) <- map_labels(x)[rows]
  maps
}

chosen_rows <- function(x, component, contrast) {
  index <- map_index(x)
  rows <- rep(TRUE, nrow(index))
  if (!is.null(component)) {
    rows <- index$component %in% chosen_components(x, component, "component")
  }
  if (!is.null(contrast)) {
    rows <- rows &
      index$contrast ==
        find_component(x$contrasts$contrast, contrast, "contrast")
  }
  which(rows)
}

map_labels <- function(x, names = component_names(x)) {
  index <- map_index(x)
  labels <- x$contrasts$contrast[index$contrast]
  if (!has_named_maps(x)) {
    return(labels)
  }
  paste0(names[index$component], ": ", labels)
}

# The one map of plain images, or of features, is no component.
has_named_maps <- function(x) {
  !is.null(x$networks) || !identical(x$components, 1L)
}

#' @export
image_rows.neuroica_test <- function(x, what = "statistic", ...) {
  structure(spatial_maps(x, what, ...), outside = untested_value(what))
}

#' @export
folder_images.neuroica_test <- function(x) {
  images <- lapply(rlang::set_names(readable_maps), \(what) {
    \() image_rows(x, what)
  })
  if (!is_annotated(x) || is.null(x$networks)) {
    return(images)
  }
  own <- expand.grid(what = c("statistic", "p"), i = seq_along(x$components))
  makers <- Map(
    \(what, i) \() image_rows(x, what, component = x$components[i]),
    as.character(own$what),
    own$i
  )
  names(makers) <- paste(component_stems(x)[own$i], own$what, sep = "_")
  c(images, makers)
}

#' @rdname neuroica-test-results
#' @export
tidy.neuroica_test <- function(x, alpha = 0.05, peaks = 1, atlas = NULL, ...) {
  check_no_dots(...)
  check_number(alpha, "alpha", max = 1)
  check_count(peaks, "peaks")
  x <- current(x)
  grid <- x$space$grid
  clusters <- test_clusters(x, alpha)
  columns <- cluster_peaks(x, clusters, peaks)
  rank <- sequence(lengths(columns))
  own <- highest_peaks(clusters)[
    rep(seq_along(columns), lengths(columns)),
    ,
    drop = FALSE
  ]
  at <- cbind(own[, "row"], as.integer(unlist(columns)))
  index <- map_index(x)[at[, 1], ]
  voxels <- used_voxels(x$space)[at[, 2]]
  places <- place_table(grid, voxels)
  extents <- cluster_extents(x, clusters)
  is_peak <- rank == 1 & !is_itemised(grid)
  estimate <- x$maps$estimate[at]
  margin <- interval_margins(x, at)
  components <- places$component %||% x$components[index$component]
  table <- list(
    component = components,
    name = annotation(x, "name", components),
    feature = places$feature,
    partner = places$partner,
    partner_name = if (!is.null(places$partner)) {
      annotation(x, "name", places$partner)
    },
    contrast = x$contrasts$contrast[index$contrast],
    size = as.integer(own[, "size"]),
    statistic = x$maps$statistic[at],
    estimate = estimate,
    x = places$x,
    y = places$y,
    z = places$z,
    p = replace(x$maps$p[at], is_peak, own[is_peak, "p"]),
    cluster = as.integer(own[, "cluster"]),
    peak = rank,
    volume = extents$volume[own[, "cluster"]],
    area = extents$area[own[, "cluster"]],
    structure = places$structure,
    vertex = places$vertex,
    region = region_names(grid, voxels, atlas),
    std.error = x$maps$std_error[at],
    conf.low = estimate - margin,
    conf.high = estimate + margin
  )
  list2DF(Filter(Negate(is.null), table))
}

# Half the 95% interval of the estimates `at` some rows and columns of the maps.
interval_margins <- function(x, at) {
  stats::qt(0.975, row_contrasts(x, at[, 1])$df2) * x$maps$std_error[at]
}

#' @rdname neuroica-test-results
#' @export
glance.neuroica_test <- function(x, ...) {
  x <- current(x)
  tested <- !is_circular(x)
  new_table(
    subjects = x$n_subjects,
    voxels = length(x$space$used),
    components = length(tested_components(x)),
    contrasts = nrow(x$contrasts),
    method = x$options$method,
    errors = x$options$errors,
    n_perm = max(0, vapply(x$nulls, \(null) null$n, 0)),
    exhaustive = length(x$nulls) > 0 &&
      all(vapply(x$nulls, \(null) null$exhaustive, NA)),
    p = if (tested) min(x$maps$p, na.rm = TRUE) else NA_real_,
    seed = x$options$seed,
    correction = x$options$correction
  )
}
