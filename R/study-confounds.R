# A run's confounds table, and the columns that strategies take from it.

# One spelling for the old and new names of fMRIPrep's columns.
confound_key <- function(names) {
  keys <- tolower(gsub("_", "", names, fixed = TRUE))
  sub("^([xyz])$", "trans\\1", keys)
}

motion_columns <- c(outer(c("x", "y", "z"), c("trans_", "rot_"), \(a, b) {
  paste0(b, a)
}))

# A data frame of `n_volumes` rows, with a `label` and perhaps a `path`.
read_confounds <- function(input, source) {
  label <- paste("the confounds of", source$label)
  if (rlang::is_string(input)) {
    path <- path.expand(input)
    table <- read_table(path, header = "auto")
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

# A motion file has no header. Only its name tells which columns are rotations,
# and in which unit.
with_motion_names <- function(table, path) {
  if (
    !identical(names(table), paste0("V", 1:6)) ||
      !all(vapply(table, is.numeric, NA))
  ) {
    return(table)
  }
  if (grepl("^rp_", basename(path))) {
    stats::setNames(table, motion_columns) # SPM
  } else if (has_suffix(path, "\\.par$")) {
    stats::setNames(table[c(4:6, 1:3)], motion_columns) # FSL
  } else if (has_suffix(path, "\\.1D$")) {
    radians <- table[1:3] * pi / 180 # AFNI
    stats::setNames(cbind(table[4:6], radians), motion_columns)
  } else {
    table
  }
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
      i = "The strategies are {.val {names(strategies)}}."
    ))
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
  unnamed <- identical(names(table), paste0("V", 1:6))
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
    or_first <- \(names, first) if (length(names) > 0) names else first
    components <- or_first(
      utils::head(combined_compcor(table), 6),
      "a_comp_cor_00"
    )
    cosines <- or_first(
      numbered_columns(table, "cosine"),
      if (drifts) "cosine00"
    )
    confound_columns(table, c(components, cosines), purpose)
  }
)

# Some versions number the components of three masks in one series, and only the
# sidecar tells them apart.
combined_compcor <- function(table) {
  names <- numbered_columns(table, "acompcor")
  path <- attr(table, "path")
  sidecar <- if (!is.null(path)) sub("\\.tsv$", ".json", path)
  if (is.null(path) || sidecar == path || !file.exists(sidecar)) {
    return(names)
  }
  fields <- read_sidecar(sidecar)
  masks <- lapply(fields[names], \(field) if (is.list(field)) field[["Mask"]])
  names[vapply(masks, \(mask) is.null(mask) || identical(mask, "combined"), NA)]
}

chosen_confounds <- function(table, wanted, drifts) {
  columns <- lapply(wanted, function(name) {
    purpose <- paste0('`confounds = "', name, '"`')
    strategy <- strategies[[tolower(name)]]
    if (is.null(strategy)) {
      confound_columns(table, name, purpose)
    } else {
      strategy(table, purpose, drifts)
    }
  })
  columns <- do.call(cbind, columns)
  columns[, !duplicated(colnames(columns)), drop = FALSE]
}

# In millimetres, with rotations on a sphere of 50 mm (Power et al. 2012). NULL
# if the table does not tell.
framewise_displacement <- function(table) {
  if (has_confounds(table, "framewise_displacement")) {
    return(c(confound_columns(table, "framewise_displacement")))
  }
  if (has_confounds(table, motion_columns)) {
    steps <- abs(diff(confound_columns(table, motion_columns)))
    c(NA, steps %*% rep(c(1, 50), each = 3))
  }
}

non_steady_volumes <- function(table) {
  flags <- confound_columns(
    table,
    numbered_columns(table, "nonsteadystateoutlier")
  )
  which(rowSums(flags != 0, na.rm = TRUE) > 0)
}
