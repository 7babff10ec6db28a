# A series of regions: an atlas's, or the columns of tables, matrices or CIFTI
# parcels. A region that a run lacks is NA there.

new_region_series <- function(study, components, courses, ...) {
  series <- new_series(
    "neuroica_region_series",
    study,
    components,
    stats::setNames(courses, study$runs$subject),
    noun = "region",
    ...
  )
  report_missing_regions(series)
  series
}

# What connectivity() and its like are given, as a series.
as_series <- function(x) UseMethod("as_series")

#' @export
as_series.neuroica_series <- function(x) x

#' @export
as_series.neuroica <- function(x) {
  abort_input(
    "{.arg x} must be a dual regression, region series or a study of them, not
     {describe(x)}."
  )
}

# Bare series need no rescaling, which would change no correlation, and no
# measure of quality, which takes longer than all their correlations. Their
# missing regions are named later.
#' @export
as_series.default <- function(x) {
  study <- plan_study(x)
  # Images are refused before they are decoded.
  region_columns(study$grid, study)
  as_series(with_baselines(suppressMessages(choose_voxels(study))))
}

#' @export
as_series.neuroica_study <- function(x) {
  require_voxels(x)
  names <- region_columns(x$space$grid, x)[x$space$voxels]
  n <- length(x$space$voxels)
  if (n > max_labels) {
    abort_limit(c(
      "The runs have {format_count(n)} columns, and there may be
       {format_count(max_labels)} regions.",
      i = "If they are voxels, use {.fn parcellate} or {.fn dual_regression}."
    ))
  }
  if (anyDuplicated(names)) {
    abort_input(
      "More than one region is named {.val {names[duplicated(names)][1]}}."
    )
  }
  courses <- lapply(seq_len(nrow(x$runs)), column_courses, x, names)
  if (!has_geometry(x$space$grid)) {
    x$space$grid <- region_grid(grid_size(x$space$grid), x$space$grid$names)
  }
  new_region_series(
    x,
    if (is.null(names) || !all(nzchar(names))) x$space$voxels else names,
    courses
  )
}

# The names, or NULL, of a grid's places, which must be regions.
region_columns <- function(grid, study) UseMethod("region_columns")

#' @export
region_columns.neuroica_grid <- function(grid, study) {
  abort_input(c(
    "The runs are images, and have no regions of their own.",
    i = "Give them to {.fn parcellate} with an atlas, or to
         {.fn dual_regression}."
  ))
}

#' @export
region_columns.neuroica_parcels <- function(grid, study) grid$parcels

#' @export
region_columns.neuroica_columns <- function(grid, study) {
  sources <- Filter(\(source) !is.null(source$matrix), study$sources)
  if (length(sources) == 0) {
    return(grid$names)
  }
  if (grid$dim <= max_labels) {
    require_regions_in_columns(sources[[1]]$matrix, sources[[1]]$label)
  }
  require_one_grid(lapply(sources, function(source) {
    names <- colnames(source$matrix)
    list(label = source$label, grid = region_grid(grid$dim, names))
  }))$names
}

# A matrix that is used as it is stays one with the caller's.
column_courses <- function(run, study, names) {
  values <- study$sources[[run]][["matrix"]]
  is_as_is <- identical(ncol(values), length(study$space$voxels)) &&
    !is_cleaned(study$timelines[[run]]) &&
    run_gains(study)[run] == 1
  if (!is_as_is) {
    values <- as.matrix(study, run)
  }
  varying <- cpp_run_voxels(stored_runs(study)[[run]])$varying
  lacking <- which(!study$space$voxels %in% varying)
  if (length(lacking) > 0) {
    values[, lacking] <- NA
  }
  if (is.null(colnames(values))) with_names(values, columns = names) else values
}

# Missing regions -------------------------------------------------------------

# Components x runs.
missing_regions <- function(x) {
  matrix(vapply(x$time_courses, \(run) is.na(run[1, ]), logical(x$k)), x$k)
}

# Phrases such as "Left amygdala in sub-02 and sub-07". `missing` has a row for
# each component, and a column for each of the `labels`.
where_missing <- function(x, missing, labels = run_names(x$runs)) {
  lacking <- which(rowSums(missing) > 0)
  places <- vapply(
    lacking,
    function(i) {
      own <- labels[missing[i, ]]
      if (all(missing[i, ]) && length(labels) > 2) "all" else some_of(own)
    },
    ""
  )
  titles <- split(component_titles(x)[lacking], in_order(places))
  sprintf("%s in %s", vapply(titles, toString, ""), names(titles))
}

report_missing_regions <- function(x) {
  missing <- where_missing(x, missing_regions(x))
  if (length(missing) > 0) {
    inform_verbatim(c(
      `!` = "Missing, as constant, not finite or barely covered:",
      as_bullets(missing)
    ))
  }
}

as_bullets <- function(lines, most = 20) {
  if (length(lines) > most) {
    lines <- c(lines[1:most], sprintf("And %d more.", length(lines) - most))
  }
  stats::setNames(lines, rep("*", length(lines)))
}

# The series with only the regions that every run has, as `purpose` needs.
complete_series <- function(x, purpose) {
  missing <- missing_regions(x)
  kept <- which(rowSums(missing) == 0)
  if (length(kept) == x$k) {
    return(x)
  }
  if (length(kept) == 0) {
    abort_input(
      "{purpose} needs regions that every run has, and there is none."
    )
  }
  inform_verbatim(c(
    `!` = paste(purpose, "needs the same regions in every run. Left out:"),
    as_bullets(where_missing(x, missing)),
    i = "To keep them, leave those runs out."
  ))
  series_among(x, kept)
}

# Networks --------------------------------------------------------------------

# Each region's network as its name gives it, in the manner of Schaefer's
# "7Networks_LH_Vis_1" and Gordon's "L_Default_3". NULL if few names do.
networks_in_names <- function(names) {
  pattern <- "^(?:[0-9]+Networks_)?(?:[LR]H?_)?([A-Za-z]+)_.*[0-9]+$"
  is_named <- grepl(pattern, names, perl = TRUE)
  networks <- ifelse(is_named, sub(pattern, "\\1", names, perl = TRUE), NA)
  n <- length(setdiff(networks, NA))
  if (mean(is_named) > 0.5 && n > 1 && sum(is_named) >= 3 * n) networks
}

region_networks <- function(x) {
  annotation(x, "network") %||% networks_in_names(component_names(x))
}

# What it says of itself ------------------------------------------------------

#' @export
as_step.neuroica_region_series <- function(x) {
  list(subjects = new_step(x, c("k", "atlas", "coverage")))
}

#' @export
methods_text.neuroica_region_series <- function(step) {
  if (!is.null(step$coverage)) {
    sprintf(
      "Each run was averaged within the %s of %s. A region was missing
       for a run that covered less than %g%% of it.",
      count_of(step$k, "region"),
      step$atlas %||% "an atlas",
      100 * step$coverage
    )
  }
}

# The columns that tell each region, and where it lies.
region_table <- function(x) {
  places <- lapply(
    rlang::set_names(c("x", "y", "z", "size")),
    \(column) annotation(x, column)
  )
  columns <- c(component_columns(x), list(network = region_networks(x)), places)
  Filter(Negate(is.null), columns)
}

#' @rdname parcellate
#' @export
tidy.neuroica_region_series <- function(x, ...) {
  x <- current(x)
  subject_rows(x, c(region_table(x), list(amplitude = c(t(x$amplitude)))))
}

#' @export
overview.neuroica_region_series <- function(x) {
  missing <- missing_regions(x)
  lines <- c(
    heading(x, "Region series"),
    if (!is.null(x$coverage)) {
      paste(count_of(x$k, "region"), "of", x$atlas %||% "an atlas")
    },
    sprintf("Missing: %s", as_bullets(where_missing(x, missing), 5))
  )
  table <- c(region_table(x), list(runs = rowSums(!missing)))
  new_overview(lines, list2DF(table))
}
