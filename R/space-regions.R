# Columns that are regions, as in a table of their series.

region_grid <- function(n, names = NULL) {
  new_grid(c("neuroica_regions", "neuroica_columns"), n, names = names)
}

#' @export
place_noun.neuroica_regions <- function(grid) "region"

#' @export
column_noun.neuroica_regions <- place_noun.neuroica_regions

# Numbers are an atlas's labels here, so they must agree too.
#' @export
place_difference.neuroica_regions <- function(grid, reference) {
  name_difference(grid, reference) %||% NextMethod()
}

# Which names one grid has and the other lacks, in words, or NULL.
name_difference <- function(grid, reference) {
  if (is.null(grid$names) || is.null(reference$names)) {
    return(NULL)
  }
  said <- function(words, names) {
    shown <- and_list(vapply(utils::head(names, 3), describe, ""))
    if (length(names) > 0) {
      paste0(words, shown, if (length(names) > 3) " among others", ".")
    }
  }
  sentences <- c(
    said("It lacks ", setdiff(reference$names, grid$names)),
    said("It alone has ", setdiff(grid$names, reference$names))
  )
  if (length(sentences) > 0) paste(sentences, collapse = " ")
}
