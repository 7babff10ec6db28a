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

# `links` are attributes for each row, from peak_links(). The columns of the
# package's own tables get their `headings`.
html_table <- function(
  table,
  most = 300,
  links = NULL,
  headings = table_headings
) {
  if (NROW(table) == 0) {
    return(NULL)
  }
  rows <- utils::head(table, most)
  class <- ifelse(vapply(rows, is.numeric, NA), ' class="number"', "")
  rows[] <- lapply(rows, \(x) if (is.logical(x)) c("no", "yes")[1 + x] else x)
  texts <- table_cells(rows)
  # Only long text may wrap, so that numbers and names stay whole.
  class[vapply(texts, \(text) max(nchar(text)) > 30, NA)] <- ' class="long"'
  cells <- Map(text_element, paste0("td", class), texts)
  names <- unname(headings[names(rows)]) %|% names(rows)
  header <- text_element(paste0('th scope="col"', class), names)
  c(
    # A keyboard can scroll only what it can reach.
    '<div class="table" tabindex="0"><table>',
    element("thead", element("tr", paste(header, collapse = ""))),
    element(
      paste0("tr", utils::head(links, most)),
      do.call(paste0, unname(cells))
    ),
    "</table></div>",
    text_element("p", rows_left(table, most))
  )
}

# A section's ID, by which the contents reach it.
html_heading <- function(name) {
  id <- gsub(" ", "-", fold_case(name), fixed = TRUE)
  text_element(sprintf('h2 id="%s"', id), name)
}

contents_mark <- "<nav></nav>"

# The list is made last, so that it has a template's own sections too.
with_contents <- function(page) {
  pattern <- '^<h2 id="([^"]+)"[^>]*>(.*)</h2>$'
  headings <- grep(pattern, page[startsWith(page, "<h2")], value = TRUE)
  links <- sub(pattern, '<li><a href="#\\1">\\2</a></li>', headings)
  list <- element("ul", paste(links, collapse = ""))
  replace(
    page,
    page == contents_mark,
    element('nav aria-label="Contents"', list)
  )
}
