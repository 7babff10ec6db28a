# Images of 16 subjects, with a positive effect in 3 x 3 x 3 voxels around
# (-6, -2, -14) mm and a negative one in 2 x 2 x 2 from (6, -14, -22) mm.
blob_test <- function(effect = 4, formula = ~1, method = "voxel", ...) {
  set.seed(1)
  values <- array(rnorm(12 * 10 * 8 * 16), c(12, 10, 8, 16))
  values[2:4, 6:8, 4:6, ] <- values[2:4, 6:8, 4:6, ] + effect
  values[9:10, 3:4, 3:4, ] <- values[9:10, 3:4, 3:4, ] - effect
  group_test(
    nifti(values),
    formula,
    method = method,
    n_perm = 100,
    seed = 1,
    ...
  )
}

# The colour in the middle of each voxel of an axial slice of that test, as
# x by y. A voxel is 7 by 10.5 pixels, and the tile has a margin of one voxel.
voxel_colours <- function(shown, dx = 4) {
  top <- max(shown$text$y[shown$text$label == "L"]) - 7
  t(shown$pixels[top + 10.5 * (10:1) + 6, 7 * (1:12) + dx])
}

slice_of <- function(test, what, k) {
  array(spatial_maps(test, what), c(12, 10, 8))[,, k]
}

test_that("what is significant is opaque and outlined, and the rest faint", {
  test <- blob_test()
  shown <- picture(test, "clusters", slices = -18)
  colours <- voxel_colours(shown)
  t <- slice_of(test, "statistic", 4)
  significant <- slice_of(test, "p", 4) <= 0.05
  expect_setequal(sign(t[significant]), c(-1, 1))
  expect_identical(colours %in% overlay_colours, c(significant))

  channels <- grDevices::col2rgb(colours)
  warmth <- channels["red", ] - channels["blue", ]
  clear <- abs(t) > 0.2
  expect_identical(sign(warmth[clear]), sign(t[clear]))
  expect_gt(cor(abs(warmth[!significant]), abs(t[!significant])), 0.95)

  # A voxel's last pixel is outline if only its right neighbour is significant.
  outlined <- voxel_colours(shown, dx = 7) == "#000000"
  expect_identical(outlined[-12, ], significant[-1, ] & !significant[-12, ])
  expect_identical(shown$bar$limits, range(test$maps$statistic))
})

test_that("the colour bar marks the weakest significant t of each sign", {
  test <- blob_test()
  t <- test$maps$statistic
  # The tails' thresholds differ.
  test$maps$p[] <- ifelse(t > 14 | t < -3, 0.01, 0.5)
  shown <- picture(test, "clusters")
  marks <- c(max(t[t < -3]), min(t[t > 14]))
  expect_identical(utils::tail(shown$bar$breaks, 2), marks)
  expect_identical(utils::tail(shown$bar$labels, 2), sprintf("%.2f", marks))
  expect_match(shown$caption, "marks the threshold")

  test$maps$p[which.max(t)] <- 0.5
  expect_match(picture(test, "clusters")$caption, "no single threshold")
  for (method in c("tfce", "cluster")) {
    caption <- picture(blob_test(method = method), "clusters")$caption
    expect_match(caption, "no single threshold")
  }
})

test_that("a null result shows its map through the strongest tested voxel", {
  for (tail in c("two.sided", "greater", "less")) {
    test <- blob_test(0, alternative = tail)
    shown <- picture(test, "clusters", alpha = 0.001)
    t <- test$maps$statistic
    peak <- which.max(switch(tail, two.sided = abs(t), greater = t, less = -t))
    at <- test_affine %*% c(arrayInd(peak, c(12, 10, 8)) - 1, 1)
    expect_contains(
      shown$text$label,
      paste(c("x", "y", "z"), "=", at[1:3], "mm")
    )
    expect_match(shown$subtitle, "Nothing is significant at 0.001")
    expect_false(any(shown$pixels %in% overlay_colours))
    expect_gt(length(setdiff(shown$pixels, greys)), 50)
    expect_no_match(shown$caption, "threshold\\b|outlined")
    expect_identical(
      grepl("Only .* was tested", shown$caption),
      tail != "two.sided"
    )
  }
})

test_that("a figure says what it leaves out, and never tests a circular map", {
  study <- simulate_study(16, 40, c(14, 16, 12), k = 3, effect = 1, seed = 1)
  subjects <- dual_regression(study, study$truth$maps)
  test <- group_test(
    subjects,
    ~group,
    c("mean", "group"),
    n_perm = 50,
    seed = 1
  )
  expect_match(
    picture(test, "clusters")$caption,
    "Nothing is significant in 2 of the 3 maps"
  )
  null <- picture(test, "clusters", component = 2:3, clusters = 1)
  expect_match(null$caption, "Of 2 maps, the 1 with the smallest p")
  p <- apply(spatial_maps(test, "p", 2:3, 2), 1, min)
  expect_match(titles_of(null), sprintf("p = %.3g$", min(p)))
  expect_match(picture(test, "clusters", contrast = 1)$subtitle, "circular")
  expect_match(
    picture(blob_test(), "clusters", clusters = 1)$caption,
    "Of 2 clusters, the 1 with"
  )
})

test_that("every figure and sentence names the correction", {
  skip_on_cran()
  study <- moving_study()
  subjects <- dual_regression(study, group_ica(study, 2, seed = 1))
  names <- c(family = "FWE-corrected p", fdr = "FDR-adjusted p")
  for (correction in names(names)) {
    test <- \(...) {
      group_test(
        subjects,
        ~group,
        n_perm = 100,
        correction = correction,
        seed = 1,
        ...
      )
    }
    maps <- test(method = "voxel")
    features <- autoplot(test(what = "amplitude"), "clusters")
    texts <- c(
      picture(maps, "clusters", alpha = 0.5)$caption,
      picture(maps, "clusters", alpha = 0)$subtitle,
      caption_of(features),
      levels(features$data$verdict)[1],
      sub('.*<section class="card">(.*)</section>.*', "\\1", report_text(maps))
    )
    expect_match(texts, names[[correction]])
    expect_no_match(texts, setdiff(names, names[[correction]]))
  }
})

test_that("chosen slices show the voxels at their places", {
  test <- blob_test()
  for (z in c(-32, -22, -20.5, -19.5, 0)) {
    shown <- picture(test, "clusters", slices = z)
    expect_contains(shown$text$label, paste("z =", z, "mm"))
    k <- min(max(round((z + 30) / 4) + 1, 1), 8)
    expect_identical(
      voxel_colours(shown) %in% overlay_colours,
      c(slice_of(test, "p", k) <= 0.05)
    )
  }
  shown <- picture(test, "clusters", slices = list(z = c(-10, -20), x = 4))
  expect_identical(
    grep("mm", shown$text$label, value = TRUE),
    c("z = -10 mm", "z = -20 mm", "x = 4 mm")
  )
  expect_match(shown$caption, "between the slices")
  expect_no_match(shown$caption, "oblique")
  expect_identical(
    picture(test, "clusters", slices = c(x = 4)),
    picture(test, "clusters", slices = list(x = 4))
  )

  expect_refusal(autoplot(test, slices = 0.1), "z = 0.1 mm.*-32 to 0")
  expect_refusal(autoplot(test, slices = list(y = -30)), "outside the data")
  for (bad in list(list(1), list(k = 1), "a", NA_real_, list(), numeric())) {
    expect_refusal(autoplot(test, slices = bad), "finite numbers")
  }
  expect_refusal(autoplot(fit_pca(lab$run, 1), "maps", slices = 1), "3-D grid")
})

test_that("every figure of maps takes slices, and owns up to oblique ones", {
  study <- moving_study(c("a", "b"))
  fit <- group_ica(study, 2, seed = 1)
  calls <- list(
    list(study, "mask"),
    list(fit, "maps"),
    list(dual_regression(study, fit), "maps")
  )
  for (call in calls) {
    labels <- do.call(picture, c(call, slices = 2))$text$label
    expect_setequal(grep("mm", labels, value = TRUE), "z = 2 mm")
  }
  tilt <- diag(4)
  tilt[2:3, 2:3] <- c(cos(0.3), sin(0.3), -sin(0.3), cos(0.3))
  tilted <- fit_pca(nifti(test_run(c(8, 8, 8)), tilt %*% test_affine), 1)
  shown <- picture(tilted, "maps", slices = -15)
  expect_contains(shown$text$label, "z = -15 mm")
  expect_match(shown$caption, "oblique")
})

feature_test <- function(n_features, formula, ...) {
  set.seed(1)
  data <- data.frame(age = 1:18, group = c("a", "b", "c"))
  y <- normals(18, n_features) + outer(1:18, seq_len(n_features) %% 2)
  colnames(y) <- paste0("region", seq_len(n_features))
  list(
    y = y,
    test = group_test(y, formula, ..., data = data, n_perm = 200, seed = 1)
  )
}

layer_of <- function(figure, geom) {
  is_wanted <- vapply(figure$layers, \(layer) inherits(layer$geom, geom), NA)
  ggplot2::get_layer_data(figure, which(is_wanted))
}

test_that("features have their names, a zero line and lm()'s intervals", {
  made <- feature_test(4, ~age, errors = "exchangeable")
  figure <- autoplot(made$test, "clusters")
  intervals <- apply(made$y, 2, \(y) {
    stats::confint(stats::lm(y ~ I(1:18)))[2, ]
  })
  lines <- layer_of(figure, "GeomLinerange")
  expect_equal(rbind(lines$xmin, lines$xmax), unname(intervals))
  expect_equal(layer_of(figure, "GeomPoint")$x, unname(colMeans(intervals)))
  expect_identical(levels(figure$data$feature)[lines$y], colnames(made$y))
  expect_identical(layer_of(figure, "GeomVline")$xintercept, 0)
  expect_identical(lines$colour == ink[["red"]], c(made$test$maps$p <= 0.05))
  expect_match(caption_of(figure), "95% confidence intervals, uncorrected")
})

test_that("an F is drawn itself, also beside a t", {
  test <- feature_test(4, ~ age + group, c("age", "group"))$test
  alone <- autoplot(test, "clusters", contrast = "group")
  expect_identical(alone$data$value, test$maps$statistic[2, ])
  expect_identical(alone$labels$x, "F")
  expect_null(alone$labels$caption)
  expect_draws(test, "clusters", contrast = "group")
  both <- autoplot(test, "clusters")
  expect_identical(levels(both$data$panel), c("age\nEstimate", "group\nF"))
  expect_identical(nrow(layer_of(both, "GeomLinerange")), 4L)
})

test_that("of many features the most significant are named, the rest counted", {
  test <- feature_test(70, ~age)$test
  figure <- autoplot(test, "clusters")
  expect_identical(as.integer(figure$data$verdict), rep(1L, 30))
  expect_match(caption_of(figure), "Of 70 features, the 30 with")
  expect_match(
    caption_of(figure),
    paste("leaves out", sum(test$maps$p <= 0.05) - 30, "significant")
  )
})

test_that("a figure's text can be set in R's PDF fonts", {
  withr::local_pdf(NULL)
  expect_silent(plot(blob_test(), "clusters"))
  expect_silent(plot(feature_test(4, ~age)$test, "clusters"))
})

test_that("titles give tidy()'s clusters, and in MNI space their regions", {
  signal <- bumps(rbind(c(-24, 0, 0), c(40, -24, 56)), c(20, 30))
  test <- test_of_signal(signal, space = "MNI", n_perm = 100)
  table <- tidy(test)
  titles <- titles_of(picture(test, "clusters"))
  expect_length(titles, 2)
  for (i in 1:2) {
    expect_match(
      titles[i],
      sprintf("Cluster %d: .*Peak: %s$", table$cluster[i], table$region[i])
    )
  }
  expect_match(titles, "Left putamen", all = FALSE)
  plain <- test_of_signal(signal, n_perm = 100)
  expect_no_match(titles_of(picture(plain, "clusters")), "Peak")
})

test_that("a test's plot and report show its subjects' values", {
  test <- blob_test()
  figure <- autoplot(test, "values", clusters = 1)
  values <- cluster_values(test)
  expect_identical(figure$data$value, values$adjusted[values$cluster == 1])
  expect_refusal(autoplot(test, "values", alpha = 0.01), "alpha = 0.05")
  skip_on_cran()
  expect_match(report_text(test), "Subjects' values")
  null <- blob_test(0)
  expect_identical(nrow(tidy(null)), 0L)
  expect_no_match(report_text(null), "Subjects' values")
})

test_that("a null result is cut where its smallest p lies", {
  test <- blob_test(0, method = "tfce")
  test$maps$p[] <- replace(rep(1, 960), 1, 0.2)
  expect_contains(
    picture(test, "clusters")$text$label,
    c("x = -10 mm", "y = -20 mm", "z = -30 mm")
  )
})

test_that("untested voxels are darkened, and the caption says so", {
  test <- blob_test(0)
  expect_no_match(picture(test, "clusters")$caption, "darkened")
  test$maps$statistic[1:2] <- c(0, 1e-9)
  test$maps$p[1:2] <- c(1, 0.99)
  shown <- picture(test, "clusters", slices = -30)
  shades <- grDevices::col2rgb(voxel_colours(shown)[1:2])[1, ]
  expect_lt(shades[1], 0.6 * shades[2])
  expect_match(shown$caption, "darkened")
})
