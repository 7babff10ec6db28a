# A component is known by the label that tidy() shows: a number or a name. Where
# it has a name, its number is its place among the networks. A label image's
# regions have their own numbers, which need not be their places, and so have
# components that were selected from a fit.
#
# A fit, and whatever is made of it, may also have `annotations`: a table with
# each `component`'s `name`, whether it `is_noise`, the `reason`, and features.

component_labels <- function(maps) {
  names <- rownames(maps)
  usable <- !is.null(names) && all(nzchar(names)) && !anyDuplicated(names)
  if (usable) names else seq_len(nrow(maps))
}

components_of <- function(x) x[["components"]] %||% seq_len(x$k)

is_annotated <- function(x) !is.null(x[["annotations"]])

# A column of the annotations of these components, or NULL.
annotation <- function(x, column, labels = components_of(x)) {
  annotations <- x[["annotations"]]
  annotations[[column]][match(labels, annotations$component)]
}

# Each one's name, or else its label.
component_names <- function(x) {
  labels <- components_of(x)
  names <- annotation(x, "name")
  if (is.null(names)) labels else names %|% as_id(labels)
}

# For the rows of maps and the columns of time courses. NULL if those are simply
# 1 to k.
component_dimnames <- function(x) {
  names <- component_names(x)
  if (!identical(as_id(names), as_id(seq_along(names)))) as.character(names)
}

# A result's `noun` says what its components are, if they are not an ICA's.
component_titles <- function(x, labels = components_of(x)) {
  noun <- x[["noun"]]
  titles <- paste(capitalised(noun %||% "component"), labels)
  if (!is.null(noun)) {
    titles <- ifelse(grepl("^[0-9]+$", labels), titles, as.character(labels))
  }
  if (!is_annotated(x)) {
    return(titles)
  }
  names <- annotation(x, "name", labels) %||% rep(NA, length(labels))
  is_noise <- annotation(x, "is_noise", labels) %||% logical(length(labels))
  titles[is_noise] <- sprintf("Noise (%s)", labels)[is_noise]
  named <- sprintf("%s (%s%s)", names, labels, ifelse(is_noise, ", noise", ""))
  ifelse(is.na(names), titles, named)
}

# The columns that tell these components in a table.
component_columns <- function(x, labels = components_of(x), verdicts = TRUE) {
  columns <- list(
    component = labels,
    name = annotation(x, "name", labels),
    is_noise = if (verdicts) annotation(x, "is_noise", labels)
  )
  Filter(Negate(is.null), columns)
}

# As "component-03_default-mode", for a file's name.
component_stems <- function(x) {
  labels <- components_of(x)
  words <- annotation(x, "name") %||% rep(NA_character_, length(labels))
  words[is.na(words) & annotation(x, "is_noise") %in% TRUE] <- "noise"
  words <- gsub("[^a-z0-9]+", "-", fold_case(words %|% ""), perl = TRUE)
  words <- gsub("^-|-$", "", substr(words, 1, 60))
  sub("_$", "", sprintf("component-%02d_%s", labels, words))
}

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
  unique(vapply(components, component_place, 0L, x = x, arg = arg))
}

component_place <- function(component, x, arg = "component") {
  labels <- components_of(x)
  names <- annotation(x, "name")
  if (rlang::is_string(component) && !all(is.na(names))) {
    if (!component %in% labels) {
      place <- which(names == check_id(component, setdiff(names, NA), arg))
      if (length(place) > 1) {
        abort_input(
          "{.val {component}} is the name of {labels[place]}. Give a number."
        )
      }
      return(place)
    }
  }
  find_component(
    labels,
    component,
    arg,
    x[["positions"]] %||% seq_along(labels)
  )
}

# As chosen_components(), where NULL is all but the noise.
analysed_components <- function(x, components) {
  is_noise <- annotation(x, "is_noise")
  if (!is.null(components) || !any(is_noise)) {
    return(chosen_components(x, components))
  }
  if (all(is_noise)) {
    abort_input(c(
      "Every component is marked as noise.",
      i = "Choose some with {.arg components}."
    ))
  }
  inform_user(c(
    i = "Left out the noise: {cli::qty(sum(is_noise))}component{?s}
         {in_full(as_id(components_of(x)[is_noise]))}."
  ))
  which(!is_noise)
}
