# The labels file that a report saves: JSON with its version as
# `neuroica_labels`, and `components` that each have their `component` number, a
# `name` or null, `is_noise`, and the place of their map's `peak` or null.

labels_version <- 1L

# For each of the maps, whose columns are these `places` of a grid.
strongest_places <- function(maps, places) {
  places[max.col(abs(finite_or_zero(maps)), "first")]
}

with_report_labels <- function(annotations, lines, path, fit) {
  labels <- read_report_labels(lines, path)
  places <- match(labels$component, components_of(fit))
  if (!is_of_fit(labels, places, fit)) {
    abort_file(
      path,
      "it was saved from the report of another fit",
      "Other runs, options or seeds give other components."
    )
  }
  # The fit may be a selection of those that were labelled.
  labels <- labels[!is.na(places), ]
  places <- places[!is.na(places)]
  names <- stats::setNames(labels$name, labels$component)
  annotations$name <- renamed(annotations$name, names, fit)
  with_verdicts(
    annotations,
    replace(annotations$is_noise, places, labels$is_noise),
    paste("Marked in", basename(path))
  )
}

# Another processor's rounding may move a peak to a voxel that is nearly as
# strong.
is_of_fit <- function(labels, places, fit) {
  known <- which(!is.na(places) & !is.na(labels$peak))
  sizes <- abs(fit$maps[places[known], , drop = FALSE])
  columns <- match(labels$peak[known], used_voxels(fit$space))
  peaks <- sizes[cbind(seq_along(known), max.col(sizes, "first"))]
  max(labels$component) <= count_fitted(fit) &&
    !all(is.na(places)) &&
    isTRUE(all(sizes[cbind(seq_along(known), columns)] >= 0.95 * peaks))
}

read_report_labels <- function(lines, path) {
  file <- tryCatch(
    jsonlite::parse_json(paste(lines, collapse = "\n")),
    error = \(e) abort_file(path, "it is not valid JSON")
  )
  if (!is_count(file[["neuroica_labels"]], max = labels_version)) {
    abort_file(
      path,
      "it is no labels file that this neuroica knows",
      "If a newer report saved it, update the package."
    )
  }
  is_label <- function(one) {
    is.list(one) &&
      is_count(one[["component"]]) &&
      rlang::is_bool(one[["is_noise"]]) &&
      rlang::is_string(one[["name"]] %||% "") &&
      is_count(one[["peak"]] %||% 1)
  }
  rows <- unname(file[["components"]])
  if (length(rows) == 0 || !all(vapply(rows, is_label, NA))) {
    abort_file(
      path,
      "each of its components must have a number, and is_noise as true or false"
    )
  }
  field <- \(name, missing) {
    vapply(rows, \(one) one[[name]] %||% missing, missing)
  }
  new_table(
    component = as.integer(field("component", NA_real_)),
    name = field("name", NA_character_),
    is_noise = field("is_noise", NA),
    peak = field("peak", NA_real_)
  )
}
