# Taking maps from one volume's grid to another's, by their affines.

#' @export
resampler.neuroica_volume <- function(grid, other, label) {
  placed <- has_orientation(grid) && has_orientation(other)
  if (
    placed &&
      !is.null(grid_difference(other, grid)) &&
      is.null(reordering(grid, other))
  ) {
    \(values, voxels, nearest) {
      resample(values, other, grid, voxels, nearest, label)
    }
  }
}

# Voxels beyond the image's own grid are NA.
resample <- function(values, from, to, voxels, nearest, label) {
  size <- from$dim
  index <- t(locate(
    arrayInd(voxels, to$dim) - 1,
    to,
    from
  ))
  inside <- colSums(index >= -0.5 & index <= size - 0.5) == 3
  if (!any(inside)) {
    abort_input("By their affines, {label} and the data do not overlap.")
  }
  inform_user(c(
    i = "Resampled {label} to the data's grid,
         {if (nearest) 'by nearest neighbours' else 'trilinearly'}. The two must
         be in one space."
  ))
  index <- pmin(
    pmax(if (nearest) round(index) else round(index, 6), 0),
    size - 1
  )
  result <- 0
  for (corner in if (nearest) 0 else 0:7) {
    upper <- bitwAnd(corner, c(1, 2, 4)) > 0
    at <- floor(index)
    shares <- abs(index - at - !upper)
    at[upper, ] <- ceiling(index[upper, ])
    weights <- shares[1, ] * shares[2, ] * shares[3, ]
    columns <- colSums(at * cumprod(c(1, size[1:2]))) + 1
    result <- result +
      values[, columns, drop = FALSE] * rep(weights, each = nrow(values))
  }
  result[, !inside] <- NA
  result
}
