# How far a test's shuffles have come. With a cache this is saved now and then,
# as one entry that is named by all that the shuffles depend on. Each shuffle is
# made from its number and tallies are whole numbers, so no result depends on
# where the work was cut.
#
# `passes` is what is saved. Each pass over the maps has its `maxima` so far,
# and `tallies` for each piece and contrast that it has begun, with how many
# shuffles are `done`.

# Raise this when a shuffle, a score or the saved fields change.
progress_version <- 1L

# A cache keeps the progress of its latest tests, up to this size in all.
max_progress_bytes <- 2e9

# What a call of the core spends before its first shuffle was measured at 35 to
# 70 shuffles. So a stretch of this many loses about 1%.
efficient_stretch <- 5000

open_progress <- function(family, cache) {
  progress <- rlang::new_environment(list(passes = list(), pass = 0))
  if (is.null(cache) || length(family$nulls) == 0) {
    return(progress)
  }
  progress$interval <- check_number(
    getOption("neuroica.checkpoint_seconds", 5),
    "options(neuroica.checkpoint_seconds)"
  )
  progress$cache <- cache
  progress$key <- progress_key(family)
  progress$passes <- read_entry(cache, progress$key, ".test") %||% list()
  if (length(progress$passes) > 0) {
    inform_user(c(i = "Resuming the test from the shuffles in the cache."))
  }
  # In values shuffled a second: a cautious guess, until it is measured.
  progress$speed <- 1e9 * engine_info()$threads
  progress$unsaved <- 0
  progress$saving <- 0
  progress
}

progress_key <- function(family) {
  input <- family$input
  cache_key(list(
    "test",
    progress_version,
    engine_version(),
    family[c("islands", "options", "contrasts", "nulls")],
    input$space,
    input$tested,
    lapply(seq_along(input$components), \(i) rlang::hash(input$read(i)))
  ))
}

# Goes on to the next pass, which starts from `maxima` unless it was begun.
begin_pass <- function(progress, maxima) {
  progress$pass <- progress$pass + 1
  progress$turn <- 0
  if (progress$pass > length(progress$passes)) {
    progress$passes[[progress$pass]] <- list(maxima = maxima, tallies = list())
  }
}

pass_maxima <- function(progress) progress$passes[[progress$pass]]$maxima

# Goes on to the next piece and contrast. Gives its tally, or NULL if it has
# none yet.
begin_turn <- function(progress) {
  progress$turn <- progress$turn + 1
  progress$passes[[progress$pass]]$tallies[progress$turn][[1]]
}

# How many shuffles of so many values to make before the next chance to save:
# those of one interval, or an efficient stretch if that takes under 60.
stretch_size <- function(progress, n_values) {
  if (is.null(progress$cache)) {
    return(Inf)
  }
  in_interval <- progress$interval * progress$speed / n_values
  ceiling(max(in_interval, min(efficient_stretch, 60 * in_interval), 100))
}

# Records a stretch that shuffled `n_values` in all, in so many `seconds`.
record_stretch <- function(progress, tally, maxima, n_values, seconds) {
  progress$passes[[progress$pass]]$maxima <- maxima
  progress$passes[[progress$pass]]$tallies[[progress$turn]] <- tally
  if (!is.null(progress$cache) && n_values > 0) {
    progress$speed <- n_values / max(seconds, 1e-3)
    progress$unsaved <- progress$unsaved + max(seconds, 1e-3)
    # On a slow disk, saving still takes no more than a hundredth of the time.
    save_progress(progress, progress$interval * max(1, 20 * progress$saving))
  }
}

# A test of under a fifth of an interval leaves nothing behind.
close_progress <- function(progress) {
  save_progress(progress, progress$interval / 5)
}

# Saves, if at least this many seconds of work would otherwise be at risk.
save_progress <- function(progress, least) {
  if (is.null(progress$cache) || progress$unsaved < max(least, 1e-3)) {
    return(invisible())
  }
  started <- seconds_now()
  tryCatch(
    replace_progress(progress$passes, progress$cache, progress$key),
    # The test is worth more than its checkpoints.
    neuroica_write_error = function(e) {
      warn_user(c(
        "The test goes on without saving its progress.",
        x = "{conditionMessage(e)}"
      ))
      progress$cache <- NULL
    }
  )
  progress$unsaved <- 0
  progress$saving <- seconds_now() - started
}

replace_progress <- function(passes, cache, key) {
  path <- write_entry(passes, cache, key, ".test")
  others <- file.path(cache, setdiff(dir(cache, "\\.test$"), basename(path)))
  is_own <- startsWith(basename(others), key)
  rest <- others[!is_own][order(file.mtime(others[!is_own]), decreasing = TRUE)]
  totals <- file.size(path) + cumsum(finite_or_zero(file.size(rest)))
  unlink(
    c(others[is_own], rest[which(totals > max_progress_bytes)]),
    expand = FALSE
  )
}

seconds_now <- function() proc.time()[["elapsed"]]
