# Installs what is needed, builds the package, and takes runs through group ICA
# and dual regression to NIfTI maps and a report. Without runs it simulates a
# study, and also tests its two groups.

usage <- "Rscript tools/demo.R [--k 10] [--seed 1] [--out DIR] [run.nii.gz ...]"

script <- sub("^--file=", "", grep("^--file=", commandArgs(), value = TRUE)[1])
here <- dirname(gsub("~+~", " ", script, fixed = TRUE))
setup <- source(file.path(here, "setup.R"), new.env(), chdir = TRUE)$value

parse_args <- function(args) {
  settings <- list(k = "10", seed = "1", out = NULL, runs = character())
  # "--k=5" is "--k 5".
  args <- unlist(strsplit(sub("^(--[a-z]+)=", "\\1\n", args), "\n"))
  while (length(args) > 0) {
    if (!startsWith(args[1], "--")) {
      settings$runs <- c(settings$runs, args[1])
      args <- args[-1]
    } else if (args[1] %in% c("--k", "--seed", "--out") && length(args) > 1) {
      settings[[substring(args[1], 3)]] <- args[2]
      args <- args[-(1:2)]
    } else {
      message("Can't use ", args[1], ". Usage: ", usage)
      quit(status = 2)
    }
  }
  for (name in c("k", "seed")) {
    settings[[name]] <- utils::type.convert(settings[[name]], as.is = TRUE)
  }
  settings
}

# A new folder each time, so that no earlier result is replaced.
unused_folder <- function() {
  folder <- "neuroica-demo"
  number <- 1
  while (file.exists(folder)) {
    number <- number + 1
    folder <- paste0("neuroica-demo-", number)
  }
  folder
}

seconds <- new.env()
timed <- function(step, value) {
  seconds$steps[step] <- system.time(value, gcFirst = FALSE)[["elapsed"]]
  value
}

analyse <- function(settings) {
  simulated <- length(settings$runs) == 0
  study <- if (simulated) {
    timed(
      "Simulating",
      neuroica::simulate_study(
        n_subjects = 16,
        dim = c(30, 36, 30),
        effect = 0.5,
        k = settings$k,
        seed = settings$seed
      )
    )
  } else {
    timed("Reading", neuroica::fmri_study(settings$runs))
  }
  print(study)
  cat("\n")
  networks <- timed(
    "Group ICA",
    neuroica::group_ica(study, k = settings$k, seed = settings$seed)
  )
  print(summary(networks))
  if (simulated) {
    r <- neuroica::match_components(networks, study$truth$maps)$r
    cat(sprintf("\nMean correlation with the true maps: %.3f\n", mean(abs(r))))
  }
  subjects <- timed(
    "Dual regression",
    neuroica::dual_regression(study, networks)
  )
  result <- subjects
  if (simulated) {
    result <- timed(
      "Testing",
      neuroica::group_test(
        subjects,
        ~group,
        n_perm = 1000,
        seed = settings$seed
      )
    )
    cat("\n")
    print(result)
  }

  out <- if (is.null(settings$out)) unused_folder() else settings$out
  timed("Writing", {
    neuroica::write_maps(networks, file.path(out, "group_maps.nii.gz"))
    neuroica::write_maps(study, file.path(out, "mask.nii.gz"))
    neuroica::write_maps(subjects, file.path(out, "subjects"))
  })
  report <- file.path(out, "report.html")
  timed("Report", neuroica::write_report(result, report))
  engine <- neuroica::engine_info()
  cat(
    "\n",
    sprintf("%-16s %6.2f s\n", names(seconds$steps), seconds$steps),
    sep = ""
  )
  cat(sprintf(
    "\nInstruction set: %s, threads: %d, gzip by %s\n",
    engine$instruction_set,
    engine$threads,
    engine$inflater
  ))
  cat("Maps written to ", normalizePath(out), "\n", sep = "")
  cat("Report: ", normalizePath(report), "\n", sep = "")
}

settings <- parse_args(commandArgs(trailingOnly = TRUE))
setup$install_neuroica()
options(warn = 1)
tryCatch(analyse(settings), neuroica_error = function(e) {
  message("Error: ", conditionMessage(e))
  quit(status = 1)
})
