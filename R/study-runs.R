# From whatever `runs` is to a table with a row for each run, and its source: an
# opened image, or a `matrix` with a `label`, `n_volumes` and `tr`.

is_run_table <- function(x) is.data.frame(x) && "path" %in% names(x)

is_matrix_like <- function(x) {
  !is_image(x) && !is_run_table(x) && (is.matrix(x) || is.data.frame(x))
}

run_entries <- function(runs) {
  entries <- if (is_run_table(runs)) table_entries(runs) else list_entries(runs)
  if (length(entries$inputs) == 0) {
    abort_input("There are no runs or images. Check the paths or the pattern.")
  }
  entries
}

source_paths <- function(sources) {
  vapply(sources, \(source) source$path %||% NA_character_, "")
}

open_runs <- function(runs) {
  entries <- run_entries(runs)
  sources <- Map(open_source, entries$inputs, seq_along(entries$inputs))
  if (is_run_table(runs)) {
    sources <- Map(with_companions, sources, seq_along(sources), list(runs))
  }

  # Entries with one key form a run if each is a single volume.
  is_volume <- vapply(sources, \(s) !is.null(s$grid) && s$n_volumes == 1, NA)
  in_series <- !entries$key %in% entries$key[!is_volume]
  first <- ifelse(
    in_series,
    match(entries$key, entries$key),
    seq_along(sources)
  )
  sources <- unname(lapply(split(sources, first), join_series))

  table <- lapply(entries$ids, \(id) id[unique(first)])
  paths <- source_paths(sources)
  numbered <- is.integer(table$subject)
  if (numbered) {
    named <- ids_from_names(paths)
    numbered <- is.null(named)
    numbers <- renumber(table$subject)
    table <- named %||% list(subject = as.character(numbers))
  }
  table$path <- paths
  table$volumes <- vapply(sources, \(s) as.integer(s$n_volumes), 0L)
  list(table = list2DF(table), sources = sources, numbered = numbered)
}

# Entries are the `inputs` one by one, with their `ids` and series' `key`.
# Subjects without names get integers.
list_entries <- function(runs) {
  if (is.character(runs) && !is.object(runs) && is.null(dim(runs))) {
    runs <- as.list(runs)
  } else if (!rlang::is_bare_list(runs)) {
    runs <- list(runs)
  }
  subjects <- if (!is.null(names(runs))) check_ids(names(runs), "run's name")
  several <- vapply(runs, \(run) is_image(run) && is.character(run), NA) &
    lengths(runs) != 1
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
    ids = list(subject = (subjects %||% seq_along(runs))[element]),
    key = paste(subjects[element], ifelse(several[element], element, 0))
  )
}

table_entries <- function(runs) {
  if (!"subject" %in% names(runs)) {
    abort_input("A table of runs needs a {.field subject} column.")
  }
  columns <- intersect(c("subject", "session", "task", "run"), names(runs))
  # A column with no value at all says that the study has no such level.
  columns <- columns[columns == "subject" | colSums(!is.na(runs[columns])) > 0]
  ids <- Map(
    \(ids, name) {
      if (name %in% names(id_columns)) check_ids(ids, name) else as_id(ids)
    },
    runs[columns],
    columns
  )
  list(
    inputs = as.list(as.character(runs$path)),
    ids = ids,
    key = row_keys(ids)
  )
}

# What a table of runs says belongs to a source.
with_companions <- function(source, row, runs) {
  for (name in intersect(c("confounds", "mask", "sidecar"), names(runs))) {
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

check_ids <- function(ids, what, place = "run") {
  ids <- as_id(ids)
  absent <- which(is.na(ids) | !nzchar(ids))
  if (length(absent) > 0) {
    abort_input("The {what} is missing for {place} {absent}.")
  }
  ids
}

open_source <- function(input, number) {
  label <- paste("run", number)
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
  list(label = label, matrix = values, n_volumes = nrow(values), tr = NA_real_)
}

join_series <- function(volumes) {
  run <- volumes[[1]]
  if (length(volumes) == 1) {
    return(run)
  }
  require_one_grid(volumes)
  run$parts <- lapply(volumes, \(volume) volume$parts[[1]])
  files <- unique(unlist(lapply(run$parts, \(part) part$path)))
  given <- unique(unlist(lapply(volumes, \(volume) volume$path)))
  if (length(given) > length(files)) {
    abort_input(
      "The series from {run$label} lists both the .hdr and the .img file of an
       image, which would count it twice."
    )
  }
  run$n_volumes <- length(volumes)
  run
}

# With `reorders`, CIFTI files may hold their columns in any order.
require_one_grid <- function(images, reorders = FALSE) {
  # A plain array has no affine, and would agree with every image.
  placed <- Filter(\(image) !is.null(image$grid$affine), images)
  reference <- c(placed, images)[[1]]
  for (image in images) {
    difference <- grid_difference(image$grid, reference$grid)
    if (!is.null(difference) && !(reorders && difference == other_order)) {
      abort_input(c(
        "The runs must share one grid, and {image$label} differs from
         {reference$label}.",
        x = "{difference}"
      ))
    }
  }
  reference$grid
}
