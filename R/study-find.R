#' Find the runs in a derivatives folder
#'
#' Lists the preprocessed runs of an fMRIPrep or BIDS derivatives folder, with
#' their brain masks, sidecars and confound tables. It knows fMRIPrep's file
#' names from before version 1.2 too.
#'
#' A subject may have several sessions, runs, acquisitions (`acq`) and phase
#' directions (`dir`). Any other entity, such as the task, the space or the
#' resolution, must be narrowed to one value, or the error lists those found.
#' Where there are runs with `desc-preproc`, others are ignored unless `desc`
#' asks for them.
#'
#' @param dir The folder that holds the `sub-*` folders.
#' @param task,space,... Values of any entities to keep, such as `res = 2`,
#'   `subject = c("01", "02")` or `session = "pre"`. `NA` keeps the files that
#'   lack the entity, so `space = NA` is the native space. `format` chooses
#'   between `"nifti"` and `"cifti"`. For the phase direction use `direction`.
#' @return A data frame for [fmri_study()], with a row for each run: `path`,
#'   `subject`, `session`, `task`, `run`, and the paths of its `confounds`,
#'   `mask` and `sidecar`, or `NA`.
#' @export
#' @examples
#' folder <- tempfile()
#' func <- file.path(folder, "sub-01", "func")
#' dir.create(func, recursive = TRUE)
#' names <- paste0("sub-01_task-", c("rest", "faces"), "_desc-preproc_bold.nii")
#' file.create(file.path(func, names))
#' find_runs(folder, task = "rest")[c("subject", "task")]
find_runs <- function(dir, task = NULL, space = NULL, ...) {
  folder <- normalizePath(check_path(dir, "dir"), "/", mustWork = FALSE)
  filters <- entity_filters(c(list(task = task, space = space), list(...)))
  files <- bids_files(folder)
  runs <- files[files$kind == "bold", , drop = FALSE]
  if (nrow(runs) == 0) {
    abort_input(c(
      "There are no runs in {.file {dir}}.",
      i = "Give the folder that holds {.file sub-*/func/*_bold.nii.gz}."
    ))
  }
  for (entity in names(filters)) {
    runs <- keep_matching(runs, entity, filters[[entity]])
  }
  if (is.null(filters$desc) && "preproc" %in% runs[["desc"]]) {
    # Surface runs have no `desc`.
    runs <- runs[
      runs$desc %in% "preproc" | runs$format == "cifti",
      ,
      drop = FALSE
    ]
  }
  require_one_kind(runs, filters)
  entity <- \(name) runs[[name]] %||% NA_character_
  label <- \(name) {
    ifelse(is.na(entity(name)), NA_character_, paste0(name, "-", entity(name)))
  }
  new_table(
    path = runs$path,
    subject = label("sub"),
    session = label("ses"),
    task = entity("task"),
    run = entity("run"),
    confounds = companions(runs, files, "confounds"),
    mask = ifelse(
      runs$format == "cifti",
      NA_character_,
      companions(runs, files, "mask", c("space", "cohort", "res"))
    ),
    sidecar = companions(runs, timing_files(files), "sidecar")
  )
}

entity_filters <- function(filters) {
  filters <- filters[lengths(filters) > 0]
  if (!all(nzchar(names(filters)), vapply(filters, is.atomic, NA))) {
    abort_input("Give entities by name, with their values: {.code run = 1}.")
  }
  long <- c(
    subject = "sub",
    session = "ses",
    resolution = "res",
    density = "den",
    direction = "dir",
    acquisition = "acq"
  )
  aliased <- names(filters) %in% names(long)
  names(filters)[aliased] <- long[names(filters)[aliased]]
  filters
}

# What each kind of file ends in. Old names have "_bold" in the middle.
bids_suffixes <- c(
  bold = "_(bold|preproc)\\.nii(\\.gz)?$|_bold(_.*)?\\.dtseries\\.nii$",
  mask = "(_desc-brain_mask|_brainmask)\\.nii(\\.gz)?$",
  confounds = "(_desc-confounds_(timeseries|regressors)|_confounds)\\.tsv$",
  sidecar = "(^|_)bold(\\.dtseries)?\\.json$"
)

file_columns <- c("path", "kind", "format")

# A row for each file, with a column for each entity.
bids_files <- function(folder) {
  inside <- \(folders, pattern) dir(folders, pattern, full.names = TRUE)
  subjects <- inside(folder, "^sub-")
  levels <- c(subjects, inside(subjects, "^ses-"))
  paths <- inside(
    c(folder, levels, file.path(levels, "func")),
    paste(bids_suffixes, collapse = "|")
  )
  # Leading zeros put run 2 before run 10.
  padded <- gsub(
    "0*([0-9]{9})",
    "\\1",
    gsub("([0-9]+)", "00000000\\1", basename(paths))
  )
  paths <- paths[order(padded, method = "radix")]
  kind <- character(length(paths))
  for (name in names(bids_suffixes)) {
    kind[grepl(bids_suffixes[[name]], basename(paths))] <- name
  }
  pairs <- regmatches(
    basename(paths),
    gregexpr("[[:alnum:]]+-[[:alnum:]+]+", basename(paths))
  )
  keys <- sub("^variant$", "desc", sub("-.*", "", unlist(pairs)))
  entities <- lapply(
    rlang::set_names(union(c("sub", "desc"), keys)),
    function(key) {
      values <- rep(NA_character_, length(paths))
      values[rep(seq_along(paths), lengths(pairs))[keys == key]] <- sub(
        ".*-",
        "",
        unlist(pairs)[keys == key]
      )
      values
    }
  )
  old <- is.na(entities$desc) & grepl("_preproc\\.nii", basename(paths))
  entities$desc[old] <- "preproc"
  entities$desc[kind %in% c("mask", "confounds")] <- NA
  format <- ifelse(endsWith(paths, ".dtseries.nii"), "cifti", "nifti")
  files <- list2DF(c(
    list(path = paths, kind = kind, format = format),
    entities[!names(entities) %in% file_columns]
  ))
  files[!is.na(files$sub) | files$kind == "sidecar", , drop = FALSE]
}

keep_matching <- function(runs, entity, wanted) {
  values <- runs[[entity]] %||% rep(NA_character_, nrow(runs))
  keys <- canonical_id(sub(paste0("^", entity, "-"), "", as_id(wanted)))
  absent <- wanted[!keys %in% canonical_id(values)]
  if (length(absent) > 0) {
    abort_input(c(
      "No run has {.field {entity}} {.or {.val {absent}}}.",
      i = "Found: {.val {unique(values)}}."
    ))
  }
  runs[canonical_id(values) %in% keys, , drop = FALSE]
}

# Runs that differ in these are different scans. Otherwise they are versions of
# one scan, or scans of another task.
scan_entities <- c("sub", "ses", "run", "acq", "dir", "ce")

require_one_kind <- function(runs, filters) {
  fixed <- setdiff(
    names(runs),
    c("path", "kind", scan_entities, intersect("task", names(filters)))
  )
  values <- Filter(\(found) length(found) > 1, lapply(runs[fixed], unique))
  if (length(values) > 0) {
    choices <- sprintf(
      "{.field {names(values)[%1$d]}}: {.val {values[[%1$d]]}}",
      seq_along(values)
    )
    abort_input(c(
      "Several kinds of run match. Choose one value of each:",
      stats::setNames(choices, rep("*", length(choices)))
    ))
  }
  keys <- row_keys(runs[setdiff(names(runs), "path")])
  twins <- runs$path[
    keys == keys[duplicated(keys)][1] & anyDuplicated(keys) > 0
  ]
  if (length(twins) > 0) {
    abort_input("{.file {twins}} are the same run. Remove one.")
  }
}

# By BIDS's inheritance, a sidecar that does not state the timing leaves it to a
# more general one.
timing_files <- function(files) {
  is_silent <- function(path) {
    fields <- sidecar_or_error(path)
    !rlang::is_error(fields) && !any(timing_keys %in% names(fields))
  }
  sidecars <- files[files$kind == "sidecar", , drop = FALSE]
  sidecars[!vapply(sidecars$path, is_silent, NA), , drop = FALSE]
}

# For each run, the file of that kind with the most entities, all of which the
# run has too. It must have the run's `shared` ones.
companions <- function(runs, files, kind, shared = character()) {
  entities <- setdiff(names(files), file_columns)
  files <- files[files$kind == kind, , drop = FALSE]
  values <- t(as.matrix(files[entities]))
  wanted <- as.matrix(runs[entities])
  by_subject <- split(seq_len(nrow(files)), files$sub)
  general <- which(is.na(files$sub))
  vapply(
    seq_len(nrow(runs)),
    function(i) {
      near <- c(by_subject[[runs$sub[i]]], general)
      own <- values[, near, drop = FALSE]
      fits <- (own == wanted[i, ]) %in%
        TRUE |
        (is.na(own) & !(entities %in% shared & !is.na(wanted[i, ])))
      scores <- ifelse(colSums(!fits) == 0, colSums(!is.na(own)), NA)
      c(files$path[near[which.max(scores)]], NA_character_)[1]
    },
    ""
  )
}
