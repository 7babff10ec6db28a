# Reports in Chromium, by tools/browser/drive.js.

report_file <- function(x, ...) {
  testthat::skip_on_cran()
  testthat::skip_if_not(nzchar(Sys.getenv("NEUROICA_BROWSER")), "no driver")
  write_report(x, tempfile(fileext = ".html"), ...)
}

visit <- function(path, reader, task = NULL, ...) {
  Filter(Negate(is.null), list(path = path, reader = reader, task = task, ...))
}

# What was `seen` on each visit, with the page's `requests` and `faults`.
drive <- function(visits) {
  browser <- Filter(nzchar, Sys.which(c("chromium", "chromium-browser")))
  testthat::skip_if(length(browser) == 0, "Chromium is not installed")
  files <- c(tempfile(), tempfile())
  job <- list(browser = browser[[1]], visits = unname(visits))
  jsonlite::write_json(job, files[1], auto_unbox = TRUE)
  arguments <- shQuote(c(Sys.getenv("NEUROICA_BROWSER"), files))
  output <- suppressWarnings(system2("node", arguments, TRUE, TRUE))
  if (!is.null(attr(output, "status"))) {
    stop(paste(output, collapse = "\n"), call. = FALSE)
  }
  results <- jsonlite::read_json(
    files[2],
    simplifyVector = FALSE
  )
  lapply(stats::setNames(results, names(visits)), function(result) {
    jsonlite::fromJSON(jsonlite::toJSON(
      result,
      auto_unbox = TRUE,
      digits = NA,
      null = "null"
    ))
  })
}

# No visit may ask the network for anything, or meet an error.
browse <- function(...) {
  results <- drive(list(...))
  trouble <- unlist(lapply(results, `[`, c("requests", "faults")))
  testthat::expect_null(trouble)
  lapply(results, \(result) result$seen)
}

# The number after "name = " in each text, or NA.
number_of <- function(name, texts) {
  pattern <- paste0("^.*\\b", name, " (= )?(-?[0-9.]+(e[-+]?[0-9]+)?).*$")
  as.double(ifelse(grepl(pattern, texts), sub(pattern, "\\2", texts), NA))
}

read_points <- function(seen) {
  vapply(c("x", "y", "z"), number_of, numeric(nrow(seen)), seen$place)
}
