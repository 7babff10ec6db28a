# From maps on a 3-D grid to one picture of their slices. Everything here works
# on the upright grid, whose axes run to the right, the front and the top. So
# the picture does not depend on how an image is stored.

# A plain array's voxels are counted from 1.
drawn_affine <- function(grid) {
  if (is.null(grid$affine)) cbind(diag(3), 1) else in_millimetres(grid)
}

# Each voxel's upright `index`, counted from 0, and the `columns` of the maps as
# an array over the box that begins at `low`, and in its `order`.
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
  extent <- max(dim(columns) * sizes)
  list(
    index = index,
    columns = columns,
    order = columns[!is.na(columns)],
    low = low,
    sizes = sizes,
    affine = affine %*% to_stored,
    # Voxels are whole pixels across where they can be.
    pixel = max(min(sizes) / ceiling(140 * min(sizes) / extent), extent / 400)
  )
}

#' @export
draw_picture.neuroica_volume <- function(
  grid,
  look,
  peaks,
  titles,
  paint,
  caption
) {
  frame <- look$frame
  sides <- if (has_orientation(grid)) {
    rbind(c("P", "L", "L"), c("A", "R", "R"))
  } else {
    matrix("", 2, 3)
  }
  cells <- lapply(seq_along(peaks), function(i) {
    cuts <- choose_cuts(frame, look$view, peaks[i])
    list(
      tiles = lapply(cuts, function(cut) {
        paint_slice(cut_slice(cut, frame, look$anatomy), look$shades, \(at) {
          paint(i, at)
        })
      }),
      labels = vapply(cuts, cut_label, "", frame, grid),
      sides = sides[, vapply(cuts, \(cut) cut$axis, 0), drop = FALSE]
    )
  })
  caption <- c(
    caption,
    if (!has_orientation(grid)) {
      "The header has no orientation: left and right are unknown."
    }
  )
  new_picture(cells, titles, caption)
}

# The `axis` of each slice, and the point `at` which it is cut.
choose_cuts <- function(frame, view, peak) {
  thick <- dim(frame$columns) > 1
  point <- frame$index[, peak]
  if (view == "peak" || !all(thick)) {
    axes <- if (all(thick)) 1:3 else max(which(!thick))
    return(lapply(axes, \(axis) {
      list(axis = axis, at = point, is_peak = all(thick))
    }))
  }
  spans <- apply(frame$index, 1, range)
  levels <- seq(spans[1, 3], spans[2, 3], length.out = 20)[2:19]
  lapply(unique(round(levels)), \(z) {
    list(axis = 3, at = c(colMeans(spans)[1:2], z), is_peak = FALSE)
  })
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
      points <- matrix(cut$at, 3, prod(size))
      points[plane[1], ] <- rep(centres[[1]], each = size[1])
      points[plane[2], ] <- rev(centres[[2]])
      anatomy_at(anatomy, frame$affine %*% rbind(points, 1))
    }
  )
}

# An anatomy's `shades`, from 0 to 1, and the affine `to_index` from
# millimetres.
read_anatomy <- function(anatomy, grid) {
  if (is.null(anatomy) || inherits(anatomy, "neuroica_anatomy")) {
    return(anatomy)
  }
  require_volume(grid)
  image <- open_image(anatomy, "`anatomy`")
  if (!has_orientation(image$grid) || !has_orientation(grid)) {
    # Without both orientations, only the same grid says where it lies.
    matching_voxels(1, grid, image$grid, paste("the anatomy", image$label))
    image$grid <- grid
  }
  values <- rowMeans(image_values(image))
  structure(
    list(
      shades = array(as_shades(values), image$grid$dim),
      to_index = solve(rbind(drawn_affine(image$grid), c(0, 0, 0, 1)))[1:3, ]
    ),
    class = "neuroica_anatomy"
  )
}

anatomy_at <- function(anatomy, millimetres) {
  # The nudge keeps points off the borders between voxels.
  index <- round(anatomy$to_index %*% rbind(millimetres + 0.0137, 1)) + 1
  inside <- colSums(index >= 1 & index <= dim(anatomy$shades)) == 3
  replace(
    numeric(ncol(index)),
    inside,
    anatomy$shades[t(index[, inside, drop = FALSE])]
  )
}

# `paint(columns)` gives the `colours` of the pixels `at` which the background
# is hidden.
paint_slice <- function(slice, shades, paint) {
  own <- slice$shades %||%
    replace(shades[slice$columns], is.na(slice$columns), 0)
  colours <- greys[1 + 127 * own]
  dim(colours) <- dim(slice$columns)
  overlay <- paint(slice$columns)
  colours[overlay$at] <- overlay$colours
  # Ticks at the edges point to the peak, and hide nothing of it.
  ends <- \(n) abs(seq_len(n) - (n + 1) / 2) > n / 2 - 5
  colours[slice$peak[1], ends(ncol(colours))] <- "#FFFFFF"
  colours[ends(nrow(colours)), slice$peak[2]] <- "#FFFFFF"
  colours
}

cut_label <- function(cut, frame, grid) {
  place <- round((frame$affine %*% c(cut$at, 1))[cut$axis] + 1e-3, 1) + 0
  if (is.null(grid$affine)) {
    paste(c("i", "j", "k")[cut$axis], "=", place)
  } else {
    paste(c("x", "y", "z")[cut$axis], "=", place, "mm")
  }
}
