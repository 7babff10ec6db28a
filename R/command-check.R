# What the command checks before long work. The checks are the R functions' own:
# each is called, and left before its work starts, or run on a tiny stand-in.

# Runs `call(trap)` until that first looks at `trap`. The package's functions
# check their options before they look at their data.
checks_before <- function(call) {
  callCC(\(leave) call(leave(NULL)))
}

# What needs no run, and so is the same at both levels.
check_arguments <- function(job) {
  require_folder_writable(job$cache)
  check <- function(step, fun, ...) {
    if (step %in% job$steps) {
      checks_before(\(trap) call_step(job, step, fun, trap, ...))
    }
  }
  for (step in intersect(c("denoise", "ica"), job$steps)) {
    job$log$step <- step
    k <- step_arguments(job, step)[["k"]]
    if (!is.null(k)) check_count(k, "k", max = max_ica_k)
  }
  check("ica", group_ica)
  check("regions", parcellate)
  check("connectivity", connectivity)
  check("dynamics", dynamic_connectivity)
  check("task", fit_task)
  check("test", group_test)
}

# `study` is a sketched one. Its voxels are not known yet, so all stand in.
check_study <- function(job, study) {
  study$space <- new_space(
    study$grid,
    study$mask %||% seq_len(grid_size(study$grid))
  )
  # A message may list every run.
  study$sources <- lapply(run_names(study$runs), \(name) list(label = name))
  job$log$step <- "denoise"
  if (!is.null(job$values[["denoise-k"]])) {
    require_run_fits(study, job$values[["denoise-k"]])
  }
  if (job$level == "group") {
    k <- checked_count(job, study)
    check_labels(job, k)
    check_components(job, k)
    check_design(job, study)
    job$log$step <- "write"
    choose_backdrop(study$grid, job$values[["anatomy"]])
  }
}

# The number of networks, if it is known yet.
checked_count <- function(job, study) {
  job$log$step <- "ica"
  values <- job$values
  if (!is.null(values[["atlas"]])) {
    atlas_regions(open_atlas(values[["atlas"]]), study)
  }
  k <- if (!is.null(values[["networks"]])) {
    nrow(maps_on(values[["networks"]], study$space, "networks"))
  } else {
    values[["k"]]
  }
  if (!is.null(k)) {
    require_volumes(study, k)
  }
  k
}

check_labels <- function(job, k) {
  path <- job$values[["labels"]]
  if (is.null(path)) {
    return(invisible())
  }
  lines <- fold_case(read_lines(path))
  # Without --k, the file has to agree only with itself.
  n_lines <- sum(grepl("^\\s*[0-9]+\\s*,.*(true|false)", lines))
  k <- k %||% if (n_lines > 0) n_lines else max_ica_k
  # A file may name its maps' peaks. Flat maps peak at every number in it.
  places <- unique(as.double(unlist(regmatches(
    lines,
    gregexpr("[0-9]+", lines)
  ))))
  places <- utils::head(places, 10 * max_ica_k)
  fit <- new_object(
    "neuroica_fit",
    k = k,
    maps = matrix(1, k, length(places)),
    space = new_space(NULL, places)
  )
  label_components(fit, path)
}

# Names are given only by the fit.
check_components <- function(job, k) {
  numbers <- grep("^[0-9]+$", job$values[["components"]], value = TRUE)
  if (
    !is.null(job$values[["k"]]) &&
      length(numbers) > 0 &&
      !"dynamics" %in% job$steps
  ) {
    job$log$step <- "test"
    chosen_components(list(k = k), as.double(numbers))
  }
}

# Takes noise through the later steps, up to the test's first shuffle.
check_design <- function(job, study) {
  measure <- intersect(names(measure_steps()), job$steps)
  x <- stand_in_series(study, is_dual = !"regions" %in% job$steps)
  if (length(measure) > 0) {
    x <- suppressWarnings(suppressMessages(measured(job, x, measure)))
  }
  if ("test" %in% job$steps) {
    arguments <- step_arguments(job, "test")
    arguments$components <- NULL
    # A stand-in's task has no maps to form clusters in.
    if (identical(job$values[["fit-task"]], "voxels")) {
      arguments$method <- NULL
    }
    checks_before(\(trap) {
      call_step(
        job,
        "test",
        group_test,
        x,
        seed = job$seed,
        cache = trap,
        arguments = arguments
      )
    })
  }
}

stand_in_series <- function(study, is_dual, k = 3) {
  courses <- lapply(seq_len(nrow(study$runs)), function(run) {
    cpp_normal_matrix(study$runs$n_kept[run], k, 1, run)
  })
  if (!is_dual) {
    return(new_region_series(study, seq_len(k), courses))
  }
  new_dual(
    study,
    matrix(0, k, 1),
    courses,
    list(),
    method = "regression",
    normalize = FALSE
  )
}
