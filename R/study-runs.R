# From whatever `runs` is to a table with a row for each run, and its source: an
# opened image, or a `matrix` with a `label` and `n_volumes`.

is_run_table <- function(x) is.data.frame(x) && "path" %in% names(x)

is_matrix_like <- function(x) {
  !is_image(x) && !is_run_table(x) && (is.matrix(x) || is.data.frame(x))
}

# The entries with their `sources`, each from open(input, number).
open_entries <- function(runs, open) {
  entries <- if (is_run_table(runs)) table_entries(runs) else list_entries(runs)
  if (length(entries$inputs) == 0) {
    abort_input("There are no runs or images. Check the paths or the pattern.")
  }
  pair_hemispheres(
    entries,
    Map(open, entries$inputs, seq_along(entries$inputs))
  )
}

source_paths <- function(sources) {
  vapply(sources, \(source) source$path %||% NA_character_, "")
}

# Gives the table of `runs`, their `sources`, and whether we `numbered` their
# subjects. `participants` may have IDs that the paths hold.
open_runs <- function(runs, participants = NULL) {
  entries <- open_entries(runs, function(input, number) {
    source <- open_source(input, number)
    if (is_run_table(runs)) with_companions(source, number, runs) else source
  })
  sources <- entries$sources
  paths <- source_paths(sources)
  identity <- entry_identity(entries, paths, participants, "participants")
  run <- series_of(sources, entries, identity)
  first <- !duplicated(run)
  # One volume of each subject, such as a contrast map, makes a run of nobody's.
  identity <- new_identity(
    lapply(identity, \(x) {
      mixed <- run %in% run[renumber(x) != renumber(x)[match(run, run)]]
      replace(x, mixed, NA)[first]
    }),
    sum(first)
  )
  sources <- unname(lapply(split(sources, run), \(volumes) {
    join_series(in_time_order(volumes))
  }))
  numbered <- is.null(identity[["subject"]])
  if (numbered) {
    numbers <- list(subject = renumber(entries$element[first]))
    identity <- joined_identity(new_identity(numbers), identity)
  }
  identity$path <- source_paths(sources)
  require_distinct_scans(
    identity,
    named = !is.null(entries$identity[["subject"]])
  )
  list(runs = identity, sources = joined_by_name(sources), numbered = numbered)
}

# What the user said of each entry, and else what its path says.
entry_identity <- function(entries, paths, table, arg) {
  identity <- joined_identity(entries$identity, path_identity(paths))
  if (is.null(identity[["subject"]]) && !is.null(table)) {
    found <- ids_from_table(paths, table)
    if (!is.null(found)) {
      report_position(arg, paths, found, "the IDs in the files' paths")
      identity <- joined_identity(new_identity(list(subject = found)), identity)
    }
  }
  nameless <- which(is.na(identity[["subject"]]))
  if (length(nameless) > 0) {
    abort_input(c(
      "Some paths name their subject, and
       {.file {paths[nameless[1]] %|% 'a matrix'}} does not.",
      i = "Name all of them by their subjects' IDs."
    ))
  }
  identity
}

# The run of each source. Entries with one key form a run if each is a single
# volume, or a run for each scan where their paths tell scans of several
# volumes.
series_of <- function(sources, entries, identity) {
  keys <- entries$key
  is_volume <- vapply(sources, \(s) is.null(s$matrix) && s$n_volumes == 1, NA)
  in_series <- !keys %in% keys[!is_volume]
  # SPM keeps each run's volumes in a folder. The user's own grouping stands.
  folders <- replace(
    dirname(source_paths(sources)),
    !entries$is_loose | !in_series,
    NA
  )
  crowded <- unique(folders[duplicated(folders) & !is.na(folders)])
  if (length(crowded) > 1 && is.null(identity[["subject"]])) {
    abort_input(c(
      "There are 3-D images in several folders, such as {.file {crowded[1:2]}},
       which may be one run or several.",
      i = "Give a list with each run's paths, named by its subject."
    ))
  }
  scans <- row_keys(c(
    list(keys, replace(folders, !folders %in% crowded, NA)),
    identity
  ))
  is_split <- keys %in% keys[duplicated(scans)]
  renumber(ifelse(
    in_series,
    ifelse(is_split, scans, keys),
    paste("entry", seq_along(keys))
  ))
}

in_time_order <- function(volumes) {
  order <- if (length(volumes) > 1) numbered_order(source_paths(volumes))
  if (is.null(order)) {
    return(volumes)
  }
  inform_user(c(
    i = "The series from {volumes[[1]]$label} was listed alphabetically. Its
         volumes were put in the order of their numbers."
  ))
  volumes[order]
}

# Entries are the `inputs` one by one, with the `identity` that the user gave
# them, the `element` of `runs` that they came from, whether each
# `is_loose` or was listed with others, and their series' `key`.
list_entries <- function(runs) {
  if (is_named_by_side(runs)) {
    runs <- list(unlist(runs))
  } else if (is.character(runs) && !is.object(runs) && is.null(dim(runs))) {
    runs <- as.list(runs)
  } else if (!rlang::is_bare_list(runs)) {
    runs <- list(runs)
  }
  subjects <- if (!is.null(names(runs))) check_ids(names(runs), "run's name")
  several <- vapply(runs, \(run) is_image(run) && is.character(run), NA) &
    lengths(runs) != 1 &
    !vapply(runs, is_named_by_side, NA)
  inputs <- Map(
    \(run, paths) if (paths) as.list(run) else list(run),
    runs,
    several
  )
  if (any(lengths(inputs) == 0)) {
    abort_input("Run {which(lengths(inputs) == 0)[1]} has no files.")
  }
  element <- rep(seq_along(runs), lengths(inputs))
  list(
    inputs = do.call(c, unname(inputs)),
    identity = new_identity(list(subject = subjects[element]), length(element)),
    element = element,
    is_loose = !several[element],
    key = paste(subjects[element], ifelse(several[element], element, 0))
  )
}

# As c(left = , right = ), whose names are no subjects.
is_named_by_side <- function(x) {
  (is.character(x) || rlang::is_bare_list(x)) &&
    length(x) <= 2 &&
    !anyNA(given_sides(x)) &&
    !anyDuplicated(given_sides(x)) &&
    all(vapply(x, rlang::is_string, NA)) &&
    is_gifti_path(unlist(x))
}

table_entries <- function(runs) {
  if (!"subject" %in% names(runs)) {
    abort_input("A table of runs needs a {.field subject} column.")
  }
  check_ids(runs$subject, "subject")
  identity <- new_identity(runs, nrow(runs))
  list(
    inputs = table_inputs(runs),
    identity = identity,
    element = seq_len(nrow(runs)),
    is_loose = logical(nrow(runs)),
    key = row_keys(identity)
  )
}

# Each row's path, or its pair, named by side where the table tells that.
table_inputs <- function(runs) {
  paths <- as.character(runs$path)
  if (!is.null(runs[["path_right"]])) {
    pair <- \(left, right) {
      if (right %in% c(NA, "")) left else c(left = left, right = right)
    }
    return(unname(Map(pair, paths, as.character(runs$path_right))))
  }
  sides <- as.character(runs[["hemi"]] %||% "")
  unname(Map(stats::setNames, paths, sides))
}

# What a table of runs says belongs to a source.
with_companions <- function(source, row, runs) {
  for (name in intersect(
    c("confounds", "mask", "sidecar", "events"),
    names(runs)
  )) {
    value <- runs[[name]][[row]]
    if (is.factor(value)) {
      value <- as.character(value)
    }
    if (!isTRUE(is.na(value)) && !identical(value, "")) {
      source[[name]] <- value
    }
  }
  source
}

open_source <- function(input, number) {
  label <- paste("run", number)
  if (is_series_path(input)) {
    return(open_series_table(input))
  }
  if (is_image(input)) {
    return(open_image(input, label))
  }
  if (!is_matrix_like(input)) {
    abort_input(
      "The data must be a time x voxels matrix, a data frame, an image or a
       path, and {label} is {describe(input)}."
    )
  }
  values <- as_numeric_matrix(input, paste("Run", number))
  list(label = label, matrix = values, n_volumes = nrow(values))
}

join_series <- function(volumes) {
  run <- volumes[[1]]
  if (length(volumes) == 1) {
    return(run)
  }
  require_one_grid(volumes)
  run$parts <- do.call(c, lapply(unname(volumes), \(volume) volume$parts))
  files <- unique(unlist(lapply(run$parts, \(part) part$path)))
  given <- unique(unlist(lapply(volumes, \(volume) volume$path)))
  if (length(given) > length(files) && !is_gifti_path(given)) {
    abort_input(
      "The series from {run$label} lists both the .hdr and the .img file of an
       image, which would count it twice."
    )
  }
  run$n_volumes <- length(volumes)
  run
}

# With `reorders`, files that name their columns may hold them in any order.
require_one_grid <- function(images, reorders = FALSE) {
  # A grid with no affine or no names would agree with every other.
  details <- vapply(images, \(image) sum(lengths(image$grid) > 0), 0)
  reference <- images[[which.max(details)]]
  for (image in images) {
    difference <- grid_difference(image$grid, reference$grid)
    if (
      !is.null(difference) &&
        !(reorders && !is.null(column_order(image, reference$grid)))
    ) {
      abort_input(c(
        "The runs must share one grid, and {image$label} differs from
         {reference$label}.",
        x = "{difference}"
      ))
    }
  }
  reference$grid
}

# The place on `grid` of each of a source's columns, if it is read column by
# column and they are in another order.
column_order <- function(source, grid) {
  if (!has_background(grid) && !is.null(grid_difference(source$grid, grid))) {
    reordering(source$grid, grid)
  }
}
