# A fit with a map of 1 wherever `where(x, y, z, structure)` holds, and else 0.
planted <- function(where, structures = test_structures(), meshes = NULL) {
  set.seed(1)
  n <- sum(structure_sizes(structures))
  path <- write_cifti(normals(4, n), scratch_path("a.dtseries.nii"), structures)
  has_vertices <- any(grepl("CORTEX", names(structures)))
  surface <- if (has_vertices) meshes %||% write_meshes()
  fit <- fit_pca(fmri_study(path, surface = surface), 1)
  at <- place_points(fit$space$grid, seq_len(n))
  structure <- rep(names(structures), structure_sizes(structures))
  fit$maps[] <- where(at[, 1], at[, 2], at[, 3], structure)
  fit
}

# With as few pixels as the report's, which is quicker than autoplot().
map_picture <- function(fit, view = "peak", anatomy = NULL, slices = NULL) {
  look <- map_look(fit, view, anatomy, slices, 0)
  shown <- plot_overlays(fit_overlays(fit, 1, look, 0.5), look, "A")
  replace(shown, "caption", gsub("\n", " ", shown$caption))
}

front_left <- \(x, y, z, structure) x < -31 & y > 8

view_names <- paste(rep(c("Left", "Right"), each = 2), c("lateral", "medial"))

# The `label` below each of the pixels that are `chosen` by their red, green and
# blue, and how far `across` and `down` its tile each lies, from -1 to 1.
located <- function(shown, chosen = \(rgb) rgb[1, ] != rgb[3, ]) {
  pixels <- shown$pixels
  at <- arrayInd(which(chosen(grDevices::col2rgb(pixels))), dim(pixels))
  labels <- shown$text[shown$text$hjust == 0.5, ]
  tops <- shown$text$y[shown$text$hjust == 1]
  tile <- rep(NA_integer_, nrow(at))
  for (i in rev(seq_len(nrow(labels)))) {
    is_beside <- abs(labels$x[i] - at[, 2] + 0.5) < labels$room[i] / 2
    tile[is_beside & labels$y[i] > at[, 1]] <- i
  }
  data.frame(
    label = labels$label[tile],
    across = 2 * (at[, 2] - labels$x[tile]) / labels$room[tile],
    down = 2 * (at[, 1] - tops[tile]) / (labels$y - tops)[tile] - 1
  )
}

is_white <- \(rgb) colSums(rgb) == 3 * 255

# The letter at the left edge of the tile with this label.
left_letter <- function(shown, label) {
  text <- shown$text[!shown$text$is_title, ]
  text$label[text$hjust == 0][text$label[text$hjust == 0.5] == label]
}

test_that("a patch at the front and top is there, and in one view only", {
  patches <- list(
    \(x) x < -31,
    \(x) x > -19 & x < -13,
    \(x) x > 31,
    \(x) x > 13 & x < 19
  )
  # Seen from the left, the front is on the left.
  fronts <- c(-1, 1, 1, -1)
  for (i in 1:4) {
    shown <- map_picture(planted(\(x, y, z, structure) {
      patches[[i]](x) & y > 8 & z > 3
    }))
    found <- located(shown)
    expect_identical(unique(found$label), view_names[i])
    expect_gt(min(fronts[i] * found$across), 0.2)
    expect_lt(max(found$down), 0)
    expect_identical(
      left_letter(shown, view_names[i]),
      if (fronts[i] < 0) "A" else "P"
    )
  }
})

test_that("neither winding nor the order of structures changes a picture", {
  wound <- function(turn) {
    vapply(
      c("left", "right"),
      function(side) {
        mesh <- test_mesh(side)
        turned <- turn(nrow(mesh$faces))
        mesh$faces[turned, ] <- mesh$faces[turned, 3:1]
        write_mesh(mesh, scratch_path(paste0(side, ".surf.gii")), side)
      },
      ""
    )
  }
  # The subcortex has a mean image of noise.
  cortex <- test_structures()[1:2]
  pixels <- \(...) map_picture(planted(front_left, ...))$pixels
  expected <- pixels(cortex)
  for (turn in list(seq_len, \(n) seq(1, n, 3))) {
    expect_lt(mean(pixels(cortex, wound(turn)) != expected), 1e-4)
  }
  expect_identical(pixels(rev(cortex)), expected)
})

test_that("a pixel shows the nearest corner of the closest triangle", {
  corners <- cbind(c(0, 8, 0), c(0, 0, 8))
  for (closeness in list(1:2, 2:1)) {
    points <- cbind(rbind(corners, corners), rep(closeness, each = 3))
    raster <- cpp_rasterise(points, rbind(1:3, 6:4), points, 8, 9)
    nearest <- matrix(raster$nearest, 8)
    expect_equal(
      nearest[cbind(c(1, 1, 7), c(1, 7, 1))],
      3 * (which.max(closeness) - 1) + 1:3
    )
    is_inside <- c(row(nearest) + col(nearest) <= 9)
    expect_identical(c(nearest > 0), is_inside)
    expect_equal(raster$values[is_inside, 1], col(nearest)[is_inside] - 0.5)
  }
})

test_that("inflation opens folds and finds them, at any resolution", {
  for (level in 4:5) {
    sphere <- icosphere(level)
    folds <- cos(18 * asin(sphere$points[, 3]))
    points <- sphere$points * (50 + 4 * folds)
    inflation <- inflated(new_mesh("", NA, points, sphere$faces))
    expect_lt(stats::sd(sqrt(rowSums(inflation$points^2))), 1)
    expect_equal(apply(inflation$points, 2, range), apply(points, 2, range))
    expect_gt(stats::cor(fold_shades(inflation$heights), folds), 0.9)
  }
})

test_that("light falls on a map's colours, and mixes none", {
  fit <- planted(\(x, y, z, structure) sign(y + 0.1), test_structures()[1])
  rgb <- grDevices::col2rgb(unique(c(map_picture(fit)$pixels)))
  rgb <- rgb[, rgb[1, ] != rgb[3, ]]
  ends <- grDevices::col2rgb(colour_of(c(-1, 1), 1))
  light <- rgb[2, ] / 255
  unlit <- ends[, 1 + (rgb[1, ] > rgb[3, ])]
  expect_lt(max(abs(rgb - unlit * rep(light, each = 3))), 1.5)
  expect_lt(min(light), 0.7)
  expect_gt(max(light), 0.98)
})

test_that("the medial wall and unused vertices are darker than any data", {
  fit <- planted(\(...) 0, test_structures()[1:2])
  is_dark <- \(rgb) rgb[1, ] > 0 & rgb[1, ] < 58
  dark_views <- \(fit) unique(located(map_picture(fit), is_dark)$label)
  expect_setequal(dark_views(fit), c("Left medial", "Right medial"))
  x <- place_points(fit$space$grid, fit$space$voxels)[, 1]
  fit$space$used <- which(x < 34)
  fit$maps <- fit$maps[, x < 34, drop = FALSE]
  expect_setequal(dark_views(fit), view_names[-1])
})

test_that("slices go through the subcortical peak, with left on the left", {
  fit <- planted(function(x, y, z, structure) {
    5 * front_left(x, y) + (x == -7 & y == 2 & z == -3)
  })
  slices <- c("x = -7 mm", "y = 2 mm", "z = -3 mm")
  found <- located(map_picture(fit))
  expect_setequal(found$label, c("Left lateral", slices))
  expect_lt(max(found$across[found$label %in% slices[2:3]]), -0.4)
  chosen <- located(map_picture(fit, slices = c(-3, 1)))
  expect_setequal(chosen$label, c("Left lateral", slices[3]))
  mosaic <- map_picture(fit, view = "mosaic")
  expect_contains(mosaic$text$label, sprintf("z = %d mm", seq(-5, 5, 2)))
})

test_that("any set of structures is drawn", {
  labels <- function(structures, ...) {
    text <- map_picture(planted(\(...) 0, structures, ...))$text
    sub(" = .*", "", text$label[text$hjust == 0.5])
  }
  all <- test_structures()
  expect_setequal(labels(all[2]), view_names[3:4])
  expect_setequal(labels(all[1:2]), view_names)
  expect_identical(labels(all[3:4]), c("x", "y", "z"))
  cerebellum <- test_mesh()
  cerebellum$points[, 1] <- cerebellum$points[, 1] + 25
  meshes <- c(
    write_meshes(),
    write_mesh(cerebellum, scratch_path("small.surf.gii"))
  )
  with_cerebellum <- c(all[1:2], list(CEREBELLUM = all[[1]]))
  expect_setequal(
    labels(with_cerebellum, meshes),
    c(view_names, "Cerebellum dorsal", "Cerebellum ventral")
  )
  expect_refusal(
    autoplot(planted(front_left, all[1:2]), "maps", slices = 0),
    "3-D grid"
  )
})

test_that("`anatomy` gives meshes to draw on as they are", {
  fit <- planted(front_left, test_structures()[1])
  on_mesh <- function(move, type) {
    mesh <- test_mesh()
    mesh$points <- mesh$points %*% move
    path <- write_mesh(mesh, scratch_path("other.surf.gii"), "left", type)
    map_picture(fit, anatomy = path)
  }
  expect_match(on_mesh(diag(3), "Anatomical")$caption, "folded")
  backwards <- on_mesh(diag(c(1, -1, 1)), "Inflated")
  expect_gt(min(located(backwards)$across), 0)
  expect_no_match(backwards$caption, "folded|misnamed")
  expect_match(on_mesh(diag(3)[, c(1, 3, 2)], "Inflated")$caption, "misnamed")
  flat <- on_mesh(cbind(diag(3)[, 2:3], 0), "Flat")
  expect_contains(flat$text$label, "Left flat")

  both <- planted(front_left)
  draw <- \(anatomy) autoplot(both, "maps", anatomy = anatomy)
  expect_refusal(draw(rev(write_meshes())), "right cortex")
  expect_refusal(draw(write_meshes(level = 2)), "162 vertices")
  image <- nifti(array(1:8, c(2, 2, 2)))
  expect_refusal(autoplot(fit, "maps", anatomy = image), "no voxels")
})

test_that("only MNI space gets the template under its subcortex", {
  fit <- planted(front_left)
  pixels <- \(...) map_picture(...)$pixels
  template <- standard_image("anatomy")
  in_mni <- fit
  in_mni$space$grid$is_mni <- TRUE
  expect_identical(pixels(in_mni), pixels(fit, anatomy = template))
  expect_identical(pixels(in_mni, anatomy = "mean"), pixels(fit))
  expect_false(identical(pixels(in_mni), pixels(fit)))
  meshes <- write_meshes()
  expect_identical(
    pixels(fit, anatomy = c(as.list(meshes), list(template))),
    pixels(in_mni, anatomy = meshes)
  )
})

test_that("with no meshes a profile says what would give a picture", {
  fit <- planted(front_left)
  fit$space$grid$meshes <- NULL
  expect_match(caption_of(autoplot(fit, "maps")), "`surface`")
  shown <- map_picture(fit, anatomy = write_meshes())
  expect_identical(unique(located(shown)$label), "Left lateral")
})

test_that("a crowded figure still tells left from right", {
  fit <- planted(front_left)
  look <- map_look(fit, "peak", NULL)
  overlays <- strong_overlays(fit$maps, look, "z", 0)
  shown <- plot_overlays(overlays, look, letters[1:7], rep(1, 7))
  text <- shown$text
  edges <- c(min(text$x[text$label == "L"]), min(text$x[text$label == "R"]))
  rgb <- grDevices::col2rgb(shown$pixels[, seq_len(edges[2])])
  coloured <- which(rgb[1, ] != rgb[3, ]) %/% nrow(shown$pixels)
  expect_lt(max(coloured), edges[1] + diff(edges) / 4)
  expect_match(caption_of(as_ggplot(shown)), "marked L or R")
})

test_that("a vertex that other tissue hides is seen from nowhere", {
  outer <- test_mesh()
  n <- nrow(outer$points)
  inner <- t((t(outer$points) + colMeans(outer$points)) / 2)
  faces <- rbind(outer$faces, outer$faces + n)
  mesh <- new_mesh("", NA, rbind(outer$points, inner), faces)
  all <- seq_len(2 * n)
  surface <- new_surface("CORTEX_LEFT", all, all > 0, NULL, mesh)
  front <- which.max(outer$points[, 2])
  expect_identical(direction_showing(surface, 0.4, front), "anterior")
  expect_null(direction_showing(surface, 0.4, front + n))
})

# A dual regression in which one group's network also has the `patch`.
surface_dual <- function(patch) {
  network <- planted(\(x, y, z, structure) y < -12)$maps
  extra <- planted(patch)$maps
  paths <- vapply(
    1:12,
    function(i) {
      signal <- normals(10, 1) %*% (network + i %% 2 * extra)
      path <- scratch_path(sprintf("sub-%02d.dtseries.nii", i))
      write_cifti(100 + 20 * signal + normals(10, ncol(signal)), path)
    },
    ""
  )
  study <- fmri_study(
    paths,
    participants = data.frame(subject = sprintf("%02d", 1:12), g = c("b", "a")),
    surface = write_meshes()
  )
  dual_regression(study, network)
}

test_that("a cluster's cell has a ring in a view that faces it", {
  patches <- list(
    `Right lateral` = \(x, y, z, structure) x > 34 & y > 0,
    `Left ventral` = \(x, y, z, structure) x < 0 & z < -15 & abs(y) < 6,
    `z = 1 mm` = \(x, y, z, structure) structure == "THALAMUS_LEFT" & z == 1
  )
  for (view in names(patches)) {
    dual <- surface_dual(patches[[view]])
    test <- group_test(dual, ~g, n_perm = 100, seed = 1)
    shown <- picture(test, "clusters", clusters = 1)
    rings <- unique(located(shown, is_white)$label)
    expect_contains(rings, view)
    expect_length(rings, if (view == "z = 1 mm") 3 else 1)
    expect_match(shown$caption, "A ring marks the peak\\.")
  }
  mosaic <- picture(test, "clusters", view = "mosaic")
  expect_match(mosaic$caption, "that face away are not seen")
  expect_draws(test, alpha = 0.001)
  expect_draws(dual, component = 1, subject = "sub-02")
  expect_match(report_text(test), 'alt="The mask"')
})
