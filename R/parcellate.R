#' Mean series of an atlas's regions
#'
#' Averages each run over the voxels or vertices of each region, after the
#' study's cleaning. The result goes to [connectivity()],
#' [dynamic_connectivity()] and [fit_task()].
#'
#' Runs are read one block at a time, so there may be more regions than volumes,
#' and any number of runs. Each run uses all the voxels that vary in it,
#' whatever the other runs cover. The means keep their baseline, in the units of
#' `as.matrix(study)`. For a file's own units make the study with
#' `rescale = FALSE`.
#'
#' @section Missing regions:
#' A region is missing for a run that has less than `coverage` of its voxels,
#' not counting those outside a `mask` that the study was given. Its series is
#' then `NA`, and a message names it. So is a table's column that is constant or
#' `n/a`. Labels that lie wholly outside the data are left out.
#'
#' @section Networks:
#' Figures group regions by network. That is taken from names such as
#' `7Networks_LH_Vis_1` or `L_Default_3`. Otherwise, in MNI space, it is the one
#' of [standard_image()]'s `"networks"` that holds most of the region.
#'
#' @param x A study, or anything else that [fmri_study()] takes. For `tidy()`, a
#'   result of `parcellate()`.
#' @param atlas A label image in the data's space, on any grid, a CIFTI or GIFTI
#'   label file, or what [read_atlas()] makes of either. Leave it out if the
#'   runs are already region series: tables, matrices or CIFTI parcels.
#' @param coverage The least share of a region that a run must have.
#' @param ... Not used.
#' @return A `neuroica_region_series`. [time_courses()] gives each run's time by
#'   regions. `tidy()` has a row for each subject and region: its label as
#'   `component`, what is known of its `name` and `network`, its centre `x`, `y`
#'   and `z` in millimetres, its `size` in voxels, and its series' `amplitude`.
#' @export
#' @examples
#' study <- simulate_study(2, 40, c(12, 12, 10), k = 2, seed = 1)
#' atlas <- as_image(study) * (1 + (slice.index(as_image(study), 1) > 6))
#' regions <- parcellate(study, atlas)
#' regions
#' head(time_courses(regions)[[1]])
parcellate <- function(x, atlas = NULL, coverage = 0.5) {
  check_number(coverage, "coverage", max = 1)
  if (is.null(atlas)) {
    return(as_series(as_study(x)))
  }
  atlas <- open_atlas(atlas)
  study <- as_study(x)
  require_voxels(study)
  regions <- atlas_regions(atlas, study)
  table <- regions$table
  found <- core(
    cpp_region_means,
    stored_runs(study),
    regions$of_voxel,
    nrow(table)
  )
  names <- component_dimnames(list(
    components = table$component,
    annotations = table
  ))
  courses <- Map(
    function(run, gain) {
      shares <- regions$within_view * run$sizes / table$size
      run$means[, shares < coverage | shares == 0] <- NA
      with_names(gain * run$means, columns = names)
    },
    found,
    run_gains(study)
  )
  if (all(vapply(courses, \(run) all(is.na(run[1, ])), NA))) {
    abort_input(c(
      "No run covers {format_percent(coverage)} of any region of
       {atlas$label}.",
      i = "It must be in the data's space. If it is, lower {.arg coverage}."
    ))
  }
  new_region_series(
    study,
    table$component,
    courses,
    annotations = table,
    atlas = atlas_file(atlas),
    coverage = coverage,
    mean = mean_image(study)
  )
}

# The atlas on the study's grid: a `table` of the regions that lie in its mask,
# the row `of_voxel` of the grid or 0, and each region's share `within_view`.
atlas_regions <- function(atlas, study) {
  grid <- study$space$grid
  space <- new_space(grid, study$mask %||% seq_len(grid_size(grid)))
  labels <- atlas_labels_on(atlas, space)
  present <- present_labels(sort(setdiff(atlas$values, 0)), labels, atlas)
  rows <- match(labels, present, 0L)
  voxels <- space$voxels[rows > 0]
  rows <- rows[rows > 0]
  sizes <- tabulate(rows, length(present))
  points <- place_points(grid, voxels)
  centres <- unname(rowsum(points, rows) / sizes)
  names <- if (!is.null(atlas$names)) label_names(atlas, present)
  table <- list(
    component = as.integer(present),
    name = names,
    network = networks_in_names(names %||% "") %||%
      if (is_mni(grid) && !anyNA(points)) networks_at(points, rows),
    x = centres[, 1],
    y = centres[, 2],
    z = centres[, 3],
    size = sizes
  )
  list(
    table = list2DF(Filter(Negate(is.null), table)),
    of_voxel = replace(integer(grid_size(grid)), voxels, rows),
    within_view = shares_within_view(atlas, present, grid)
  )
}

# A slab of slices may cut a region off.
shares_within_view <- function(atlas, labels, grid) {
  if (!has_orientation(atlas$grid) || !has_orientation(grid)) {
    return(1)
  }
  rows <- match(atlas$values, labels, 0L)
  points <- place_points(atlas$grid, which(rows > 0))
  inside <- !is.na(nearest_voxels(grid, points))
  tabulate(rows[rows > 0][inside], length(labels)) /
    tabulate(rows, length(labels))
}

# The standard network that holds most of each region's `points`. NA for one
# that lies mostly outside them all, as a nucleus does.
networks_at <- function(points, regions) {
  atlas <- standard_atlas("networks")
  labels <- split(labels_at(atlas, points), regions)
  commonest <- function(own) {
    if (mean(own > 0) < 0.25) 0L else which.max(tabulate(own))
  }
  label_names(atlas, vapply(labels, commonest, 0L, USE.NAMES = FALSE))
}
