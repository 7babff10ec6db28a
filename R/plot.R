#' Plot a study or a result
#'
#' `autoplot()` returns a ggplot, to which layers and themes can be added, and
#' `plot()` draws it. A figure of several panels is a patchwork, and `type`
#' picks one of them.
#'
#' | Result | `type`, the default first |
#' |---|---|
#' | A study | `"quality"`, which is its `"mask"` and its `"motion"` and
#' censoring. With a `run`, that run's motion and DVARS over a carpet plot |
#' | A PCA | `"scree"`, `"maps"`, `"time_courses"`, `"spectra"`, `"card"` |
#' | [choose_k()] | `"scree"`, with its null |
#' | An ICA | `"maps"`, `"time_courses"`, `"spectra"`, `"stability"`, `"card"` |
#' | An ICA with names or verdicts | `"overview"`, and then an ICA's |
#' | A dual regression | `"amplitude"`, `"maps"`, `"time_courses"`, `"spectra"`,
#' `"card"` |
#' | Regions, connectivity and its states | See [neuroica-edge-plots] |
#' | A task | See [neuroica-task-results] |
#' | [reproducibility()] | `"reproducibility"` |
#' | A test | `"summary"`, which is its `"clusters"` and its `"null"`;
#' `"networks"`; `"values"`, the subjects' [cluster_values()] |
#'
#' A card is one component's map, time course and spectrum, and is the default
#' when one `component` is given. Temporal ICA shows its time courses by
#' default. The overview has every component: the networks first, by name, and
#' then the artefacts, each with its reason.
#'
#' @section Maps:
#' Slices follow the image's own axes, turned so that the subject's left is on
#' the left whatever the storage order. Coordinates are in millimetres. Sides
#' are not marked if the header has no orientation. Maps with neither a 3-D grid
#' nor meshes are drawn whole, as a profile along their columns, with CIFTI's
#' structures named.
#'
#' Chosen `slices` show the voxels that they pass through. Only the anatomy is
#' interpolated, never a map.
#'
#' @section Surfaces:
#' Each hemisphere is drawn in a lateral and a medial view, and a surface with
#' no side, such as the cerebellum's, from above and below. The data's meshes
#' are inflated, and their sulci shaded. Meshes that are already inflated or
#' flat, and any that are given as `anatomy`, are drawn as they are. The medial
#' wall and vertices outside the mask are dark.
#'
#' A pixel shows its nearest vertex, so values are never interpolated, and a
#' small view may miss single vertices of a fine mesh. Lighting darkens colours
#' where the surface turns away.
#'
#' Subcortical voxels are drawn in slices below the views, through the map's
#' subcortical peak or as `view` and `slices` say. An anatomy under them is
#' dimmed where there are no data. A test's peak has a ring, and a further view
#' if it faces away from the usual ones.
#'
#' @section Tests:
#' What is significant is opaque and outlined. The rest of the statistic is
#' drawn faintly, in proportion to its size, and tissue that was not tested is
#' darkened. If nothing is significant the figure says so, and shows the maps
#' with the smallest p, each through its strongest voxel with that p.
#'
#' The colour bar marks the weakest significant statistic of each sign, over all
#' the components of the contrasts that are drawn. With `method = "voxel"` that
#' is the threshold. TFCE and cluster mass have no threshold of the statistic,
#' so a stronger voxel elsewhere may not be significant. The caption says which
#' holds, and whether p is corrected for the family-wise error (FWE) or adjusted
#' for the false discovery rate (FDR).
#'
#' Amplitudes, connections, task estimates and a matrix's columns are drawn as
#' estimates with 95% confidence intervals, which are not corrected for multiple
#' comparisons. An F has no estimate, and is drawn itself. Of many features, the
#' 30 with the smallest p are drawn if they have names, and else the statistic
#' of all.
#'
#' @param object,x A study or a result.
#' @param type What to draw: see the table.
#' @param component The components to draw. `NULL` is the first 30, or for a
#'   test all.
#' @param view Three slices through each map's `"peak"`, or a `"mosaic"` of
#'   axial slices.
#' @param anatomy An image in the data's space, on any grid, to draw maps over.
#'   `"mean"` is the mean image. `NULL` is [standard_image()]'s anatomy for data
#'   in MNI space, and else the mean image, which a study's mask always takes.
#'   For surfaces it is the paths of GIFTI meshes to draw on, as `surface` in
#'   [fmri_study()], with or without an image for the subcortex:
#'   `c("L.inflated.surf.gii", "R.inflated.surf.gii", "T1w.nii.gz")`.
#' @param slices The slices to draw in place of the `view`, in millimetres, such
#'   as `list(z = c(-10, 0, 20), x = 4)`. A plain vector is axial. For an array
#'   with no header they count voxels from 1.
#' @param threshold Hide the voxels of a smaller size. `NULL` is
#'   [threshold_maps()]'s mixture for an ICA's z maps, and else twice the map's
#'   standard deviation.
#' @param run The run whose time courses to draw. Spectra are means over all.
#'   For a study, the run to show.
#' @param null For a PCA, a result of [choose_k()] to mark on the scree.
#' @param by The participants' column to draw amplitudes or estimates by. `NULL`
#'   is the first with two to six labels.
#' @param subject,session Whose maps or matrix to draw, in place of the group's.
#' @param contrast,alpha A test's contrast, and the level for its corrected p.
#' @param clusters The most clusters, or maps, to draw.
#' @param order For a test of connections: see [neuroica-edge-plots].
#' @param ... For `plot()`, the arguments of `autoplot()`.
#' @return A ggplot, which `plot()` returns invisibly.
#' @name autoplot
#' @rawNamespace export(autoplot)
#' @examples
#' study <- simulate_study(4, 60, k = 3, seed = 1)
#' networks <- group_ica(study, k = 3, seed = 1)
#' plot(networks, component = 1)
#' plot(networks, slices = list(z = c(-8, 0, 8), x = 4))
#' autoplot(dual_regression(study, networks)) + ggplot2::ggtitle("Amplitudes")
NULL

#' @rdname autoplot
#' @export
plot.neuroica <- function(x, ...) {
  figure <- ggplot2::autoplot(x, ...)
  print(figure)
  invisible(figure)
}

#' @export
plot.neuroica_reproducibility <- plot.neuroica

# Okabe and Ito's colours, which differ under all common colour blindness.
ink <- c(
  blue = "#0072B2",
  red = "#D55E00",
  green = "#009E73",
  purple = "#CC79A7",
  orange = "#E69F00",
  grey = "#8C8C8C"
)

inks <- function(n) unname(ink[seq_len(n)])

category_colours <- function(n) {
  if (n <= length(ink)) inks(n) else grDevices::hcl.colors(n, "Dark 3")
}

chart <- function(data, mapping) {
  ggplot2::ggplot(data, mapping) +
    ggplot2::theme_minimal(base_size = 10) +
    ggplot2::theme(
      panel.grid.minor = ggplot2::element_blank(),
      plot.background = ggplot2::element_rect(fill = "white", colour = NA),
      legend.position = "bottom"
    )
}

# Counts have no ticks between them.
whole_breaks <- function(limits) {
  breaks <- pretty(limits)
  breaks[breaks == round(breaks)]
}

count_axis <- function(name) {
  ggplot2::scale_x_continuous(name, breaks = whole_breaks)
}

in_order <- function(labels) factor(labels, unique(labels))

# One panel for each level of the data's `panel`, if it has several.
panels <- function(data, ...) {
  n <- nlevels(data$panel)
  if (n > 1) ggplot2::facet_wrap("panel", ncol = ceiling(n / 8), ...)
}

# The slices keep their shape, and must not narrow the chart below them.
stacked <- function(top, bottom, heights) {
  top <- patchwork::wrap_elements(full = top)
  patchwork::wrap_plots(top, bottom, ncol = 1, heights = heights)
}
