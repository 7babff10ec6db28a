# A run's confounds table, and the columns that strategies take from it.

# One spelling for the old and new names of fMRIPrep's columns.
confound_key <- function(names) {
  keys <- fold_case(gsub("_", "", names, fixed = TRUE))
  sub("^([xyz])$", "trans\\1", keys)
}

# A data frame of `n_volumes` rows, with a `label` and perhaps a `path`.
read_confounds <- function(input, source) {
  label <- paste("the confounds of", source$label)
  if (rlang::is_string(input)) {
    path <- path.expand(input)
    table <- with_commented_names(read_table(path, header = "auto"))
    table <- structure(with_motion_names(table, path), path = path)
    label <- paste0("'", input, "'")
  } else if (is.data.frame(input)) {
    table <- as.data.frame(input)
  } else {
    values <- if (is_plain_vector(input)) {
      cbind(input, deparse.level = 0)
    } else {
      input
    }
    table <- as.data.frame(as_numeric_matrix(
      values,
      paste("The confounds of", source$label)
    ))
  }
  if (nrow(table) != source$n_volumes) {
    abort_input(c(
      "There {cli::qty(nrow(table))}{?is/are} {nrow(table)} row{?s} in {label},
       for the {source$n_volumes} volumes of {source$label}.",
      i = "Give a row for every volume, also those that {.arg drop} removes."
    ))
  }
  structure(table, label = label)
}

is_unnamed <- function(table) {
  identical(names(table), sprintf("V%d", seq_along(table)))
}

# NumPy and C-PAC write the header as a comment. Spaces part the words of a
# sentence too, so there one of the words must be a known name.
with_commented_names <- function(table) {
  comment <- sub("^ *#+ *", "", attr(table, "comment"))
  if (length(comment) == 0 || !is_unnamed(table)) {
    return(table)
  }
  tabs <- grepl("\t", comment, fixed = TRUE)
  words <- as_text(strsplit(comment, if (tabs) "\t" else "[,; ]+")[[1]])
  keys <- confound_key(words)
  known <- "^((trans|rot)[xyz]|[rt][xyz]$|[xyz]-|csf|whitematter|globalsignal)"
  # AFNI's own names say no more than the layout of its files does.
  afni <- all(c("roll", "ds") %in% keys)
  if (length(words) == ncol(table) && !afni && any(tabs, grepl(known, keys))) {
    names(table) <- words
  }
  table
}

has_confounds <- function(table, names) {
  all(confound_key(names) %in% confound_key(names(table)))
}

confound_columns <- function(table, names, purpose) {
  found <- match(names, names(table))
  found[is.na(found)] <- match(
    confound_key(names),
    confound_key(names(table))
  )[is.na(found)]
  if (anyNA(found)) {
    abort_input(c(
      "{purpose} needs {.field {names[is.na(found)]}} in
       {attr(table, 'label')}.",
      i = if (is_unnamed(table)) {
        "It has no header, and its name does not tell which column is which.
         Give it a header."
      } else {
        "The strategies are {.val {names(strategies)}}."
      }
    ))
  }
  repeated <- intersect(
    names(table)[found],
    names(table)[duplicated(names(table))]
  )
  if (length(repeated) > 0) {
    abort_input(
      "There is more than one column {.field {repeated}} in
       {attr(table, 'label')}."
    )
  }
  numeric_columns(table, found)
}

numeric_columns <- function(table, columns = seq_along(table)) {
  names <- names(table)[columns]
  values <- Map(as_numbers, as.list(table)[columns], names)
  matrix(as.double(unlist(values)), nrow(table), dimnames = list(NULL, names))
}

numbered_columns <- function(table, stem) {
  found <- grep(
    paste0("^", stem, "[0-9]+$"),
    confound_key(names(table)),
    value = TRUE
  )
  names(table)[match(
    found[order(as.double(sub(stem, "", found)))],
    confound_key(names(table))
  )]
}

motion_parameters <- function(table, purpose) {
  # Regression needs neither their order nor their units.
  unnamed <- is_unnamed(table) && ncol(table) == 6
  confound_columns(
    table,
    if (unnamed) names(table) else motion_columns,
    purpose
  )
}

# Each takes a table, words for its errors, and whether a drift is left to
# model.
strategies <- list(
  motion6 = \(table, purpose, drifts) motion_parameters(table, purpose),
  motion24 = function(table, purpose, drifts) {
    motion <- motion_parameters(table, purpose)
    suffixes <- c("", "_derivative1", "_power2", "_derivative1_power2")
    names <- c(outer(colnames(motion), suffixes, paste0))
    if (has_confounds(table, names)) {
      return(confound_columns(table, names, purpose))
    }
    steps <- rbind(0, diff(motion))
    `colnames<-`(cbind(motion, steps, motion^2, steps^2), names)
  },
  tissue = \(table, purpose, drifts) {
    confound_columns(table, c("white_matter", "csf"), purpose)
  },
  global = \(table, purpose, drifts) {
    confound_columns(table, "global_signal", purpose)
  },
  # fMRIPrep finds these after a high-pass, so its cosines must go with them.
  acompcor = function(table, purpose, drifts) {
    cosines <- numbered_columns(table, "cosine")
    if (length(cosines) == 0 && drifts) {
      cosines <- "cosine00"
    }
    cosines <- confound_columns(table, cosines, purpose)
    components <- utils::head(combined_compcor(table, purpose), 6)
    cbind(confound_columns(table, components, purpose), cosines)
  }
)

chosen_confounds <- function(table, wanted, drifts) {
  columns <- lapply(wanted, function(name) {
    purpose <- paste0('`confounds = "', name, '"`')
    strategy <- strategies[[fold_case(name)]]
    if (is.null(strategy)) {
      confound_columns(table, name, purpose)
    } else {
      strategy(table, purpose, drifts)
    }
  })
  columns <- do.call(cbind, columns)
  columns[, !duplicated(colnames(columns)), drop = FALSE]
}

non_steady_volumes <- function(table) {
  flags <- confound_columns(
    table,
    numbered_columns(table, "nonsteadystateoutlier"),
    "Finding non-steady volumes"
  )
  which(rowSums(flags != 0, na.rm = TRUE) > 0)
}
