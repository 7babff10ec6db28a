# Stored objects of earlier formats, as today's. docs/architecture.md has each
# object's fields. Nothing is computed again, so a result keeps its values.

# Raise this when an object's fields change, and add a step to current().
format_version <- 6L

# Every function that is handed a study or a result starts with this. Anything
# else passes through.
current <- function(x) {
  if (!inherits(x, "neuroica") || identical(x$format_version, format_version)) {
    return(x)
  }
  if (!is_count(x$format_version, max = format_version)) {
    abort_input(c(
      "This object has format version {describe(x$format_version)}, and this
       neuroica reads up to version {format_version}.",
      i = "Update the package."
    ))
  }
  # Format 2 only added fields to format 1, which are NULL for "not recorded".
  if (x$format_version < 3) {
    x <- to_format_3(x)
  }
  if (x$format_version < 4) {
    x <- to_format_4(x)
  }
  if (x$format_version < 5) {
    x <- to_format_5(x)
  }
  # Format 6 only gave results of subjects their study's `cache`.
  x$format_version <- format_version
  x
}

# Connectivity kept its time courses, of which a test needs one number a run. A
# task had no contrasts.
to_format_5 <- function(x) {
  if (inherits(x, "neuroica_task")) {
    x$contrasts <- condition_contrasts(NULL, x$conditions)
    x$tested <- x$conditions
  }
  if (inherits(x, "neuroica_connectivity") && !is.null(x[["time_courses"]])) {
    x$samples <- effective_samples(x)
    x$time_courses <- NULL
  }
  x
}

# A CIFTI file's grid did not keep where its voxels lie in their volume.
to_format_4 <- function(x) {
  grid <- x$space$grid
  if (!is.null(grid[["cifti"]])) {
    rlang::check_installed("xml2", "to open a result from CIFTI files.")
    parsed <- cifti_grid(xml2::read_xml(charToRaw(grid$cifti)), grid$dim)
    x$space$grid <- replace(parsed, "cifti", grid$cifti)
    x$grid <- if (!is.null(x[["grid"]])) x$space$grid
  }
  if (inherits(x, "neuroica_test")) test_to_format_4(x) else x
}

# A null had one maximum for each shuffle but the first, and t implies its
# standard error.
test_to_format_4 <- function(x) {
  x$options$correction <- "family"
  errors <- abs(x$maps$estimate / x$maps$statistic)
  x$maps$std_error <- replace(errors, !is.finite(errors), NA)
  x$nulls <- lapply(x$nulls, function(null) {
    null$maxima <- cbind(c(max(x$maps$score[!is.na(x$maps$p)]), null$maxima))
    null$parts <- matrix(1L, nrow(x$contrasts), 2)
    null
  })
  x
}

to_format_3 <- function(x) {
  x$space$grid <- grid_to_format_3(x$space$grid, x[["features"]])
  x$timelines <- timelines_to_format_3(x)
  x$mean <- x$history$mean
  x$history <- history_to_format_3(x$history)
  if (inherits(x, "neuroica_study")) {
    x$grid <- x$space$grid
    moved <- c(
      "cleaning",
      "removals",
      "displacement",
      "start_time",
      "tr",
      "sidecar"
    )
    x$sources <- lapply(x$sources, \(source) source[!names(source) %in% moved])
  }
  if (inherits(x, "neuroica_dual")) {
    class(x) <- c("neuroica_dual", "neuroica_series", "neuroica")
    x$counts_volumes <- any(x$runs$freedom < x$runs$n_kept - 1)
  }
  if (inherits(x, "neuroica_test")) {
    x$positions <- if (is.numeric(x$components)) {
      x$components
    } else {
      seq_along(x$components)
    }
  }
  x$imported <- inherits(x, c("neuroica_melodic", "neuroica_randomise"))
  x[c("cleanings", "features")] <- NULL
  x
}

# A grid's kind had to be told from its fields.
grid_to_format_3 <- function(grid, features) {
  if (!is.null(features)) {
    feature_grid(features$component, features$feature)
  } else if (!is.null(grid$cifti)) {
    grid
  } else if (length(grid$dim) == 3) {
    volume_grid(grid$dim, grid$affine, grid$fields)
  } else {
    column_grid(grid$dim, grid$names)
  }
}

# A study had these facts in its sources, a dual regression in its `cleanings`,
# and any result some of them in its history.
timelines_to_format_3 <- function(x) {
  runs <- x[["runs"]]
  lapply(seq_len(NROW(runs)), function(i) {
    source <- x[["sources"]][[i]]
    motion <- source %||% x$history$study$motion[[i]]
    cleaning <- source$cleaning %||% x[["cleanings"]][[i]]
    timeline <- new_timeline(
      runs$volumes[i],
      tr = runs$tr[i],
      tr_source = runs$tr_source[i],
      start = motion$start_time,
      kept = as.integer(
        cleaning$kept %||% motion[["kept"]] %||% seq_len(runs$n_kept[i])
      ),
      drop = as.integer(cleaning$drop %||% 0),
      confounds = cleaning$confounds,
      cosines = cleaning$cosines,
      displacement = motion$displacement,
      freedom = runs$freedom[i]
    )
    for (removal in source$removals) {
      # Only an aggressive removal's solver lies in the span of what it removes.
      rest <- qr.resid(qr(removal$basis), t(removal$analysis))
      removal$aggressive <- sum(rest^2) < 1e-12 * sum(removal$analysis^2)
      timeline$removals <- c(timeline$removals, list(removal))
    }
    timeline
  })
}

history_to_format_3 <- function(history) {
  classes <- list(
    study = "study",
    networks = c(
      history$networks$kind,
      if (!identical(history$networks$kind, "given")) "fit"
    ),
    subjects = "dual",
    features = if (identical(history$features$method, "task")) {
      "task"
    } else {
      "connectivity"
    }
  )
  steps <- history[intersect(names(classes), names(history))]
  Map(
    \(step, class) {
      structure(
        step[!names(step) %in% c("kind", "motion")],
        class = paste0("neuroica_", class)
      )
    },
    steps,
    classes[names(steps)]
  )
}
