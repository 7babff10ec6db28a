# The report's script and its model, put into the page.

# In the order in which they need each other.
script_files <- c(
  "model",
  "dom",
  "paint",
  "curves",
  "tiles",
  "places",
  "panels",
  "viewer",
  "labels",
  "cards",
  "main"
)

# The page with its model and script, if any part of it uses them.
with_script <- function(page, look) {
  if (!any(page %in% c(viewer_mark, cards_mark))) {
    return(page)
  }
  # Where the results have no maps, the viewer goes with the components.
  if (!viewer_mark %in% page) {
    page <- append(page, viewer_html(look), match(cards_mark, page) - 1)
  }
  paths <- system.file(
    "report",
    paste0(script_files, ".js"),
    package = "neuroica"
  )
  # In one script the modules have nothing to import.
  code <- paste(
    unlist(lapply(paths, readLines, encoding = "UTF-8")),
    collapse = "\n"
  )
  code <- gsub("(?m)^import [^;]*;\n", "", code, perl = TRUE)
  json <- jsonlite::toJSON(
    report_model(look, page_bytes() - sum(nchar(c(page, code), "bytes"))),
    auto_unbox = TRUE,
    digits = I(9),
    na = "null",
    null = "null"
  )
  # No label can then end the element.
  json <- gsub("<", "\\u003c", json, fixed = TRUE)
  scripts <- c(
    element('script type="application/json" id="model"', json),
    element('script type="module"', code)
  )
  append(page, scripts, max(which(page == "</body>")) - 1)
}

# A page of this size can still be sent by mail.
page_bytes <- function() byte_limit("neuroica.report_bytes", 9e6)
