# From maps on grayordinates to one picture: views of each surface, and below
# them slices of the subcortex.

# GIFTI files are meshes to draw on, and anything else is the subcortex's image.
#' @export
choose_backdrop.neuroica_grayordinates <- function(grid, anatomy) {
  are_paths <- is.character(anatomy) && !inherits(anatomy, "niftiImage")
  parts <- if (are_paths || is.list(anatomy)) {
    as.list(anatomy)
  } else if (!is.null(anatomy)) {
    list(anatomy)
  }
  is_gifti <- \(x) rlang::is_string(x) && has_suffix(x, "\\.gii(\\.gz)?$")
  are_meshes <- vapply(parts, is_gifti, NA)
  if (any(are_meshes)) {
    grid$drawn_meshes <- anatomy_meshes(parts[are_meshes], surface_models(grid))
  }
  list(grid = grid, image = subcortical_anatomy(parts[!are_meshes], grid))
}

anatomy_meshes <- function(paths, models) {
  if (length(models) == 0) {
    abort_input("{.arg anatomy} has meshes, but the data have no surface.")
  }
  lapply(given_meshes(paths, models, "anatomy"), read_mesh)
}

subcortical_anatomy <- function(images, grid) {
  if (length(images) > 1) {
    abort_input(
      "{.arg anatomy} may have GIFTI meshes and one image, not
       {length(images)} images."
    )
  }
  image <- if (length(images) == 1) images[[1]]
  if (!is.null(grid$volume)) {
    choose_anatomy(image, replace(grid$volume, "is_mni", is_mni(grid)))
  } else if (!is.null(image) && !identical(image, "mean")) {
    abort_input(c(
      "The data have no voxels to draw over an image.",
      i = "For surfaces, {.arg anatomy} is the left and right GIFTI meshes."
    ))
  }
}

# The frame ------------------------------------------------------------------

# The subcortex's frame, if there are voxels, with the `surfaces`.
#' @export
picture_frame.neuroica_grayordinates <- function(grid, space, margin) {
  columns <- match(seq_len(grid$dim), space$voxels)
  has_columns <- \(model) !all(is.na(columns[model$columns]))
  models <- Filter(has_columns, surface_models(grid))
  if (!all(names(models) %in% names(c(grid$meshes, grid$drawn_meshes)))) {
    return(NULL)
  }
  surfaces <- lapply(models, function(model) {
    own <- rep(NA_integer_, model$size)
    own[model$vertices + 1] <- columns[model$columns]
    new_surface(
      model$name,
      own,
      own %in% space$used,
      grid$meshes[[model$name]],
      grid$drawn_meshes[[model$name]]
    )
  })
  # Left is on the left, whatever the file's order.
  sides <- vapply(surfaces, surface_side, 0)
  surfaces <- unname(surfaces[order(sides == 0, sides)])
  c(subcortical_frame(grid, space, margin), list(surfaces = surfaces))
}

# The volume's frame, with its columns numbered as the maps' are.
subcortical_frame <- function(grid, space, margin) {
  cells <- by_model(grid, space$voxels, \(model) model$cells)
  own <- which(!is.na(cells))
  if (length(own) == 0) {
    return(NULL)
  }
  frame <- picture_frame(grid$volume, list(voxels = cells[own]), margin)
  frame$columns[] <- own[frame$columns]
  frame$order <- own[frame$order]
  frame$index <- frame$index[, match(seq_along(cells), own), drop = FALSE]
  frame
}

#' @export
picture_hint.neuroica_grayordinates <- function(grid) {
  "Give the meshes as `surface`, or here as `anatomy`, for a picture of the
   brain."
}

# The picture ----------------------------------------------------------------

# With more cells, a label under each view would be too small to read.
most_labelled_cells <- 6

#' @export
draw_picture.neuroica_grayordinates <- function(
  grid,
  look,
  peaks,
  titles,
  paint,
  caption,
  marks = NULL
) {
  look$space$grid <- grid$volume
  on_slices <- if (is.null(look$anatomy)) paint else dimmed_beyond_data(paint)
  if (!has_surfaces(look)) {
    caption <- c(caption, no_data_caption(look))
    return(draw_picture(grid$volume, look, peaks, titles, on_slices, caption))
  }
  surfaces <- look$frame$surfaces
  n <- length(peaks)
  is_brief <- n > most_labelled_cells
  sizes <- view_sizes(look, n)
  rings <- lapply(marks %||% rep(0, n), find_ring, surfaces, sizes$pixel)
  slices <- if (has_slices(look)) {
    subcortical_cells(look, peaks, on_slices, marks, sizes)
  }
  # Four views fit side by side in a lone cell, or over a long row of slices.
  is_wide <- has_slices(look) && (n == 1 || length(slices[[1]]$tiles) > 3)
  cells <- lapply(seq_len(n), function(i) {
    views <- cell_views(surfaces, rings[[i]], is_wide)
    cell <- surface_cell(views, surfaces, \(at) paint(i, at), rings[[i]], sizes)
    cell <- stack_cells(cell, slices[[i]])
    if (is_brief) with_brief_labels(cell) else cell
  })
  notes <- c(
    surface_caption(surfaces),
    no_data_caption(look),
    if (is_brief) brief_labels_caption(look),
    if (!is.null(marks)) ring_caption(rings),
    if (has_slices(look)) subcortex_caption(look, marks)
  )
  new_picture(cells, titles, c(caption, paste(notes, collapse = " ")))
}

# For `n` cells: the pixels `across` a view, a `pixel` in millimetres, and in
# pixels the `width` of a line and the `radius` of a ring.
view_sizes <- function(look, n) {
  surfaces <- look$frame$surfaces
  across <- max(120, max(look$detail, 450) / sqrt(2 * length(surfaces) * n))
  extent <- max(vapply(surfaces, \(surface) max(surface$extents), 0))
  list(
    across = across,
    pixel = max(extent, 1e-6) / across,
    width = ceiling(across / 200),
    radius = across / 16
  )
}

# The number of the `surface` that has this column, its `vertex`, and the
# `direction` that shows it. NULL for a voxel.
find_ring <- function(column, surfaces, pixel) {
  for (i in seq_along(surfaces)) {
    vertex <- match(column, surfaces[[i]]$columns)
    if (!is.na(vertex)) {
      direction <- direction_showing(surfaces[[i]], pixel, vertex)
      return(list(surface = i, vertex = vertex, direction = direction))
    }
  }
}

# A table of each view's `surface`, its `direction` and its `row`, in the order
# of drawing. A ring that the usual views miss gets one of its own.
cell_views <- function(surfaces, ring, is_wide) {
  directions <- lapply(surfaces, usual_directions)
  views <- new_table(
    surface = rep(seq_along(surfaces), lengths(directions)),
    direction = unlist(directions),
    row = sequence(lengths(directions))
  )
  if (is_wide || length(surfaces) == 1) {
    # Medial views lie between the lateral ones.
    sides <- vapply(surfaces, surface_side, 0)[views$surface]
    views <- views[order(views$surface, ifelse(sides > 0, -1, 1) * views$row), ]
    views$row <- 1
  }
  if (!is.null(ring$direction)) {
    if (!ring$direction %in% directions[[ring$surface]]) {
      extra <- new_table(
        surface = ring$surface,
        direction = ring$direction,
        row = max(views$row) + 1
      )
      views <- rbind(views, extra)
    }
  }
  views[order(views$row), ]
}

surface_cell <- function(views, surfaces, paint, ring, sizes) {
  tile <- function(i, direction) {
    view <- surface_view(surfaces[[i]], direction, sizes$pixel)
    painted <- \(view) paint_view(view, paint(view$columns), sizes$width)
    if (!identical(ring$direction, direction) || ring$surface != i) {
      return(painted(view))
    }
    # A fine mesh has vertices that are nearest to no pixel's centre.
    at <- vertex_pixel(view, ring$vertex)
    view$columns[at] <- surfaces[[i]]$columns[ring$vertex]
    with_ring(painted(view), at, sizes$radius, sizes$width)
  }
  shown <- surfaces[views$surface]
  list(
    tiles = Map(tile, views$surface, views$direction),
    labels = unlist(Map(view_label, shown, views$direction)),
    sides = do.call(cbind, Map(view_sides, shown, views$direction)),
    rows = views$row
  )
}

# Lateral views get their side's letter, and the caption says the rest.
with_brief_labels <- function(cell) {
  needless <- "^(Left|Right) (lateral|medial)$| mm$"
  cell$sides[, grepl(needless, cell$labels)] <- ""
  cell$sides[1, cell$labels == "Left lateral"] <- "L"
  cell$sides[2, cell$labels == "Right lateral"] <- "R"
  cell$labels <- sub(needless, "", cell$labels)
  cell
}

# Three slices are about as wide as two views. Only a mark gets a ring.
subcortical_cells <- function(look, peaks, paint, marks, sizes) {
  cuts <- lapply(seq_along(peaks), function(i) {
    lapply(choose_cuts(peaks[i], look), function(cut) {
      cut$is_peak <- cut$is_peak && isTRUE(marks[i] == peaks[i])
      cut
    })
  })
  pixel <- min(look$frame$extent / (0.72 * sizes$across), look$frame$sizes)
  slice_cells(look, cuts, pixel, paint, \(tile, at, ...) {
    with_ring(tile, at, sizes$radius, sizes$width)
  })
}

# An anatomy has cortex too, which must not seem to be data that show nothing.
beyond_darkness <- 0.55

dimmed_beyond_data <- function(paint) {
  force(paint)
  function(i, columns) {
    dimming <- new_coat(which(is.na(columns)), "#000000", beyond_darkness)
    c(list(dimming), paint(i, columns))
  }
}

# The caption ----------------------------------------------------------------

surface_caption <- function(surfaces) {
  each <- \(f) vapply(surfaces, f, NA)
  c(
    if (any(each(\(surface) surface$is_folded))) {
      "The mesh is folded, and hides what lies in its sulci."
    } else if (all(each(\(surface) surface$has_sulci))) {
      "Sulci are shaded."
    },
    if (!all(each(lies_as_expected))) {
      "The mesh does not lie as a brain does, so views may be misnamed."
    }
  )
}

no_data_caption <- function(look) {
  is_whole <- vapply(look$frame$surfaces, \(surface) all(surface$is_used), NA)
  if (!all(is_whole) || !is.null(look$anatomy)) {
    "The darkest parts have no data."
  }
}

brief_labels_caption <- function(look) {
  c(
    if ("lateral" %in% unlist(lapply(look$frame$surfaces, usual_directions))) {
      "Lateral views are marked L or R, and medial ones are not."
    },
    if (has_slices(look)) "Slices have left on the left, and are placed in mm."
  )
}

ring_caption <- function(rings) {
  is_hidden <- \(ring) !is.null(ring) && is.null(ring$direction)
  paste0(
    "A ring marks the peak",
    if (any(vapply(rings, is_hidden, NA))) ", unless a fold hides it",
    "."
  )
}

subcortex_caption <- function(look, marks) {
  c(
    if (look$view == "peak") {
      paste0(
        "Slices go through ",
        if (!is.null(marks)) "a ringed voxel, or else ",
        "the map's subcortical peak, if any."
      )
    },
    slice_caption(look)
  )
}
