# Maps without a 3-D grid, as lines along their columns.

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
