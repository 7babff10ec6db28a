# The parts that a template can ask for. Each writes nothing where the result
# has nothing for it.

report_parts <- function(x, title, summary, anatomy, emit) {
  history <- history_of(x)
  section <- function(name, html) {
    if (length(html) > 0) emit(text_element("h2", name), html)
  }
  list(
    summary = \() emit(text_element("h1", title), html_list(summary)),
    results = \() section("Results", results_html(x, anatomy)),
    components = \() section("Components", cards_html(x, anatomy)),
    quality = \() {
      section("Data quality", quality_html(x, history$study, anatomy))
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

map_figure <- function(figure, description, otherwise = 3) {
  html_figure(figure, description, fitting_height(figure, otherwise))
}

results_html <- function(x, anatomy) {
  draw <- \(description, height, ...) {
    html_figure(ggplot2::autoplot(x, ...), description, height)
  }
  figures <- if (inherits(x, "neuroica_test")) {
    c(
      map_figure(
        ggplot2::autoplot(x, "clusters", anatomy = anatomy),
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

cards_html <- function(x, anatomy) {
  cards <- if (inherits(x, c("neuroica_fit", "neuroica_dual"))) {
    labels <- x[["components"]] %||% seq_len(x$k)
    lapply(cli::cli_progress_along(labels, "Drawing components"), function(i) {
      card <- ggplot2::autoplot(x, "card", i, anatomy = anatomy)
      name <- paste("Component", labels[i])
      c(text_element("h3", name), html_figure(card, name, 4.6))
    })
  } else if (!is.null(x[["networks"]])) {
    found <- tidy(x)
    lapply(
      cli::cli_progress_along(x$components, "Drawing components"),
      function(i) {
        test_card(
          x,
          x$components[i],
          sum(found$component == x$components[i]),
          anatomy
        )
      }
    )
  }
  unlist(lapply(cards, \(card) c('<section class="card">', card, "</section>")))
}

test_card <- function(x, component, n_found, anatomy) {
  name <- paste("Component", component)
  draw <- \(type, ...) {
    ggplot2::autoplot(x, type, component, anatomy = anatomy, ...)
  }
  p <- x$maps$p[chosen_rows(x, component, NULL), ]
  verdict <- if (n_found > 0) {
    noun <- if (is_volume(x$space$grid)) "cluster" else "feature"
    paste0(count_of(n_found, paste("significant", noun)), ".")
  } else if (!is_circular(x)) {
    paste0(nothing_significant(p, 0.05), ".")
  }
  c(
    text_element("h3", name),
    text_element("p", c(verdict, character())),
    map_figure(draw("networks"), name),
    if (n_found > 0) {
      map_figure(
        draw("clusters", clusters = 1),
        paste("What is significant in", name)
      )
    }
  )
}

quality_html <- function(x, study, anatomy) {
  mask <- if (is_volume(x$space$grid)) {
    map_figure(plot_mask(x, anatomy), "The mask")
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
    Filter(\(column) !all(column %in% c(0, NA)), kept)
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
