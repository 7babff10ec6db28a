# A component is known by the label that tidy() shows: a number or a name. Where
# it has a name, its number is its place among the networks. A label image's
# regions have their own numbers, which need not be their places.

component_labels <- function(maps) {
  names <- rownames(maps)
  usable <- !is.null(names) && all(nzchar(names)) && !anyDuplicated(names)
  if (usable) names else seq_len(nrow(maps))
}

components_of <- function(x) x[["components"]] %||% seq_len(x$k)

component_titles <- function(labels) paste("Component", labels)

# The place among `labels` of the one that `component` means. `numbers` are the
# labels' places among all the networks, of which they may be a few.
find_component <- function(
  labels,
  component,
  arg = "component",
  numbers = seq_along(labels)
) {
  is_number <- grepl("^[0-9]+$", labels)
  found <- if (is.atomic(component) && length(component) == 1) {
    match(as_id(component), as_id(labels))
  }
  if (isTRUE(is.na(found)) && is_count(component)) {
    found <- match(component, replace(numbers, is_number, NA))
  }
  if (isTRUE(found > 0)) {
    return(found)
  }
  if (identical(labels, seq_along(labels))) {
    check_count(component, arg, max = length(labels))
  }
  abort_input(
    "{.arg {arg}} must be {.or {.val {labels}}}, not {describe(component)}."
  )
}

# The places of some of a result's components. NULL is all.
chosen_components <- function(x, components, arg = "components") {
  labels <- components_of(x)
  if (is.null(components)) {
    return(seq_along(labels))
  }
  if (length(components) == 0) {
    abort_input("{.arg {arg}} is empty.")
  }
  numbers <- x[["positions"]] %||% seq_along(labels)
  unique(vapply(
    components,
    find_component,
    0L,
    labels = labels,
    arg = arg,
    numbers = numbers
  ))
}
