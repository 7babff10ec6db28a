#' Read a group test
#'
#' `tidy()` gives the table for a paper, and `spatial_maps()` the maps, which
#' [as_image()] and [write_maps()] put on the input's grid.
#'
#' @param x A result of [group_test()].
#' @param alpha The family-wise level of significance.
#' @param what The kind of map:
#'   * `"statistic"`, t or F;
#'   * `"estimate"`, the contrast's value in the data's unit, `NA` for an F;
#'   * `"p"`, corrected for the whole family;
#'   * `"p_uncorrected"`, from the same shuffles of the voxel's plain statistic;
#'   * `"score"`, the TFCE, cluster mass or height that `"p"` is based on. It
#'     is lowered by the shuffles' rounding error, so that ties count.
#' @param component,contrast Only the maps of this component, or of this
#'   contrast, by number or name.
#' @param ... Not used.
#' @return `tidy()` has a row for each cluster of significant voxels of one
#'   sign, or without geometry for each significant `feature`: its `component`,
#'   `contrast` and `size`, the `statistic` and `estimate` at its peak, the
#'   peak's `x`, `y` and `z` in millimetres, and its smallest corrected `p`.
#'
#'   `spatial_maps()` has a row for each component and contrast, with a
#'   component's contrasts together. Amplitudes, connections and task estimates
#'   are the columns of one row for each contrast.
#'
#'   `glance()` has the sizes, the settings, the number of shuffles made as
#'   `n_perm`, and the smallest corrected `p`.
#' @name neuroica-test-results
#' @examples
#' study <- simulate_study(16, 60, k = 3, effect = 0.5, seed = 1)
#' subjects <- dual_regression(study, study$truth$maps)
#' result <- group_test(subjects, ~group, n_perm = 100, seed = 1)
#' tidy(result)
#' range(spatial_maps(result, "p", component = 1))
NULL

test_maps <- c("statistic", "estimate", "p", "p_uncorrected", "score")

untested_value <- function(what) if (what %in% c("p", "p_uncorrected")) 1 else 0

# A test keeps no subject's data.
new_test <- function(input, design, contrasts, outcome, options) {
  field <- \(f, type) unname(vapply(contrasts, f, type))
  own_blocks <- if (design$by_subject) design$blocks else design$rows
  tested_rows <- function(networks) {
    if (isTRUE(input$is_regressed)) {
      networks[match(input$components, input$result$components), , drop = FALSE]
    }
  }
  new_object(
    "neuroica_test",
    space = input$space,
    runs = input$result$runs,
    history = if (!is.null(input$result)) history_of(input$result),
    networks = tested_rows(input$result$networks),
    network_z = tested_rows(input$result[["network_z"]]),
    components = input$components,
    features = input$features,
    is_evened = isTRUE(input$is_evened),
    formula = design$formula,
    n_subjects = length(unique(own_blocks)),
    contrasts = new_table(
      contrast = names(contrasts),
      df1 = field(\(model) model$n_tested, 0),
      df2 = field(\(model) model$freedom, 0),
      level = field(\(model) model$stratum$level, ""),
      alternative = field(\(model) model$alternative, "")
    ),
    maps = outcome$maps,
    nulls = outcome$nulls,
    options = options
  )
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
  ...
) {
  check_no_dots(...)
  what <- check_choice(what, test_maps, "what")
  rows <- chosen_rows(check_version(x), component, contrast)
  maps <- with_unused(
    x$maps[[what]][rows, , drop = FALSE],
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
    ids <- as.character(x$components)
    rows <- ids[index$component] == check_id(component, ids, "component")
  }
  if (!is.null(contrast)) {
    rows <- rows &
      index$contrast ==
        find_component(x$contrasts$contrast, contrast, "contrast")
  }
  which(rows)
}

map_labels <- function(x) {
  index <- map_index(x)
  labels <- x$contrasts$contrast[index$contrast]
  if (is.null(x$networks) && length(x$components) == 1) {
    return(labels)
  }
  paste0(x$components[index$component], ": ", labels)
}

test_rows <- function(x, what = "statistic", ...) {
  structure(spatial_maps(x, what, ...), outside = untested_value(what))
}

#' @rdname neuroica-test-results
#' @export
tidy.neuroica_test <- function(x, alpha = 0.05, ...) {
  check_no_dots(...)
  check_number(alpha, "alpha", max = 1)
  index <- map_index(check_version(x))
  peaks <- test_peaks(x, alpha)
  at <- peaks[, c("row", "column"), drop = FALSE]
  voxels <- used_voxels(x$space)[at[, 2]]
  table <- list(
    component = x$features$component[voxels] %||%
      x$components[index$component[at[, 1]]],
    feature = if (is.null(x$space$grid$affine)) {
      x$features$feature[voxels] %||% column_labels(voxels, x$space$grid)
    },
    contrast = x$contrasts$contrast[index$contrast[at[, 1]]],
    size = as.integer(peaks[, "size"]),
    statistic = x$maps$statistic[at],
    estimate = x$maps$estimate[at]
  )
  list2DF(c(
    Filter(Negate(is.null), table),
    millimetres(voxels, x$space$grid),
    list(p = unname(peaks[, "p"]))
  ))
}

test_peaks <- function(x, alpha, rows = seq_len(nrow(x$maps$p))) {
  do.call(rbind, lapply(rows, map_peaks, x, alpha))
}

# One row for each significant cluster of a map, most significant first.
map_peaks <- function(row, x, alpha) {
  p <- x$maps$p[row, ]
  statistic <- x$maps$statistic[row, ]
  columns <- which(p <= alpha)
  clusters <- if (is_volume(x$space$grid) && length(columns) > 0) {
    cpp_label_clusters(
      list(
        dim = x$space$grid$dim,
        voxels = used_voxels(x$space)[columns],
        neighbours = x$options$neighbours
      ),
      ifelse(statistic[columns] < 0, -1L, 1L)
    )
  } else {
    seq_along(columns)
  }
  first_of_each <- function(key) {
    sorted <- order(clusters, key)
    columns[sorted][!duplicated(clusters[sorted])]
  }
  peak <- first_of_each(-abs(statistic[columns]))
  peaks <- cbind(
    row = rep(row, length(peak)),
    column = peak,
    size = rle(sort(clusters))$lengths,
    p = p[first_of_each(p[columns])]
  )
  peaks[
    order(peaks[, "p"], -peaks[, "size"], -abs(statistic[peak])),
    ,
    drop = FALSE
  ]
}

#' @rdname neuroica-test-results
#' @export
glance.neuroica_test <- function(x, ...) {
  tested <- !is_circular(check_version(x))
  new_table(
    subjects = x$n_subjects,
    voxels = length(x$space$used),
    components = length(unique(x$features$component %||% x$components)),
    contrasts = nrow(x$contrasts),
    method = x$options$method,
    errors = x$options$errors,
    n_perm = max(0, vapply(x$nulls, \(null) null$n, 0)),
    exhaustive = length(x$nulls) > 0 &&
      all(vapply(x$nulls, \(null) null$exhaustive, NA)),
    p = if (tested) min(x$maps$p, na.rm = TRUE) else NA_real_,
    seed = x$options$seed
  )
}
