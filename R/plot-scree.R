#' @rdname autoplot
#' @exportS3Method ggplot2::autoplot
autoplot.neuroica_k <- function(object, ...) {
  check_no_dots(...)
  is_white <- current(object)$noise == "white"
  plot_scree(
    object$spectrum,
    object,
    draws_null = TRUE,
    if (is_white) "Variance (%)" else "Whitened variance (%)"
  )
}

# The nulls of correlated noise and of several runs are for other spectra:
# whitened, or with the runs weighted.
pca_scree <- function(fit, null) {
  if (!is.null(null)) {
    null <- check_result(null, "neuroica_k", "null", "a result of choose_k()")
  }
  comparable <- identical(null$noise, "white") &&
    fit$options$scale == "none" &&
    fit$centred &&
    nrow(fit$runs) == 1
  plot_scree(fit$spectrum, null, comparable, "Variance (%)")
}

plot_scree <- function(spectrum, count, draws_null, name) {
  shown <- seq_len(min(
    length(spectrum),
    max(20, 2 * count$k + 5, if (is.null(count)) 40)
  ))
  line <- \(label, shares) {
    new_table(component = shown, percent = 100 * shares[shown], line = label)
  }
  data <- line("Data", spectrum)
  null <- if (draws_null) {
    is_white <- count$noise == "white"
    line(
      if (is_white) {
        paste("Largest of", count_of(ncol(count$shuffled), "shuffle"))
      } else {
        "Limit of the noise"
      },
      count$null
    )
  }
  lines <- rbind(data, null)
  lines$line <- in_order(lines$line)
  # One dominant component would flatten the rest.
  is_steep <- data$percent[1] > 50 * stats::median(data$percent) &&
    all(lines$percent > 0, na.rm = TRUE)
  chart(
    lines,
    ggplot2::aes(.data$component, .data$percent, colour = .data$line)
  ) +
    ggplot2::geom_line(
      ggplot2::aes(linetype = .data$line),
      lines[rep(length(shown) > 1, nrow(lines)), ],
      na.rm = TRUE
    ) +
    ggplot2::geom_point(data = data, show.legend = FALSE) +
    ggplot2::geom_vline(
      xintercept = c(count$k + 0.5, numeric()),
      colour = ink[["grey"]]
    ) +
    count_axis("Component") +
    ggplot2::scale_y_continuous(
      name,
      transform = if (is_steep) "log10" else "identity"
    ) +
    ggplot2::scale_colour_manual(values = inks(2)) +
    ggplot2::labs(
      colour = NULL,
      linetype = NULL,
      subtitle = if (!is.null(count)) {
        paste0(
          count_of(count$n_above %||% count$k, "component"),
          " above the noise",
          if (!is.null(count$limit)) {
            sprintf(", of which runs carry %d", count$k)
          }
        )
      }
    ) +
    ggplot2::theme(legend.position = if (draws_null) "bottom" else "none")
}
