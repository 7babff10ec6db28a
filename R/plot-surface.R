# Views of a surface. A surface has the `name` of its structure, the maps'
# `columns` at its vertices and whether each `is_used`, its shape, and the
# `views` that were made of it.

# It is drawn on the `chosen` mesh as that is, and else on its `own`, inflated.
new_surface <- function(name, columns, is_used, own, chosen) {
  mesh <- chosen %||% own
  folded <- Find(\(mesh) !is.null(mesh$areas), list(own, chosen))
  inflation <- if (!is.null(folded)) inflated(folded)
  is_inflated_here <- is.null(chosen) && !is.null(folded)
  if (is_inflated_here) {
    mesh$points <- inflation$points
  }
  list(
    name = name,
    columns = columns,
    is_used = is_used,
    points = mesh$points,
    faces = mesh$faces,
    extents = diff(apply(mesh$points, 2, range))[1, ],
    normals = cpp_vertex_normals(mesh),
    shades = fold_shades(inflation$heights %||% numeric(length(columns))),
    has_sulci = !is.null(folded),
    is_folded = !is_inflated_here && !is.null(mesh$areas),
    views = new.env(parent = emptyenv())
  )
}

# Figure after figure is of the same meshes, so the last few are kept.
inflated <- function(mesh) {
  if (is.null(session$inflated[[mesh$hash]])) {
    latest <- stats::setNames(list(core(cpp_inflate, mesh)), mesh$hash)
    session$inflated <- c(latest, utils::head(session$inflated, 3))
  }
  session$inflated[[mesh$hash]]
}

fold_shades <- function(heights) {
  heights <- heights - stats::median(heights)
  0.85 + 0.15 * tanh(heights / max(stats::median(abs(heights)), 1e-6))
}

# Darker than any sulcus, and even.
no_data_shade <- 0.3

# Directions -----------------------------------------------------------------

# -1 on the left, 1 on the right, and 0 for a structure of both sides.
surface_side <- function(surface) {
  endsWith(surface$name, "_RIGHT") - endsWith(surface$name, "_LEFT")
}

is_flat <- function(surface) {
  surface$extents[3] < 1e-3 * max(surface$extents)
}

# Views are named on the trust that x runs to the right, y to the front and z to
# the top. Then a hemisphere is longest along y, which a sphere is not.
lies_as_expected <- function(surface) {
  !startsWith(surface$name, "CORTEX_") ||
    is_flat(surface) ||
    surface$extents[2] > 1.05 * max(surface$extents[-2])
}

# The directions that a surface is always seen from.
usual_directions <- function(surface) {
  if (is_flat(surface)) {
    "flat"
  } else if (surface_side(surface) == 0) {
    c("dorsal", "ventral")
  } else {
    c("lateral", "medial")
  }
}

# The picture's right, its top and the way to the viewer, as the columns of a
# rotation. So no view is a mirror image.
view_axes <- function(surface, direction) {
  side <- surface_side(surface)
  lengthwise <- if (side == 0) c(1, 0, 0) else c(0, side, 0)
  axes <- switch(
    direction,
    lateral = cbind(lengthwise, c(side, 0, 0)),
    medial = cbind(-lengthwise, c(-side, 0, 0)),
    dorsal = cbind(lengthwise, c(0, 0, 1)),
    ventral = cbind(lengthwise, c(0, 0, -1)),
    anterior = cbind(c(-1, 0, 0), c(0, 1, 0)),
    posterior = cbind(c(1, 0, 0), c(0, -1, 0)),
    flat = cbind(c(1, 0, 0), c(0, 0, 1))
  )
  turned <- \(first, second) axes[first, 2] * axes[second, 1]
  up <- turned(c(2, 3, 1), c(3, 1, 2)) - turned(c(3, 1, 2), c(2, 3, 1))
  unname(cbind(axes[, 1], up, axes[, 2]))
}

view_label <- function(surface, direction) {
  words <- sub(" cortex$", "", structure_words(surface$name))
  paste(sub("(.)", "\\U\\1", words, perl = TRUE), direction)
}

# The letters for a view's left and right edges.
view_sides <- function(surface, direction) {
  if (direction == "flat") {
    return(c("", ""))
  }
  right <- view_axes(surface, direction)[, 1]
  letters <- if (right[1] != 0) c("L", "R") else c("P", "A")
  if (sum(right) > 0) letters else rev(letters)
}

# Views ----------------------------------------------------------------------

# A view has matrices of the maps' `columns` at its pixels, their `light`, their
# `closeness` to the viewer, and the background's `shades` and colours, both
# bare (`background`) and `lit`. `places` are the vertices' columns, rows and
# closeness, in pixels.
surface_view <- function(surface, direction, pixel) {
  rlang::env_cache(
    surface$views,
    paste(direction, pixel),
    render_view(surface, direction, pixel)
  )
}

render_view <- function(surface, direction, pixel) {
  axes <- view_axes(surface, direction)
  places <- t(surface$points %*% axes) * c(1, -1, 1) / pixel
  margin <- max(surface$extents) / pixel / 50
  places <- t(places - apply(places, 1, min) + margin)
  size <- ceiling(apply(places[, 2:1], 2, max) + margin)
  values <- cbind(
    vertex_light(surface$normals %*% axes),
    surface$shades,
    places[, 3]
  )
  raster <- cpp_rasterise(places, surface$faces, values, size[1], size[2])
  at_pixels <- \(values) matrix(values, size[1])
  vertices <- replace(raster$nearest, raster$nearest == 0, NA)
  has_data <- surface$is_used[vertices] %in% TRUE
  shades <- ifelse(has_data, raster$values[, 2], no_data_shade)
  view <- list(
    columns = at_pixels(surface$columns[vertices]),
    light = at_pixels(raster$values[, 1]),
    closeness = at_pixels(raster$values[, 3]),
    shades = at_pixels(shades),
    background = at_pixels(grey_of(shades)),
    places = places
  )
  c(view, list(lit = at_pixels(in_light(view$background, view$light))))
}

# The lamp is above the viewer's left shoulder. Much of the light comes from all
# around, so that colours stay close to the bar's.
vertex_light <- function(normals) {
  lamp <- c(-0.25, 0.4, 1)
  0.48 + 0.52 * abs(normals %*% lamp) / sqrt(sum(lamp^2))
}

# Few levels of light make few colours to name.
in_light <- function(colours, light) {
  blend(colours, "#000000", 1 - round(64 * c(light)) / 64)
}

# The `coats` go over the background, and lines are `width` pixels wide. Nothing
# beside the surface is lit, so outlines stay on it.
paint_view <- function(view, coats, width) {
  colours <- add_coats(view$background, coats, width)
  painted <- which(colours != view$background)
  replace(view$lit, painted, in_light(colours[painted], view$light[painted]))
}

# Finding a vertex -----------------------------------------------------------

# The row and the column of its pixel.
vertex_pixel <- function(view, vertex) {
  rbind(floor(view$places[vertex, 2:1]) + 1)
}

# From 1 if the vertex faces the viewer to 0 if it is edge on or hidden.
vertex_exposure <- function(surface, direction, pixel, vertex) {
  view <- surface_view(surface, direction, pixel)
  at <- vertex_pixel(view, vertex)
  is_hidden <- view$closeness[at] > view$places[vertex, 3] + 3
  toward <- view_axes(surface, direction)[, 3]
  if (is_hidden) 0 else abs(sum(surface$normals[vertex, ] * toward))
}

# Where the vertex is best seen from, or NULL if it is hidden in a fold. A usual
# direction will do if it is within 55 degrees.
direction_showing <- function(surface, pixel, vertex) {
  best <- function(directions, least) {
    exposures <- vapply(
      directions,
      \(direction) vertex_exposure(surface, direction, pixel, vertex),
      0
    )
    if (max(exposures) > least) directions[which.max(exposures)]
  }
  usual <- usual_directions(surface)
  others <- c("dorsal", "ventral", "anterior", "posterior")
  best(usual, cospi(55 / 180)) %||% best(union(usual, others), 0)
}
