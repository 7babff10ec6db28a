# Whatever group_test() is given, in one form:
#   ids           each row's subject and perhaps session, or NULL
#   n_rows, space
#   components    a label for each map
#   read(i)       map i, as rows x used voxels
# and where they apply:
#   result        the dual regression, connectivity or task result
#   participants  columns that came with it
#   features      a component and a name for each column, where there is one map
#   tested        maps x used voxels, TRUE where the mask is
#   incomplete    the rows that lack a value
#   is_evened     whether cleaning's effect on the values was evened out
#   freedom       each row's degrees of freedom, if its values depend on them
#   is_regressed  whether the maps are a dual regression's

test_input <- function(x, what, components, mask, formula) {
  is_dual <- inherits(x, "neuroica_dual")
  if (what != "maps" && !is_dual) {
    abort_input("Only a dual regression has an {.val {what}} to test.")
  }
  if (is_dual && what == "maps") {
    return(dual_input(check_version(x), components, mask))
  }
  if (is_dual || inherits(x, c("neuroica_connectivity", "neuroica_task"))) {
    if (!is.null(mask)) {
      abort_input("{.arg mask} is for maps. Choose with {.arg components}.")
    }
    return(feature_input(check_version(x), components, formula))
  }
  if (inherits(x, "neuroica")) {
    abort_input(c(
      "{.arg x} must have values for each subject, unlike {describe(x)}.",
      i = "{.fn dual_regression} gives those."
    ))
  }
  if (!is.null(components)) {
    abort_input("Images and matrices have no {.arg components} to choose.")
  }
  if (is_plain_vector(x)) {
    x <- cbind(x, deparse.level = 0)
  }
  source <- if (is_matrix_like(x)) matrix_rows(x) else image_series(x)
  plain_input(source, if (is.matrix(mask) && nrow(mask) == 1) c(mask) else mask)
}

chosen_components <- function(x, components) {
  if (is.null(components)) {
    return(seq_len(x$k))
  }
  if (length(components) == 0) {
    abort_input("{.arg components} is empty.")
  }
  unique(vapply(components, find_component, 0L, components = x$components))
}

result_input <- function(x, ..., unit = seq_len(nrow(x$subjects))) {
  list(
    result = x,
    ids = x$subjects[unit, , drop = FALSE],
    participants = x$participants[unit, , drop = FALSE],
    n_rows = length(unit),
    freedom = if (identical(history_of(x)$subjects$method, "guided")) {
      rowsum(x$runs$freedom, subject_units(x$runs)$of_run)[unit]
    },
    ...
  )
}

dual_input <- function(x, components, mask) {
  chosen <- chosen_components(x, components)
  factors <- if (isTRUE(x$normalize)) amplitude_factors(x)
  result_input(
    x,
    space = x$space,
    components = x$components[chosen],
    read = function(i) {
      maps <- component_maps(x, chosen[i])
      if (is.null(factors)) maps else maps / factors[, chosen[i]]
    },
    is_evened = !is.null(factors),
    tested = if (!is.null(mask)) component_masks(mask, x, chosen),
    is_regressed = TRUE
  )
}

component_masks <- function(mask, x, chosen) {
  space <- x$space
  is_single <- if (is_image(mask)) {
    open_image(mask, "`mask`")$n_volumes == 1
  } else {
    is_volume(space$grid) &&
      identical(first_three(dim(mask)), space$grid$dim + 0)
  }
  rows <- if (is_single) {
    rbind(space$voxels %in% read_mask(mask, space$grid)$mask)
  } else if (is_image(mask)) {
    image_rows_on(open_image(mask, "`mask`"), space)
  } else {
    maps_on(if (is.logical(mask)) mask + 0 else mask, space, "mask")
  }
  if (!nrow(rows) %in% c(1, x$k, length(chosen))) {
    abort_input("{.arg mask} must have 1 or {x$k} maps, not {nrow(rows)}.")
  }
  own <- if (nrow(rows) == x$k) {
    chosen
  } else {
    rep_len(seq_len(nrow(rows)), length(chosen))
  }
  rows <- rows[own, space$used, drop = FALSE]
  tested <- !is.na(rows) & rows != 0
  if (!any(tested)) {
    abort_input("{.arg mask} leaves no voxel to test.")
  }
  tested
}

feature_input <- function(x, components, formula) {
  chosen <- chosen_components(x, components)
  by_condition <- inherits(x, "neuroica_task") &&
    "condition" %in% all.vars(formula)
  features <- if (inherits(x, "neuroica_connectivity")) {
    edge_features(x, chosen)
  } else if (inherits(x, "neuroica_task")) {
    task_features(x, chosen, by_condition)
  } else {
    factors <- amplitude_factors(x)
    list(
      values = (x$amplitude / (factors %||% 1))[, chosen, drop = FALSE],
      is_evened = !is.null(factors),
      table = new_table(component = x$components[chosen], feature = "amplitude")
    )
  }
  values <- features$values
  names <- paste(features$table$component, features$table$feature, sep = ": ")
  input <- result_input(
    x,
    space = whole_space(plain_grid(ncol(values), names)),
    components = 1L,
    read = \(i) values,
    features = features$table,
    is_evened = features$is_evened,
    incomplete = is.na(rowSums(values)),
    unit = rep_len(seq_len(nrow(x$subjects)), nrow(values))
  )
  if (by_condition) {
    input$participants <- input$participants %||% list2DF(nrow = nrow(values))
    input$participants$condition <- rep(
      factor(x$conditions, x$conditions),
      each = nrow(x$subjects)
    )
  }
  input
}

# A source as a study has them, with `ids`. Its volumes are the subjects.
matrix_rows <- function(x) {
  ids <- if (is.data.frame(x)) {
    x <- with_id_names(as.data.frame(x))
    only_ids(x)
  } else if (!is.null(rownames(x))) {
    list(subject = rownames(x))
  }
  values <- as_numeric_matrix(
    if (is.data.frame(x)) x[!names(x) %in% names(ids)] else x,
    "`x`"
  )
  list(
    label = "`x`",
    matrix = values,
    n_volumes = nrow(values),
    ids = if (!is.null(ids[["subject"]])) Map(check_ids, ids, names(ids))
  )
}

image_series <- function(x) {
  entries <- run_entries(x)
  images <- Map(
    open_image,
    entries$inputs,
    paste("image", seq_along(entries$inputs))
  )
  volumes <- vapply(images, \(image) image$n_volumes, 0)
  if (length(images) > 1 && any(volumes > 1)) {
    abort_input(
      "Give one 4-D image or several 3-D ones, but
       {images[volumes > 1][[1]]$label}
       has {volumes[volumes > 1][1]} volumes."
    )
  }
  series <- if (is_cifti(images[[1]]$grid)) {
    cifti_rows(images)
  } else {
    join_series(images)
  }
  if (length(images) > 1) {
    series$ids <- if (is.integer(entries$ids$subject)) {
      ids_from_names(source_paths(images))
    } else {
      only_ids(entries$ids)
    }
  }
  series
}

cifti_rows <- function(images) {
  space <- whole_space(images[[1]]$grid)
  values <- do.call(rbind, lapply(images, image_rows_on, space))
  # A vertex that one subject lacks is left out, as a voxel is.
  values[, !is.finite(colSums(values))] <- NaN
  list(
    label = "`x`",
    matrix = values,
    grid = space$grid,
    n_volumes = nrow(values)
  )
}

plain_input <- function(source, mask) {
  layout <- study_layout(list(source), mask)
  if (is.null(source$matrix)) {
    # A dark voxel of a contrast map is no background.
    run <- prepare_runs(list(source), layout, keep_background = TRUE)[[1]]
    voxels <- layout$mask %||% cpp_run_voxels(run)$varying
    if (length(voxels) == 0) {
      abort_input("No voxel is finite in all the images and varies over them.")
    }
    values <- cpp_run_values(run, voxels, 1)
  } else {
    voxels <- layout$mask %||% seq_len(grid_size(layout$grid))
    columns <- match(voxels, matrix_voxels(source$matrix, layout))
    values <- keep_columns(source$matrix, columns)
    gaps <- which(!is.finite(colSums(values)))
    gaps <- gaps[colSums(is.finite(values[, gaps, drop = FALSE])) > 0]
    require_finite(values[, gaps, drop = FALSE], "`x`", columns[gaps])
  }
  list(
    ids = if (!is.null(source$ids)) list2DF(source$ids),
    n_rows = nrow(values),
    space = whole_space(layout$grid, voxels),
    components = 1L,
    read = \(i) values
  )
}
