# What a result answers. A new class needs overview(), tidy() and glance(), and
# methods for those of the rest that apply to it. Each generic is given an
# object that current() has brought up to date.

# What it says of itself: see new_overview().
overview <- function(x) UseMethod("overview")

# What later results keep of it in their `history`: a list of one step, under
# the name of its place in an analysis.
as_step <- function(x) UseMethod("as_step")

#' @export
as_step.neuroica <- function(x) list(own = x)

# A step's sentences for a methods section. It cites by the names of
# `references`.
methods_text <- function(step) UseMethod("methods_text")

#' @export
methods_text.default <- function(step) NULL

# A step's seeds, named by what they served.
random_seeds <- function(step) UseMethod("random_seeds")

#' @export
random_seeds.default <- function(step) NULL

# Settles what group_test()'s arguments ask of it. Gives it as `x`, ready for
# test_input(), and what is left of `test`.
tested_part <- function(x, formula, test, contrast, data) {
  UseMethod("tested_part")
}

#' @export
tested_part.default <- function(x, formula, test, contrast, data) {
  if (!is.null(contrast)) {
    abort_input(
      "{.arg contrast} is for a result of {.fn fit_task}. Use {.arg test}."
    )
  }
  list(x = x, test = test)
}

# Its values as group_test() takes them: see R/test-input.R.
test_input <- function(x, what, components, mask) {
  UseMethod("test_input")
}

#' @export
test_input.neuroica <- function(x, what, components, mask) {
  abort_input(c(
    "{.arg x} must have values for each subject, unlike {describe(x)}.",
    i = "{.fn dual_regression} gives those."
  ))
}

# The `title` of its report, the `finding` in a sentence or NULL, and any
# `warnings` that must be read with it.
headline <- function(x) UseMethod("headline")

#' @export
headline.neuroica <- function(x) {
  list(title = trimws(gsub("^<|>", "", overview(x)$lines[1])))
}

# Whom it is about, as sample_table() takes them, or NULL.
report_sample <- function(x) UseMethod("report_sample")

# The `overlays` and `titles` of maps of its own for the viewer, or NULL. A
# test's begin with the most significant.
report_maps <- function(x, look) UseMethod("report_maps")

#' @export
report_maps.neuroica <- function(x, look) NULL

# What the grid of components shows, or NULL: see new_cards().
report_cards <- function(x, look) UseMethod("report_cards")

#' @export
report_cards.neuroica <- function(x, look) NULL

# The HTML of the report's "Results". `look` is report_look()'s.
report_results <- function(x, look) UseMethod("report_results")

#' @export
report_results.neuroica <- function(x, look) {
  c(
    overview_html(x),
    html_figure(ggplot2::autoplot(x), "The result", 3.5)
  )
}

# The mean of its runs over the space's voxels, to draw maps on, or NULL.
mean_image <- function(x) UseMethod("mean_image")

#' @export
mean_image.neuroica <- function(x) x[["mean"]]

# The maps x voxels that as_image() and write_maps() give.
image_rows <- function(x, ...) UseMethod("image_rows")

#' @export
image_rows.default <- function(x, ...) spatial_maps(x, ...)

# What write_maps() puts in a folder: a function for each file's name, without
# its suffix, that makes its rows. NULL if the result needs no more than a file.
folder_images <- function(x) UseMethod("folder_images")

#' @export
folder_images.default <- function(x) NULL

# What write_fsl() writes: the `program` that would, and its `files`.
fsl_folder <- function(x) UseMethod("fsl_folder")

#' @export
fsl_folder.default <- function(x) {
  abort_input(
    "{.arg x} must be an ICA, a dual regression or a test, not {describe(x)}."
  )
}

# It as networks on the voxels of `space`. Voxels that it does not cover are NA.
#   maps      components x voxels. A label image's have the attribute "labels"
#   weights   each voxel's weight in the fit that found them, or NULL
#   z_scales  what its `components` and `voxels` are divided by in z maps
#   step      for the history
# and for a fit its `components` and `annotations`.
as_networks <- function(x, space, arg) UseMethod("as_networks")
