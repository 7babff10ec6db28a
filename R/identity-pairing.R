#' Whose run is it?
#'
#' Runs, images, confounds, masks, events and participants' rows are paired by
#' who and what they are. Where that can't be known, the error says what is
#' missing.
#'
#' @section Identity:
#' A file's BIDS entities (`sub`, `ses`, `task`, `acq`, `ce`, `rec`, `dir`,
#' `run`, `echo` and `part`) count in its name, also behind a prefix such as
#' SPM's, and in its folders. The Human Connectome Project's folders give the
#' subject, task and phase direction. Names in a list, and columns in a table of
#' runs, overrule the path. `sub-01`, `01` and `1` are one ID. An entity that
#' only some files have counts for those.
#'
#' Paths without `sub-` may hold the IDs of a table that is given with them, as
#' `1042/rest.nii` does. A message shows the first of such pairs. Otherwise each
#' run is a subject, and they are numbered in order.
#'
#' Two files that may be one scan are refused: the same entities in two spaces,
#' formats, echoes or folders, or XCP-D's concatenation beside its runs.
#'
#' @section Tables of participants:
#' The IDs are in `participant_id` or `subject`, in the row names, or in any
#' column that holds them. Sessions are found likewise. Rows may be in any
#' order, and there may be more.
#'
#' Rows go by position only where one side has no IDs at all, and a message then
#' shows the first pairs. Our own numbers are no IDs, so for runs that have
#' none a table with IDs is refused, unless those only count its rows. A study
#' or a result with IDs always needs a table with IDs.
#'
#' @section Confounds and events:
#' Each run gets the file, or the named item, that shares most of its entities
#' and contradicts none. An events file with fewer entities serves every run
#' that has them, as in BIDS, unless it is another scan's own. Files that
#' entities do not tell apart are paired by the other words and numbers in their
#' paths or by their folders, and failing that by position, with a message.
#' @name neuroica-pairing
NULL

# Which of some files or rows belong to each run. pair_identities() is the one
# rule, and the rest says what users' lists and tables offer to it.

# For each row of `wanted`, the rows of `offered` that fit it best: none, one,
# or several that are tied. Two rows fit if each entity is equal, or one side
# may lack it. `offered_may_lack` lets one file serve many runs, as in BIDS's
# inheritance, and `wanted_may_lack` is for what the runs do not record. A fit
# is better the more entities are equal. Without `best`, all that fit are given.
pair_identities <- function(
  wanted,
  offered,
  offered_may_lack = character(),
  wanted_may_lack = character(),
  best = TRUE
) {
  column <- \(table, name) canonical_id(table[[name]] %||% rep(NA, nrow(table)))
  pairs <- candidate_pairs(
    column(wanted, "subject"),
    column(offered, "subject")
  )
  score <- numeric(nrow(pairs))
  for (name in union(names(wanted), names(offered))) {
    ours <- column(wanted, name)[pairs[, 1]]
    theirs <- column(offered, name)[pairs[, 2]]
    equal <- (ours == theirs) %in% TRUE | (is.na(ours) & is.na(theirs))
    fits <- equal |
      (is.na(theirs) & name %in% offered_may_lack) |
      (is.na(ours) & name %in% wanted_may_lack)
    score <- (score + equal)[fits]
    pairs <- pairs[fits, , drop = FALSE]
  }
  if (best && anyDuplicated(pairs[, 1])) {
    pairs <- pairs[
      score == stats::ave(score, pairs[, 1], FUN = max),
      ,
      drop = FALSE
    ]
  }
  unname(split(pairs[, 2], factor(pairs[, 1], seq_len(nrow(wanted)))))
}

# The pairs of rows that are not two different subjects'. Trying all pairs would
# be quadratic in the size of the study.
candidate_pairs <- function(wanted, offered) {
  levels <- unique(offered[!is.na(offered)])
  own <- split(seq_along(offered), factor(offered, levels))[match(
    wanted,
    levels
  )]
  own[is.na(wanted)] <- list(which(!is.na(offered)))
  general <- which(is.na(offered))
  if (length(general) > 0) {
    own <- lapply(own, \(rows) sort(c(rows, general)))
  }
  cbind(
    rep(seq_along(wanted), lengths(own)),
    c(integer(), unlist(own, use.names = FALSE))
  )
}

# The identity of runs. Subjects that we `numbered` have none: a number that we
# made up must never meet a real ID.
run_identity <- function(runs, numbered) {
  new_identity(runs[!(numbered & names(runs) == "subject")], nrow(runs))
}

# Lists --------------------------------------------------------------------

# The user's table or path for each run. `excluded` are the runs that the study
# was given and left out, and `shared` lets one item serve several runs.
for_each_run <- function(
  x,
  runs,
  numbered,
  arg,
  shared = FALSE,
  excluded = NULL
) {
  items <- if (is.data.frame(x)) list(x) else as.list(x)
  given <- with_excluded(runs, excluded)
  wanted <- run_identity(runs, numbered)
  paths <- vapply(
    items,
    \(x) if (rlang::is_string(x)) x else NA_character_,
    "",
    USE.NAMES = FALSE
  )
  offered <- item_identity(names(items), paths, wanted)
  if (numbered) {
    require_numbers_in_order(names(items), arg)
  }
  names(paths) <- names(items)
  if (is.null(offered)) {
    fits <- rep(list(seq_along(items)), nrow(runs))
  } else {
    unrecorded <- c(setdiff(names(offered), names(wanted)), within_scan)
    fits <- pair_identities(wanted, offered, names(entity_keys), unrecorded)
  }
  lone <- match(0, lengths(fits))
  if (!is.na(lone) && length(items) > 0) {
    abort_input(c(
      "By their names, none of the {.arg {arg}} belongs to run {lone}, of
       subject {.val {runs$subject[lone]}}.",
      i = if (shared && length(items) == 1) {
        "To use one table for all the runs, give it as a data frame."
      }
    ))
  }
  chosen <- integer(nrow(runs))
  for (tied in split(seq_along(fits), renumber(fits))) {
    own <- fits[[tied[1]]]
    chosen[tied] <- if (length(own) == 1 && (shared || length(tied) == 1)) {
      own
    } else {
      own[among_tied(runs, tied, given, paths[own], arg, numbered)]
    }
  }
  if (!is.null(offered)) {
    require_not_borrowed(
      wanted,
      offered[chosen, , drop = FALSE],
      run_identity(given, numbered),
      arg,
      run_names(runs)
    )
  }
  items[chosen]
}

# Names such as "2" and "1" may mean the numbers that we gave the subjects, or
# IDs that the runs lack.
require_numbers_in_order <- function(names, arg) {
  numbers <- suppressWarnings(as.double(canonical_id(names)))
  if (!anyNA(numbers) && is.unsorted(numbers)) {
    abort_input(c(
      "The runs have no IDs, and the names of {.arg {arg}} are not in order, so
       it is unknown whose run is whose.",
      i = "Name the runs by their subjects' IDs."
    ))
  }
}

# All the runs that a study was given, in their order. `kept` is NA for those
# that it left out.
with_excluded <- function(runs, excluded) {
  runs$kept <- seq_len(nrow(runs))
  if (NROW(excluded) == 0) {
    return(runs)
  }
  excluded$kept <- NA
  places <- c(
    setdiff(seq_len(nrow(runs) + nrow(excluded)), excluded$position),
    excluded$position
  )
  stack_rows(list(runs, excluded))[order(places), , drop = FALSE]
}

# What the items' names and paths say of the entities that the runs have, or
# NULL if that is nothing.
item_identity <- function(names, paths, wanted) {
  offered <- path_identity(paths)
  # sapply() names its results by their inputs, which are no IDs.
  if (any(canonical_id(names) %in% canonical_id(wanted[["subject"]]))) {
    offered <- joined_identity(new_identity(list(subject = names)), offered)
  } else if (any(!is.na(name_entity(names, "sub")) & !is.na(names))) {
    offered <- joined_identity(offered, path_identity(names))
  } else if (is.null(offered[["subject"]]) && !is.null(wanted[["subject"]])) {
    # Numbers in the names of a few files that all subjects share count runs.
    if (is.null(offered[["run"]]) && length(paths) >= nrow(wanted)) {
      found <- list(subject = ids_in_paths(paths, wanted$subject))
      offered <- joined_identity(offered, new_identity(found, length(paths)))
    }
  }
  if (any(names(offered) %in% names(wanted))) offered
}

# For `tied` runs that BIDS's entities do not tell apart, which of the `paths`
# is each one's: by the rest of their names, by their folders, or else by their
# order.
among_tied <- function(runs, tied, given, paths, arg, numbered) {
  if (length(tied) > 1 && !anyNA(c(paths, runs$path[tied]))) {
    ours <- path_signatures(runs$path[tied])
    theirs <- path_signatures(paths)
    if (
      all(ours %in% theirs) && !anyDuplicated(ours) && !anyDuplicated(theirs)
    ) {
      return(match(ours, theirs))
    }
    nearest <- nearest_paths(runs$path[tied], absolute_path(paths))
    if (!is.null(nearest)) {
      return(nearest)
    }
  }
  places <- seq_along(tied)
  if (length(paths) != length(tied)) {
    # Runs that were excluded may still have their items.
    peers <- given$kept[
      if (length(tied) == nrow(runs)) {
        TRUE
      } else {
        given$subject %in% runs$subject[tied]
      }
    ]
    places <- match(tied, peers)
    if (length(paths) != length(peers)) {
      abort_input(c(
        "{.arg {arg}} must have a table for each of the {length(tied)} run{?s},
         not {length(paths)}.",
        i = if (length(tied) < nrow(runs)) {
          "The names of {.val {run_names(runs)[tied]}} and of {.arg {arg}} do
           not tell more."
        }
      ))
    }
  }
  items <- ifelse(
    is.na(paths),
    names(paths) %||% paste("item", seq_along(paths)),
    paths
  )
  # Where neither side has any name, the pairs would tell nothing.
  has_names <- !numbered ||
    !is.null(names(paths)) ||
    !all(is.na(c(paths, runs$path)))
  if (length(tied) > 1 && has_names) {
    ours <- ifelse(is.na(runs$path), run_names(runs), runs$path)
    report_position(arg, ours[tied], items[places])
  }
  places
}

# A file that lacks some of a run's entities fits it, but may be the very file
# of another scan that lacks them too.
require_not_borrowed <- function(wanted, chosen, scans, arg, labels) {
  chosen <- new_identity(chosen, nrow(chosen))
  owners <- pair_identities(chosen, scans, within_scan, within_scan)
  names <- setdiff(intersect(names(wanted), names(scans)), within_scan)
  for (i in which(lengths(owners) > 0 & !is.na(chosen[["subject"]] %||% NA))) {
    if (
      !row_keys(wanted[i, names, drop = FALSE]) %in%
        row_keys(scans[owners[[i]], names, drop = FALSE])
    ) {
      abort_input(
        "Run {.val {labels[i]}} has no {.arg {arg}} of its own. Those that fit
         its name belong to {.val {identity_labels(scans)[owners[[i]][1]]}}."
      )
    }
  }
}

report_position <- function(arg, ours, theirs, how = "position") {
  first <- seq_len(min(3, length(ours)))
  inform_verbatim(c(
    `!` = sprintf("`%s` is paired by %s. Check the first pairs:", arg, how),
    stats::setNames(
      paste(ours[first], "with", theirs[first]),
      rep("*", length(first))
    )
  ))
}
