# A methods paragraph from the settings that a result was made with. Each step's
# sentences cite by the names of `references`, and those that are cited are
# listed.

methods_section <- function(x) {
  history <- history_of(x)
  # Networks that were found in the study's own runs need no second account.
  if (
    identical(history$networks$sample, history$study) &&
      !is.null(history$networks)
  ) {
    history$networks$sample <- NULL
  }
  sentences <- c(
    if (!isTRUE(x$imported)) {
      paste0(
        "The data were analysed with the R package neuroica",
        sprintf(" %s", x$made_by[["neuroica"]]),
        "."
      )
    },
    if (is.null(x$made_by)) {
      "The version that saved this result did not record its earlier steps."
    },
    unlist(lapply(history, \(step) {
      c(methods_text(step), curation_sentences(step[["curation"]]))
    }))
  )
  paragraph <- one_line(paste(sentences, collapse = " "))
  cited <- vapply(names(references), grepl, NA, paragraph, fixed = TRUE)
  list(paragraph = paragraph, references = one_line(unname(references[cited])))
}

and_list <- function(items) {
  cli::ansi_collapse(as.character(items), sep2 = " and ", last = " and ")
}

#' @export
methods_text.neuroica_study <- function(step) {
  c(paste0("The study had ", sample_size(step), "."), cleaning_sentences(step))
}

sample_size <- function(study) {
  runs <- study$runs
  sprintf(
    "%s of %s, with %s volumes analysed in each, over %s",
    count_of(nrow(runs), "run"),
    count_of(length(unique(runs$subject)), "subject"),
    format_range(runs$n_kept),
    count_of(study$n_voxels, study$noun %||% "voxel")
  )
}

confound_words <- function(confounds) {
  words <- c(
    motion6 = "the six motion parameters",
    motion24 = "24 motion regressors (the six parameters, their differences and
      the squares of both)",
    tissue = "the white matter and CSF signals",
    acompcor = "up to six aCompCor components with their cosines",
    global = "the global signal",
    given = "the confounds that were given for each run"
  )
  columns <- setdiff(confounds, names(words))
  c(
    unname(words[intersect(confounds, names(words))]),
    if (length(columns) > 0) paste("the", listed(columns, "confound"))
  )
}

cleaning_sentences <- function(study) {
  options <- study$options
  runs <- study$runs
  earlier <- cleaning_steps(study$earlier)
  removed <- c(
    sprintf("the first %d of each run", options$drop),
    if (sum(runs$non_steady) > 0) "those flagged as non-steady-state",
    sprintf(
      "those with a framewise displacement (Power et al. 2012) above %g mm",
      options$scrub_fd
    ),
    sprintf(
      "those with a standardised DVARS (Nichols 2017) above %g",
      options$scrub_dvars
    )
  )
  regressed <- c(
    if (!is.null(options$confounds)) {
      confound_words(options$confounds)
    },
    sprintf("frequencies below %g Hz", options$high_pass),
    sprintf("frequencies above %g Hz", options$low_pass)
  )
  limits <- c(
    sprintf("a mean framewise displacement above %g mm", options$max_mean_fd),
    sprintf("fewer than %d volumes left", options$min_volumes)
  )
  c(
    if (length(earlier) > 0) {
      sprintf(
        "The runs had been cleaned before (%s).",
        paste(earlier, collapse = "; ")
      )
    },
    if (length(limits) > 0) {
      sprintf(
        "Runs with %s were excluded (%d).",
        paste(limits, collapse = " or "),
        nrow(study$excluded)
      )
    },
    if (length(removed) > 0) {
      sprintf("The volumes left out were %s.", and_list(removed))
    },
    sprintf(
      "Images were smoothed within the mask by a Gaussian of %g mm FWHM%s.",
      options$fwhm,
      if (is.null(study$noun)) {
        ""
      } else {
        ", along the surface and within each structure"
      }
    ),
    if (length(regressed) > 0) {
      sprintf(
        "One least-squares fit to each run removed %s.",
        and_list(regressed)
      )
    },
    if (!is.null(options$removed)) {
      sprintf(
        "The time courses of %s were regressed out.",
        count_of(options$removed, "component")
      )
    },
    denoising_sentence(options$denoised, runs[["removed"]]),
    if (!anyNA(runs$baseline)) {
      "Each run was expressed as a percentage of its baseline."
    }
  )
}

#' @export
methods_text.neuroica_k <- function(step) {
  sprintf(
    "Components were counted against %s, which gave %d.",
    if (step$noise == "white") {
      paste(count_of(ncol(step$shuffled), "shuffle"), "of each voxel's series")
    } else {
      "the edge of the noise's spectrum, after whitening in time"
    },
    step$k
  )
}

#' @export
methods_text.neuroica_given <- function(step) {
  paste0("The networks were given", sprintf(" as the image %s", step$file), ".")
}

#' @export
methods_text.neuroica_fit <- function(step) {
  options <- step$options
  scaling <- c(
    if (step$centred) "each voxel's series was centred",
    if (isTRUE(step$weighs_runs)) {
      "each run was divided by its voxels' median standard deviation"
    },
    switch(
      options$scale,
      sd = "each voxel was divided by its standard deviation",
      noise = "each voxel was divided by the standard deviation of its noise"
    )
  )
  c(
    if (!is.null(step$sample)) {
      c(
        paste0(
          "The networks were found in other data: ",
          sample_size(step$sample),
          "."
        ),
        cleaning_sentences(step$sample)
      )
    },
    if (length(scaling) > 0) paste0(capitalised(and_list(scaling)), "."),
    sprintf(
      "%s reduced to %s.",
      if (step$n_runs > 1) {
        sprintf("The %d runs were concatenated in time and", step$n_runs)
      } else {
        "The data were"
      },
      count_of(step$k, "principal component")
    ),
    if (isTRUE(step$k_was_chosen)) {
      "That number was estimated from the data, as the count of eigenvalues
       above the edge of the noise's spectrum after whitening in time, up to
       half the median run's degrees of freedom and below those of any run."
    } else if (isFALSE(step$k_was_chosen)) {
      "That number was set by the analyst."
    }
  )
}

#' @export
methods_text.neuroica_ica <- function(step) {
  options <- step$options
  algorithm <- if (options$method == "infomax") {
    "extended Infomax (Ablin et al. 2018)"
  } else {
    sprintf(
      "%s FastICA (Hyv\u00e4rinen 1999) with the %s contrast",
      if (options$method == "fastica") "symmetric" else "deflationary",
      options$contrast
    )
  }
  c(
    NextMethod(),
    sprintf(
      "The principal components were unmixed into %sly independent components by
       %s, to a tolerance of %s, keeping the best of %s.",
      options$domain,
      algorithm,
      format(options$tol, scientific = FALSE),
      count_of(options$restarts, "random start")
    ),
    if (isTRUE(options$sharpen)) {
      "Each map was then cleared of the others by a robust regression."
    },
    if (!step$converged) "The ICA did not converge."
  )
}

#' @export
methods_text.neuroica_dual <- function(step) {
  found <- paste0(
    "Each subject's time courses and maps were found by ",
    switch(
      step$method,
      guided = "ICA guided by the networks (Du and Fan 2013)",
      regression = "dual regression (Nickerson et al. 2017)",
      fsl = "FSL's dual regression (Nickerson et al. 2017)"
    ),
    if (isTRUE(step$from_labels) && step$method == "regression") {
      ", with each region's mean as its time course"
    },
    if (isTRUE(step$weighted)) {
      ", with voxels weighted by their noise in the first stage"
    },
    "."
  )
  c(
    found,
    if (isTRUE(step$normalize)) {
      "The time courses were scaled to unit variance, so that the maps reflect
       each network's amplitude as well as its shape."
    }
  )
}

#' @export
random_seeds.neuroica_ica <- function(step) {
  c(`Seed of the ICA` = step$options$seed)
}

#' @export
random_seeds.neuroica_k <- function(step) c(`Seed of the shuffles` = step$seed)

#' @export
random_seeds.neuroica_test <- function(step) {
  c(`Seed of the shuffles` = step$options$seed)
}
