# An output is a table or a file of maps in a folder of results, with its JSON
# sidecar. It has
#   stem    its path within the folder, with no suffix
#   fields  those of its sidecar
#   make()  its table, or its maps x voxels of a `space`, made as it is written
# R/outputs-results.R has each kind of result's.

# `columns` are descriptions, by name, beyond those of `column_descriptions`.
# `given` names the columns that are the user's.
table_output <- function(
  stem,
  description,
  make,
  ...,
  columns = NULL,
  given = NULL
) {
  list(
    stem = stem,
    fields = list(Description = one_line(description), ...),
    make = make,
    columns = columns,
    given = given
  )
}

# `volumes` is a table that says what each map is. Without geometry the maps are
# the columns of a table, under these `labels`.
map_output <- function(
  stem,
  description,
  make,
  space,
  volumes = NULL,
  labels = NULL,
  ...
) {
  output <- table_output(stem, description, make, ...)
  if (has_geometry(space$grid)) {
    output$space <- space
    output$fields$Volumes <- if (!is.null(volumes)) {
      list2DF(c(list(Index = seq_len(nrow(volumes)) - 1L), volumes))
    }
    return(output)
  }
  output$columns <- labels
  output$make <- function() {
    places <- list(feature = place_labels(space$grid, space$voxels))
    list2DF(c(places, matrix_table(t(make()), names(labels))))
  }
  output
}

matrix_table <- function(values, names) {
  values <- unname(values)
  list2DF(stats::setNames(lapply(seq_along(names), \(j) values[, j]), names))
}

write_output <- function(output, folder) {
  stem <- file.path(folder, output$stem)
  make_folder(dirname(stem))
  value <- output$make()
  if (is.null(output$space)) {
    write_text(table_lines(value), paste0(stem, ".tsv"), output$stem)
    dictionary <- column_dictionary(value, output$columns, output$given)
    # A column of the user's may be called "Description".
    fields <- output$fields[!names(output$fields) %in% names(dictionary)]
    # A timeline's regressors need every digit.
    digits <- if (is.null(fields$NeuroicaTimeline)) 15 else 17
    text <- json_text(c(fields, dictionary), digits)
    return(write_text(text, paste0(stem, ".json"), output$stem))
  }
  space <- output$space
  suffix <- file_suffix(space$grid)
  # A hemisphere goes before `desc`, also where that starts the name.
  files <- split_image(space$grid, paste0("_", basename(stem), suffix))
  paths <- file.path(dirname(stem), substring(basename(files$paths), 2))
  for (i in seq_along(paths)) {
    space$grid <- files$grids[[i]]
    write_image(paths[i], value, space, basename(paths[i]))
    sidecar <- paste0(
      substr(paths[i], 1, nchar(paths[i]) - nchar(suffix)),
      ".json"
    )
    write_text(json_text(output$fields), sidecar, output$stem)
  }
}

# Names -----------------------------------------------------------------------

# As "group/task-rest_space-fsLR_desc-ica_components".
group_stem <- function(x, desc, suffix) {
  paste0("group/", shared_task(x), stem_ending(x, desc, suffix))
}

# For each subject, in each session.
unit_stems <- function(x, desc, suffix) {
  paste0(
    subject_starts(x$subjects),
    shared_task(x),
    stem_ending(x, desc, suffix)
  )
}

run_stems <- function(x, desc, suffix) {
  runs <- new_identity(x$runs)
  if (anyDuplicated(row_keys(runs))) {
    units <- subject_units(runs)$of_run
    runs$run <- as_id(stats::ave(units, units, FUN = seq_along))
  }
  paste0(
    subject_starts(runs),
    entity_pairs(runs, setdiff(names(entity_keys), unit_entities), "_"),
    stem_ending(x, desc, suffix)
  )
}

subject_starts <- function(identity) {
  paste0(
    entity_pairs(identity, unit_entities, "/"),
    "func/",
    entity_pairs(identity, unit_entities, "_")
  )
}

shared_task <- function(x) {
  tasks <- unique(x[["runs"]][["task"]])
  if (length(tasks) == 1) entity_pairs(list(task = tasks), "task", "_")
}

stem_ending <- function(x, desc, suffix) {
  spaces <- space_entities(x[["runs"]][["path"]])
  # Where the user overruled the entity, it must not come back.
  is_named <- length(spaces) == 1 &&
    (is_mni_entity(spaces) || !is_mni(x$space$grid)) &&
    suffix %in% c("mask", "components", "statmap")
  paste0(
    if (is_named) paste0("space-", spaces, "_"),
    "desc-",
    desc,
    "_",
    suffix
  )
}

# For each row, "key-label" and the `separator` for each entity that it has.
# BIDS allows only letters and digits, which also keeps any ID in the folder.
entity_pairs <- function(identity, entities, separator) {
  pairs <- lapply(intersect(entities, names(identity)), function(name) {
    key <- paste0(entity_keys[[name]], "-")
    ids <- setdiff(identity[[name]], NA)
    labels <- bids_labels(sub(paste0("^", key, "(?=.)"), "", ids, perl = TRUE))
    paste0(key, labels, separator)[match(identity[[name]], ids)] %|% ""
  })
  do.call(paste0, c(list(""), pairs))
}

# What all results have -------------------------------------------------------

all_outputs <- function(x, networks, subjects) {
  parts <- c(subjects, list(x))
  first <- \(has) Find(has, c(parts, if (!is.null(networks)) list(networks)))
  outputs <- c(
    participants_output(first(\(part) !is.null(part[["runs"]]))),
    run_outputs(x),
    mask_output(first(\(part) has_geometry(part$space$grid))),
    if (is.null(networks)) {
      networks_output(first(\(part) !is.null(part[["networks"]])))
    } else {
      result_outputs(networks)
    },
    do.call(c, lapply(parts, result_outputs))
  )
  # `x` may be among the others too.
  outputs[!duplicated(vapply(outputs, \(output) output$stem, ""))]
}

# BIDS has one row for each subject, so columns that differ between sessions are
# only in the other tables.
participants_output <- function(x) {
  if (is.null(x)) {
    return(NULL)
  }
  subjects <- subject_units(x$runs)$table$subject
  first <- match(subjects, subjects)
  given <- Filter(
    \(column) identical(column, column[first]),
    c(x[["participants"]])
  )
  ids <- entity_pairs(list(subject = subjects), "subject", "")
  table <- list2DF(c(
    list(participant_id = ids),
    if (!identical(ids, subjects)) list(subject = subjects),
    given
  ))
  output <- table_output(
    "participants",
    "",
    \() table[unique(first), , drop = FALSE],
    given = names(given)
  )
  # Its sidecar may hold nothing but columns.
  output$fields <- list()
  list(output)
}

run_outputs <- function(x) {
  study <- history_of(x)$study
  output <- function(desc, description, table) {
    if (NROW(table) > 0) {
      shown <- take_columns(table, !names(table) %in% c("path", "position"))
      list(table_output(group_stem(x, desc, "runs"), description, \() shown))
    }
  }
  c(
    output(
      "analysed",
      "The runs, and what cleaning took from each.",
      study[["runs"]]
    ),
    output("excluded", "The runs that were left out.", study[["excluded"]]),
    output("quality", "The quality of each run.", study[["quality"]])
  )
}

mask_output <- function(x) {
  if (!is.null(x)) {
    list(map_output(
      group_stem(x, "analysis", "mask"),
      "1 where the data were analysed, and 0 elsewhere.",
      \() with_unused(matrix(1, 1, length(x$space$used)), x$space),
      x$space
    ))
  }
}

networks_output <- function(x) {
  if (!is.null(x)) {
    list(component_output(
      x,
      group_stem(x, "networks", "components"),
      "The networks that the runs were regressed on. NaN is not covered.",
      \() x$networks
    ))
  }
}

# Maps, one for each of a result's components.
component_output <- function(x, stem, description, make, ...) {
  map_output(
    stem,
    description,
    make,
    x$space,
    component_volumes(x),
    component_headers(x),
    ...
  )
}

component_volumes <- function(x, labels = components_of(x)) {
  columns <- component_columns(x, labels)
  keys <- c(component = "Component", name = "Name", is_noise = "IsNoise")
  list2DF(stats::setNames(columns, keys[names(columns)]))
}

# The title of each component, named by its column in a table. Numbers alone
# would pass for a row of data.
component_headers <- function(x) {
  labels <- as_id(components_of(x))
  is_number <- grepl("^[0-9]+$", labels)
  labels[is_number] <- paste0(
    x[["noun"]] %||% "component",
    "_",
    labels[is_number]
  )
  stats::setNames(paste0(component_titles(x), "."), labels)
}
