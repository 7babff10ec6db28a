# Maps as a ggplot: slices where they have a 3-D grid, and else profiles.

# How a result's maps are to be shown.
map_look <- function(x, view, anatomy) {
  view <- check_choice(view, c("peak", "mosaic"), "view")
  anatomy <- read_anatomy(anatomy, x$space$grid)
  list(
    space = x$space,
    view = view,
    anatomy = anatomy,
    mean = mean_image(x),
    frame = if (is_volume(x$space$grid)) {
      upright(x$space, margin = if (is.null(anatomy)) 1 else 15)
    }
  )
}

# `maps` are 0 where the background is to show. `unit` names their values.
plot_maps <- function(maps, look, titles, unit, caption = NULL, peaks = NULL) {
  if (is.null(look$frame)) {
    return(plot_profiles(maps, look$space, titles, unit))
  }
  sizes <- apply(abs(maps), 1, max)
  # One strong map must not darken all the others.
  limit <- if (any(sizes > 0)) stats::median(sizes[sizes > 0]) else 1
  paint <- function(i, columns) {
    values <- maps[i, ][columns]
    steps <- ceiling(64 * pmin(abs(values) / limit, 1))
    overlay_colours[ifelse(
      values == 0,
      NA_real_,
      64.5 + sign(values) * (steps - 0.5)
    )]
  }
  peaks <- peaks %||%
    vapply(
      seq_along(sizes),
      function(i) {
        if (sizes[i] > 0) {
          peak_column(maps[i, ], look$frame)
        } else {
          central_column(look$frame)
        }
      },
      0L
    )
  figure <- plot_slices(look, peaks, titles, paint, caption)
  if (all(sizes == 0)) figure else figure + colour_bar(unit, limit, range(maps))
}

central_column <- function(frame) {
  distances <- colSums((frame$index - rowMeans(frame$index))^2)
  peak_column(1 / (1 + round(distances, 6)), frame)
}

plot_slices <- function(look, peaks, titles, paint, caption) {
  grid <- look$space$grid
  picture <- slice_montage(look$frame, grid, look, peaks, titles, paint)
  size <- dim(picture$pixels)
  if (!has_orientation(grid)) {
    caption <- c(
      caption,
      "The header has no orientation: left and right are unknown."
    )
  }
  labels <- grid::gTree(
    picture = picture[c("text", "line")],
    size = size,
    cl = "neuroica_labels"
  )
  ggplot2::ggplot() +
    # A picture that is drawn smaller than its pixels would lose its thin lines.
    ggplot2::annotation_raster(
      picture$pixels,
      0,
      size[2],
      0,
      size[1],
      interpolate = size[2] > 500
    ) +
    ggplot2::annotation_custom(labels) +
    ggplot2::coord_fixed(1, c(0, size[2]), c(0, size[1]), expand = FALSE) +
    ggplot2::labs(
      caption = if (length(caption) > 0) paste(caption, collapse = "\n")
    ) +
    ggplot2::theme_void(base_size = 10) +
    ggplot2::theme(
      plot.background = ggplot2::element_rect(fill = "white", colour = NA),
      plot.margin = ggplot2::margin(4, 4, 4, 4),
      legend.key.width = ggplot2::unit(8, "pt"),
      legend.margin = ggplot2::margin(l = 4)
    )
}

# Only when it is drawn is the picture's size known, and so how large its labels
# can be.
#' @exportS3Method grid::makeContent
makeContent.neuroica_labels <- function(x) {
  text <- x$picture$text
  points <- grid::convertWidth(grid::unit(1 / x$size[2], "npc"), "pt", TRUE)
  widths <- grid::convertWidth(grid::stringWidth(text$label), "pt", TRUE)
  fitting <- 0.92 *
    text$room *
    points /
    widths *
    grid::get.gpar("fontsize")[[1]]
  sizes <- pmin(
    stats::ave(fitting, text$is_title, FUN = min),
    0.8 * x$picture$line * points,
    8 + text$is_title
  )
  grid::setChildren(
    x,
    grid::gList(grid::textGrob(
      text$label,
      text$x / x$size[2],
      1 - text$y / x$size[1],
      hjust = text$hjust,
      gp = grid::gpar(
        col = ifelse(text$is_title, "white", "grey80"),
        fontsize = sizes
      )
    ))
  )
}

# The pixels are painted already, so an invisible layer carries the scale.
colour_bar <- function(unit, limit, range) {
  signs <- c(range[1] < 0, range[2] > 0)
  limits <- c(-limit, limit) * signs
  list(
    ggplot2::geom_point(
      ggplot2::aes(0, 0, fill = .data$value),
      new_table(value = limits),
      alpha = 0
    ),
    ggplot2::scale_fill_gradientn(
      unit,
      colours = overlay_colours[rep(signs, each = 64)],
      limits = limits
    )
  )
}

plot_profiles <- function(maps, space, titles, unit) {
  n <- ncol(maps)
  # A screen has fewer pixels than a brain has columns. The extremes of each
  # stretch draw the same line.
  stretch <- ceiling(seq_len(n) / ceiling(n / 1000))
  columns <- lapply(seq_len(nrow(maps)), function(i) {
    sorted <- order(stretch, maps[i, ])
    sort(sorted[!duplicated(stretch) | !duplicated(stretch, fromLast = TRUE)])
  })
  row <- rep(seq_along(columns), lengths(columns))
  data <- new_table(
    panel = in_order(make.unique(titles))[row],
    column = space$voxels[unlist(columns)],
    value = maps[cbind(row, unlist(columns))]
  )
  chart(data, ggplot2::aes(.data$column, .data$value)) +
    column_axis(space) +
    (if (n <= 40) {
      ggplot2::geom_col(fill = ink[["blue"]], width = 0.7)
    } else {
      ggplot2::geom_line(colour = ink[["blue"]], linewidth = 0.3, na.rm = TRUE)
    }) +
    panels(data) +
    ggplot2::labs(y = unit, title = if (nrow(maps) == 1) titles)
}

column_axis <- function(space) {
  grid <- space$grid
  if (is_cifti(grid) && !is_parcellated(grid)) {
    return(structure_axis(grid))
  }
  name <- if (is_cifti(grid)) "Parcel" else "Column"
  labels <- column_labels(space$voxels, grid)
  if (!is.character(labels) || length(labels) > 40) {
    return(count_axis(name))
  }
  ggplot2::scale_x_continuous(
    name,
    breaks = space$voxels,
    labels = labels,
    guide = ggplot2::guide_axis(angle = 45)
  )
}

# CIFTI's structures as bands, of which the wide ones are named.
structure_axis <- function(grid) {
  runs <- rle(sub(" .*", "", brainordinates(grid)$label))
  ends <- cumsum(runs$lengths)
  shaded <- seq_along(ends) %% 2 == 0
  wide <- runs$lengths >= grid$dim / 12
  list(
    if (any(shaded)) {
      ggplot2::annotate(
        "rect",
        xmin = (ends - runs$lengths)[shaded],
        xmax = ends[shaded],
        ymin = -Inf,
        ymax = Inf,
        fill = "grey92"
      )
    },
    ggplot2::scale_x_continuous(
      "Brainordinate",
      breaks = (ends - runs$lengths / 2)[wide],
      labels = tolower(gsub("_", " ", runs$values[wide])),
      guide = ggplot2::guide_axis(n.dodge = 1 + (sum(wide) > 2))
    ),
    ggplot2::theme(panel.grid.major.x = ggplot2::element_blank())
  )
}

# Maps of no known distribution, with their weak voxels hidden.
plot_strong_voxels <- function(maps, look, titles, unit, threshold) {
  if (is.null(look$frame)) {
    return(plot_maps(maps, look, titles, unit))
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
  plot_maps(maps * (abs(maps) >= cuts), look, titles, unit, caption)
}
