# Maps from elsewhere, put on a study's or a fit's voxels.

# Components x voxels of `space`, from a fit, a matrix or an image. Voxels that
# the maps do not cover are NA.
maps_on <- function(maps, space, arg) {
  label <- paste0("`", arg, "`")
  if (inherits(maps, "neuroica_fit")) {
    values <- fit_rows_on(check_version(maps)$maps, maps, space, label)
    # FSL takes MELODIC's maps to be 0 outside their mask.
    zeroed <- inherits(maps, "neuroica_melodic")
    return(if (zeroed) replace(values, is.na(values), 0) else values)
  }
  if (is_image(maps)) {
    return(template_maps(open_image(maps, label), space))
  }
  values <- as_map_matrix(maps, label)
  if (ncol(values) == grid_size(space$grid)) {
    source <- list(grid = space$grid, voxels = seq_len(ncol(values)))
    source$grid$names <- colnames(values)
    return(move_maps(values, source, space, label))
  }
  require_columns(values, space, label)
}

# Rows over a fit's used voxels, on all the voxels of `space`.
fit_rows_on <- function(rows, fit, space, label = "The fit") {
  move_maps(with_unused(rows, fit$space, NA), fit$space, space, label)
}

require_columns <- function(values, space, label) {
  if (ncol(values) != length(space$voxels)) {
    abort_input(c(
      "{label} must be components x voxels, with {length(space$voxels)}
       column{?s}.",
      x = "It is {format_dim(dim(values))}."
    ))
  }
  values
}

move_maps <- function(values, from, to, label) {
  # Without geometry on both sides, columns are all there is to go by.
  placed <- has_geometry(from$grid) && has_geometry(to$grid)
  if (!placed && !identical(from$grid$dim, to$grid$dim)) {
    return(require_columns(values, to, label))
  }
  wanted <- matching_voxels(to$voxels, to$grid, from$grid, label)
  if (identical(wanted, from$voxels)) {
    return(values)
  }
  values[, match(wanted, from$voxels), drop = FALSE]
}

# The columns that are used and that every map covers.
covered_columns <- function(maps, space, label = "the maps") {
  sums <- c(times(matrix(1, 1, nrow(maps)), maps))
  if (!all(is.finite(sums))) {
    require_finite(maps, label, allow_na = TRUE)
  }
  columns <- space$used[!is.na(sums[space$used])]
  if (length(columns) == 0) {
    abort_input("No voxel of the data has a value in all of {label}.")
  }
  if (length(columns) < 0.95 * length(space$used)) {
    inform_user(c(
      `!` = "Only {format_count(length(columns))} of the data's
             {format_count(length(space$used))} voxels are covered by {label}."
    ))
  }
  columns
}

component_labels <- function(maps) {
  names <- rownames(maps)
  usable <- !is.null(names) && all(nzchar(names)) && !anyDuplicated(names)
  if (usable) names else seq_len(nrow(maps))
}
