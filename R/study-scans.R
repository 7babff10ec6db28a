# No scan may count twice.

# `runs` has the identity and the `path`. Subjects that the user `named` may have
# files of one name in different folders.
require_distinct_scans <- function(runs, named, numbered) {
  paths <- runs$path
  if (sum(!is.na(paths)) < 2) {
    return(invisible())
  }
  scan <- row_keys(runs[setdiff(names(runs), c("path", within_scan, "rec"))])
  # Other spaces, formats, echoes and prefixes are versions of one scan.
  names <- sub("^.*?(?=sub-)", "", basename(without_suffix(paths)), perl = TRUE)
  stems <- gsub(
    "_(space|cohort|res|den|desc|variant|echo|part|rec)-[[:alnum:]+]+|\\.dtseries$",
    "",
    names
  )
  is_bids <- grepl("^sub-", names)
  files <- ifelse(is_bids, stems, without_suffix(paths))
  keys <- row_keys(list(
    scan,
    files,
    ifelse(is_bids & !named, "", dirname(paths))
  ))
  twins <- paths[
    !is.na(paths) & keys %in% keys[duplicated(keys) & !is.na(paths)][1]
  ]
  if (length(twins) > 0) {
    abort_input(c(
      "{.file {twins}} may be the same scan, which would count twice.",
      i = "Remove one. If they are different scans, give a table of runs that
           tells them apart by {.field subject}, {.field session} or {.field run}."
    ))
  }
  whole <- if (!numbered) paths[is_concatenation(paths)]
  if (length(whole) > 0) {
    abort_input(c(
      "{.file {whole[1]}} is XCP-D's concatenation of runs that are given too.",
      i = "Remove it, or use {.fn find_runs}."
    ))
  }
  repeated <- unique(paths[duplicated(paths) & !is.na(paths)])
  if (length(repeated) > 0) {
    inform_user(c(
      `!` = "{.file {repeated}} {?is/are} given as more than one run."
    ))
  }
}

# With --combine-runs, XCP-D writes a task's runs and also all of them end to
# end, under their name without `run` and `dir`.
is_concatenation <- function(paths) {
  whole <- gsub("_(run|dir)-[[:alnum:]+]+", "", paths)
  is_xcpd_run(paths) & paths %in% whole[whole != paths]
}
