# The voxel-wise model of a task. Each unit's maps are kept as a dual
# regression's are (R/dual-maps.R), in these rows: the k estimates, their k
# standard errors, the task's R squared, and the mean autocorrelation.

# Neighbours pool their autocorrelation over this FWHM, in millimetres and at
# most in voxels. Wider pooling would mix grey matter with white, whose noise
# differs.
pooling_fwhm <- c(millimetres = 8, voxels = 3)

# Empty for data with no distances.
pooling_kernel <- function(grid) {
  kernel <- tryCatch(
    smoothing_kernel(grid, pooling_fwhm[["millimetres"]]),
    neuroica_input_error = \(e) list()
  )
  lapply(kernel, function(structure) {
    if (!is.null(structure[["sigmas"]])) {
      structure$sigmas <- pmin(
        structure$sigmas,
        fwhm_sigma(pooling_fwhm[["voxels"]])
      )
    }
    structure
  })
}

#' @export
fit_responses.neuroica_study <- function(x, model) {
  require_voxels(x)
  model <- model(x)
  series <- block_series(x)
  x <- with_found_filters(x, model, series)
  units <- subject_units(x$runs)$table
  k <- length(estimate_labels(model))
  folder <- maps_folder(x, nrow(units), 2 * k + 1)
  kernel <- pooling_kernel(x$space$grid)
  keep <- function(fit) {
    maps <- rbind(
      fit$estimates,
      fit$errors,
      fit$r_squared,
      colMeans(fit$autocorrelation)
    )
    sample <- fit$freedom[,
      spread_among(seq_len(ncol(maps)), 2000),
      drop = FALSE
    ]
    list(
      maps = keep_maps(core(cpp_pack_singles, maps), folder),
      freedom = apply(sample, 1, stats::median, na.rm = TRUE)
    )
  }
  fits <- fit_units(model, x, \(run) study_data(x, run), keep, kernel)
  task <- new_result(
    "neuroica_task_maps",
    x,
    k = k,
    components = estimate_labels(model),
    noun = "contrast",
    subjects = units,
    participants = x$participants,
    numbered = x$numbered,
    excluded = x$excluded,
    options = all_cleaning(x),
    maps = lapply(fits, \(fit) fit$maps),
    freedom = do.call(rbind, lapply(fits, \(fit) fit$freedom)),
    is_pooled = length(kernel) > 0,
    timing = check_timing(model, x, series),
    mean = mean_image(x)
  )
  replace(task, names(model), model)
}

# About 12 mm across in a whole brain, which is a focal response's size.
n_timing_blocks <- 1000

# A function(runs) that gives their mean series in compact blocks of voxels.
block_series <- function(study) {
  grid <- study$space$grid
  voxels <- used_voxels(study$space)
  points <- place_points(grid, voxels)
  if (!anyNA(points)) {
    voxels <- voxels[cpp_compact_order(points)]
  }
  n <- min(n_timing_blocks, length(voxels))
  blocks <- integer(grid_size(grid))
  blocks[voxels] <- as.integer(ceiling(
    n * as.double(seq_along(voxels)) / length(voxels)
  ))
  function(runs) {
    found <- core(cpp_region_means, stored_runs(study)[runs], blocks, n)
    lapply(found, \(run) run$means)
  }
}

task_map_kinds <- c(
  "statistic",
  "estimate",
  "std_error",
  "p",
  "r_squared",
  "autocorrelation"
)

# One unit's maps of these estimates, over the used voxels.
unit_task_maps <- function(x, unit, what, estimates) {
  rows <- \(places) {
    do.call(rbind, lapply(places, subject_maps, x = x, unit = unit))
  }
  statistic <- \() rows(estimates) / rows(x$k + estimates)
  maps <- switch(
    what,
    statistic = statistic(),
    estimate = rows(estimates),
    std_error = rows(x$k + estimates),
    p = 2 * stats::pt(-abs(statistic()), x$freedom[unit, estimates]),
    r_squared = rows(2 * x$k + 1),
    autocorrelation = rows(2 * x$k + 2)
  )
  if (anyNA(maps)) replace(maps, is.na(maps), NA) else maps
}

# The places among a task's estimates of those that `contrast` names, or of
# those that it tests.
estimate_places <- function(x, contrast) {
  labels <- estimate_labels(x)
  if (is.null(contrast)) {
    return(match(x$tested, labels))
  }
  place <- function(text) {
    if (text %in% labels) {
      return(match(text, labels))
    }
    weights <- condition_contrasts(text, x$conditions, "contrast")
    same <- colSums(abs(t(estimate_weights(x)) - c(weights))) < 1e-12
    if (!any(same)) {
      abort_input(c(
        "{.val {text}} was not fitted. There are {.val {labels}}.",
        i = "Add it to the {.arg contrasts} of {.fn fit_task}."
      ))
    }
    which(same)[1]
  }
  vapply(as_id(contrast), place, 0L, USE.NAMES = FALSE)
}

#' @rdname neuroica-task-results
#' @export
spatial_maps.neuroica_task_maps <- function(
  x,
  what = "statistic",
  subject = NULL,
  contrast = NULL,
  session = NULL,
  ...
) {
  check_no_dots(...)
  what <- check_choice(what, task_map_kinds, "what")
  x <- current(x)
  units <- chosen_units(x, subject, session)
  is_one_map <- what %in% c("r_squared", "autocorrelation")
  estimates <- if (is_one_map) 1L else estimate_places(x, contrast)
  if (length(units) > 1 && length(estimates) > 1) {
    abort_input("Give a {.arg subject}, or one {.arg contrast}.")
  }
  maps <- do.call(
    rbind,
    lapply(units, unit_task_maps, x = x, what = what, estimates = estimates)
  )
  maps <- with_unused(maps, x$space, untested_value(what))
  rownames(maps) <- if (length(units) > 1 || is_one_map) {
    x$subjects$subject[units]
  } else {
    x$components[estimates]
  }
  maps
}

#' @export
image_rows.neuroica_task_maps <- function(x, what = "statistic", ...) {
  structure(spatial_maps(x, what, ...), outside = untested_value(what))
}

#' @export
folder_images.neuroica_task_maps <- function(x) {
  estimates <- estimate_places(x, NULL)
  kinds <- c(effect = "estimate", t = "statistic")
  files <- expand.grid(
    kind = names(kinds),
    i = seq_along(estimates),
    unit = seq_len(nrow(x$subjects)),
    stringsAsFactors = FALSE
  )
  # A subject who lacks a condition has no map of it.
  files <- files[!is.na(x$freedom[cbind(files$unit, estimates[files$i])]), ]
  makers <- Map(
    \(kind, i, unit) {
      \() {
        with_unused(
          unit_task_maps(x, unit, kinds[[kind]], estimates[i]),
          x$space
        )
      }
    },
    files$kind,
    files$i,
    files$unit
  )
  names(makers) <- sprintf(
    "%s%s_stat-%s_statmap",
    subject_files(x$subjects, "contrast-")[files$unit],
    bids_labels(x$components[estimates])[files$i],
    files$kind
  )
  makers
}

# As "faceMinusHouse". A label in a BIDS name has only letters and digits.
bids_labels <- function(texts) {
  texts <- gsub(
    " + ",
    " plus ",
    gsub(" - ", " minus ", texts, fixed = TRUE),
    fixed = TRUE
  )
  labels <- vapply(
    strsplit(texts, "[^A-Za-z0-9]+", perl = TRUE),
    \(words) {
      substr(paste(c(words[1], capitalised(words[-1])), collapse = ""), 1, 60)
    },
    ""
  )
  keys <- fold_case(labels)
  is_unclear <- !nzchar(labels) | keys %in% keys[duplicated(keys)]
  ifelse(is_unclear, paste0(labels, "No", seq_along(labels)), labels)
}

#' @rdname neuroica-task-results
#' @export
tidy.neuroica_task_maps <- function(x, ...) {
  x <- current(x)
  peaks <- lapply(seq_len(nrow(x$subjects)), function(unit) {
    estimates <- subject_maps(x, unit, seq_len(x$k))
    statistics <- estimates / subject_maps(x, unit, x$k + seq_len(x$k))
    columns <- apply(abs(statistics), 1, \(map) c(which.max(map), NA)[1])
    at <- cbind(seq_len(x$k), columns)
    cbind(columns, estimates[at], statistics[at])
  })
  peaks <- unname(do.call(rbind, peaks))
  known <- which(!is.na(peaks[, 1]))
  voxels <- used_voxels(x$space)[peaks[known, 1]]
  places <- c(
    place_table(x$space$grid, voxels),
    list(region = region_names(x$space$grid, voxels))
  )
  places <- lapply(places, `[`, match(seq_len(nrow(peaks)), known))
  subject_rows(
    x,
    c(
      estimate_columns(x),
      list(estimate = peaks[, 2], statistic = peaks[, 3], df = c(t(x$freedom))),
      places
    )
  )
}

#' @export
overview.neuroica_task_maps <- function(x) {
  lines <- c(heading(x, "Task maps", task_lines(x)), "The strongest voxels:")
  table <- tidy(x)
  table <- table[table$condition %in% x$tested, ]
  shown <- c(
    unit_entities,
    "condition",
    "estimate",
    "statistic",
    "df",
    "x",
    "y",
    "z",
    "region"
  )
  table <- table[intersect(shown, names(table))]
  new_overview(lines, Filter(\(column) !all(is.na(column)), table))
}

#' @export
report_results.neuroica_task_maps <- function(x, look) {
  look$detail <- figure_detail
  shown <- look$results
  first <- utils::head(seq_along(shown$titles), 30)
  figure <- plot_overlays(shown$overlays, look, shown$titles[first])
  # Only a lone subject's peaks are those of the maps that are drawn.
  links <- if (nrow(x$subjects) == 1) {
    places <- match(overview(x)$table$condition, shown$titles)
    peak_links(look, result_key(places))
  }
  c(
    overview_html(x, links = links),
    viewer_html(look),
    html_figure(figure, "The task's maps", 4.5),
    timing_html(x)
  )
}

#' @export
report_maps.neuroica_task_maps <- function(x, look) {
  task_overlays(x, estimate_places(x, NULL), chosen_units(x), look)
}
