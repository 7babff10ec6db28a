#' Write a report
#'
#' Writes one HTML page that needs no other file, no network and no R. It opens
#' with the finding, the sample by group and the table. Then come the maps in a
#' viewer, the figures, a grid of the components, the runs' quality, a methods
#' paragraph with references, and the seeds and versions. It names runs by their
#' IDs, and not by their paths. Printed, or without scripts, it still has the
#' results, their figures and the tables.
#'
#' @section The viewer:
#' A row of the table, or a component's picture, opens its map at the peak. The
#' value, the coordinates and in MNI space the region follow the pointer. Arrow
#' keys move within a slice, and Page Up and Page Down through the slices. Left
#' is on the left. The slider shows a map from any threshold, and what is
#' significant stays outlined.
#'
#' Values are rounded to within 1/250 of their map's range, so take exact ones
#' from the table or from [write_maps()]. Once the page reaches
#' `options(neuroica.report_bytes)`, by default 9 MB, a test's less significant
#' maps keep only their significant values, or with none are left out. The
#' viewer says so.
#'
#' @section Labelling components:
#' In the grid a reader can mark a fit's components as signal or noise, rename
#' them, and save `labels.json`. Give that file to [label_components()], and
#' run the later steps again. The page itself does not change.
#'
#' @section Your own template:
#' The page is made by knitr and litedown, without pandoc, from
#' `system.file("report", "report.Rmd", package = "neuroica")`. Copy that file,
#' change it, and pass it as `template`. Its code sees the result as `x`, and
#' `report`, a list of functions that each write one part as HTML.
#'
#' In a knitr or Quarto document of your own, a result prints with its table in
#' Markdown, and [autoplot()] gives the figures.
#'
#' @param x A study or any result, such as a fit, a dual regression or a test.
#' @param path The file, which ends in `.html`. Missing folders are made.
#' @param title The page's title.
#' @param template The path of an R Markdown file, in place of the package's.
#' @param networks The fit that `x` was made from. A test holds only the
#'   networks that it tested, and with the fit its report shows the noise too.
#' @inheritParams autoplot
#' @inheritParams write_maps
#' @return The path, invisibly.
#' @export
#' @examples
#' fit <- fit_ica(lab_data()$run, k = 2, seed = 1)
#' write_report(fit, tempfile(fileext = ".html"))
write_report <- function(
  x,
  path,
  title = NULL,
  anatomy = NULL,
  template = NULL,
  overwrite = FALSE,
  networks = NULL
) {
  x <- check_result(x, "neuroica", "x", "a study or a result")
  networks <- if (!is.null(networks)) check_own_networks(networks, x)
  local_plain_numbers()
  path <- check_path(path, "path")
  if (!has_suffix(path, "\\.html?$")) {
    abort_input("{.arg path} must end in .html, unlike {.file {path}}.")
  }
  if (!is.null(title) && !rlang::is_string(title)) {
    abort_input("{.arg title} must be one string, not {describe(title)}.")
  }
  template <- check_path(
    template %||% system.file("report", "report.Rmd", package = "neuroica"),
    "template"
  )
  source <- readLines(require_file(template), warn = FALSE, encoding = "UTF-8")
  opening <- headline(x)
  opening$title <- title %||% opening$title
  write <- function(i, draft) {
    look <- report_look(x, networks, anatomy)
    # Markdown must never see a user's text. So a part writes a comment in its
    # place, and its HTML goes in once the page is converted.
    parts <- new.env()
    emit <- function(...) {
      place <- sprintf("<!-- neuroica part %d -->", length(parts) + 1)
      parts[[place]] <- c(...)
      writeLines(c("", place, ""))
    }
    report <- report_parts(x, opening, look, emit)
    parts[["<title>neuroica</title>"]] <- text_element("title", opening$title)
    page <- as.list(render_page(source, list(x = x, report = report)))
    places <- page %in% names(parts)
    page[places] <- mget(unlist(page[places]), parts)
    page <- with_script(with_contents(unlist(page)), look)
    write_text(page, draft, path)
  }
  write_files(path, write, overwrite)
}

# A result's history has the sample, the settings and the labels of its fit.
check_own_networks <- function(networks, x) {
  fit <- check_result(networks, "neuroica_fit", "networks", "an ICA or a PCA")
  if (!identical(history_of(x)$networks, as_step(fit)$networks)) {
    abort_input(
      "{.arg networks} is not the fit that {.arg x} was made from, or has been
       labelled since."
    )
  }
  fit
}

render_page <- function(source, objects) {
  figures <- tempfile("neuroica-report-", tempdir(check = TRUE))
  on.exit(unlink(figures, recursive = TRUE, expand = FALSE))
  make_folder(figures)
  markdown <- file.path(figures, "report.md")
  with_fresh_knitr({
    # With NA, progress and warnings go to the console and not into the page.
    knitr::opts_chunk$set(
      error = FALSE,
      message = NA,
      warning = NA,
      fig.path = file.path(figures, "")
    )
    knitr::render_markdown()
    knitr::knit(
      text = source,
      output = markdown,
      envir = list2env(objects, parent = globalenv()),
      quiet = TRUE
    )
  })
  style <- readLines(system.file("report", "report.css", package = "neuroica"))
  # The empty icon keeps a browser from asking for one.
  head <- c('<link rel="icon" href="data:,">', "<style>", style, "</style>")
  rlang::local_options(litedown.html.template = TRUE)
  page <- litedown::mark(
    text = readLines(markdown, encoding = "UTF-8"),
    output = "html",
    # These two would load scripts from the network.
    options = list(
      js_math = FALSE,
      js_highlight = FALSE,
      embed_resources = "local"
    ),
    meta = list(
      css = character(),
      lang = "en",
      `header-includes` = I(head),
      `plain-title` = "neuroica"
    )
  )
  strsplit(page, "\n", fixed = TRUE)[[1]]
}

# A report may be written from within a document that knitr is knitting.
with_fresh_knitr <- function(code) {
  settings <- list(
    knitr::opts_chunk,
    knitr::opts_knit,
    knitr::knit_hooks,
    knitr::opts_hooks,
    knitr::knit_patterns
  )
  saved <- lapply(settings, \(setting) setting$get())
  on.exit(Map(\(setting, values) setting$restore(values), settings, saved))
  lapply(settings, \(setting) setting$restore())
  knitr::pat_md()
  code
}
