# Maps as a figure: a picture where they have a 3-D grid or meshes, and else a
# ggplot of profiles.

# How a result's maps are to be shown. `detail` is the pixels along a side of a
# picture over an anatomy. The default gives about 250 to the inch across a
# page, and 0 as few as show the voxels.
map_look <- function(x, view, anatomy, slices = NULL, detail = 1000) {
  view <- check_choice(view, c("peak", "mosaic"), "view")
  mean <- mean_image(x)
  look <- list(
    space = x$space,
    view = if (is.null(slices)) view else "chosen",
    slices = check_slices(slices),
    detail = detail,
    mean = mean,
    shades = mean_shades(mean, length(x$space$voxels))
  )
  backdrop <- choose_backdrop(x$space$grid, anatomy)
  look$space$grid <- backdrop$grid
  look <- with_anatomy(look, backdrop$image)
  if (!is.null(slices) && !has_slices(look)) {
    abort_input(c(
      "{.arg slices} needs maps on a 3-D grid.",
      i = if (is.null(look$frame)) picture_hint(backdrop$grid)
    ))
  }
  look
}

has_slices <- function(look) !is.null(look$frame$order)

has_surfaces <- function(look) length(look$frame$surfaces) > 0

# An anatomy reaches beyond the data, so it gets a margin, in millimetres.
with_anatomy <- function(look, anatomy) {
  margin <- if (is.null(anatomy)) 1 else 15
  frame <- picture_frame(look$space$grid, look$space, margin)
  replace(look, c("anatomy", "frame"), list(anatomy, frame))
}

# A table of each slice's `axis`, from 1 to 3, and its `place` along that.
check_slices <- function(slices) {
  if (is.null(slices)) {
    return(NULL)
  }
  given <- if (is.list(slices) || !is.null(names(slices))) {
    as.list(slices)
  } else {
    list(z = slices)
  }
  axes <- match(rlang::names2(given), c("x", "y", "z"))
  are_places <- \(x) is.numeric(x) && length(x) > 0 && all(is.finite(x))
  if (length(axes) == 0 || anyNA(axes) || !all(vapply(given, are_places, NA))) {
    abort_input(c(
      "{.arg slices} must be finite numbers, or a list of them named
       {.or {.val {c('x', 'y', 'z')}}}.",
      i = "An example is {.code list(z = c(-10, 0, 20), x = 4)}."
    ))
  }
  new_table(
    axis = rep(axes, lengths(given)),
    place = unlist(given, use.names = FALSE)
  )
}

# A cell for each of these `rows` of the overlays, under its title.
plot_overlays <- function(overlays, look, titles, rows = seq_along(titles)) {
  if (is.null(look$frame)) {
    maps <- t(overlays$values[, rows, drop = FALSE])
    return(plot_profiles(maps, look$space, titles, overlays$legend))
  }
  maps <- lapply(rows, \(i) overlays$values[, i] * overlays$shown[, i])
  ends <- vapply(maps, range, numeric(2))
  is_empty <- colSums(ends != 0) == 0
  if (isTRUE(overlays$is_mixture)) {
    nothing <- paste(", no", place_noun(look$space$grid), "passes")
    titles <- paste0(titles, ifelse(is_empty, nothing, ""))
  }
  painters <- lapply(rows, overlay_painter, overlays)
  picture <- draw_picture(
    look$space$grid,
    look,
    vapply(maps, peak_column, 0L, look$frame),
    titles,
    \(i, columns) painters[[i]](columns),
    overlays$caption
  )
  if (!all(is_empty)) {
    limits <- c(-1, 1) * overlays$limit * c(min(ends) < 0, max(ends) > 0)
    picture$scale <- new_scale(overlays$legend, limits, \(values) {
      colour_of(values, overlays$limit)
    })
  }
  picture
}

# Where to slice a map. Of equal peaks it is the first in the frame's order.
peak_column <- function(map, frame) {
  sizes <- abs(map[frame$order])
  if (any(sizes > 0)) frame$order[which.max(sizes)] else central_column(frame)
}

# NA if the frame has no slices.
central_column <- function(frame) {
  if (is.null(frame$order)) {
    return(NA_integer_)
  }
  index <- frame$index[, frame$order, drop = FALSE]
  frame$order[which.min(round(colSums((index - rowMeans(index))^2), 6))]
}
