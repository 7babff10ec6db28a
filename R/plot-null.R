# The figure of a test's nulls: their maxima and the threshold that those set,
# or for the false discovery rate the uncorrected p-values and theirs.

plot_null <- function(x, alpha) {
  if (length(x$nulls) == 0) {
    abort_input("This test holds no null to draw.")
  }
  if (x$options$correction == "fdr") {
    return(plot_discoveries(x, alpha))
  }
  tails <- null_tails(x, alpha)
  shown <- utils::head(order(tails$p), 4)
  tails <- tails[sort(shown), ]
  tails$panel <- in_order(tails$label)
  data <- do.call(
    rbind,
    lapply(x$nulls, function(null) {
      new_table(
        panel = rep(tails$panel, each = null$n - 1),
        null = describe_null(null),
        maximum = c(null$maxima[
          -1,
          part_columns(null, tails$number, tails$tail, tails$compartment)
        ])
      )
    })
  )
  data$null <- in_order(data$null)
  kinds <- in_order(c(sprintf("Threshold for %g", alpha), "Largest observed"))
  marks <- new_table(
    panel = rep(tails$panel, 2),
    at = c(tails$threshold, tails$observed),
    mark = rep(kinds, each = nrow(tails))
  )
  marks <- marks[is.finite(marks$at), ]
  ends <- range(data$maximum, marks$at)
  scales <- if (max(tails$compartment) > 1) "free_x" else "fixed"
  is_far <- ends[1] > 0 && ends[2] > 5 * stats::median(data$maximum)
  chart(data, ggplot2::aes(.data$maximum)) +
    ggplot2::geom_histogram(
      ggplot2::aes(fill = .data$null),
      bins = 40,
      position = "identity",
      alpha = 0.55
    ) +
    ggplot2::geom_vline(
      ggplot2::aes(xintercept = .data$at, linetype = .data$mark),
      marks,
      key_glyph = "path"
    ) +
    (if (nrow(tails) > 1) {
      ggplot2::facet_wrap("panel", ncol = 2, scales = scales)
    }) +
    ggplot2::scale_x_continuous(
      paste("Maximum", score_names[[x$options$method]], "of the family"),
      transform = if (is_far) "log10" else "identity"
    ) +
    ggplot2::scale_fill_manual(
      NULL,
      values = unname(ink[c("blue", "orange")]),
      # Else the order of the two legends differs between R processes.
      guide = ggplot2::guide_legend(order = 1)
    ) +
    ggplot2::scale_linetype_manual(
      NULL,
      values = stats::setNames(c("dashed", "solid"), kinds)
    ) +
    ggplot2::labs(
      y = "Shuffles",
      caption = shown_caption(nrow(tails), attr(tails, "n_all"), "tail")
    ) +
    ggplot2::theme(
      legend.position = "right",
      panel.spacing.x = ggplot2::unit(18, "pt")
    )
}

# A row for each tail and compartment that has maxima of its own.
null_tails <- function(x, alpha) {
  finest <- x$nulls[[length(x$nulls)]]
  places <- finest[["compartments"]]
  tails <- expand.grid(
    tail = 1:2,
    number = seq_len(nrow(finest$parts)),
    compartment = seq_len(max(1, length(places)))
  )
  parts <- part_columns(finest, tails$number, tails$tail, tails$compartment)
  tails <- tails[!duplicated(parts), ]
  tails$threshold <- tail_thresholds(
    x$nulls,
    alpha,
    tails$number,
    tails$tail,
    tails$compartment
  )
  tails$observed <- finest$maxima[1, ]
  tails$p <- min_p(null_steps(finest), tails$observed, unique(parts))
  has_two <- (finest$parts[, 1] != finest$parts[, 2])[tails$number]
  tails$label <- paste0(
    x$contrasts$contrast[tested_contrasts(x)[tails$number]],
    ifelse(has_two, c(": positive t", ": negative t")[tails$tail], ""),
    if (!is.null(places)) paste(" in the", places[tails$compartment])
  )
  structure(tails, n_all = nrow(tails))
}

plot_discoveries <- function(x, alpha) {
  p <- sort(family_values(x, "p_uncorrected"))
  # Ranks are drawn on a log scale, where the last few thousand are one point.
  ranks <- unique(round(exp(seq(0, log(length(p)), length.out = 2000))))
  kinds <- in_order(c("Observed", sprintf("Threshold for an FDR of %g", alpha)))
  data <- new_table(
    rank = rep(ranks, 2),
    p = c(p[ranks], alpha * ranks / length(p)),
    kind = rep(kinds, each = length(ranks))
  )
  chart(data, ggplot2::aes(.data$rank, .data$p, colour = .data$kind)) +
    (if (length(p) > 1) ggplot2::geom_line()) +
    (if (length(p) <= 100) ggplot2::geom_point(size = 1)) +
    ggplot2::scale_x_log10("Rank") +
    ggplot2::scale_y_log10("Uncorrected p") +
    ggplot2::scale_colour_manual(
      NULL,
      values = unname(ink[c("blue", "grey")])
    ) +
    ggplot2::theme(legend.position = "right")
}
