# What a result says of itself. Its overview has `lines` of text, and a `table`
# of which `n` rows are shown: in the console, in a knitr document and in the
# report.

new_overview <- function(lines, table = NULL, n = 10) {
  list(lines = lines, table = table, n = n)
}

#' @export
print.neuroica <- function(x, ...) {
  shown <- overview(current(x))
  writeLines(shown$lines)
  if (NROW(shown$table) > 0) {
    print_rows(shown$table, shown$n)
  }
  invisible(x)
}

#' @exportS3Method knitr::knit_print
knit_print.neuroica <- function(x, ...) {
  shown <- overview(current(x))
  if (
    NROW(shown$table) == 0 ||
      !knitr::opts_knit$get("out.format") %in% c("markdown", "jekyll")
  ) {
    return(print(x))
  }
  # A backslash before any punctuation keeps a label from being read as markup.
  as_text <- \(text) {
    gsub("([[:punct:]])", "\\\\\\1", gsub("\\s+", " ", text), perl = TRUE)
  }
  rows <- utils::head(shown$table, shown$n)
  cells <- lapply(table_cells(rows), as_text)
  table <- knitr::kable(
    list2DF(cells),
    "pipe",
    col.names = as_text(names(rows)),
    align = ifelse(vapply(rows, is.numeric, NA), "r", "l"),
    escape = FALSE
  )
  writeLines(shown$lines)
  knitr::asis_output(paste(
    c("", "", table, "", rows_left(shown$table, shown$n), ""),
    collapse = "\n"
  ))
}

table_cells <- function(table) {
  lapply(table, function(column) {
    text <- if (is.double(column)) {
      formatC(column, digits = 3, format = "fg", decimal.mark = ".")
    } else {
      as.character(column)
    }
    replace(trimws(text), is.na(column), "")
  })
}

heading <- function(x, title, ...) {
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
    count_of(sizes$voxels, column_noun(x$space$grid)),
    if (unused > 0) paste(format_count(unused), "more left out")
  )
  c(paste0("<", title, ">"), paste(data, collapse = ", "), ...)
}

print_rows <- function(table, n = 10) {
  print(utils::head(table, n), digits = 3, row.names = FALSE)
  writeLines(rows_left(table, n))
}

rows_left <- function(table, n) {
  paste("... and", nrow(table) - n, "more in tidy()")[nrow(table) > n]
}

format_percent <- function(share) sprintf("%.1f%%", 100 * share)

format_range <- function(x) {
  paste(
    plain_number(unique(signif(range(x, na.rm = TRUE), 4))),
    collapse = " to "
  )
}

#' @export
overview.neuroica_study <- function(x) {
  runs <- x$runs
  lines <- heading(
    x,
    "fMRI study",
    describe_grid(x$space$grid),
    describe_runs(x),
    if (length(x$participants) > 0) {
      paste("Participants:", toString(names(x$participants)))
    }
  )
  new_overview(lines, if (!is.null(runs[["dropped"]])) run_summary(runs))
}

run_summary <- function(runs) {
  dull <- c(
    "path",
    if (length(unique(runs[["task"]])) == 1) "task",
    "tr",
    "tr_source",
    "baseline",
    "voxels"
  )
  without_empty_columns(runs[!names(runs) %in% dull])
}

describe_runs <- function(study) {
  runs <- study$runs
  c(
    if (!all(is.na(runs$tr))) {
      sources <- toString(unique(stats::na.omit(runs$tr_source)))
      sprintf("Repetition time: %s s (%s)", format_range(runs$tr), sources)
    },
    if (!anyNA(runs$baseline)) {
      sprintf(
        "Rescaled to percent of baseline (%s)",
        format_range(runs$baseline)
      )
    } else if (study$rescale) {
      "Not rescaled: the data have no baseline"
    } else {
      "Not rescaled"
    },
    describe_cleaning(study)
  )
}

describe_cleaning <- function(study) {
  earlier <- cleaning_steps(study$earlier)
  steps <- cleaning_steps(study$options, study$runs)
  c(
    if (length(earlier) > 0) {
      paste("Cleaning before the runs were written:", toString(earlier))
    },
    if (length(steps) > 0) paste("Cleaning:", toString(steps)),
    if (NROW(study$excluded) > 0) {
      labels <- identity_labels(new_identity(study$excluded), " ")
      sprintf("Excluded: %s (%s)", labels, study$excluded$reason)
    }
  )
}

cleaning_steps <- function(options, runs = NULL) {
  c(
    sprintf("first %d volumes dropped", options$drop),
    if (sum(runs$non_steady) > 0) "non-steady volumes censored",
    sprintf("censored above %g mm", options$scrub_fd),
    sprintf("censored above a DVARS of %g", options$scrub_dvars),
    if (!is.null(options$confounds)) {
      sprintf("confounds (%s)", toString(options$confounds))
    },
    sprintf("high-pass %g Hz", options$high_pass),
    sprintf("low-pass %g Hz", options$low_pass),
    sprintf("smoothed by %g mm", options$fwhm),
    if (!is.null(options$removed)) {
      paste(count_of(options$removed, "component"), "removed")
    },
    sprintf("each run's own noise components removed (%s)", options$denoised)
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
overview.neuroica_pca <- function(x) {
  new_overview(heading(x, "PCA", explained(x)), tidy(x))
}

#' @export
overview.neuroica_k <- function(x) {
  lines <- heading(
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
    sprintf("%d stand out, and k is held below that %s", x$n_above, x$limit),
    do.call(
      sprintf,
      c(
        "Simpler rules: elbow %d, over 5%% %d, over the mean %d",
        as.list(x$rules)
      )
    )
  )
  new_overview(lines, tidy(x), x$k + 3)
}

#' @export
overview.neuroica_ica <- function(x) {
  options <- x$options
  lines <- heading(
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
  component_overview(x, lines, tidy(x))
}

# The features would not fit a line.
component_overview <- function(x, lines, table) {
  if (!is_annotated(x)) {
    return(new_overview(lines, table))
  }
  is_noise <- annotation(x, "is_noise")
  counts <- sprintf(
    "%d kept, of which %d named, and %d marked as noise",
    sum(!is_noise),
    sum(!is_noise & !is.na(annotation(x, "name"))),
    sum(is_noise)
  )
  table$name <- table$name %|% ifelse(is_noise, "(noise)", "")
  table$reason <- if (!is.null(table$reason)) {
    ifelse(is_noise, sub(";.*", "", table$reason), "")
  }
  shown <- c("component", "name", "variance", "stability", "mean_amplitude")
  new_overview(
    c(lines, counts),
    table[intersect(c(shown, "reason"), names(table))],
    30
  )
}

#' @export
overview.neuroica_dual <- function(x) {
  scaling <- if (is.na(x$normalize)) {
    "read from FSL's folder"
  } else if (x$normalize) {
    "with maps that carry amplitude"
  } else {
    "not normalised"
  }
  component_overview(
    x,
    heading(
      x,
      if (x$method == "guided") "Guided ICA" else "Dual regression",
      toString(c(count_of(x$k, "network"), scaling))
    ),
    list2DF(c(
      component_columns(x),
      list(mean_amplitude = unname(colMeans(x$amplitude)))
    ))
  )
}

#' @export
print.neuroica_summary <- function(x, ...) {
  print_rows(x$overview)
  writeLines("")
  print_rows(x$table, Inf)
  invisible(x)
}
