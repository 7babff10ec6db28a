# Maps as a figure: a picture of slices where they have a 3-D grid, and else a
# ggplot of profiles.

# How a result's maps are to be shown.
map_look <- function(x, view, anatomy) {
  view <- check_choice(view, c("peak", "mosaic"), "view")
  anatomy <- read_anatomy(anatomy, x$space$grid)
  mean <- mean_image(x)
  list(
    space = x$space,
    view = view,
    anatomy = anatomy,
    mean = mean,
    shades = mean_shades(mean, length(x$space$voxels)),
    frame = picture_frame(
      x$space$grid,
      x$space,
      if (is.null(anatomy)) 1 else 15
    )
  )
}

# `maps` are 0 where the background is to show. `legend` names their values.
plot_maps <- function(
  maps,
  look,
  titles,
  legend,
  caption = NULL,
  peaks = NULL
) {
  if (is.null(look$frame)) {
    return(plot_profiles(maps, look$space, titles, legend))
  }
  ends <- c(min(maps), max(maps))
  maps <- lapply(seq_len(nrow(maps)), \(i) maps[i, ])
  sizes <- vapply(maps, \(map) max(-min(map), map), 0)
  # One strong map must not darken all the others.
  limit <- if (any(sizes > 0)) stats::median(sizes[sizes > 0]) else 1
  paint <- function(i, columns) {
    # Most pixels show the background.
    shown <- which(maps[[i]][columns] != 0)
    values <- maps[[i]][columns[shown]]
    steps <- ceiling(64 * pmin(abs(values) / limit, 1))
    list(
      at = shown,
      colours = overlay_colours[64.5 + sign(values) * (steps - 0.5)]
    )
  }
  peaks <- peaks %||%
    vapply(
      seq_along(sizes),
      function(i) {
        if (sizes[i] > 0) {
          peak_column(maps[[i]], look$frame)
        } else {
          central_column(look$frame)
        }
      },
      0L
    )
  picture <- draw_picture(look$space$grid, look, peaks, titles, paint, caption)
  if (any(sizes > 0)) {
    signs <- c(ends[1] < 0, ends[2] > 0)
    picture$scale <- list(
      legend = legend,
      limits = c(-limit, limit) * signs,
      colours = overlay_colours[rep(signs, each = 64)]
    )
  }
  picture
}

# Of equal peaks, the first in the frame's order.
peak_column <- function(map, frame) {
  frame$order[which.max(abs(map[frame$order]))]
}

central_column <- function(frame) {
  distances <- colSums((frame$index - rowMeans(frame$index))^2)
  peak_column(1 / (1 + round(distances, 6)), frame)
}

# Maps of no known distribution, with their weak voxels hidden.
plot_strong_voxels <- function(maps, look, titles, legend, threshold) {
  if (is.null(look$frame)) {
    return(plot_maps(maps, look, titles, legend))
  }
  maps <- finite_or_zero(maps)
  if (is.null(threshold)) {
    cuts <- 2 *
      finite_or_zero(column_sds(t(keep_columns(maps, look$space$used))))
    caption <- "Shown beyond twice the map's standard deviation."
  } else {
    cuts <- check_number(threshold, "threshold")
    caption <- sprintf("Shown from a size of %g.", cuts)
  }
  plot_maps(maps * (abs(maps) >= cuts), look, titles, legend, caption)
}

as_shades <- function(values) {
  values <- pmax(finite_or_zero(values), 0)
  white <- stats::quantile(c(values[values > 0], 1e-300), 0.99, names = FALSE)
  pmin(values / white, 1)
}

# Data with no baseline have no mean image, and their mask is an even grey.
mean_shades <- function(mean, n) {
  if (is.null(mean) || mean(finite_or_zero(mean) > 0) < 0.9) {
    return(rep(0.6, n))
  }
  0.1 + 0.9 * as_shades(mean)
}

greys <- grDevices::gray(seq(0, 0.72, length.out = 128))

# From the most negative to the most positive. Lightness grows with size.
overlay_colours <- c(
  grDevices::colorRampPalette(c("#B8FFFF", "#00A2FF", "#0020C0"))(64),
  grDevices::colorRampPalette(c("#B00000", "#FF7000", "#FFFF60"))(64)
)
