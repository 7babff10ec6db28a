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
