# The bytes of a plot, drawn as a PNG.
drawn <- function(x, ...) {
  testthat::skip_if_not(capabilities("png"))
  path <- tempfile(fileext = ".png")
  withr::with_png(path, plot(x, ...), width = 500, height = 400)
  readBin(path, "raw", file.size(path))
}

# An empty page takes a few hundred bytes.
expect_draws <- function(x, ...) {
  bytes <- testthat::expect_silent(drawn(x, ...))
  testthat::expect_gt(length(bytes), 2000)
}

# The slices' pixels, their labels, the caption and the colour bar.
picture <- function(...) {
  figure <- autoplot(...)
  layers <- figure$layers
  bar <- figure$scales$get_scales("fill")
  list(
    pixels = as.matrix(layers[[1]]$geom_params$raster),
    text = layers[[2]]$geom_params$grob$picture$text,
    subtitle = figure$labels$subtitle,
    caption = caption_of(figure),
    bar = list(limits = bar$limits, breaks = bar$breaks, labels = bar$labels)
  )
}

caption_of <- function(figure) gsub("\n", " ", figure$labels$caption)

titles_of <- function(picture) picture$text$label[picture$text$is_title]

report_text <- function(x, ...) {
  testthat::skip_if_not(capabilities("png"))
  path <- write_report(x, tempfile(fileext = ".html"), ...)
  page <- paste(readLines(path, encoding = "UTF-8"), collapse = "\n")
  gsub("(?s)base64,[^\"]*|<(script|style).*?</\\1>", "", page, perl = TRUE)
}

# Subjects who move, with a stronger first network in patients.
moving_study <- function(
  ids = sprintf("sub-%02d", 1:12),
  groups = c("control", "patient")
) {
  set.seed(1)
  simulated <- simulate_study(
    length(ids),
    40,
    c(14, 16, 12),
    k = 2,
    effect = 1,
    seed = 1
  )
  motion <- lapply(ids, function(id) {
    steps <- normals(40, 6) /
      rep(c(100, 1000), each = 120) +
      outer(1:40 == 20, 1:6 == 1)
    stats::setNames(as.data.frame(apply(steps, 2, cumsum)), motion_columns)
  })
  fmri_study(
    stats::setNames(lapply(seq_along(ids), as.matrix, x = simulated), ids),
    as_image(simulated),
    data.frame(subject = ids, group = groups, age = seq_along(ids)),
    tr = 2,
    confounds = motion,
    scrub_fd = 0.5,
    high_pass = 0.01
  )
}

hostile <- c(
  "<script>alert(1)</script>",
  "`r stop('ran')`",
  "![x](absent.png) $body$ $x^2$",
  "\"><img src=absent.png onerror=alert(1)>",
  "a|b *c* {#d onclick=e} \u00e9\\"
)

hostile_test <- function() {
  study <- moving_study(c(hostile, 1:7), hostile[1:2])
  maps <- spatial_maps(group_ica(study, 2, seed = 1))
  rownames(maps) <- hostile[4:5]
  group_test(dual_regression(study, maps), ~group, n_perm = 100, seed = 1)
}
