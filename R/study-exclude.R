# Runs that cleaning leaves too little of.

# Moves runs from a plan's `runs` to its `excluded`.
exclude_runs <- function(plan, options) {
  runs <- plan$runs
  if (is.null(runs[["dropped"]])) {
    plan$excluded <- list2DF()
    return(plan)
  }
  labels <- run_labels(plan)
  reasons <- exclusion_reasons(runs, labels, options)
  kept <- is.na(reasons)
  require_freedom(runs[kept, ], labels[kept], options)
  rows <- \(table, wanted) take_columns(table[wanted, ], TRUE)
  plan$excluded <- rows(
    cbind(runs, position = seq_along(kept), reason = reasons),
    !kept
  )
  plan$runs <- rows(runs, kept)
  plan$sources <- plan$sources[kept]
  plan$timelines <- plan$timelines[kept]
  plan
}

exclusion_reasons <- function(runs, labels, options) {
  reasons <- rep(NA_character_, nrow(runs))
  reasons[which(runs$n_kept < options$min_volumes)] <- "too few volumes"
  reasons[which(runs$mean_fd > options$max_mean_fd)] <- "too much motion"
  if (!anyNA(reasons)) {
    abort_as(
      c("neuroica_none_left", "neuroica_input_error"),
      "Every run has {.or {unique(reasons)}}, so none is left.",
      environment()
    )
  }
  for (reason in unique(reasons[!is.na(reasons)])) {
    inform_user(c(
      `!` = "Excluded for {reason}: {in_full(labels[reasons %in% reason])}."
    ))
  }
  reasons
}

require_freedom <- function(runs, labels, options) {
  censored <- runs$n_kept < (runs$volumes - runs$dropped) / 5 &
    is.null(options$min_volumes)
  spent <- which(
    censored | (runs$freedom < 2 & runs$freedom < runs$volumes - 1)
  )
  if (length(spent) > 0) {
    abort_input(c(
      "Cleaning leaves too little of {labels[spent]}.",
      x = "{labels[spent[1]]} keeps {runs$n_kept[spent[1]]} of
           {runs$volumes[spent[1]]} volumes, with {runs$freedom[spent[1]]}
           degree{?s} of freedom.",
      i = "Censor or regress less, or exclude such runs with
           {.arg min_volumes}."
    ))
  }
}
