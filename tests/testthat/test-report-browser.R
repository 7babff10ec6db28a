# The report in a browser, against maps that RNifti reads from written files.

# Two bumps, of which the stronger is on the left.
lopsided <- function(points) {
  bumps(rbind(c(-40, -24, 16), c(32, -48, 16)), c(9, -6), 14)(points) +
    sin(points %*% c(0.3, 0.7, 1.1))[, 1] / 3
}

lopsided_test <- function(axes = coarse_axes, order = 1:3) {
  test_of_signal(lopsided, axes, order, n_perm = 100, space = "MNI")
}

# A written image's values at points in millimetres, or NA beyond its edges.
written_at <- function(x, points, volume = 1, ...) {
  image <- RNifti::readNifti(write_maps(x, scratch_path("map.nii"), ...))
  size <- dim(image)[1:3]
  index <- round(RNifti::worldToVoxel(
    points,
    image,
    useQuaternionFirst = FALSE
  ))
  index[index < 1 | index > rep(size, each = nrow(index))] <- NA
  array(image, c(size, length(image) / prod(size)))[cbind(index, volume)]
}

expect_map_values <- function(shown, exact, map) {
  expect_gt(sum(!is.na(shown)), length(shown) / 3)
  expect_true(all(exact[is.na(shown)] %in% c(0, NA)))
  expect_lte(max(abs(shown - exact)[!is.na(shown)]), diff(range(map)) / 250)
}

test_that("the pointer reads the map, and left is left however it is stored", {
  flipped <- replace(coarse_axes, 1, list(rev(coarse_axes[[1]])))
  tests <- list(
    lopsided_test(),
    lopsided_test(flipped),
    lopsided_test(lapply(coarse_axes, rev), c(3, 1, 2))
  )
  visits <- lapply(lapply(tests, report_file), visit, "pointer", list(n = 25))
  seen <- lapply(do.call(browse, visits), \(one) one$points)
  for (i in seq_along(tests)) {
    points <- read_points(seen[[i]])
    t <- number_of("t", seen[[i]]$value)
    exact <- written_at(tests[[i]], points)
    expect_map_values(t, exact, spatial_maps(tests[[i]]))
    is_significant <- grepl(", significant", seen[[i]]$value)
    p <- written_at(tests[[i]], points, what = "p")
    expect_identical(is_significant, p <= 0.05 & !is.na(p))
    expect_true(any(is_significant))
    warmth <- with(seen[[i]], red - blue)
    expect_identical(sign(warmth[is_significant]), sign(t[is_significant]))
  }
  expect_identical(seen[[2]], seen[[1]])
  expect_identical(seen[[3]], seen[[1]])

  # Across the sagittal, coronal and axial slice, and down each.
  own <- seen[[1]]
  points <- read_points(own)
  rows <- seq_len(nrow(own))
  across <- points[cbind(rows, c(2, 1, 1)[own$panel + 1])]
  up <- points[cbind(rows, c(3, 3, 2)[own$panel + 1])]
  for (panel in split(rows, own$panel)) {
    expect_gt(cor(own$across[panel], across[panel]), 0.99)
    expect_lt(cor(own$down[panel], up[panel]), -0.99)
  }
  expect_identical(unique(own$sides), c("PA", "LR"))
  is_left <- grepl("left ", own$region, ignore.case = TRUE)
  is_right <- grepl("right ", own$region, ignore.case = TRUE)
  expect_true(any(is_left) && all(points[is_left, 1] < 0))
  expect_true(any(is_right) && all(points[is_right, 1] > 0))
})

test_that("rows jump to their peaks, and keys, fingers and the slider work", {
  test <- lopsided_test()
  path <- report_file(test)
  keys <- c("ArrowLeft", "ArrowUp", "PageDown", "ArrowRight", "PageUp")
  seen <- browse(
    rows = visit(path, "rows"),
    keys = visit(path, "keyboard", keys),
    finger = visit(path, "finger", width = 360, touch = TRUE),
    slid = visit(
      path,
      "pointer",
      list(n = 25, keys = c("Home", rep("ArrowRight", 5)))
    )
  )
  table <- tidy(test)
  expect_gte(nrow(table), 2)
  expect_equal(read_points(seen$rows), as.matrix(table[c("x", "y", "z")]))
  expect_identical(seen$rows$region, table$region)
  expect_map_values(
    number_of("t", seen$rows$value),
    table$statistic,
    test$maps$statistic
  )

  steps <- rbind(c(-8, 0, 0), c(0, 8, 0), c(0, 0, -8), c(8, 0, 0), c(0, 0, 8))
  expect_equal(diff(read_points(seen$keys)), steps, ignore_attr = TRUE)
  expect_identical(sign(number_of("x", seen$finger$place)), c(-1, 1))

  threshold <- number_of("size of", sub("\\. .*", "", seen$slid$caption))
  points <- seen$slid$points
  t <- number_of("t", points$value)
  is_coloured <- with(points, abs(red - blue) > 50)
  is_outline <- with(points, red + green + blue == 0)
  judged <- !is.na(t) & !is_outline
  expect_identical(is_coloured[judged], abs(t[judged]) >= threshold)
  expect_true(any(is_coloured & grepl("not significant", points$value)))
  expect_match(seen$slid$caption, "no test")
})

test_that("components are filtered, sorted and labelled, and that reads back", {
  study <- simulate_study(8, 40, c(14, 16, 12), k = 4, effect = 1, seed = 1)
  fit <- group_ica(study, 4, seed = 1)
  fit <- label_components(fit, c("Zeta", NA, "Alpha", "Old"), noise = 2)
  dual <- dual_regression(study, fit)
  test <- group_test(dual, ~group, n_perm = 100, seed = 1)
  saved <- c(tempfile(), tempfile())
  odd <- "True, \"a\",b \\ </script> \u00e9"
  edits <- data.frame(
    component = 1:4,
    name = c(odd, "Thalamus", "Vein", ""),
    verdict = c("Signal", "Signal", "Noise", "Signal")
  )
  twins <- data.frame(component = 1, name = "Alpha", verdict = "Signal")
  choices <- data.frame(
    find = c("", "", "", "ALP"),
    show = c("All", "Signal", "Noise", "All"),
    sort = c("Name", "Number", "Name", "Name")
  )
  path <- report_file(fit)
  seen <- browse(
    grid = visit(path, "grid", choices),
    z = visit(path, "pointer", list(map = "Alpha (3)", n = 20)),
    fit = visit(
      path,
      "labels",
      list(rounds = list(twins, edits), path = saved[1])
    ),
    test = visit(
      report_file(test),
      "labels",
      list(rounds = list(edits), path = saved[2])
    ),
    held = visit(report_file(test), "glance"),
    whole = visit(report_file(test, networks = fit), "glance")
  )
  expect_identical(
    seen$grid,
    list(
      c("Alpha (3)", "Old (4)", "Zeta (1)", "Noise (2)"),
      c("Zeta (1)", "Alpha (3)", "Old (4)"),
      "Noise (2)",
      "Alpha (3)"
    )
  )
  points <- seen$z$points
  expect_map_values(
    number_of("z score", points$value),
    written_at(fit, read_points(points), 3, what = "z"),
    spatial_maps(fit, "z")[3, ]
  )
  # With the fit, the noise gets its three slices too.
  expect_identical(seen$whole$canvases, seen$held$canvases + 3L)

  expect_match(seen$fit$statuses[1], "^Not saved.*has this name too")
  expect_identical(seen$fit$file, "labels.json")
  for (file in saved) {
    table <- tidy(label_components(fit, file))
    expect_identical(table$name, c(odd, "Thalamus", "Vein", NA))
    expect_identical(table$is_noise, c(FALSE, FALSE, TRUE, FALSE))
    other <- group_ica(
      simulate_study(4, 40, c(14, 16, 12), k = 4, seed = 9),
      4,
      seed = 1
    )
    expect_refusal(label_components(other, file), "another fit")
  }
})

test_that("on surfaces the pointer reads each vertex and voxel", {
  skip_if_not_installed("xml2")
  places <- test_places()
  set.seed(1)
  effect <- 3 *
    seq_along(places$structure) %in%
      c(
        patch_in(places, "CORTEX_LEFT", 1, 15),
        patch_in(places, "THALAMUS_RIGHT", 100, 4)
      )
  values <- normals(12, length(effect)) + rep(effect, each = 12)
  test <- group_test(
    write_subject_maps(values),
    ~1,
    surface = write_meshes(),
    n_perm = 100,
    seed = 1
  )
  path <- report_file(test)
  seen <- browse(visit(path, "pointer", list(n = 8)), visit(path, "rows"))
  points <- seen[[1]]$points
  points <- points[nzchar(points$region), ]
  at <- read_points(points)
  columns <- apply(at, 1, \(point) {
    which.min(colSums((t(places$points) - point)^2))
  })
  expect_lt(max(abs(places$points[columns, ] - at)), 0.06)
  expect_setequal(places$structure[columns], names(test_structures()))
  expect_identical(
    startsWith(points$region, "Left"),
    endsWith(places$structure[columns], "LEFT")
  )
  t <- c(spatial_maps(test))
  expect_map_values(number_of("t", points$value), t[columns], t)

  table <- tidy(test)
  expect_setequal(is.na(table$vertex), c(TRUE, FALSE))
  expect_equal(number_of("vertex", seen[[2]]$place), table$vertex)
  expect_true(all(seen[[2]]$cursors > 0))
})

test_that("labels stay text, and the page serves in print or without scripts", {
  test <- hostile_test()
  path <- report_file(test, title = hostile[1])
  seen <- browse(
    screen = visit(path, "glance"),
    phone = visit(path, "glance", width = 360),
    print = visit(path, "glance", media = "print"),
    plain = visit(path, "glance", scripts = FALSE),
    rows = visit(path, "rows")
  )
  for (page in seen[1:4]) {
    expect_identical(page$title, hostile[1])
    for (label in hostile) {
      expect_match(page$text, label, fixed = TRUE)
    }
    expect_contains(page$figures, c(significant_where(test), "The mask"))
    expect_identical(page$rows, seen$screen$rows)
    expect_lte(page$overflow, 0)
  }
  expect_identical(
    seen$screen$contents,
    c(
      "Results",
      "Components",
      "Data quality",
      "Methods",
      "References",
      "Seeds and versions"
    )
  )
  expect_match(seen$rows$map[1], hostile[1], fixed = TRUE)
  expect_identical(seen$print$canvases, seen$screen$canvases)
  expect_identical(c(seen$print$controls, seen$plain$controls), c(0L, 0L))

  # The driver does see what it is looking for.
  cat(
    '<img src="absent.png"><script>alert(1)</script>\n',
    file = path,
    append = TRUE
  )
  caught <- drive(list(visit(path, "glance")))[[1]]
  expect_match(caught$requests, "absent.png$")
  expect_match(caught$faults, "dialog")
})

test_that("a full page keeps what is significant, and says what it left out", {
  study <- simulate_study(
    16,
    40,
    c(14, 16, 12),
    k = 3,
    effect = c(1, 1),
    seed = 1
  )
  dual <- dual_regression(study, study$truth$maps)
  test <- group_test(dual, ~group, n_perm = 100, seed = 1)
  table <- tidy(test)
  expect_setequal(table$component, 1:2)
  withr::local_options(neuroica.report_bytes = 1)
  path <- report_file(test)
  last <- paste0(
    "Component ",
    table$component[order(-table$p, -table$component)[1]],
    ": patient - control"
  )
  seen <- browse(
    visit(path, "rows"),
    visit(path, "pointer", list(map = last, n = 10))
  )
  expect_map_values(
    number_of("t", seen[[1]]$value),
    table$statistic,
    test$maps$statistic
  )
  expect_contains(seen[[2]]$points$value, "Not significant")
  expect_no_match(seen[[2]]$points$value, "=.*not significant")
  expect_match(seen[[2]]$caption, "only its significant values.*1 map")
})
