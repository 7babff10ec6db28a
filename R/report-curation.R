# The methods text's sentences on which components were named, kept and removed.

# A fit's `curation` has
#   n_fitted       how many components there were before any selection
#   is_classified  whether classify_components() gave verdicts, and the features
#                  that were `unknown` to it
#   is_labelled    whether the user has given any since
#   flipped        the components whose sign was changed
# and in a step also its `components` and `annotations`.
curation_sentences <- function(curation) {
  if (is.null(curation)) {
    return(NULL)
  }
  table <- curation$annotations
  is_named <- !is.na(table$name) & table$is_noise %in% FALSE
  c(
    if (isTRUE(curation$is_classified)) classifier_sentences(curation$unknown),
    if (isTRUE(curation$is_labelled)) "The analyst named or marked components.",
    if (length(curation$flipped) > 0) {
      sprintf("The sign of %s was reversed.", listed(curation$flipped))
    },
    if (length(curation$components) < curation$n_fitted) {
      sprintf("The analysis went on with %s.", listed(curation$components))
    },
    if (any(table$is_noise)) {
      sprintf(
        "%s %s marked as noise.",
        capitalised(listed(table$component[table$is_noise])),
        if (sum(table$is_noise) > 1) "were" else "was"
      )
    },
    if (any(is_named)) {
      sprintf(
        "The named networks were %s.",
        and_list(component_titles(curation, table$component[is_named]))
      )
    }
  )
}

listed <- function(components, noun = NULL) {
  plural <- if (length(components) > 1) "s"
  paste0(noun %||% "component", plural, " ", and_list(components))
}

classifier_sentences <- function(unknown) {
  words <- c(
    edge = "their share at the brain's edge",
    `csf, grey and white` = "their shares in CSF and grey matter",
    high_frequency = "their high-frequency content",
    motion = "their correlation with head motion"
  )
  used <- words[!names(words) %in% names(unknown)]
  c(
    if (length(used) > 0) {
      sprintf(
        "Components were classified as noise by fixed rules, after ICA-AROMA
         (Pruim et al. 2015), on %s.",
        and_list(used)
      )
    },
    if (!"overlap and names" %in% names(unknown)) {
      "The others were named by their overlap with seven cortical networks (Yeo
       et al. 2011), Harvard-Oxford regions (Desikan et al. 2006) and three maps
       of a group ICA of the ABIDE data."
    }
  )
}

tested_components_sentence <- function(x) {
  if (!is_annotated(x)) {
    return(NULL)
  }
  tested <- tested_components(x)
  if (length(tested) < nrow(x$annotations)) {
    sprintf(
      "The test covered %s.",
      if (length(tested) > 30 && !is.null(x[["noun"]])) {
        count_of(length(tested), x$noun)
      } else {
        listed(tested, x[["noun"]])
      }
    )
  }
}

# `denoised` is the study's option, and `removed` each run's count.
denoising_sentence <- function(denoised, removed) {
  if (is.null(denoised)) {
    return(NULL)
  }
  sprintf(
    "%s noise components, %s in a run, were %s and regressed out %s.",
    if (all(grepl("one fit", denoised, fixed = TRUE))) {
      "One fit served all the runs. Each run's"
    } else {
      "Each run had an ICA of its own. Its"
    },
    format_range(removed),
    if (any(startsWith(denoised, "classified"))) {
      "found by fixed rules after ICA-AROMA (Pruim et al. 2015)"
    } else {
      "chosen"
    },
    if (any(endsWith(denoised, ", aggressively"))) {
      "with all the variance that they could explain"
    } else {
      "in a joint fit with the other components"
    }
  )
}
