# Which of the user's confounds or events belong to which run.

# A table or a path for each run, in the runs' order. `excluded` are the
# positions of runs that the study was given and left out.
for_each_run <- function(x, runs, arg, shared = FALSE, excluded = NULL) {
  items <- if (is.data.frame(x)) list(x) else as.list(x)
  if (shared && length(items) == 1) {
    return(rep(items, nrow(runs)))
  }
  if (length(excluded) > 0 && length(items) == nrow(runs) + length(excluded)) {
    return(items[order_by_names(items, runs, arg) %||% -excluded])
  }
  if (length(items) != nrow(runs)) {
    abort_input(
      "{.arg {arg}} must have a table for each of the {nrow(runs)} run{?s}, not
       {length(items)}."
    )
  }
  items[order_by_names(items, runs, arg) %||% TRUE]
}

# By the entities in the files' names and by the items' own, or else NULL.
order_by_names <- function(items, runs, arg) {
  paths <- vapply(
    items,
    \(x) if (rlang::is_string(x)) x else NA_character_,
    "",
    USE.NAMES = FALSE
  )
  entities <- c("sub", "ses", "task", "acq", "dir", "run")
  given <- lapply(entities, name_entity, paths = paths)
  wanted <- lapply(entities, name_entity, paths = runs$path)
  wanted[[1]] <- runs$subject
  wanted[[2]] <- runs[["session"]] %||% wanted[[2]]
  # sapply() names its results by their inputs, which are no IDs.
  if (
    !is.null(names(items)) &&
      any(canonical_id(names(items)) %in% canonical_id(runs$subject))
  ) {
    given[[1]] <- names(items)
  }
  known <- !vapply(given, anyNA, NA) & !vapply(wanted, anyNA, NA)
  if (!any(known)) {
    return(NULL)
  }
  # Items with one key keep their order.
  keys <- \(ids) make.unique(row_keys(lapply(ids[known], canonical_id)))
  order <- match(keys(wanted), keys(given))
  if (anyNA(order)) {
    abort_input(
      "By their names, none of the {.arg {arg}} belongs to run
       {which(is.na(order))[1]}, of subject
       {.val {runs$subject[is.na(order)][1]}}."
    )
  }
  order
}
