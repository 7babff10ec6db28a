# The columns of a plain matrix, which may have `names`.

column_grid <- function(n, names = NULL) {
  new_grid("neuroica_columns", n, names = names)
}

# Other names are other regions. Names that R makes up, and the numbers that end
# them, tell nothing.
#' @export
place_difference.neuroica_columns <- function(grid, reference) {
  is_named <- \(grid) !all(grepl("^[VX]?[0-9]*$", grid$names))
  if (identical(grid$names, reference$names)) {
    NULL
  } else if (setequal(grid$names, reference$names)) {
    "Its columns have the same names in another order."
  } else if (is_named(grid) && is_named(reference)) {
    at <- match(FALSE, grid$names == reference$names, 1L)
    sprintf(
      "Its column %d is %s, not %s. Rename the columns, or remove their names.",
      at,
      describe(grid$names[at]),
      describe(reference$names[at])
    )
  }
}

#' @export
size_difference.neuroica_columns <- function(grid, reference) {
  if (length(reference$dim) > 1) {
    return(NextMethod())
  }
  paste(
    sprintf("It has %d columns, not %d.", grid$dim, reference$dim),
    name_difference(grid, reference) %||%
      "Rows must be volumes, and columns voxels or regions."
  )
}

#' @export
mismatch_hint.neuroica_columns <- function(grid) {
  "The data came from a matrix, and have no geometry to match an image's. Give
   {.fn fmri_study} an image as {.arg mask}."
}

# Columns that are each a `feature` of a `component`, such as its amplitude.
feature_grid <- function(component, feature, class = NULL, ...) {
  features <- new_table(component = component, feature = feature)
  new_grid(
    c(class, "neuroica_features", "neuroica_columns"),
    nrow(features),
    names = paste(features$component, features$feature, sep = ": "),
    features = features,
    ...
  )
}

#' @export
place_table.neuroica_features <- function(grid, voxels) {
  utils::modifyList(NextMethod(), lapply(grid$features, `[`, voxels))
}
