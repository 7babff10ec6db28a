# What a result of dynamic_connectivity() answers. It stores each run's sequence
# of states, and the subjects' measures follow from those.

count_states <- function(x) nrow(x$states)

# The sum over each unit's runs of count(states, tr), as units x values.
sum_over_runs <- function(x, count) {
  rows <- Map(\(run, tr) count(run$state, tr), x$sequences, x$tr)
  unname(rowsum(do.call(rbind, rows), subject_units(x$runs)$of_run))
}

# Units x states.
state_measures <- function(x) {
  n <- count_states(x)
  seconds <- sum_over_runs(x, \(states, tr) tr * tabulate(states, n))
  visits <- sum_over_runs(x, \(states, tr) tabulate(rle(states)$values, n))
  list(
    occupancy = seconds / rowSums(seconds),
    dwell = seconds / pmax(visits, 1),
    visits = visits
  )
}

# Each ordered pair of states, with units x pairs of its `count` and its `rate`
# in a minute.
state_transitions <- function(x) {
  n <- count_states(x)
  from <- rep(seq_len(n), each = n)
  to <- rep(seq_len(n), n)
  counts <- sum_over_runs(x, function(states, tr) {
    tabulate(n * (states[-length(states)] - 1) + states[-1], n^2)[from != to]
  })
  minutes <- sum_over_runs(x, \(states, tr) tr * length(states) / 60)
  list(
    from = from[from != to],
    to = to[from != to],
    count = counts,
    rate = counts / c(minutes)
  )
}

#' @rdname dynamic_connectivity
#' @export
tidy.neuroica_dynamics <- function(
  x,
  what = c("states", "transitions", "windows"),
  ...
) {
  check_no_dots(...)
  x <- current(x)
  what <- check_choice(what, c("states", "transitions", "windows"), "what")
  if (what == "windows") {
    return(window_table(x))
  }
  columns <- if (what == "states") {
    c(list(state = seq_len(count_states(x))), state_measures(x))
  } else {
    state_transitions(x)
  }
  subject_rows(x, lapply(columns, \(values) c(t(values))))
}

window_table <- function(x) {
  each <- \(name) unlist(lapply(x$sequences, \(run) run[[name]]))
  run <- window_runs(x)
  list2DF(c(
    new_identity(x$runs)[run, , drop = FALSE],
    list(time = each("time"), state = each("state"))
  ))
}

window_runs <- function(x) {
  rep(seq_along(x$sequences), vapply(x$sequences, \(run) length(run$state), 0L))
}

#' @rdname dynamic_connectivity
#' @export
glance.neuroica_dynamics <- function(x, ...) {
  x <- current(x)
  glance_sizes(
    x,
    k = x$k,
    window = x$window,
    windows = length(window_runs(x)),
    states = count_states(x),
    silhouette = max(x$choice$silhouette),
    variance_ratio = x$stationarity$ratio,
    p = x$stationarity$p,
    seed = x$seed
  )
}

#' @rdname dynamic_connectivity
#' @export
as.matrix.neuroica_dynamics <- function(x, state = NULL, ...) {
  check_no_dots(...)
  x <- current(x)
  state <- check_count(state, "state", max = count_states(x))
  edge_matrix(x$states[state, ], x$k, component_names(x))
}

#' @export
overview.neuroica_dynamics <- function(x) {
  measures <- state_measures(x)
  n <- count_states(x)
  lines <- append(
    heading(
      x,
      "Dynamic connectivity",
      sprintf(
        "%d states of %s%s, in windows of %g s, seed %d",
        n,
        count_of(x$k, node_noun(x)),
        if (nrow(x$choice) > 1) {
          paste(", the best of", format_range(x$choice$states))
        } else {
          ""
        },
        x$window,
        x$seed
      )
    ),
    stationarity_line(x$stationarity),
    after = 1
  )
  visits <- colSums(measures$visits)
  table <- new_table(
    state = seq_len(n),
    occupancy = colMeans(measures$occupancy),
    dwell = colSums(measures$dwell * measures$visits) / visits,
    visits = visits,
    subjects = colSums(measures$visits > 0),
    mean_z = rowMeans(x$states)
  )
  new_overview(lines, table, n)
}

#' @export
test_input.neuroica_dynamics <- function(x, what, components, mask) {
  if (what == "amplitude") {
    require_maps(what)
  }
  states <- list(k = count_states(x))
  chosen <- sort(chosen_components(states, components))
  if (what == "transitions") {
    changes <- state_transitions(x)
    values <- changes$rate
    grid <- feature_grid(changes$from, paste("to state", changes$to))
  } else {
    kinds <- if (what == "maps") c("occupancy", "dwell") else what
    values <- do.call(cbind, state_measures(x)[kinds])
    grid <- feature_grid(seq_len(states$k), rep(kinds, each = states$k))
  }
  kept <- which(grid$features$component %in% chosen)
  # The test's components are the states, and not the regions.
  x$noun <- "state"
  x$annotations <- NULL
  feature_input(
    x,
    values[, kept, drop = FALSE],
    new_space(grid, kept),
    mask,
    depends_on_freedom = "dynamic states"
  )
}

#' @export
as_step.neuroica_dynamics <- function(x) {
  list(
    features = new_step(
      x,
      c("window", "seed", "choice", "stationarity"),
      n_states = count_states(x)
    )
  )
}

#' @export
methods_text.neuroica_dynamics <- function(step) {
  stationarity <- step$stationarity
  c(
    sprintf(
      "The Fisher z of correlations was computed in sliding windows of %g s,
       tapered by a Gaussian of %d volumes, and clustered by city-block distance
       into %d states (Allen et al. 2014)%s.",
      step$window,
      taper_sd,
      step$n_states,
      if (nrow(step$choice) > 1) {
        paste(
          ", the number with the best silhouette among",
          and_list(step$choice$states)
        )
      } else {
        ""
      }
    ),
    if (!is.na(stationarity$p)) {
      sprintf(
        "The windows' variance was %.2f times that of %d stationary surrogates
         of each run (Prichard and Theiler 1994; p = %.2g for an excess of over
         %g%%).",
        stationarity$ratio,
        stationarity$n_surrogates,
        stationarity$p,
        signif(100 * (stationarity$tolerance - 1), 2)
      )
    }
  )
}

#' @export
random_seeds.neuroica_dynamics <- function(step) {
  c(`Seed of the states and surrogates` = step$seed)
}

#' @export
report_results.neuroica_dynamics <- function(x, look) {
  figure <- \(type) ggplot2::autoplot(x, type)
  c(
    overview_html(x),
    html_figure(
      figure("states"),
      "The states",
      0.7 + 2.3 * ceiling(count_states(x) / 3)
    ),
    html_figure(
      figure("sequences"),
      "Each run's sequence of states",
      min(1.8 + 0.15 * nrow(x$runs), 7)
    ),
    html_figure(figure("occupancy"), "Each subject's occupancy"),
    if (nrow(x$choice) > 1) {
      html_figure(figure("choice"), "The number of states")
    }
  )
}
