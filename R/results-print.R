# Printing goes to standard output, so that it lands in a knitr document too.

print_heading <- function(x, title, ...) {
  sizes <- glance_sizes(x)
  runs <- if (sizes$runs > 1) {
    paste(
      count_of(sizes$runs, "run"),
      "of",
      count_of(sizes$subjects, "subject")
    )
  }
  unused <- length(x$space$voxels) - sizes$voxels
  data <- c(
    runs,
    count_of(sizes$volumes, "volume"),
    count_of(sizes$voxels, "voxel"),
    if (unused > 0) paste(format_count(unused), "more left out")
  )
  writeLines(c(paste0("<", title, ">"), paste(data, collapse = ", "), ...))
}

print_rows <- function(table, n = 10) {
  print(utils::head(table, n), digits = 3, row.names = FALSE)
  if (nrow(table) > n) {
    writeLines(paste("... and", nrow(table) - n, "more in tidy()"))
  }
}

format_percent <- function(share) sprintf("%.1f%%", 100 * share)

format_range <- function(x) {
  paste(unique(signif(range(x, na.rm = TRUE), 4)), collapse = " to ")
}

#' @export
print.neuroica_study <- function(x, ...) {
  runs <- x$runs
  grid <- x$space$grid
  print_heading(
    x,
    "fMRI study",
    if (is_volume(grid)) {
      paste(
        c(
          "Grid:",
          format_dim(grid$dim),
          if (has_orientation(grid)) axis_codes(grid)
        ),
        collapse = " "
      )
    } else if (is_cifti(grid)) {
      "Grid: CIFTI"
    },
    if (!all(is.na(runs$tr))) {
      sources <- toString(unique(stats::na.omit(runs$tr_source)))
      sprintf("Repetition time: %s s (%s)", format_range(runs$tr), sources)
    },
    if (!anyNA(runs$baseline)) {
      sprintf(
        "Rescaled to percent of baseline (%s)",
        format_range(runs$baseline)
      )
    } else if (x$rescale) {
      "Not rescaled: the data have no baseline"
    } else {
      "Not rescaled"
    },
    describe_cleaning(x),
    if (length(x$participants) > 0) {
      paste("Participants:", toString(names(x$participants)))
    }
  )
  if (!is.null(runs[["dropped"]])) {
    shown <- Filter(\(column) !all(column %in% c(0, NA)), runs)
    print_rows(shown[
      !names(shown) %in%
        c("path", "task", "tr", "tr_source", "baseline", "voxels")
    ])
  }
  invisible(x)
}

describe_cleaning <- function(study) {
  options <- study$options
  steps <- c(
    sprintf("first %d volumes dropped", options$drop),
    if (sum(study$runs$non_steady) > 0) "non-steady volumes censored",
    sprintf("censored above %g mm", options$scrub_fd),
    if (!is.null(options$confounds)) {
      sprintf("confounds (%s)", toString(options$confounds))
    },
    sprintf("high-pass %g Hz", options$high_pass),
    sprintf("low-pass %g Hz", options$low_pass),
    sprintf("smoothed by %g mm", options$fwhm),
    if (!is.null(options$removed)) {
      paste(count_of(options$removed, "component"), "removed")
    }
  )
  excluded <- study$excluded
  ids <- excluded[intersect(c("subject", "session", "run"), names(excluded))]
  c(
    if (length(steps) > 0) paste("Cleaning:", toString(steps)),
    sprintf("Excluded: %s (%s)", do.call(paste, unname(ids)), excluded$reason)
  )
}

explained <- function(fit) {
  paste(
    count_of(fit$k, "component"),
    "with",
    format_percent(glance(fit)$variance),
    "of the variance"
  )
}

#' @export
print.neuroica_pca <- function(x, ...) {
  print_heading(x, "PCA", explained(x))
  print_rows(tidy(x))
  invisible(x)
}

#' @export
print.neuroica_k <- function(x, ...) {
  print_heading(
    x,
    "Number of components",
    sprintf(
      "k = %d, against %s",
      x$k,
      if (x$noise == "white") {
        count_of(ncol(x$shuffled), "shuffle")
      } else {
        "correlated noise"
      }
    ),
    do.call(
      sprintf,
      c(
        "Simpler rules: elbow %d, over 5%% %d, over the mean %d",
        as.list(x$rules)
      )
    )
  )
  print_rows(tidy(x), x$k + 3)
  invisible(x)
}

#' @export
print.neuroica_ica <- function(x, ...) {
  options <- x$options
  print_heading(
    x,
    paste0(if (x$is_group) "Group ICA, " else "ICA, ", options$domain),
    explained(x),
    sprintf(
      "%s (%s), best of %s, seed %d: %s %s",
      ica_methods[[options$method]],
      options$contrast,
      count_of(options$restarts, "start"),
      options$seed,
      if (x$converged) "converged in" else "NOT CONVERGED after",
      count_of(x$iterations, "iteration")
    )
  )
  print_rows(tidy(x))
  invisible(x)
}

#' @export
print.neuroica_dual <- function(x, ...) {
  print_heading(
    x,
    if (x$method == "guided") "Guided ICA" else "Dual regression",
    paste(
      count_of(x$k, "network"),
      if (x$normalize) "with maps that carry amplitude" else "not normalised",
      sep = ", "
    )
  )
  print_rows(new_table(
    component = x$components,
    mean_amplitude = unname(colMeans(x$amplitude))
  ))
  invisible(x)
}

#' @export
print.neuroica_summary <- function(x, ...) {
  print_rows(x$overview)
  writeLines("")
  print_rows(x$table, Inf)
  invisible(x)
}
