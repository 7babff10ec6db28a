# The parts that a template can ask for. Each writes nothing where the result
# has nothing for it.

report_parts <- function(x, opening, look, emit) {
  history <- history_of(x)
  section <- function(name, html) {
    if (length(html) > 0) emit(html_heading(name), html)
  }
  list(
    contents = \() emit(contents_mark),
    summary = \() emit(summary_html(x, opening)),
    results = \() section("Results", report_results(x, look)),
    components = \() section("Components", cards_html(look$cards)),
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

# The words by which print() leads into its table, as in "Mean estimates:".
table_lead <- "[^.]*:$"

overview_html <- function(x, most = 300, ...) {
  shown <- overview(x)
  lead <- regmatches(shown$lines, regexpr(table_lead, shown$lines))
  c(text_element("p", trimws(lead)), html_table(shown$table, most, ...))
}

# A result with no one finding opens with what print() says of it.
summary_html <- function(x, opening) {
  c(
    text_element("h1", opening$title),
    if (is.null(opening$finding)) {
      html_list(setdiff(sub(table_lead, "", overview(x)$lines[-1]), ""))
    } else {
      text_element('p class="finding"', one_line(opening$finding))
    },
    text_element('p class="warning"', opening$warnings %||% character()),
    sample_html(report_sample(x))
  )
}

#' @export
report_results.neuroica_study <- function(x, look) NULL

#' @export
headline.neuroica_ica <- function(x) {
  sizes <- glance(x)
  is_noise <- annotation(x, "is_noise")
  names <- annotation(x, "name")[!is_noise %in% TRUE]
  names <- unique(sub(" [0-9]+$", "", names[!is.na(names)]))
  list(
    title = paste(
      if (x$is_group) "Group ICA" else "ICA",
      "with",
      count_of(x$k, "component")
    ),
    finding = paste0(
      sprintf(
        "In %s of %s, ICA found %s",
        count_of(sizes$runs, "run"),
        count_of(sizes$subjects, "subject"),
        explained(x)
      ),
      if (!is.null(is_noise)) {
        sprintf(
          "; %d %s marked as noise",
          sum(is_noise),
          if (sum(is_noise) == 1) "is" else "are"
        )
      },
      if (length(names) > 0) {
        paste(", and the named networks are", and_list(names))
      },
      "."
    ),
    warnings = if (!x$converged) "The ICA did not converge."
  )
}

#' @export
report_results.neuroica_fit <- function(x, look) {
  rows <- seq_len(x$k)
  # Profiles of more components than this would be too small to read.
  drawn <- if (is.null(look$frame)) utils::head(rows, 30) else rows
  # Few readers see this figure, so it is spared the time of an anatomy.
  plain <- if (is.null(look$mean)) look else with_anatomy(look, NULL)
  overview <- plot_overview(x, drawn, look$cards$overlays, plain)
  c(
    html_table(
      Filter(\(column) !all(column %in% c("", NA)), overview(x)$table),
      links = peak_links(look, component_key(rows))
    ),
    viewer_html(look),
    html_figure(overview, "The components' maps", 5, fallback = TRUE)
  )
}

#' @export
report_results.neuroica_pca <- function(x, look) {
  c(NextMethod(), html_figure(ggplot2::autoplot(x), "The components' variance"))
}

#' @export
report_results.neuroica_ica <- function(x, look) {
  c(
    NextMethod(),
    if (!anyNA(x$stability)) {
      html_figure(plot_stability(x), "The components' stability")
    }
  )
}

#' @export
report_results.neuroica_dual <- function(x, look) {
  links <- peak_links(look, component_key(seq_len(x$k)))
  c(
    overview_html(x, links = links),
    viewer_html(look),
    html_figure(ggplot2::autoplot(x), "Each subject's amplitudes", 3.5)
  )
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
    `Report written by` = versions(session$versions)
  )
  items <- items[!is.na(items)]
  new_table(item = names(items), value = unname(items))
}
