# The report's HTML. All text passes through escape_html().

escape_html <- function(text) {
  text <- gsub("[[:cntrl:]]", " ", enc2utf8(text))
  entities <- c("&" = "&amp;", "<" = "&lt;", ">" = "&gt;", '"' = "&quot;")
  for (symbol in names(entities)) {
    text <- gsub(symbol, entities[[symbol]], text, fixed = TRUE)
  }
  text
}

element <- function(name, html) {
  sprintf("<%s>%s</%s>", name, html, sub(" .*", "", name))
}

text_element <- function(name, text) element(name, escape_html(text))

html_list <- function(items, name = "ul") {
  if (length(items) > 0) {
    element(name, paste(text_element("li", items), collapse = "\n"))
  }
}

html_table <- function(table, most = 300) {
  if (NROW(table) == 0) {
    return(NULL)
  }
  rows <- utils::head(table, most)
  class <- ifelse(vapply(rows, is.numeric, NA), ' class="number"', "")
  cells <- Map(text_element, paste0("td", class), table_cells(rows))
  header <- paste(text_element(paste0("th", class), names(rows)), collapse = "")
  c(
    '<div class="table"><table>',
    element("thead", element("tr", header)),
    element("tr", do.call(paste0, unname(cells))),
    "</table></div>",
    text_element("p", rows_left(table, most))
  )
}

# A PNG within the page. Sizes are in inches.
html_figure <- function(figure, description, height, width = 7.5) {
  if (is.null(figure)) {
    return(NULL)
  }
  path <- tempfile(fileext = ".png")
  on.exit(unlink(path, expand = FALSE))
  current <- grDevices::dev.cur()
  grDevices::png(
    gsub("%", "%%", path, fixed = TRUE),
    width,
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
    abort_input(
      "Can't draw the report's figures in {.file {tempdir()}}. Is the disk
       full?"
    )
  }
  sprintf(
    '<img src="%s" alt="%s">',
    xfun::base64_uri(path),
    escape_html(description)
  )
}

# The height at which a figure's slices fill its width.
fitting_height <- function(figure, otherwise, width = 7.5) {
  limits <- figure$coordinates$limits
  if (is.null(limits$y)) {
    return(otherwise)
  }
  min(
    (width - 0.8) * limits$y[2] / limits$x[2],
    4.2 + 4 * (limits$x[2] > 600)
  ) +
    0.5
}
