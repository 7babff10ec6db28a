# Components' time courses and spectra. A series has `values`, with a column for
# each of its `labels`, the places `at` which they lie, an `axis` and a `title`.

run_courses <- function(x) {
  courses <- x$time_courses
  if (is.list(courses)) courses else split_by_run(courses, x$runs)
}

# A run's time courses on its file's time axis, with `gap` where it was
# censored.
on_time_axis <- function(courses, kept, gap) {
  whole <- matrix(gap, max(kept), ncol(courses))
  whole[kept, ] <- courses
  whole
}

new_series <- function(x, rows, ...) {
  labels <- paste("Component", x[["components"]][rows] %||% rows)
  list(labels = labels, ...)
}

plot_series <- function(series) {
  data <- new_table(
    panel = rep(in_order(series$labels), each = length(series$at)),
    at = series$at,
    value = c(series$values)
  )
  chart(data, ggplot2::aes(.data$at, .data$value)) +
    ggplot2::geom_line(colour = ink[["blue"]], linewidth = 0.35, na.rm = TRUE) +
    panels(data, scales = "free_y") +
    ggplot2::labs(x = series$axis, y = NULL, subtitle = series$title)
}

course_series <- function(x, rows, run) {
  run <- check_count(run, "run", max = nrow(x$runs))
  courses <- run_courses(x)[[run]][, rows, drop = FALSE]
  values <- on_time_axis(courses, kept_volumes(x)[[run]], NA_real_)
  volumes <- seq_len(nrow(values))
  timed <- !is_tr_doubted(x$runs)[run]
  at <- if (timed) (volumes - 1) * x$runs$tr[run] else volumes
  whose <- if (nrow(x$runs) > 1) paste(" of", run_names(x$runs)[run])
  new_series(
    x,
    rows,
    at = at,
    values = values,
    axis = if (timed) {
      "Time (s)"
    } else if (is.null(whose) && !has_geometry(x$space$grid)) {
      "Time point"
    } else {
      "Volume"
    },
    title = paste0("Time course", whose)
  )
}

spectrum_series <- function(x, rows) {
  timed <- !any(is_tr_doubted(x$runs))
  steps <- if (timed) x$runs$tr else rep(1, nrow(x$runs))
  spectra <- Map(
    function(courses, kept, step) {
      whole <- on_time_axis(
        centre_columns(courses[, rows, drop = FALSE]),
        kept,
        0
      )
      # A length with large prime factors would make the transform slow.
      n <- 2 * stats::nextn(ceiling(nrow(whole) / 2))
      whole <- rbind(whole, matrix(0, n - nrow(whole), ncol(whole)))
      list(
        at = seq_len(n / 2) / (n * step),
        density = power_spectra(whole) * 2 * step / length(kept)
      )
    },
    run_courses(x),
    kept_volumes(x),
    steps
  )
  at <- spectra[[which.max(steps)]]$at
  on_grid <- function(spectrum) {
    nearest <- pmin(pmax(round(at / spectrum$at[1]), 1), length(spectrum$at))
    spectrum$density[nearest, , drop = FALSE]
  }
  power <- Reduce(`+`, lapply(spectra, on_grid)) / length(spectra)
  new_series(
    x,
    rows,
    at = at,
    values = power,
    axis = if (timed) "Frequency (Hz)" else "Cycles per time point",
    title = if (nrow(x$runs) > 1) "Mean power" else "Power"
  )
}
