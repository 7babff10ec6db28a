# No scan may count twice.

# `runs` has the identity and the `path`. Subjects that the user `named` may
# have files of one name in different folders. Of one scan there may be many
# maps, such as its contrasts, but only one series.
require_distinct_scans <- function(runs, named, are_maps = FALSE) {
  runs <- runs[!is.na(runs$path), , drop = FALSE]
  paths <- runs$path
  if (length(paths) < 2) {
    return(invisible())
  }
  scans <- runs[setdiff(names(runs), c("path", within_scan, "rec"))]
  keys <- row_keys(c(scans, list(scan_names(paths, named, are_maps))))
  twins <- paths[keys %in% keys[duplicated(keys)][1]]
  # Whoever they are given to, x.hdr and x.img are one image.
  stems <- without_suffix(unique(paths))
  twins <- c(twins, unique(paths)[stems %in% stems[duplicated(stems)][1]])
  if (length(twins) > 0) {
    abort_input(c(
      "{.file {unique(twins)}} may be the same scan, which would count twice.",
      i = "Remove one. If they are different scans, give a table that tells them
           apart by {.field subject}, {.field session} or {.field run}."
    ))
  }
  whole <- paths[is_concatenation(paths)]
  if (length(whole) > 0) {
    abort_input(c(
      "{.file {whole[1]}} is XCP-D's concatenation of runs that are given too.",
      i = "Remove it, or use {.fn find_runs}."
    ))
  }
  repeated <- unique(paths[duplicated(paths)])
  if (length(repeated) > 0) {
    inform_user(c(
      `!` = "{.file {repeated}} {?is/are} given as more than one run."
    ))
  }
}

# What is left of each path without the parts that tell versions of one scan
# apart: its space, format and echo, a program's prefix, and the project's
# folder.
scan_names <- function(paths, named, are_maps) {
  paths <- without_suffix(hcp_as_bids(paths))
  from_subject <- \(text) sub("^.*?(?=sub-)", "", text, perl = TRUE)
  names <- from_subject(basename(paths))
  below <- sub("^.*/(?=sub-)", "", paths, perl = TRUE)
  versions <- paste0(
    "_(space|cohort|res|den|seg|atlas|variant|echo|part|rec",
    if (!are_maps) "|desc",
    ")-[[:alnum:]+]+|\\.dtseries$"
  )
  own <- ifelse(startsWith(names, "sub-"), gsub(versions, "", names), below)
  # With a task, the entities are the whole of a BIDS scan's name.
  own[!are_maps & grepl("^sub-.*[_/]task-", own)] <- ""
  if (named) paste(dirname(paths), own) else own
}

# With --combine-runs, XCP-D writes a task's runs and also all of them end to
# end, under their name without `run` and `dir`.
is_concatenation <- function(paths) {
  whole <- gsub("_(run|dir)-[[:alnum:]+]+", "", paths)
  is_xcpd_run(paths) & paths %in% whole[whole != paths]
}
