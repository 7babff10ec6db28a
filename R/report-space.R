# Where the maps' columns lie, for the report's script: the slices' box, the
# views of surfaces, and the name of each place. Columns count from 0 there, and
# -1 is none.

space_model <- function(look) {
  if (is.null(look$frame)) {
    return(list(volume = NULL, views = list(), places = NULL, notes = ""))
  }
  frame <- look$frame
  on_slices <- replace(look, "space", list(list(grid = frame$grid)))
  list(
    volume = if (has_slices(look)) volume_model(look),
    views = do.call(c, c(list(list()), lapply(frame$surfaces, view_models))),
    places = places_model(look),
    notes = paste(
      c(
        if (has_slices(look)) slice_caption(on_slices),
        if (has_surfaces(look)) surface_caption(frame$surfaces)
      ),
      collapse = " "
    )
  )
}

packed_columns <- function(columns) packed((columns %|% 0L) - 1L)

# Shades, from 0 to 1, as places among the palette's greys. Every other one is
# enough, and makes the page smaller.
packed_shades <- function(shades) packed(2 * round(63.49 * shades), 1L)

volume_model <- function(look) {
  frame <- look$frame
  is_placed <- !is.null(frame$grid$affine)
  origin <- frame$affine %*% c(frame$low, 1)
  list(
    dim = dim(frame$columns),
    sizes = frame$sizes,
    affine = cbind(frame$affine[, 1:3], origin),
    axes = if (is_placed) c("x", "y", "z") else c("i", "j", "k"),
    unit = if (is_placed) "mm" else "",
    sides = t(slice_sides(frame$grid)),
    columns = packed_columns(frame$columns),
    background = background_model(look),
    # Only beside surfaces does an anatomy show more brain than the data cover.
    beyondDarkness = if (has_surfaces(look)) beyond_darkness else 0
  )
}

# The samples of an anatomy along the box's longest side, which for a human
# brain puts them 2 mm apart.
anatomy_samples <- 105

# Shades over the slices' box.
background_model <- function(look) {
  frame <- look$frame
  size <- dim(frame$columns)
  if (is.null(look$anatomy)) {
    shades <- look$shades[frame$columns] %|% 0
    return(list(dim = size, isSmooth = FALSE, shades = packed_shades(shades)))
  }
  counts <- pmax(round(anatomy_samples * size * frame$sizes / frame$extent), 1)
  along <- Map(
    \(low, n, count) low - 0.5 + (seq_len(count) - 0.5) * n / count,
    frame$low,
    size,
    counts
  )
  to_index <- frame_to_anatomy(frame, look$anatomy)
  index <- lapply(1:3, function(i) {
    steps <- Map(`*`, along, to_index[i, 1:3])
    c(outer(
      outer(steps[[1]] + to_index[i, 4], steps[[2]], `+`),
      steps[[3]],
      `+`
    ))
  })
  shades <- anatomy_at(look$anatomy, index)
  list(dim = counts, isSmooth = TRUE, shades = packed_shades(shades))
}

# The pixels along a view of a surface.
view_pixels <- 300

# From above and below too, where the usual views miss much.
view_models <- function(surface) {
  directions <- usual_directions(surface)
  usual <- length(directions)
  if (!is_flat(surface)) {
    directions <- union(directions, c("dorsal", "ventral"))
  }
  lapply(seq_along(directions), function(i) {
    pixel <- max(surface$extents, 1e-6) / view_pixels
    view <- surface_view(surface, directions[i], pixel)
    list(
      label = view_label(surface, directions[i]),
      sides = view_sides(surface, directions[i]),
      isUsual = i <= usual,
      width = ncol(view$columns),
      height = nrow(view$columns),
      columns = packed_columns(t(view$columns)),
      shades = packed_shades(t(view$shades)),
      light = packed(4 * round(63.49 * t(view$light)), 1L)
    )
  })
}

# Each column's region, or else its structure. A vertex also has its number, and
# its place in tenths of a millimetre, or `unplaced`.
places_model <- function(look) {
  grid <- look$space$grid
  voxels <- look$space$voxels
  table <- if (!has_background(grid)) place_table(grid, voxels)
  names <- region_names(grid, voxels)
  if (!is.null(table$structure)) {
    structures <- unique(table$structure)
    words <- capitalised(structure_words(structures))
    names <- names %|% words[match(table$structure, structures)]
  }
  known <- unique(names)
  unplaced <- -99999L
  list(
    names = I(known),
    index = packed(match(names, known) - 1L),
    vertices = if (has_surfaces(look)) packed(table$vertex %|% -1L),
    points = if (has_surfaces(look)) {
      packed(as.integer(round(10 * c(table$x, table$y, table$z))) %|% unplaced)
    },
    unplaced = unplaced
  )
}
