# Installs what is needed, builds the package, and runs its command, which takes
# runs through group ICA and dual regression to a folder of results. Without
# runs it simulates an fMRIPrep folder, and also tests its two groups.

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

# Lays a simulated study out in `folder` as fMRIPrep would. Gives the true maps.
simulate_derivatives <- function(folder, settings) {
  study <- neuroica::simulate_study(
    n_subjects = 16,
    dim = c(30, 36, 30),
    effect = 0.5,
    k = settings$k,
    seed = settings$seed,
    dir = folder
  )
  write_table <- function(table, path) {
    utils::write.table(
      table,
      path,
      quote = FALSE,
      sep = "\t",
      row.names = FALSE
    )
  }
  runs <- neuroica::tidy(study)
  set.seed(settings$seed)
  for (i in seq_len(nrow(runs))) {
    id <- runs$subject[i]
    stem <- file.path(folder, id, "func", paste0(id, "_task-rest_"))
    named <- \(ending) paste0(stem, "space-simulated_desc-", ending)
    neuroica::write_maps(study, named("brain_mask.nii.gz"))
    file.rename(runs$path[i], named("preproc_bold.nii.gz"))
    writeLines('{"RepetitionTime": 2}', named("preproc_bold.json"))
    steps <- c(
      trans_x = 0.02,
      trans_y = 0.02,
      trans_z = 0.02,
      rot_x = 4e-4,
      rot_y = 4e-4,
      rot_z = 4e-4
    )
    motion <- lapply(steps, \(sd) cumsum(stats::rnorm(runs$volumes[i], 0, sd)))
    write_table(
      data.frame(motion),
      paste0(stem, "desc-confounds_timeseries.tsv")
    )
  }
  write_table(
    data.frame(participant_id = runs$subject, study$participants),
    file.path(folder, "participants.tsv")
  )
  study$truth$maps
}

# Gives the command's exit status.
demo <- function(settings) {
  folder <- tempfile("fmriprep-")
  dir.create(folder)
  out <- if (is.null(settings$out)) unused_folder() else settings$out
  truth <- if (length(settings$runs) == 0) {
    simulate_derivatives(folder, settings)
  }
  args <- c(
    c(folder, out, "group", "--cache", tempfile("cache-")),
    c("--k", settings$k, "--seed", settings$seed),
    if (!is.null(truth)) {
      c("--confounds", "motion6", "--formula", "~group", "--n-perm", "1000")
    }
  )
  message("$ neuroica ", paste(args, collapse = " "))
  run_command <- asNamespace("neuroica")$run_command
  status <- run_command(args, if (is.null(truth)) settings$runs)
  if (status == 0 && !is.null(truth)) {
    path <- dir(
      file.path(out, "group"),
      "ica_components.nii",
      full.names = TRUE
    )
    found <- t(matrix(neuroica::read_image(path), ncol = settings$k))
    r <- neuroica::match_components(
      found[, colSums(found != 0) > 0, drop = FALSE],
      truth
    )$r
    cat(sprintf("\nMean correlation with the true maps: %.3f\n", mean(abs(r))))
  }
  status
}

settings <- parse_args(commandArgs(trailingOnly = TRUE))
setup$install_neuroica()
quit(
  status = tryCatch(demo(settings), neuroica_input_error = function(e) {
    message("Error: ", conditionMessage(e))
    2
  })
)
