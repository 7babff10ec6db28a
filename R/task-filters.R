# Runs that another program low-pass filtered, as XCP-D does, say nothing of it.
# Their noise is then all in the band where the task is, and a model that spread
# it over every frequency would make t far too large. So the frequencies that a
# run's residuals lack join its nuisance, as if they had been removed here.

# The series or study `x` with such timelines. `series(runs)` gives the runs'
# time courses, or a sample of them.
with_found_filters <- function(x, model, series) {
  labels <- run_names(x$runs)
  edges <- vapply(
    seq_along(labels),
    \(run) {
      filter_edge(series(run)[[1]], x$timelines[[run]], model, run, labels[run])
    },
    0
  )
  filtered <- which(!is.na(edges))
  x$timelines[filtered] <- Map(
    low_passed,
    x$timelines[filtered],
    edges[filtered]
  )
  if (length(filtered) > 0) {
    hertz <- signif(edges[filtered] / model$tr[filtered], 2)
    inform_verbatim(c(
      i = paste0(
        "Next to nothing is left above ",
        format_range(hertz),
        " Hz in ",
        some_of(labels[filtered]),
        ", as after a low-pass filter. The model allows for that."
      )
    ))
  }
  x
}

low_passed <- function(timeline, edge) {
  before <- cleaning_rank(timeline, removed_courses(timeline))
  orders <- stop_band(filtered_span(timeline)$n, 1, list(low_pass = edge))
  timeline$cosines <- union(timeline$cosines, orders)
  timeline$freedom <- timeline$freedom -
    (cleaning_rank(timeline, removed_courses(timeline)) - before)
  timeline
}

# Whitening makes the spectrum of autoregressive noise flat. A run was filtered
# if its highest frequencies still have under a twentieth of the mean power, and
# its edge is the last frequency that has half of the mean.
empty_share <- 0.05
edge_share <- 0.5

# So many volumes show a filter, and take milliseconds.
most_inspected <- 200

# In cycles per volume, or NA.
filter_edge <- function(series, timeline, model, run, label) {
  if ((filtered_span(timeline)$n - 1) %in% timeline$cosines) {
    return(NA_real_)
  }
  rows <- seq_len(min(nrow(series), most_inspected))
  spectrum <- whitened_spectrum(
    series[rows, spread_among(seq_len(ncol(series)), 32), drop = FALSE],
    run_design(model, run, timeline, label, FALSE)$basis[rows, , drop = FALSE],
    kept_volumes(timeline)[rows]
  )
  power <- spectrum$power
  highest <- utils::tail(power, length(power) %/% 6)
  if (length(highest) < 6 || !isTRUE(mean(highest) < empty_share)) {
    return(NA_real_)
  }
  spectrum$frequency[max(which(power > edge_share))]
}

# The columns' mean `power` at each `frequency`, whitened and with a mean of 1.
# It is what each cosine adds to a fit of the `design` and the slower cosines,
# so neither gaps nor confounds leak into it.
whitened_spectrum <- function(series, design, volumes) {
  span <- list(before = volumes[1] - 1, n = diff(range(volumes)) + 1)
  fit <- qr(cbind(
    design,
    cosine_columns(volumes, span, seq_along(volumes[-1]))
  ))
  orders <- fit$pivot[seq_len(fit$rank)] - ncol(design)
  power <- qr.qty(fit, series)[which(orders > 0), , drop = FALSE]^2
  frequency <- orders[orders > 0] / (2 * span$n)
  waves <- cos(2 * pi * frequency)
  rho <- rep(colSums(waves * power) / colSums(power), each = nrow(power))
  power <- power * (1 - 2 * rho * waves + rho^2)
  power <- power / rep(colMeans(power), each = nrow(power))
  list(frequency = frequency, power = rowMeans(power, na.rm = TRUE))
}
