# The report's fixed figures, which ggplot2 draws. Sizes are in inches.

figure_width <- 7.5

# The `detail` of a picture with as many pixels as the page.
figure_detail <- 450

# A picture is as high as fills its width, and a ggplot `height`. A `fallback`
# is only for readers without scripts.
html_figure <- function(figure, description, height = 3, fallback = FALSE) {
  if (is.null(figure)) {
    return(NULL)
  }
  if (is_picture(figure)) {
    size <- dim(figure$pixels)
    tallest <- if (size[2] > 600) 8.2 else 4.2
    height <- min((figure_width - 0.8) * size[1] / size[2], tallest) +
      0.4 +
      0.125 * count_lines(figure$caption)
  }
  c(
    if (fallback) '<figure class="fallback">' else "<figure>",
    text_element("figcaption", description),
    sprintf(
      '<img src="%s" alt="%s">',
      png_uri(as_ggplot(figure), height),
      escape_html(description)
    ),
    "</figure>"
  )
}

png_uri <- function(figure, height) {
  path <- tempfile(fileext = ".png")
  on.exit(unlink(path, expand = FALSE))
  current <- grDevices::dev.cur()
  grDevices::png(
    gsub("%", "%%", path, fixed = TRUE),
    figure_width,
    height,
    "in",
    res = 120
  )
  tryCatch(print(figure), finally = {
    try(grDevices::dev.off(), silent = TRUE)
    if (current > 1) grDevices::dev.set(current)
  })
  # The device only warns of a full disk, and a whole PNG ends with this chunk.
  bytes <- if (file.exists(path)) first_bytes(path, file.size(path))
  if (!identical(utils::tail(bytes, 8)[1:4], charToRaw("IEND"))) {
    abort_write(
      "Can't draw the report's figures in {.file {tempdir()}}. Is the disk
       full?"
    )
  }
  xfun::base64_uri(path)
}
