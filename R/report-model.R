# The numbers that the report's script draws from, as inst/report/model.js
# describes them.

# How a report shows maps: map_look()'s, with the result's own maps as `results`
# and its `cards`. Those of a result without maps of networks, such as a test of
# connections, lie in the fit's space, and have a `viewed` look of their own.
report_look <- function(x, networks, anatomy) {
  look <- map_look(x, "peak", anatomy, detail = 0)
  look$results <- report_maps(x, look)
  holds_networks <- !is.null(x[["networks"]])
  viewed <- if (!is.null(networks) && !holds_networks) {
    map_look(networks, "peak", anatomy, detail = 0)
  }
  look$cards <- report_cards(networks %||% x, viewed %||% look)
  if (holds_networks && !is.null(x[["contrasts"]])) {
    look$cards <- with_findings(look$cards, x)
  }
  look$viewed <- viewed
  look
}

has_viewer <- function(look) {
  !is.null((look$viewed %||% look)$frame) &&
    !is.null(look$cards %||% look$results)
}

viewer_mark <- '<div id="viewer"></div>'

viewer_html <- function(look) if (has_viewer(look)) viewer_mark

result_key <- function(places) paste0("result-", places)

component_key <- function(places) paste0("component-", places)

# What makes a table's rows open these maps, at their peaks or at `columns`.
peak_links <- function(look, keys, columns = NULL) {
  if (!is.null(look$frame)) {
    paste0(
      sprintf(' data-map="%s"', keys),
      sprintf(' data-column="%d"', columns - 1L)
    )
  }
}

# `room` is the bytes that the rest of the page leaves.
report_model <- function(look, room) {
  cards <- look$cards
  results <- if (!is.null(look$frame)) look$results
  look <- look$viewed %||% look
  model <- list(
    palette = palette_model(),
    space = space_model(look),
    cards = cards_model(cards)
  )
  # The viewer opens on the first map, which should be no artefact.
  is_noise <- cards$table[["is_noise"]][cards$mapped]
  networks <- lapply(order(is_noise %||% seq_along(cards$mapped)), function(i) {
    place <- cards$mapped[i]
    map_model(
      cards$overlays,
      i,
      component_key(place),
      cards$titles[place],
      look
    )
  })
  own <- result_models(results, look, room - model_bytes(list(model, networks)))
  model$maps <- c(own, networks)
  model$leftOut <- length(results$titles) - length(own)
  model
}

model_bytes <- function(x) {
  sum(nchar(unlist(x, use.names = FALSE), "bytes", keepNA = FALSE) + 1)
}

# Once the `room` is used up, a test's further maps keep only their significant
# values, and those that have none are left out.
result_models <- function(results, look, room) {
  overlays <- results$overlays
  models <- list()
  for (i in seq_along(results$titles)) {
    is_lean <- room < 0 && i > 1 && !is.null(overlays$tested)
    if (is_lean && !any(overlays$shown[, i])) {
      break
    }
    models[[i]] <- map_model(
      overlays,
      i,
      result_key(i),
      results$titles[i],
      look,
      is_lean
    )
    room <- room - model_bytes(models[[i]])
  }
  models
}

palette_model <- function() {
  list(
    overlay = overlay_colours,
    greys = greys,
    mostFaint = most_faint,
    untestedDarkness = untested_darkness
  )
}

# Whole numbers of so many `bytes` each, as text.
packed <- function(numbers, bytes = 4L) {
  packed <- cpp_pack(numbers, bytes)
  list(
    bytes = bytes,
    differences = packed$differences,
    data = xfun::base64_encode(packed$deflated)
  )
}

# A map's range is cut into at least so many steps. With the digits that the
# script shows, a value is then within 1/250 of the range.
value_steps <- 160

map_model <- function(overlays, i, key, title, look, is_lean = FALSE) {
  values <- finite_or_zero(overlays$values[, i])
  is_shown <- overlays$shown[, i]
  has_value <- overlays$tested[, i] %||%
    replace(logical(length(values)), look$space$used, TRUE)
  ends <- if (any(has_value)) range(values[has_value]) else c(0, 0)
  # Zero and the peak both lie on a step.
  size <- max(abs(ends))
  step <- if (size == 0) {
    1
  } else {
    size / ceiling(size / max(diff(ends) / value_steps, size * 1e-7))
  }
  lowest <- round(ends[1] / step)
  codes <- floor(values / step + (0.5 - lowest))
  codes[!has_value | is_lean & !is_shown] <- min(max(-lowest, 0), value_steps)
  list(
    key = key,
    title = title,
    # Beside the coordinates, a bare z would be taken for one.
    legend = overlays$legends[i] %||% sub("^z$", "z score", overlays$legend),
    caption = paste(overlays$caption, collapse = " "),
    limit = overlays$limit,
    faint = overlays$faint,
    isLean = is_lean,
    step = step,
    lowest = lowest,
    peak = which.max(abs(values) * if (any(is_shown)) is_shown else 1) - 1L,
    codes = packed(codes, 1L),
    states = packed(has_value + (has_value & is_shown), 1L)
  )
}

cards_model <- function(cards) {
  if (is.null(cards)) {
    return(NULL)
  }
  table <- cards$table
  places <- seq_len(nrow(table))
  measures <- known_measures(cards)
  list(
    takesLabels = cards$takes_labels,
    labelsVersion = labels_version,
    components = new_table(
      component = table$component,
      name = table[["name"]] %||% NA,
      isNoise = table[["is_noise"]] %||% FALSE,
      peak = cards[["peaks"]] %||% NA,
      map = ifelse(places %in% cards$mapped, component_key(places), NA)
    ),
    measures = unname(Map(
      \(name, values, descends) {
        list(name = name, values = I(values), descends = descends)
      },
      measure_names(measures),
      measures,
      card_measures[names(measures)]
    )),
    curves = lapply(cards$curves, curves_model)
  )
}

curves_model <- function(curves) {
  list(
    title = curves$title,
    axis = curves$axis,
    ends = range(curves$at),
    values = signif(unname(t(curves$values)), 3)
  )
}
