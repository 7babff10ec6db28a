#' Each subject's value in each cluster
#'
#' The mean of the tested values over each significant cluster, to show what a
#' finding looks like and whether a few subjects carry it. `plot()` draws them
#' against the tested term. A test stores these means, so its data are not
#' needed.
#'
#' **The clusters were chosen for their effect**, so these values exaggerate it.
#' Do not test them again for that term, or report their effect size.
#'
#' @section The plot:
#' A mean gets a zero line, a factor its groups' fitted means, and a covariate
#' its fitted line. Lines join a subject's rows. A term that was tested between
#' subjects shows each subject's mean. Where the model has other terms the plot
#' shows `adjusted`, and its caption names them.
#'
#' A contrast of FSL's design file, or one that involves more than two variables
#' or two numbers, is drawn against its `regressor`: the part of the design that
#' it tests, with the rest regressed out. The slope is then the estimate. Such
#' an F test is drawn against its fitted effect.
#'
#' @section A finding that rests on one subject:
#' [group_test()], `print()`, the plot and the report name a subject without
#' whom none of a cluster's voxels passes the test's threshold. Only those are
#' tried who move the cluster's estimate by a standard error, or twice as far as
#' anyone else: up to 20, beginning with the most significant clusters. The
#' shuffles are not made again, so test without the subject to get a p.
#'
#' @param test A result of [group_test()].
#' @param object,x A result of `cluster_values()`, or some of its rows.
#' @param clusters The most clusters to draw.
#' @param ... For `plot()`, the arguments of `autoplot()`.
#' @return A data frame with a row for each cluster and each row of the data
#'   that its contrast used:
#'   * `cluster`, `component`, `contrast`, and without geometry `feature`, as
#'     [tidy()][neuroica-test-results] gives them with `alpha = 0.05`;
#'   * `subject`, and `session` if there is one. Rows with no ID are numbered,
#'     and have their image's `path`;
#'   * the formula's variables, or the columns of FSL's design;
#'   * `value`, the mean over the cluster;
#'   * `adjusted`, that less the fitted effects of the other terms, and
#'     `fitted`, the model's prediction of `adjusted`;
#'   * `decisive`, whether the cluster rests on this subject.
#'
#'   A test stores up to a million values, for its most significant clusters.
#' @export
#' @examples
#' study <- simulate_study(16, 60, k = 3, effect = 0.5, seed = 1)
#' subjects <- dual_regression(study, study$truth$maps)
#' result <- group_test(subjects, ~group, n_perm = 100, seed = 1)
#' values <- cluster_values(result)
#' head(values)
#' plot(values)
cluster_values <- function(test) {
  x <- check_result(test, "neuroica_test", "test", "a result of group_test()")
  stored <- stored_clusters(x)
  views <- lapply(stored$contrasts, contrast_view, stored$design)
  parts <- Map(contrast_values, stored$contrasts, views, list(stored$design))
  values <- do.call(Map, c(list(c), unname(parts)))
  values <- lapply(values, `[`, order(values$cluster))
  table <- tidy(x, stored_alpha)
  # A cluster of connections has a row for each, and is known by its strongest.
  table <- table[table$peak == 1, ]
  keys <- intersect(
    c("cluster", "component", "name", "feature", "contrast"),
    names(table)
  )
  clusters <- lapply(table[keys], `[`, values$cluster)
  rows <- lapply(stored$design$table, `[`, values$row)
  # Our columns keep their names, whatever the variables are called.
  ours <- c(keys, value_columns)
  given <- names(rows)
  names(rows) <- make.unique(c(ours, given))[-seq_along(ours)]
  views <- lapply(views, function(view) {
    view$variables <- names(rows)[match(view$variables, given)]
    view
  })
  key <- \(table) paste(table$cluster, table$row)
  values$decisive <- key(values) %in% key(stored$decisive)
  measures <- values[value_columns]
  if (!any(vapply(views, \(view) view$kind == "regressor", NA))) {
    measures$regressor <- NULL
  }
  structure(
    list2DF(c(clusters, rows, measures)),
    class = c("neuroica_cluster_values", "data.frame"),
    views = views,
    titles = cluster_titles(x, table)
  )
}

value_columns <- c("value", "adjusted", "fitted", "regressor", "decisive")

# subset() would drop what the plot needs.
#' @export
`[.neuroica_cluster_values` <- function(x, ...) {
  part <- NextMethod()
  if (is.data.frame(part)) {
    attributes(part)[c("views", "titles")] <- attributes(x)[c(
      "views",
      "titles"
    )]
  }
  part
}

stored_clusters <- function(x) {
  stored <- x[["clusters"]]
  if (isTRUE(x$imported)) {
    abort_input("FSL's maps of a test hold no subject's values.")
  }
  if (is.null(stored)) {
    abort_input(c(
      "This test was made by an older version, which kept no subject's values.",
      i = "Run {.fn group_test} again."
    ))
  }
  n_kept <- sum(vapply(stored$contrasts, \(one) length(one$clusters), 0L))
  if (n_kept < stored$n_clusters) {
    inform_user(c(
      `!` = "The test kept the values of its {format_count(n_kept)} most
             significant clusters, of {format_count(stored$n_clusters)}."
    ))
  }
  stored
}

# A title for each cluster of the `table`: its number or feature, and below that
# what is known of its map and its peak.
cluster_titles <- function(x, table) {
  peaks <- test_peaks(x, stored_alpha)
  titles <- if (forms_clusters(x)) {
    sizes <- vapply(table$size, count_of, "", place_noun(x$space$grid))
    sprintf("Cluster %d (%s)", table$cluster, sizes)
  } else {
    place_labels(x$space$grid, used_voxels(x$space)[peaks[, "column"]])
  }
  maps <- if (nrow(x$maps$p) > 1) paste0("\n", map_titles(x))[peaks[, "row"]]
  regions <- ifelse(is.na(table$region), "", paste("\nPeak:", table$region))
  paste0(titles, maps, regions)
}

# A table of one contrast's `cluster` and design `row`, with the measures.
contrast_values <- function(contrast, view, design) {
  means <- contrast$means
  parts <- c(list(value = means), view_values(view, contrast, design))
  list2DF(c(
    list(
      cluster = contrast$clusters[col(means)],
      row = contrast$rows[row(means)]
    ),
    lapply(parts, \(part) rep_len(c(part), length(means)))
  ))
}

# Storing ------------------------------------------------------------------

stored_alpha <- 0.05

# Where every feature is a cluster, their means would be the data.
max_stored_values <- 1e6

# What a test `x` keeps of its subjects:
#   n_clusters  how many are significant
#   design      the `table`, model `matrix`, its columns' `terms`, and `blocks`
#   contrasts   for each, the design's `rows` that it used, the numbers of its
#               `clusters`, their `means` as rows x clusters, and how it was
#               tested
#   decisive    the rows on which clusters rest: see test-influence.R
store_clusters <- function(x, input, design, contrasts) {
  clusters <- test_clusters(x, stored_alpha)
  peaks <- highest_peaks(clusters)
  kept <- sort(utils::head(
    order(peaks[, "p"], -abs(x$maps$statistic[peaks[, 1:2, drop = FALSE]])),
    max_stored_values %/% length(design$rows)
  ))
  index <- map_index(x)[peaks[kept, "row"], ]
  means <- cluster_means(input, clusters[kept], index$component)
  store_contrast <- function(model, weights, i) {
    rows <- which(design$rows %in% model$stratum$rows)
    own <- index$contrast == i
    list(
      rows = rows,
      clusters = kept[own],
      means = means[design$rows[rows], own, drop = FALSE],
      weights = weights,
      level = model$stratum$level,
      tests_mean = model$tests_mean
    )
  }
  stored <- Map(store_contrast, contrasts, design$weights, seq_along(contrasts))
  list(
    n_clusters = length(clusters),
    design = list(
      table = design_rows(design, input),
      matrix = design$matrix,
      terms = if (!is.null(design[["table"]])) attr(design$matrix, "term"),
      blocks = design$blocks,
      by_subject = design$by_subject
    ),
    contrasts = stored,
    decisive = decisive_rows(x, clusters, stored, input, design, contrasts)
  )
}

# The input's rows x clusters. Each component's maps are read once.
cluster_means <- function(input, clusters, components) {
  means <- matrix(0, input$n_rows, length(clusters))
  for (component in unique(components)) {
    own <- which(components == component)
    values <- input$read(component)
    means[, own] <- vapply(
      cluster_members(clusters[own]),
      \(columns) rowMeans(values[, columns, drop = FALSE]),
      numeric(input$n_rows)
    )
  }
  means
}

# Whose each of the design's rows is, and its variables.
design_rows <- function(design, input) {
  table <- design[["table"]] %||%
    c(
      lapply(only_ids(as.list(input$ids)), `[`, design$rows),
      as.data.frame(design$matrix[,
        colnames(design$matrix) != "",
        drop = FALSE
      ])
    )
  names <- if (is.null(table[["subject"]])) {
    list(subject = design$labels, path = input$paths[design$rows])
  }
  list2DF(c(Filter(Negate(is.null), names), table))
}
