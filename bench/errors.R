# Counts how often group_test() finds something in null studies.
#
#   Rscript bench/errors.R [pattern of settings]

script <- sub("^--file=", "", grep("^--file=", commandArgs(), value = TRUE)[1])
here <- dirname(gsub("~+~", " ", script, fixed = TRUE))
tools <- file.path(here, "..", "tools")
setup <- source(file.path(tools, "setup.R"), new.env(), chdir = TRUE)$value

setup$install_neuroica()
options(neuroica.threads = 1, cli.progress_show_after = Inf)
settings <- source(
  file.path(setup$root, "bench", "error-settings.R"),
  new.env()
)$value

# Study i has the seed i. With 200 shuffles, an exact test's rate is 0.05.
rejection_rate <- function(setting, errors) {
  rejects <- function(seed) {
    set.seed(seed)
    arguments <- c(setting$draw(), errors = errors, n_perm = 200, seed = seed)
    result <- suppressMessages(do.call(neuroica::group_test, arguments))
    neuroica::glance(result)$p <= 0.05
  }
  found <- parallel::mclapply(
    seq_len(setting$studies),
    rejects,
    mc.cores = setup$n_cores
  )
  mean(vapply(found, identity, NA))
}

pattern <- paste(commandArgs(trailingOnly = TRUE), collapse = "|")
held <- vapply(
  grep(pattern, names(settings), value = TRUE),
  function(name) {
    setting <- settings[[name]]
    rates <- vapply(setting$errors, rejection_rate, 0, setting = setting)
    holds <- !setting$bounded || rates[["either"]] <= 0.075
    cat(
      format(name, width = 62),
      sprintf("%s %.3f", names(rates), rates),
      if (!holds) "OVER 0.075",
      "\n"
    )
    holds
  },
  NA
)
quit(status = as.integer(!all(held)))
