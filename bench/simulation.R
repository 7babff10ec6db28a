# What the simulations of connectivity and of tasks share.

setup <- get("setup")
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

# The names of the settings that match the pattern in NEUROICA_SETTINGS, or all.
chosen_settings <- function(settings) {
  grep(Sys.getenv("NEUROICA_SETTINGS"), names(settings), value = TRUE)
}

# The region series of 100 resting children, from the public data.
children <- function() {
  data <- Sys.getenv(
    "NEUROICA_DATA",
    file.path(setup$root, "..", "shared", "data")
  )
  suppressMessages(neuroica::parcellate(neuroica::find_runs(file.path(
    data,
    "parcels"
  ))))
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
