# From maps on a 3-D grid to one picture of their slices. Everything here works
# on the upright grid, whose axes run to the right, the front and the top. So
# the picture does not depend on how an image is stored.

# A plain array's voxels are counted from 1.
drawn_affine <- function(grid) {
  if (is.null(grid$affine)) cbind(diag(3), 1) else in_millimetres(grid)
}

# The `grid`, each voxel's upright `index`, counted from 0, the `spans` of
# those, and the `columns` of the maps as an array over the box that begins at
# `low`, and in its `order`.
#' @export
picture_frame.neuroica_volume <- function(grid, space, margin) {
  affine <- drawn_affine(grid)
  sizes <- sqrt(colSums(affine[, 1:3]^2))
  cosines <- affine[, 1:3] / rep(sizes, each = 3)
  axes <- best_pairs(cosines)[, 2]
  flipped <- cosines[cbind(1:3, axes)] < 0
  ends <- flipped * (grid$dim[axes] - 1)
  index <- abs(
    t(arrayInd(space$voxels, grid$dim))[axes, , drop = FALSE] - 1 - ends
  )
  to_stored <- diag(c(0, 0, 0, 1))
  to_stored[cbind(axes, 1:3)] <- 1 - 2 * flipped
  to_stored[axes, 4] <- ends

  sizes <- signif(sizes[axes], 5)
  spans <- apply(index, 1, range)
  pads <- ceiling(margin / sizes) * (spans[2, ] > spans[1, ])
  low <- spans[1, ] - pads
  columns <- array(NA_integer_, spans[2, ] + pads - low + 1)
  columns[t(index - low + 1)] <- seq_len(ncol(index))
  list(
    grid = grid,
    index = index,
    columns = columns,
    order = columns[!is.na(columns)],
    low = low,
    spans = spans,
    sizes = sizes,
    extent = max(dim(columns) * sizes),
    affine = affine %*% to_stored
  )
}

# In millimetres, for one of `n` slices. Voxels are whole pixels across where
# they can be. Only an anatomy has more to show than the voxels.
pixel_size <- function(look, n) {
  sizes <- look$frame$sizes
  extent <- look$frame$extent
  across <- max(140, if (!is.null(look$anatomy)) look$detail / sqrt(n))
  max(
    min(sizes) / ceiling(across * min(sizes) / extent),
    extent / max(400, 1.5 * across)
  )
}

#' @export
draw_picture.neuroica_volume <- function(
  grid,
  look,
  peaks,
  titles,
  paint,
  caption,
  marks = NULL
) {
  cuts <- lapply(peaks, choose_cuts, look)
  cells <- slice_cells(look, cuts, pixel_size(look, sum(lengths(cuts))), paint)
  new_picture(cells, titles, c(caption, slice_caption(look)))
}

# A cell for each list of `cuts`. `mark(tile, at, width)` points out a peak.
slice_cells <- function(look, cuts, pixel, paint, mark = with_ticks) {
  grid <- look$space$grid
  frame <- c(look$frame, pixel = pixel)
  sides <- slice_sides(grid)
  # Lines are as wide on the page whatever the size of the pixels.
  width <- ceiling(frame$extent / pixel / 175)
  lapply(seq_along(cuts), function(i) {
    list(
      tiles = lapply(cuts[[i]], function(cut) {
        slice <- cut_slice(cut, frame, look$anatomy)
        tile <- paint_slice(slice, look$shades, paint(i, slice$columns), width)
        if (is.null(slice$peak)) tile else mark(tile, slice$peak, width)
      }),
      labels = vapply(cuts[[i]], cut_label, "", frame, grid),
      sides = sides[, vapply(cuts[[i]], \(cut) cut$axis, 0), drop = FALSE],
      rows = ceiling(seq_along(cuts[[i]]) / 6)
    )
  })
}

# The letters at the left and the right edge of slices along each axis.
slice_sides <- function(grid) {
  if (has_orientation(grid)) {
    rbind(c("P", "L", "L"), c("A", "R", "R"))
  } else {
    matrix("", 2, 3)
  }
}

slice_caption <- function(look) {
  c(
    if (!has_orientation(look$space$grid)) {
      "The header has no orientation: left and right are unknown."
    },
    if (look$view != "peak" && is_oblique(look$frame)) {
      "The slices are oblique, and coordinates are those of their centres."
    }
  )
}

# The `axis` of each slice, and the point `at` which it is cut.
choose_cuts <- function(peak, look) {
  frame <- look$frame
  if (look$view == "chosen") {
    return(Map(cut_at, look$slices$axis, look$slices$place, list(look)))
  }
  thick <- dim(frame$columns) > 1
  point <- frame$index[, peak]
  if (look$view == "peak" || !all(thick)) {
    axes <- if (all(thick)) 1:3 else max(which(!thick))
    return(lapply(axes, \(axis) {
      list(axis = axis, at = point, is_peak = all(thick))
    }))
  }
  spans <- frame$spans
  levels <- seq(spans[1, 3], spans[2, 3], length.out = 20)[2:19]
  lapply(unique(round(levels)), \(z) {
    list(axis = 3, at = c(colMeans(spans)[1:2], z), is_peak = FALSE)
  })
}

# The slice whose centre lies at this `place` in millimetres. It shows the
# voxels that it passes through.
cut_at <- function(axis, place, look) {
  frame <- look$frame
  at <- colMeans(frame$spans)
  centre <- sum(frame$affine[axis, ] * c(at, 1))
  step <- frame$affine[axis, axis]
  reach <- abs(step) * (diff(frame$spans[, axis]) + 1) / 2
  if (abs(place - centre) > reach) {
    abort_input(c(
      "{.arg slices} asks for {place_text(axis, place, look$space$grid)}, which
       is outside the data.",
      i = "Along that axis they reach from {ceiling(10 * (centre - reach)) / 10}
           to {floor(10 * (centre + reach)) / 10}."
    ))
  }
  # The outer face of the last voxel still belongs to it.
  at[axis] <- at[axis] + (place - centre) / step * (1 - 1e-9)
  list(axis = axis, at = at, is_peak = FALSE)
}

# Whether a coordinate changes by over half a voxel within its slice.
is_oblique <- function(frame) {
  drifts <- abs(frame$affine[, 1:3]) * (1 - diag(3))
  any(drifts %*% c(diff(frame$spans)) > frame$sizes / 2)
}

# A slice's pixels, in rows from the top: the map's `columns` there, and the
# anatomy's `shades`. `peak` is the row and the column of the point of the cut.
cut_slice <- function(cut, frame, anatomy) {
  plane <- setdiff(1:3, cut$axis)
  centres <- lapply(plane, function(axis) {
    n <- dim(frame$columns)[axis]
    pixels <- max(round(n * frame$sizes[axis] / frame$pixel), 1)
    frame$low[axis] - 0.5 + (seq_len(pixels) - 0.5) * n / pixels
  })
  size <- rev(lengths(centres))
  along <- replace(
    as.list(cut$at),
    plane,
    list(centres[[1]], rev(centres[[2]]))
  )
  cells <- Map(\(at, low) floor(at - low + 1.5), along, frame$low)
  nearest <- \(i) which.min(abs(centres[[i]] - cut$at[plane[i]] - 1e-3))
  list(
    peak = if (cut$is_peak) c(size[1] + 1 - nearest(2), nearest(1)),
    columns = t(matrix(do.call(`[`, c(list(frame$columns), cells)), size[2])),
    shades = if (!is.null(anatomy)) {
      to_index <- frame_to_anatomy(frame, anatomy)
      anatomy_at(
        anatomy,
        lapply(1:3, function(i) {
          steps <- Map(`*`, along, to_index[i, 1:3])
          across <- steps[[plane[1]]] + steps[[cut$axis]] + to_index[i, 4]
          steps[[plane[2]]] + rep(across, each = size[1])
        })
      )
    }
  )
}

# The affine from a frame's upright indices to an anatomy's.
frame_to_anatomy <- function(frame, anatomy) {
  anatomy$to_index %*% rbind(frame$affine, c(0, 0, 0, 1))
}

# The `coats` go over the background, and lines are `width` pixels wide.
paint_slice <- function(slice, shades, coats, width) {
  own <- slice$shades %||%
    replace(shades[slice$columns], is.na(slice$columns), 0)
  add_coats(array(grey_of(own), dim(slice$columns)), coats, width)
}

# Ticks at the edges point to the peak, and hide nothing of it.
with_ticks <- function(tile, peak, width) {
  ends <- \(n) abs(seq_len(n) - (n + 1) / 2) > n / 2 - 5 * width
  near <- \(n, at) abs(seq_len(n) - at - 0.25) < width / 2
  tile[near(nrow(tile), peak[1]), ends(ncol(tile))] <- "#FFFFFF"
  tile[ends(nrow(tile)), near(ncol(tile), peak[2])] <- "#FFFFFF"
  tile
}

cut_label <- function(cut, frame, grid) {
  place <- round((frame$affine %*% c(cut$at, 1))[cut$axis] + 1e-3, 1) + 0
  place_text(cut$axis, place, grid)
}

place_text <- function(axis, place, grid) {
  if (is.null(grid$affine)) {
    paste(c("i", "j", "k")[axis], "=", place)
  } else {
    paste(c("x", "y", "z")[axis], "=", place, "mm")
  }
}
