# The parts that a template can ask for. Each writes nothing where the result
# has nothing for it.

report_parts <- function(x, title, summary, look, emit) {
  history <- history_of(x)
  section <- function(name, html) {
    if (length(html) > 0) emit(text_element("h2", name), html)
  }
  list(
    summary = \() emit(text_element("h1", title), html_list(summary)),
    results = \() section("Results", report_results(x, look)),
    components = \() section("Components", report_cards(x, look)),
    quality = \() {
      section("Data quality", quality_html(x, history$study, look))
    },
    methods = function() {
      methods <- methods_section(x)
      section("Methods", text_element("p", methods$paragraph))
      section("References", html_list(methods$references))
    },
    versions = \() {
      section("Seeds and versions", html_table(versions_table(x, history)))
    }
  )
}

#' @export
report_results.neuroica_study <- function(x, look) NULL

#' @export
report_results.neuroica_ica <- function(x, look) {
  c(
    html_table(overview(x)$table),
    if (is_annotated(x)) {
      html_figure(plot_overview(x, look), "All components", 7)
    },
    if (!anyNA(x$stability)) {
      html_figure(plot_stability(x), "The components' stability")
    }
  )
}

#' @export
report_results.neuroica_test <- function(x, look) {
  # The main figure has as many pixels as the page.
  look$detail <- 450
  rows <- chosen_rows(x, NULL, NULL)
  findings <- plot_findings(x, rows, 0.05, look, 6)
  own <- place_figures(x$space$grid, x, rows, 0.05, NULL)
  c(
    html_table(overview(x)$table),
    unlist(lapply(attr(own, "summary"), function(type) {
      html_figure(
        own[[type]](),
        paste0(significant_where(x), ", as a ", type),
        6
      )
    })),
    html_figure(
      findings,
      significant_where(x),
      if (length(own) > 0) 6 else 4.5
    ),
    values_html(x, 6),
    if (length(x$nulls) > 0) {
      html_figure(plot_null(x, 0.05), "The null and its threshold", 2.4)
    }
  )
}

# An imported or older test has kept no subject's values.
values_html <- function(x, most) {
  if (!isTRUE(x[["clusters"]]$n_clusters > 0)) {
    return(NULL)
  }
  peaks <- utils::head(by_significance(test_peaks(x, stored_alpha)), most)
  # Each contrast has its own rows of three panels.
  n_rows <- sum(ceiling(table(map_index(x)$contrast[peaks[, "row"]]) / 3))
  html_figure(
    plot_cluster_values(x, most),
    paste("Subjects' values at", significance_rule(x, stored_alpha)),
    0.8 + 2.2 * n_rows
  )
}

significant_where <- function(x) {
  paste("What is significant at", significance_rule(x, 0.05))
}

# `card(i, title)` gives the HTML within each component's card.
html_cards <- function(x, card) {
  titles <- component_titles(x)
  unlist(lapply(cli::cli_progress_along(titles, "Drawing components"), \(i) {
    heading <- text_element("h3", titles[i])
    c('<section class="card">', heading, card(i, titles[i]), "</section>")
  }))
}

# Cards of the map that `maps(x, i, look)` draws, a time course and a spectrum.
course_cards <- function(x, look, maps) {
  courses <- course_curves(x, seq_len(x$k), 1)
  spectra <- spectrum_curves(x, seq_len(x$k))
  html_cards(x, \(i, title) {
    html_card(maps(x, i, look), courses, spectra, i, title)
  })
}

#' @export
report_cards.neuroica_fit <- function(x, look) course_cards(x, look, fit_maps)

#' @export
report_cards.neuroica_dual <- function(x, look) course_cards(x, look, dual_maps)

#' @export
report_cards.neuroica_test <- function(x, look) {
  if (is.null(x[["networks"]])) {
    return(NULL)
  }
  found <- tidy(x)$component
  grid <- x$space$grid
  noun <- if (has_neighbours(grid)) "cluster" else place_noun(grid)
  html_cards(x, function(i, title) {
    rows <- which(map_index(x)$component == i)
    n_found <- sum(found == x$components[i])
    verdict <- if (n_found > 0) {
      paste(count_of(n_found, noun), "with", significance_rule(x, 0.05))
    } else if (!all(is.na(smallest_p(x, rows)))) {
      no_finding(x, rows, 0.05)
    }
    c(
      text_element("p", sprintf("%s.", verdict)),
      html_figure(plot_tested_networks(x, rows, look), title),
      if (n_found > 0) {
        html_figure(
          plot_findings(x, rows, 0.05, look, 1),
          paste0(title, ". ", significant_where(x))
        )
      }
    )
  })
}

quality_html <- function(x, study, look) {
  mask <- if (!is.null(look$frame)) {
    html_figure(plot_mask(x, replace(look, "view", "mosaic")), "The mask")
  }
  if (is.null(study)) {
    return(mask)
  }
  n_runs <- nrow(study$runs)
  columns <- c(
    "dropped",
    "non_steady",
    "scrubbed",
    "removed",
    "n_kept",
    "freedom",
    "mean_fd",
    "voxels",
    "baseline",
    "reason"
  )
  known <- function(runs) {
    kept <- runs[intersect(
      c(names(entity_keys), "volumes", "tr", columns),
      names(runs)
    )]
    without_empty_columns(kept)
  }
  c(
    html_list(describe_runs(study)),
    mask,
    html_figure(
      plot_motion(x, study$options),
      "Motion and censoring",
      min(2.2 + 0.35 * n_runs, 6)
    ),
    html_table(known(study$runs), most = Inf),
    if (NROW(study[["quality"]]) > 0) {
      shown <- study$quality[names(study$quality) != "outlier"]
      c(
        "<h3>Quality of the runs</h3>",
        html_table(without_empty_columns(shown), most = Inf)
      )
    },
    if (nrow(study$excluded) > 0) {
      c("<h3>Excluded</h3>", html_table(known(study$excluded), most = Inf))
    }
  )
}

versions_table <- function(x, history) {
  versions <- \(of) if (!is.null(of)) paste(names(of), of, collapse = ", ")
  items <- c(
    unlist(unname(lapply(history, random_seeds))),
    `Computed by` = versions(x$made_by),
    `Report written by` = versions(session$versions),
    `Written on` = format(Sys.Date())
  )
  items <- items[!is.na(items)]
  new_table(item = names(items), value = unname(items))
}
