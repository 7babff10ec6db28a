# What write_results() writes of each kind of result, beside what all have: a
# list of outputs, as R/outputs.R makes them.
result_outputs <- function(x) UseMethod("result_outputs")

#' @export
result_outputs.neuroica <- function(x) {
  list(tidy_output(x, "result", "metrics", "The result's table."))
}

# `...` go to tidy(). The participants' columns end a table of subjects, and are
# renamed where it has others of their names.
tidy_output <- function(x, desc, suffix, description, ..., columns = NULL) {
  table <- tidy(x, ...)
  given <- utils::tail(names(table), length(x[["participants"]]))
  own <- names(x[["participants"]])
  table_output(
    group_stem(x, desc, suffix),
    description,
    \() table,
    columns = columns,
    given = given[given %in% c(own, paste0("participant_", own))]
  )
}

data_unit <- function(x) {
  baselines <- x[["runs"]][["baseline"]]
  if (length(baselines) > 0 && !anyNA(baselines)) {
    "percent of the run's baseline"
  }
}

#' @export
result_outputs.neuroica_study <- function(x) {
  if (!is.null(x[["verdicts"]])) {
    list(table_output(
      group_stem(x, "denoising", "metrics"),
      "The components of each run's own ICA. The noise was removed, unless a
       run had nothing else.",
      \() run_verdicts(x)
    ))
  }
}

# Fits and series -------------------------------------------------------------

#' @export
result_outputs.neuroica_pca <- function(x) fit_outputs(x, "pca")

#' @export
result_outputs.neuroica_ica <- function(x) {
  z <- if (length(x[["noise"]]) > 0) {
    list(component_output(
      x,
      group_stem(x, "icaZ", "components"),
      "Each component's map divided by its standard error, not thresholded.",
      \() spatial_maps(x, "z")
    ))
  }
  c(fit_outputs(x, "ica"), z)
}

fit_outputs <- function(x, desc) {
  c(
    list(
      tidy_output(x, desc, "metrics", "The components."),
      component_output(
        x,
        group_stem(x, desc, "components"),
        "Each component's map. Time courses times maps give the reduced data.",
        \() spatial_maps(x),
        DataUnit = data_unit(x)
      )
    ),
    course_outputs(x, split_by_run(x$time_courses, x$runs), desc, "mixing")
  )
}

# Censoring leaves gaps in time. The sidecar has the run's timeline, so that the
# table reads back as the series that it was.
course_outputs <- function(x, courses, desc, suffix) {
  headers <- component_headers(x)
  study <- history_of(x)$study
  options <- if (!is.null(study$options)) all_cleaning(study)
  output <- function(stem, values, timeline) {
    output <- table_output(
      stem,
      "A run's time courses, with a row for each volume that was kept. The
       sidecar's NeuroicaTimeline numbers those Volumes.",
      \() matrix_table(values, names(headers)),
      columns = headers
    )
    output$fields <- c(output$fields, timeline_fields(timeline, options))
    output
  }
  unname(Map(output, run_stems(x, desc, suffix), courses, x$timelines))
}

series_outputs <- function(x, desc) {
  c(
    list(tidy_output(x, desc, "amplitudes", "Each subject's amplitudes.")),
    course_outputs(x, x$time_courses, desc, "timeseries")
  )
}

#' @export
result_outputs.neuroica_series <- function(x) series_outputs(x, "regions")

#' @export
result_outputs.neuroica_dual <- function(x) {
  desc <- if (identical(x$method, "guided")) "guided" else "dualreg"
  maps <- function(stem, unit) {
    component_output(
      x,
      stem,
      "A subject's own map of each network. With Normalized time courses the
       maps carry amplitude as well as shape.",
      \() unit_maps(x, unit),
      Subject = x$subjects$subject[unit],
      Normalized = if (!is.na(x$normalize)) x$normalize,
      DataUnit = data_unit(x)
    )
  }
  stems <- unit_stems(x, desc, "components")
  c(series_outputs(x, desc), unname(Map(maps, stems, seq_along(stems))))
}

# Connections -----------------------------------------------------------------

# About what a spreadsheet opens.
max_edge_rows <- 1e6

#' @export
result_outputs.neuroica_connectivity <- function(x) {
  values <- switch(
    x$method,
    correlation = "the Fisher z of correlations",
    partial = "the Fisher z of partial correlations",
    tangent = "tangent-space values"
  )
  output <- function(stem, whose, edges) {
    matrix_output(
      x,
      stem,
      paste(whose, "connections, as", values),
      edges,
      Ridge = x[["ridge"]]
    )
  }
  own <- \(stem, unit) output(stem, "A subject's", \() x$z[unit, ])
  stems <- unit_stems(x, x$method, "relmat")
  c(
    list(output(
      group_stem(x, x$method, "relmat"),
      "The mean of the subjects'",
      \() mean_edges(x)
    )),
    if (length(x$z) <= max_edge_rows) {
      list(tidy_output(x, x$method, "edges", "Each subject's connections."))
    },
    unname(Map(own, stems, seq_along(stems)))
  )
}

matrix_output <- function(x, stem, description, edges, ...) {
  headers <- component_headers(x)
  make <- function() {
    values <- matrix_table(edge_matrix(edges(), x$k), names(headers))
    list2DF(c(list(node = names(headers)), values))
  }
  description <- paste0(description, ". The diagonal is 0.")
  table_output(stem, description, make, ..., columns = headers)
}

#' @export
result_outputs.neuroica_dynamics <- function(x) {
  tables <- c(
    states = "Each subject's time in each state.",
    transitions = "Each subject's changes from one state to another.",
    windows = "The state of each window of each run."
  )
  state <- function(i) {
    matrix_output(
      x,
      group_stem(x, paste0("state", i), "relmat"),
      paste("The connections in state", i, "as Fisher z"),
      \() x$states[i, ]
    )
  }
  c(
    lapply(names(tables), \(what) {
      tidy_output(x, what, "metrics", tables[[what]], what)
    }),
    lapply(seq_len(count_states(x)), state)
  )
}

# Tasks -----------------------------------------------------------------------

task_columns <- c(
  contrast = "The contrast, if the row is of one.",
  statistic = "The estimate's t."
)

#' @export
result_outputs.neuroica_task <- function(x) {
  about <- "Each subject's response to each condition and contrast."
  list(tidy_output(x, "task", "estimates", about, columns = task_columns))
}

#' @export
result_outputs.neuroica_task_maps <- function(x) {
  about <- c(
    statistic = "A subject's t, not corrected for multiple comparisons.",
    estimate = "A subject's estimates.",
    std_error = "The standard errors of a subject's estimates."
  )
  labels <- estimate_labels(x)
  output <- function(stem, unit, what) {
    map_output(
      stem,
      paste(about[[what]], "NaN is a condition that the subject lacks."),
      function() {
        maps <- with_unused(
          unit_task_maps(x, unit, what, seq_along(labels)),
          x$space
        )
        with_names(maps, labels)
      },
      x$space,
      new_table(Contrast = labels, MedianDegreesOfFreedom = x$freedom[unit, ]),
      stats::setNames(paste0(labels, "."), labels),
      Subject = x$subjects$subject[unit],
      DataUnit = if (what != "statistic") data_unit(x)
    )
  }
  maps <- lapply(names(about), function(what) {
    stems <- unit_stems(x, bids_labels(what), "statmap")
    unname(Map(output, stems, seq_along(stems), what))
  })
  peaks <- "Each subject's strongest voxel, for each condition and contrast."
  c(
    list(tidy_output(x, "task", "peaks", peaks, columns = task_columns)),
    do.call(c, maps)
  )
}
