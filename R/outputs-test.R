# What write_results() writes of a test.

#' @export
result_outputs.neuroica_test <- function(x) {
  p <- c(p = p_description(x))
  table <- function(desc, suffix, description, make, ...) {
    stem <- group_stem(x, desc, suffix)
    output <- table_output(stem, description, make, ..., columns = p)
    output$fields <- c(output$fields, test_fields(x))
    list(output)
  }
  c(
    table(
      "significant",
      "clusters",
      "What is significant at a corrected p of 0.05: each cluster's peak, or
       each feature. Estimates at a peak are biased away from 0.",
      \() tidy(x)
    ),
    table("tested", "contrasts", "The contrasts, and whom each used.", \() {
      x$contrasts
    }),
    if (isTRUE(x[["clusters"]]$n_clusters > 0)) {
      values <- cluster_values(x)
      table(
        "clusters",
        "values",
        "Each subject's mean in each cluster. The clusters were chosen for their
         effect, so these exaggerate it and must not be tested again.",
        \() take_columns(values, !is_image_column(values, x)),
        given = setdiff(
          names(x$clusters$design$table),
          c(unit_entities, value_columns)
        )
      )
    },
    if (has_geometry(x$space$grid)) {
      lapply(readable_maps, test_map_output, x)
    } else {
      table("all", "statistics", "Every test, significant or not.", \() {
        every_test(x)
      })
    }
  )
}

# Rows that have no ID are known by their image's path.
is_image_column <- function(values, x) {
  names(values) == "path" & !grepl("\\bpath\\b", x$formula)
}

p_description <- function(x) {
  paste(
    if (identical(x$options$correction, "fdr")) {
      "p, adjusted for the false discovery rate"
    } else {
      "p, corrected for the family-wise error"
    },
    if (isTRUE(x$imported)) {
      "as FSL's randomise did."
    } else {
      "over all the places, components, tails and contrasts of the test."
    },
    "It is p, not 1 - p."
  )
}

test_fields <- function(x) {
  sizes <- glance(x)
  fields <- list(
    Formula = x$formula,
    Subjects = sizes$subjects,
    Method = sizes$method,
    ClusterFormingP = if (sizes$method == "cluster") x$options$cluster_p,
    Correction = if (sizes$correction == "fdr") "FDR" else "FWE",
    Errors = sizes$errors,
    Shuffles = if (sizes$n_perm > 0) sizes$n_perm,
    Seed = sizes$seed
  )
  Filter(\(value) !anyNA(value), fields)
}

test_map_output <- function(what, x) {
  untested <- "It is 1 where nothing was tested, and NaN if a test is circular."
  description <- switch(
    what,
    statistic = "t or F, not thresholded. It is 0 where nothing was tested.",
    estimate = "The contrast's value, in the data's unit. NaN for F.",
    std_error = "The standard error of the estimate. NaN for F.",
    p = paste(p_description(x), untested),
    p_uncorrected = paste("p, not corrected. It is p, not 1 - p.", untested),
    score = "The TFCE, cluster mass or height behind the corrected p.",
    cluster = "The number of each significant cluster in the table, and else 0."
  )
  index <- map_index(x)
  contrasts <- x$contrasts[index$contrast, ]
  is_f <- contrasts$df1 > 1
  volumes <- list2DF(c(
    if (has_named_maps(x)) component_volumes(x, x$components[index$component]),
    Filter(
      length,
      list(
        Contrast = contrasts$contrast,
        Statistic = ifelse(is_f, "F", "t"),
        NumeratorDegreesOfFreedom = ifelse(
          is_f & is.finite(contrasts$df1),
          contrasts$df1,
          NA
        ),
        DegreesOfFreedom = contrasts$df2,
        Alternative = contrasts$alternative
      )
    )
  ))
  stem <- group_stem(x, bids_labels(what), "statmap")
  output <- map_output(
    stem,
    description,
    \() image_rows(x, what),
    x$space,
    volumes
  )
  output$fields <- c(output$fields, test_fields(x))
  output
}

# A row for each map and feature.
every_test <- function(x) {
  at <- expand.grid(
    column = seq_along(x$space$used),
    row = seq_len(nrow(x$maps$p))
  )
  index <- map_index(x)[at$row, ]
  places <- place_table(x$space$grid, used_voxels(x$space)[at$column])
  components <- places$component %||%
    if (has_named_maps(x)) x$components[index$component]
  values <- \(maps) c(t(maps))
  list2DF(Filter(
    length,
    list(
      component = components,
      name = annotation(x, "name", components),
      feature = places$feature,
      partner = places$partner,
      partner_name = annotation(x, "name", places$partner),
      contrast = x$contrasts$contrast[index$contrast],
      statistic = values(x$maps$statistic),
      estimate = values(x$maps$estimate),
      std.error = values(x$maps$std_error),
      p = values(x$maps$p),
      p_uncorrected = values(x$maps$p_uncorrected)
    )
  ))
}
