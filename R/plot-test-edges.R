# A test of connections, as a matrix and as a circle.

#' @export
place_figures.neuroica_edges <- function(grid, x, rows, alpha, order) {
  nodes <- unique(c(grid$pairs[used_voxels(x$space), ]))
  labels <- component_names(list(
    components = grid$nodes,
    annotations = x[["annotations"]]
  ))
  layout <- node_layout(grid, labels, order, sort(nodes))
  rows <- sort(utils::head(rows[base::order(smallest_p(x, rows))], 6))
  structure(
    list(
      matrix = \() plot_test_matrix(x, rows, alpha, layout),
      circle = \() plot_test_circle(x, rows, alpha, layout)
    ),
    summary = if (length(nodes) > few_nodes) {
      c("matrix", if (any(x$maps$p[rows, ] <= alpha)) "circle")
    }
  )
}

# A matrix of nodes for each of the `rows` of some maps, NA where not tested.
test_matrices <- function(x, maps, rows) {
  grid <- x$space$grid
  matrices <- lapply(rows, function(row) {
    values <- rep(NA_real_, grid_size(grid))
    tested <- was_tested(x$maps$statistic[row, ], x$maps$p[row, ])
    values[used_voxels(x$space)[tested]] <- maps[row, tested]
    edge_matrix(values, length(grid$nodes))
  })
  stats::setNames(matrices, make.unique(map_titles(x)[rows]))
}

plot_test_matrix <- function(x, rows, alpha, layout) {
  is_significant <- x$maps$p <= alpha
  plot_matrices(
    test_matrices(x, x$maps$statistic, rows),
    layout,
    statistic_name(x, rows),
    node_noun(x),
    test_matrices(x, is_significant, rows)
  ) +
    ggplot2::labs(
      title = if (length(rows) == 1) map_titles(x)[rows],
      caption = features_subtitle(x, rows, alpha) %||%
        sprintf(
          "Dots: %s with %s.",
          count_of(sum(is_significant[rows, ]), "connection"),
          significance_rule(x, alpha)
        )
    )
}

# More would be a solid disc.
most_chords <- 1000

plot_test_circle <- function(x, rows, alpha, layout) {
  nodes <- circle_nodes(layout)
  found <- which(x$maps$p[rows, , drop = FALSE] <= alpha, arr.ind = TRUE)
  statistics <- x$maps$statistic[rows, , drop = FALSE][found]
  # The strongest are drawn last.
  shown <- utils::tail(order(abs(statistics)), most_chords)
  pairs <- x$space$grid$pairs[
    used_voxels(x$space)[found[shown, 2]],
    ,
    drop = FALSE
  ]
  ends <- matrix(match(pairs, layout$nodes), ncol = 2)
  panels <- in_order(make.unique(map_titles(x)[rows]))
  signs <- in_order(c("Positive t", "Negative t", "F"))
  chords <- circle_chords(nodes, ends)
  chords$panel <- panels[found[shown, 1]][chords$chord]
  chords$sign <- signs[ifelse(
    is_f_map(x, rows[found[shown, 1]]),
    3,
    1 + (statistics[shown] < 0)
  )][chords$chord]
  # The circle shrinks to leave room for its labels.
  reach <- 1.12 + 0.035 * max(nchar(layout$labels))
  labels <- circle_labels(
    nodes,
    layout,
    tabulate(ends, nrow(nodes)),
    reach / 120
  )
  chart(nodes, ggplot2::aes(.data$x, .data$y)) +
    ggplot2::geom_path(
      ggplot2::aes(group = .data$chord, colour = .data$sign),
      chords,
      linewidth = if (length(shown) > 100) 0.25 else 0.5,
      alpha = if (length(shown) > 100) 0.5 else 0.8
    ) +
    node_points(layout) +
    ggplot2::geom_text(
      ggplot2::aes(
        label = .data$label,
        angle = .data$angle,
        hjust = .data$side
      ),
      labels,
      size = 2.3
    ) +
    (if (nrow(chords) > 0) {
      ggplot2::scale_colour_manual(
        NULL,
        values = stats::setNames(ink[c("red", "blue", "grey")], signs)
      )
    }) +
    (if (length(rows) > 1) {
      ggplot2::facet_wrap("panel", ncol = 3, drop = FALSE)
    }) +
    ggplot2::coord_fixed(
      xlim = c(-reach, reach),
      ylim = c(-reach, reach),
      expand = FALSE,
      clip = "off"
    ) +
    ggplot2::labs(
      x = NULL,
      y = NULL,
      title = if (length(rows) == 1) levels(panels),
      caption = features_subtitle(x, rows, alpha) %||%
        paste0(
          if (nrow(found) > most_chords) {
            sprintf("The strongest %s of ", format_count(most_chords))
          },
          count_of(nrow(found), "connection"),
          " with ",
          significance_rule(x, alpha),
          "."
        )
    ) +
    ggplot2::theme(
      axis.text = ggplot2::element_blank(),
      panel.grid.major = ggplot2::element_blank(),
      legend.position = "right"
    )
}

# Clockwise from the top, with a gap after each group.
circle_nodes <- function(layout) {
  n <- length(layout$nodes)
  groups <- layout$groups %||% factor(character(n))
  gap <- if (nlevels(groups) > 1) max(0.5, n / 80) else 0
  turns <- (seq_len(n) + gap * as.integer(groups)) / (n + gap * nlevels(groups))
  new_table(
    turn = turns,
    x = sin(2 * pi * turns),
    y = cos(2 * pi * turns),
    group = groups
  )
}

node_points <- function(layout) {
  size <- max(min(250 / length(layout$nodes), 3), 0.8)
  if (!layout$are_networks) {
    return(ggplot2::geom_point(colour = "grey35", size = size, stroke = 0))
  }
  list(
    ggplot2::geom_point(
      ggplot2::aes(fill = .data$group),
      shape = 21,
      size = size,
      stroke = 0
    ),
    ggplot2::scale_fill_manual(
      "Network",
      values = category_colours(nlevels(layout$groups)),
      guide = ggplot2::guide_legend(order = 1, override.aes = list(size = 3))
    )
  )
}

# Quadratic Bezier curves. The further apart their ends, the nearer they pass to
# the centre.
circle_chords <- function(nodes, ends) {
  chord <- rep(seq_len(nrow(ends)), each = 21)
  s <- rep(seq(0, 1, length.out = 21), nrow(ends))
  from <- nodes[ends[chord, 1], ]
  to <- nodes[ends[chord, 2], ]
  pull <- 0.4 * (1 - sqrt((from$x - to$x)^2 + (from$y - to$y)^2) / 2)
  along <- \(a, b) (1 - s)^2 * a + 2 * s * (1 - s) * pull * (a + b) + s^2 * b
  list2DF(list(chord = chord, x = along(from$x, to$x), y = along(from$y, to$y)))
}

# Of many nodes, those with the most connections are named, so that the labels
# lie a `spacing` of a turn apart.
circle_labels <- function(nodes, layout, degrees, spacing) {
  wanted <- order(-degrees)
  if (nrow(nodes) > most_named_nodes) {
    wanted <- wanted[degrees[wanted] > 0]
  }
  named <- integer()
  for (node in wanted) {
    gaps <- abs(nodes$turn[named] - nodes$turn[node])
    if (all(pmin(gaps, 1 - gaps) > spacing)) named <- c(named, node)
  }
  is_left <- nodes$x[named] < 0
  list2DF(list(
    x = 1.05 * nodes$x[named],
    y = 1.05 * nodes$y[named],
    label = layout$labels[named],
    angle = 90 - 360 * nodes$turn[named] + 180 * is_left,
    side = as.double(is_left)
  ))
}
