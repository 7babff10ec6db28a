# The parts that a template can ask for. Each writes nothing where the result
# has nothing for it.

report_parts <- function(x, title, summary, look, emit) {
  history <- history_of(x)
  section <- function(name, html) {
    if (length(html) > 0) emit(text_element("h2", name), html)
  }
  list(
    summary = \() emit(text_element("h1", title), html_list(summary)),
    results = \() section("Results", results_html(x, look)),
    components = \() section("Components", cards_html(x, look)),
    quality = \() {
      section("Data quality", quality_html(x, history$study, look))
    },
    methods = function() {
      methods <- methods_text(x)
      section("Methods", text_element("p", methods$paragraph))
      section("References", html_list(methods$references))
    },
    versions = \() {
      section("Seeds and versions", html_table(versions_table(x, history)))
    }
  )
}

results_html <- function(x, look) {
  draw <- \(description, height, ...) {
    html_figure(ggplot2::autoplot(x, ...), description, height)
  }
  figures <- if (inherits(x, "neuroica_test")) {
    c(
      html_figure(
        plot_findings(x, chosen_rows(x, NULL, NULL), 0.05, look, 6),
        "What is significant",
        4.5
      ),
      if (length(x$nulls) > 0) draw("The null and its threshold", 2.4, "null")
    )
  } else if (inherits(x, "neuroica_ica")) {
    if (!anyNA(x$stability)) draw("The components' stability", 3, "stability")
  } else if (inherits(x, "neuroica_study")) {
    return(NULL)
  } else {
    draw("The result", if (inherits(x, "neuroica_connectivity")) 5.5 else 3.5)
  }
  c(html_table(overview(x)$table), figures)
}

cards_html <- function(x, look) {
  has_courses <- inherits(x, c("neuroica_fit", "neuroica_dual"))
  if (!has_courses && is.null(x[["networks"]])) {
    return(NULL)
  }
  names <- paste("Component", x[["components"]] %||% seq_len(x$k))
  card <- if (has_courses) component_card(x, look) else test_card(x, look)
  unlist(lapply(cli::cli_progress_along(names, "Drawing components"), \(i) {
    heading <- text_element("h3", names[i])
    c('<section class="card">', heading, card(i, names[i]), "</section>")
  }))
}

# These two give the function that makes a component's card.
component_card <- function(x, look) {
  maps <- if (inherits(x, "neuroica_fit")) fit_maps else dual_maps
  courses <- course_series(x, seq_len(x$k), 1)
  spectra <- spectrum_series(x, seq_len(x$k))
  \(i, name) html_card(maps(x, i, look), courses, spectra, i, name)
}

test_card <- function(x, look) {
  found <- tidy(x)$component
  noun <- if (is_volume(x$space$grid)) "cluster" else "feature"
  function(i, name) {
    rows <- chosen_rows(x, x$components[i], NULL)
    n_found <- sum(found == x$components[i])
    verdict <- if (n_found > 0) {
      count_of(n_found, paste("significant", noun))
    } else if (!is_circular(x)) {
      nothing_significant(x$maps$p[rows, ], 0.05)
    }
    c(
      text_element("p", sprintf("%s.", verdict)),
      html_figure(plot_tested_networks(x, rows, look), name),
      if (n_found > 0) {
        html_figure(
          plot_findings(x, rows, 0.05, look, 1),
          paste("What is significant in", name)
        )
      }
    )
  }
}

quality_html <- function(x, study, look) {
  mask <- if (is_volume(x$space$grid)) {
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
    "n_kept",
    "freedom",
    "mean_fd",
    "voxels",
    "baseline",
    "reason"
  )
  known <- function(runs) {
    kept <- runs[intersect(
      c(names(id_columns), "run", "volumes", "tr", columns),
      names(runs)
    )]
    without_empty_columns(kept)
  }
  c(
    html_list(describe_runs(study)),
    mask,
    html_figure(
      plot_motion(study),
      "Motion and censoring",
      min(2.2 + 0.35 * n_runs, 6)
    ),
    html_table(known(study$runs), most = Inf),
    if (nrow(study$excluded) > 0) {
      c("<h3>Excluded</h3>", html_table(known(study$excluded), most = Inf))
    }
  )
}

versions_table <- function(x, history) {
  own_seed <- if (inherits(x, "neuroica_test")) x$options$seed else x[["seed"]]
  versions <- \(of) if (!is.null(of)) paste(names(of), of, collapse = ", ")
  items <- c(
    `Seed of the ICA` = history$networks$options$seed,
    `Seed of the shuffles` = own_seed,
    `Computed by` = versions(x$made_by),
    `Report written by` = versions(session$versions),
    `Written on` = format(Sys.Date())
  )
  items <- items[!is.na(items)]
  new_table(item = names(items), value = unname(items))
}
