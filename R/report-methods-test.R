# The methods text of a group test.

#' @export
methods_text.neuroica_test <- function(step) {
  x <- step
  model <- c(model_sentences(x), sample_sentence(x))
  if (is_circular(x)) {
    return(c(model, "No p-values were computed, as the test is circular."))
  }
  c(
    if (isTRUE(x$is_evened)) {
      "The runs differed in length or cleaning, so each subject's values were
       corrected for the bias that this gives, which was estimated from the
       autocorrelation of the whole sample's time courses."
    },
    model,
    tested_components_sentence(x),
    shuffle_sentences(x$nulls),
    correction_sentences(x),
    if (is_mni(x$space$grid) && any(x$maps$p <= 0.05, na.rm = TRUE)) {
      "Peaks were named from the Harvard-Oxford atlases (Desikan et al. 2006)."
    }
  )
}

model_sentences <- function(x) {
  sizes <- glance(x)
  noun <- place_noun(x$space$grid)
  places <- if (!is.null(x$networks)) {
    sprintf(
      "every %s of the subjects' maps of %s",
      noun,
      count_of(sizes$components, "network")
    )
  } else {
    paste0(
      if (sizes$voxels > 1) "each of ",
      count_of(sizes$voxels, noun),
      if (identical(x[["noun"]], "contrast")) {
        paste(" in the maps of", and_list(x$components))
      }
    )
  }
  effects <- ifelse(
    x$contrasts$contrast == "mean",
    "the mean",
    paste(
      ifelse(
        grepl(" - ", x$contrasts$contrast),
        "the contrast",
        "the effect of"
      ),
      x$contrasts$contrast
    )
  )
  tails <- c(
    two.sided = "two-sided",
    greater = "one-sided, for positive effects",
    less = "one-sided, for negative effects"
  )
  c(
    sprintf(
      "In %s, a linear model with %s was fitted to %s.",
      count_of(sizes$subjects, "subject"),
      predictor_words(x$formula),
      places
    ),
    sprintf(
      "%s %s tested%s, using %s.",
      capitalised(and_list(effects)),
      if (length(effects) > 1) "were" else "was",
      if (any(x$contrasts$df1 == 1)) {
        sprintf(" (%s)", tails[[x$options$alternative]])
      } else {
        " by an F statistic"
      },
      if (x$options$errors == "exchangeable") {
        "the pooled variance"
      } else {
        "standard errors that are robust to unequal variances (MacKinnon and
         White 1985)"
      }
    )
  )
}

# `formula` is a formula's text, or the name of FSL's design file.
predictor_words <- function(formula) {
  if (is_design_file(formula)) {
    return(paste("the design of", formula))
  }
  terms <- stats::terms(stats::as.formula(formula, emptyenv()))
  if (length(labels(terms)) == 0) {
    return("only an intercept")
  }
  words <- apply(attr(terms, "factors") > 0, 2, function(has) {
    names <- gsub("`", "", rownames(attr(terms, "factors"))[has])
    names[names == "I(1/freedom)"] <- "the inverse of the degrees of freedom"
    paste0(if (length(names) > 1) "the interaction of ", and_list(names))
  })
  paste0(
    and_list(words),
    if (length(words) > 1) " as predictors" else " as its predictor",
    if (attr(terms, "intercept") == 0) " and no intercept"
  )
}

shuffle_sentences <- function(nulls) {
  words <- lapply(nulls, function(null) {
    if (length(null$moves) == 1) {
      return(c(describe_null(null), ""))
    }
    others <- shuffle_nouns[setdiff(null$moves, "permute")]
    c(
      paste(format_count(null$n), "shuffles"),
      sprintf(
        ": permutations for contrasts that allow them, and %s for the rest",
        and_list(others)
      )
    )
  })
  first <- sprintf(
    "The p-values came from %s of the reduced model's residuals (Winkler et al.
     2014)%s.",
    words[[1]][1],
    words[[1]][2]
  )
  if (length(nulls) == 1) {
    return(first)
  }
  c(
    first,
    if (identical(nulls[[2]]$moves, "mirror")) {
      sprintf(
        "To allow for errors that are skewed and unequal, a second null
         distribution came from %s, which reflect the full model's residuals
         within a skewed distribution fitted to all the data.",
        words[[2]][1]
      )
    } else {
      sprintf(
        "A second null distribution came from %s%s.",
        words[[2]][1],
        words[[2]][2]
      )
    },
    "The larger of the two p-values is reported."
  )
}

correction_sentences <- function(x) {
  if (x$options$correction == "fdr") {
    return(
      "The false discovery rate over all tests was controlled (Benjamini
       and Hochberg 1995), with the smallest uncorrected p-values taken from the
       pooled shuffles of all tests."
    )
  }
  apart <- c(
    if (any(vapply(x$nulls, \(null) max(null$parts) > 1, NA))) {
      if (nrow(x$contrasts) > 1) "each tail of each contrast" else "each tail"
    },
    if (!is.null(x$nulls[[1]][["compartments"]])) {
      and_list(paste("the", x$nulls[[1]]$compartments))
    }
  )
  c(
    sprintf(
      "The family-wise error over all tests was controlled by the null
       distribution of the maximum %s.",
      if (x$options$method == "voxel") {
        "statistic"
      } else {
        score_method(x$space$grid, x$options)
      }
    ),
    if (length(apart) > 0) {
      sprintf(
        "Separate maxima were kept for %s, and joined by their smallest p
         (Westfall and Young 1993).",
        paste(apart, collapse = " and for ")
      )
    }
  )
}

#' @export
score_method.neuroica_grid <- function(grid, options) {
  surfaces <- length(surface_models(grid)) > 0
  voxels <- sprintf("%d neighbours", options$neighbours)
  extents <- function(on_surface, in_volume) {
    if (!surfaces) {
      return(in_volume)
    }
    and_list(c(
      paste(on_surface, "on the surface"),
      if (!is.null(grid$volume)) {
        paste(in_volume, "within each subcortical structure")
      }
    ))
  }
  switch(
    options$method,
    tfce = sprintf(
      "score of threshold-free cluster enhancement (Smith and Nichols 2009;
       H = 2, %s)",
      extents("E = 1 for area", paste("E = 0.5,", voxels))
    ),
    cluster = sprintf(
      "cluster mass (%s) above an uncorrected p of %g, with %s",
      "Bullmore et al. 1999",
      options$cluster_p,
      extents("vertices weighted by area", voxels)
    )
  )
}
