#' Find the runs in a derivatives folder
#'
#' Lists the preprocessed runs of an fMRIPrep or BIDS derivatives folder, with
#' their brain masks, sidecars and confound tables. It knows fMRIPrep's file
#' names from before version 1.2 too.
#'
#' A subject may have several sessions, runs, acquisitions (`acq`) and phase
#' directions (`dir`). Any other entity, such as the task, the space or the
#' resolution, must be narrowed to one value, or the error lists those found.
#' Where there are runs with `desc-preproc`, or XCP-D's `desc-denoised`, others
#' are ignored unless `desc` asks for them. XCP-D's concatenations are left out
#' where their runs are listed.
#'
#' A run gets only the confounds and the mask of its own scan, and else `NA`.
#' Sidecars and events are inherited as BIDS specifies. Events are also looked
#' for in the raw dataset: around a `derivatives` folder, in `sourcedata/raw`,
#' or where `dataset_description.json` links to it.
#'
#' GIFTI runs are listed with `format = "gifti"`, or where no other run matches.
#' A run's `hemi-L` and `hemi-R` files share a row, and one without the other is
#' an error. `hemi = "L"` keeps one hemisphere.
#'
#' Region series, `*_timeseries.tsv` and their like, are listed with
#' `format = "table"`, or where no image matches, as with XCP-D's
#' `seg = "Gordon"`. They may also lie in `dir` itself.
#'
#' @param dir The folder that holds the `sub-*` folders.
#' @param task,space,... Values of any entities to keep, such as `res = 2`,
#'   `subject = c("01", "02")` or `session = "pre"`. `NA` keeps the files that
#'   lack the entity, so `space = NA` is the native space. `format` chooses
#'   between `"nifti"`, `"cifti"`, `"gifti"`, `"table"` and `"ptseries"`. For
#'   the phase direction use `direction`.
#' @param raw The folder of the raw dataset, if it lies elsewhere.
#' @return A data frame for [fmri_study()], with a row for each run: `path`,
#'   `subject`, `session`, `task`, `run`, and the paths of its `confounds`,
#'   `mask` and `sidecar`, or `NA`. For GIFTI pairs `path` is the left
#'   hemisphere, and a further column, `path_right`, the right one. If any run
#'   has `events`, that column gives them to [fit_task()].
#' @export
#' @examples
#' folder <- tempfile()
#' func <- file.path(folder, "sub-01", "func")
#' dir.create(func, recursive = TRUE)
#' names <- paste0("sub-01_task-", c("rest", "faces"), "_desc-preproc_bold.nii")
#' file.create(file.path(func, names))
#' find_runs(folder, task = "rest")[c("subject", "task")]
find_runs <- function(dir, task = NULL, space = NULL, ..., raw = NULL) {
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
  runs <- without_spare_formats(runs, filters)
  for (entity in names(filters)) {
    runs <- keep_matching(runs, entity, filters[[entity]])
  }
  if (is.null(filters$desc)) {
    runs <- main_versions(runs)
  }
  whole <- is_concatenation(runs$path)
  if (any(whole)) {
    inform_user(c(
      i = "Left out {sum(whole)} of XCP-D's concatenations, such as
           {.file {basename(runs$path[whole][1])}}, whose runs are listed."
    ))
    runs <- runs[!whole, , drop = FALSE]
  }
  require_one_kind(runs, filters)
  runs <- one_row_for_each_pair(runs)
  entity <- \(name) runs[[name]] %||% NA_character_
  label <- \(name) {
    ifelse(is.na(entity(name)), NA_character_, paste0(name, "-", entity(name)))
  }
  table <- new_table(
    path = runs$path,
    subject = label("sub"),
    session = label("ses"),
    task = entity("task"),
    run = entity("run"),
    confounds = run_confounds_files(runs, files),
    mask = if (runs$format[1] == "nifti") {
      run_masks(runs, files)
    } else {
      NA_character_
    },
    sidecar = run_sidecars(runs, files)
  )
  table$path_right <- runs[["path_right"]]
  events <- run_events_files(runs, files, folder, raw)
  table$events <- if (!all(is.na(events))) events
  table
}

# Pipelines write these beside their main outputs. Each counts if it is asked
# for, or if nothing before it matches.
spare_formats <- c("gifti", "table", "ptseries")

without_spare_formats <- function(runs, filters) {
  if (!is.null(filters[["format"]])) {
    return(runs)
  }
  matches <- Map(has_entity, list(runs), names(filters), filters)
  ranks <- match(runs$format, spare_formats, 0)
  matching <- ranks[Reduce(`&`, matches, rep(TRUE, nrow(runs)))]
  if (length(matching) > 0) runs[ranks == min(matching), ] else runs
}

# The left hemispheres' rows with their `path_right`, if there are both.
one_row_for_each_pair <- function(runs) {
  if (runs$format[1] != "gifti" || length(unique(runs$hemi)) == 1) {
    return(runs)
  }
  sides <- word_structure(runs$hemi)
  scans <- row_keys(runs[setdiff(names(runs), c("path", "hemi"))])
  partners <- find_partners(sides, list(scans))
  if (anyNA(partners)) {
    abort_partnerless(runs$path[is.na(partners)][1])
  }
  runs$path_right <- runs$path[partners]
  runs[sides == "CORTEX_LEFT", , drop = FALSE]
}

# A pipeline's main output, where it also wrote others.
main_versions <- function(runs) {
  for (desc in c("preproc", "denoised")) {
    if (desc %in% runs$desc) {
      # fMRIPrep's surface runs have no `desc`.
      is_plain <- runs$format != "nifti" & is.na(runs$desc)
      return(runs[runs$desc %in% desc | is_plain, , drop = FALSE])
    }
  }
  runs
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
  bold = paste(
    "_(bold|preproc)\\.nii(\\.gz)?$",
    "_bold(_.*)?\\.dtseries\\.nii$",
    "_(bold([_.].*)?|space-[^_]*_hemi-[LR])\\.func\\.gii(\\.gz)?$",
    "_timeseries\\.(tsv|csv|1D|ptseries\\.nii)$",
    "_bold\\.ptseries\\.nii$",
    sep = "|"
  ),
  mask = "(_desc-brain_mask|_brainmask)\\.nii(\\.gz)?$",
  confounds = "(_desc-confounds_(timeseries|regressors)|_confounds)\\.tsv$",
  events = "(^|_)task-.*_events\\.tsv$",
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
  paths <- paths[order(natural_keys(basename(paths)), method = "radix")]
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
    rlang::set_names(union(c("sub", "desc", "hemi"), keys)),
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
  format[has_suffix(paths, series_suffix)] <- "table"
  format[endsWith(paths, ".ptseries.nii")] <- "ptseries"
  is_gifti <- has_suffix(paths, gifti_suffix)
  format[is_gifti] <- "gifti"
  # Old names end in ".L.func.gii".
  sides <- match(named_structure(paths[is_gifti]), hemispheres)
  entities$hemi[is_gifti] <- c("L", "R")[sides]
  files <- list2DF(c(
    list(path = paths, kind = kind, format = format),
    entities[!names(entities) %in% file_columns]
  ))
  # A session may stand only in its folder's name.
  sessions <- path_identity(paths)[["session"]]
  if (!is.null(sessions)) {
    files$ses <- sub("^ses-", "", sessions)
  }
  files[
    !is.na(files$sub) | files$kind %in% c("sidecar", "events"),
    ,
    drop = FALSE
  ]
}

entity_values <- function(runs, entity) {
  runs[[entity]] %||% rep(NA_character_, nrow(runs))
}

wanted_ids <- function(entity, wanted) {
  canonical_id(sub(paste0("^", entity, "-"), "", as_id(wanted)))
}

has_entity <- function(runs, entity, wanted) {
  canonical_id(entity_values(runs, entity)) %in% wanted_ids(entity, wanted)
}

keep_matching <- function(runs, entity, wanted) {
  values <- entity_values(runs, entity)
  absent <- wanted[!wanted_ids(entity, wanted) %in% canonical_id(values)]
  if (length(absent) > 0) {
    abort_input(c(
      "No run has {.field {entity}} {.or {.val {absent}}}.",
      i = "Found: {.val {unique(values)}}."
    ))
  }
  runs[has_entity(runs, entity, wanted), , drop = FALSE]
}

# Runs that differ in these are different scans. Otherwise they are versions of
# one scan, or scans of another task.
scan_entities <- c("sub", "ses", "run", "acq", "dir", "ce")

require_one_kind <- function(runs, filters) {
  fixed <- setdiff(
    names(runs),
    c("path", "kind", "hemi", scan_entities, intersect("task", names(filters)))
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

# For each run, the paths of the files of that `kind` that fit it. `entities`
# are the ones that count. The other arguments are pair_identities()'s.
companions <- function(runs, files, kind, entities, ...) {
  files <- files[files$kind == kind, , drop = FALSE]
  identity <- function(table) {
    table <- table[intersect(entities, names(table))]
    stats::setNames(table, sub("^sub$", "subject", names(table)))
  }
  fits <- pair_identities(identity(runs), identity(files), ...)
  lapply(fits, \(rows) files$path[rows])
}

# fMRIPrep 20.2 renamed its table, so a rerun leaves the old one beside the new.
# The image was overwritten, and goes with the new.
run_confounds_files <- function(runs, files) {
  fits <- companions(
    runs,
    files,
    "confounds",
    entity_keys,
    within_scan,
    within_scan
  )
  age <- \(paths) {
    grepl("_confounds\\.tsv$", paths) + !grepl("timeseries\\.tsv$", paths)
  }
  vapply(
    fits,
    \(paths) only_file(paths[age(paths) == min(age(paths), Inf)]),
    ""
  )
}

run_masks <- function(runs, files) {
  entities <- c(entity_keys, "space", "cohort", "res")
  vapply(
    companions(runs, files, "mask", entities, within_scan, within_scan),
    only_file,
    ""
  )
}

only_file <- function(paths) {
  if (length(paths) > 1) {
    abort_input(
      "{.file {paths}} fit the same run. Remove the ones that are stale."
    )
  }
  c(paths, NA_character_)[1]
}

# By BIDS's inheritance the sidecar in the lowest folder wins, and within a
# folder the one with the most entities. One that does not state the timing
# leaves it to the next.
run_sidecars <- function(runs, files) {
  entities <- setdiff(names(files), file_columns)
  fits <- companions(
    runs,
    files,
    "sidecar",
    entities,
    c("subject", entities),
    best = FALSE
  )
  is_silent <- vapply(
    unique(as.character(unlist(fits))),
    function(path) {
      fields <- sidecar_or_error(path)
      !rlang::is_error(fields) && !any(timing_keys %in% names(fields))
    },
    NA
  )
  winner <- function(paths, run) {
    paths <- paths[
      !is_silent[paths] & startsWith(run, paste0(dirname(paths), "/"))
    ]
    n_entities <- nchar(gsub("[^-]", "", basename(paths)))
    c(paths[order(-nchar(dirname(paths)), -n_entities)], NA_character_)[1]
  }
  unlist(Map(winner, fits, runs$path), use.names = FALSE)
}
