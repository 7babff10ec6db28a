#' Read an atlas
#'
#' Wherever an atlas is wanted, its path serves, and is read with these
#' defaults. That is as `networks` in [dual_regression()], and as `atlas` in
#' [parcellate()] and a test's [tidy()][neuroica-test-results].
#'
#' A label file on surfaces is matched to the data by structure and vertex. So
#' it may have the medial wall or lack it, and may cover only the cortex. Labels
#' named as the medial wall, the background or unknown are no regions.
#'
#' @param x A label image or its path, a CIFTI `.dlabel.nii` file, or one or a
#'   pair of GIFTI label files. An image's names come from its attribute
#'   `"labels"`, or from a `.tsv` or `.csv` file named as it is, with a number
#'   and a name in each row, such as BIDS's `index` and `name`.
#' @param map The number or name of one of a label file's maps. `NULL` is the
#'   first, with a message that names the others.
#' @param by_side Split each label that lies on both hemispheres' surfaces in
#'   two? Otherwise one number with one name is one region. Where a number must
#'   change, the right hemisphere's is raised by the largest that the left has.
#' @return A `neuroica_atlas`. Its [tidy()] has each `label`'s number, `name`
#'   and `size`.
#' @export
#' @examples
#' tidy(read_atlas(standard_image("networks")))
read_atlas <- function(x, map = NULL, by_side = FALSE) {
  check_flag(by_side, "by_side")
  if (!is_image(x)) {
    abort_input(
      "An atlas must be a label image or its path, not {describe(x)}."
    )
  }
  image <- open_image(x, "`atlas`")
  labels <- if (isTRUE(image$is_labels)) {
    file_labels(image, map, by_side)
  } else if (is.null(map) && !by_side) {
    image_labels_of(x, image)
  } else {
    abort_input(
      "{.arg map} and {.arg by_side} are for CIFTI and GIFTI label files."
    )
  }
  # `values` has the whole number of each place, where 0 is none, and `names`
  # their names by number, if they have any.
  structure(
    c(image[c("label", "grid")], labels, format_version = 1L),
    class = "neuroica_atlas"
  )
}

open_atlas <- function(x) {
  if (inherits(x, "neuroica_atlas")) x else read_atlas(x)
}

image_labels_of <- function(x, image) {
  if (image$n_volumes != 1) {
    abort_input("The atlas {image$label} has {image$n_volumes} volumes, not 1.")
  }
  values <- c(image_values(image))
  numbers <- label_values(values, image)
  if (length(numbers) == 0) {
    abort_input("The atlas {image$label} must hold whole-number labels.")
  }
  list(
    values = as.integer(round(finite_or_zero(values))),
    names = complete_names(atlas_names(x, image), numbers, image$label)
  )
}

#' @export
tidy.neuroica_atlas <- function(x, ...) {
  labels <- sort(setdiff(x$values, 0))
  new_table(
    label = labels,
    name = label_names(x, labels),
    size = tabulate(match(x$values, labels), length(labels))
  )
}

#' @export
print.neuroica_atlas <- function(x, ...) {
  table <- tidy(x)
  writeLines(paste("<Atlas>", count_of(nrow(table), "label")))
  print_rows(table)
  invisible(x)
}

#' @export
as_networks.neuroica_atlas <- function(x, space, arg) {
  list(
    maps = atlas_maps(x, space),
    step = given_networks_step(atlas_file(x))
  )
}

# NULL for an image that came from no file.
atlas_file <- function(atlas) {
  if (!startsWith(atlas$label, "`")) basename(gsub("'", "", atlas$label))
}

# Names --------------------------------------------------------------------

atlas_names <- function(atlas, image) {
  given <- attr(atlas, "labels", exact = TRUE)
  if (!is.null(given)) {
    if (!is.character(given)) {
      abort_input(
        "The labels of {image$label} must be text, not {describe(given)}."
      )
    }
    stats::setNames(given, names(given) %||% seq_along(given))
  } else if (!is.null(image$path)) {
    labels_beside(image$path)
  }
}

# A list that lacks a label may count from 0, or be another atlas's.
complete_names <- function(names, numbers, label) {
  lacking <- setdiff(as_id(numbers), names(names))
  if (is.null(names) || length(lacking) == 0) {
    return(names)
  }
  warn_user(
    "The names of {label} lack the label {lacking[1]}, so its numbers are used."
  )
  NULL
}

# From a table named as the image is, perhaps without its space and resolution.
labels_beside <- function(path) {
  stem <- without_suffix(basename(path))
  general <- gsub("_(space|res)-[[:alnum:]]+|[-_][0-9]mm", "", stem)
  files <- paste0(rep(c(stem, general), each = 2), c(".tsv", ".csv"))
  found <- Find(file.exists, file.path(dirname(path), files))
  if (!is.null(found)) read_labels(found)
}

# BIDS's columns "index" and "name", or else the first of numbers and of text.
read_labels <- function(path) {
  has_header <- !grepl('^\\W*[0-9]+"?[\t,; ]', read_lines(path)[1])
  table <- read_table(path, header = has_header)
  column <- function(name, has_type) {
    fitting <- Filter(has_type, table)
    if (length(fitting) > 0) {
      fitting[[match(name, fold_case(names(fitting)), 1)]]
    }
  }
  numbers <- column("index", is.numeric)
  names <- column("name", is_text)
  if (is.null(numbers) || is.null(names) || anyDuplicated(numbers)) {
    abort_file(path, "it must have a number and a name for each label, once")
  }
  stats::setNames(as.character(names), as_id(numbers))
}
