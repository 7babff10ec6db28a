# What the simulations of connectivity and of tasks share.

options(neuroica.threads = 1, cli.progress_show_after = Inf)

# A row for each of n seeded studies.
studies <- function(n, study) {
  rows <- parallel::mclapply(
    seq_len(n),
    function(seed) {
      set.seed(seed)
      suppressMessages(suppressWarnings(study()))
    },
    mc.cores = parallel::detectCores()
  )
  stopifnot(!vapply(rows, inherits, NA, "try-error"))
  do.call(rbind, rows)
}

report <- function(name, values) {
  cat(
    format(name, width = 56),
    sprintf("%s %.4f ", names(values), values),
    "\n"
  )
}

# Runs the parts that the command line names, or all.
run_chosen <- function(parts) {
  chosen <- commandArgs(trailingOnly = TRUE)
  if (length(chosen) > 0) {
    parts <- parts[match.arg(chosen, names(parts), TRUE)]
  }
  invisible(lapply(parts, \(part) part()))
}

environment()
