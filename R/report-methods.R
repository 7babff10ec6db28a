# A methods paragraph from the settings that a result was made with. Each step's
# sentences cite by the names of `references`, and those that are cited are
# listed.

references <- c(
  "Ablin et al. 2018" = "Ablin P, Cardoso JF, Gramfort A (2018). Faster
    independent component analysis by preconditioning with Hessian
    approximations. IEEE Transactions on Signal Processing 66, 4040-4049.",
  "Allen et al. 2014" = "Allen EA, Damaraju E, Plis SM, Erhardt EB, Eichele T,
    Calhoun VD (2014). Tracking whole-brain connectivity dynamics in the resting
    state. Cerebral Cortex 24, 663-676.",
  "Baggio et al. 2018" = "Baggio HC, Abos A, Segura B, et al. (2018).
    Statistical inference in brain graphs using threshold-free network-based
    statistics. Human Brain Mapping 39, 2289-2302.",
  "Beckmann and Smith 2004" = "Beckmann CF, Smith SM (2004). Probabilistic
    independent component analysis for functional magnetic resonance imaging.
    IEEE Transactions on Medical Imaging 23, 137-152.",
  "Benjamini and Hochberg 1995" = "Benjamini Y, Hochberg Y (1995). Controlling
    the false discovery rate: a practical and powerful approach to multiple
    testing. Journal of the Royal Statistical Society B 57, 289-300.",
  "Bullmore et al. 1999" = "Bullmore ET, Suckling J, Overmeyer S, Rabe-Hesketh
    S, Taylor E, Brammer MJ (1999). Global, voxel, and cluster tests, by theory
    and permutation, for a difference between two groups of structural MR
    images of the brain. IEEE Transactions on Medical Imaging 18, 32-42.",
  "Desikan et al. 2006" = "Desikan RS, S\u00e9gonne F, Fischl B, et al. (2006).
    An automated labeling system for subdividing the human cerebral cortex on
    MRI scans into gyral based regions of interest. NeuroImage 31, 968-980.",
  "Du and Fan 2013" = "Du Y, Fan Y (2013). Group information guided ICA for
    fMRI data analysis. NeuroImage 69, 157-197.",
  "Hyv\u00e4rinen 1999" = "Hyv\u00e4rinen A (1999). Fast and robust fixed-point
    algorithms for independent component analysis. IEEE Transactions on Neural
    Networks 10, 626-634.",
  "Ledoit and Wolf 2004" = "Ledoit O, Wolf M (2004). A well-conditioned
    estimator for large-dimensional covariance matrices. Journal of Multivariate
    Analysis 88, 365-411.",
  "MacKinnon and White 1985" = "MacKinnon JG, White H (1985). Some
    heteroskedasticity-consistent covariance matrix estimators with improved
    finite sample properties. Journal of Econometrics 29, 305-325.",
  "Nichols 2017" = "Nichols TE (2017). Notes on creating a standardized version
    of DVARS. arXiv:1704.01469.",
  "Nickerson et al. 2017" = "Nickerson LD, Smith SM, \u00d6ng\u00fcr D,
    Beckmann CF (2017). Using dual regression to investigate network shape and
    amplitude in functional connectivity analyses. Frontiers in Neuroscience
    11, 115.",
  "Power et al. 2012" = "Power JD, Barnes KA, Snyder AZ, Schlaggar BL, Petersen
    SE (2012). Spurious but systematic correlations in functional connectivity
    MRI networks arise from subject motion. NeuroImage 59, 2142-2154.",
  "Prichard and Theiler 1994" = "Prichard D, Theiler J (1994). Generating
    surrogate data for time series with several simultaneously measured
    variables. Physical Review Letters 73, 951-954.",
  "Pruim et al. 2015" = "Pruim RHR, Mennes M, van Rooij D, Llera A, Buitelaar
    JK, Beckmann CF (2015). ICA-AROMA: a robust ICA-based strategy for removing
    motion artifacts from fMRI data. NeuroImage 112, 267-277.",
  "Smith and Nichols 2009" = "Smith SM, Nichols TE (2009). Threshold-free
    cluster enhancement: addressing problems of smoothing, threshold dependence
    and localisation in cluster inference. NeuroImage 44, 83-98.",
  "Varoquaux et al. 2010" = "Varoquaux G, Baronnet F, Kleinschmidt A, Fillard P,
    Thirion B (2010). Detection of brain functional-connectivity difference in
    post-stroke patients using group-level covariance modeling. Medical Image
    Computing and Computer-Assisted Intervention, 200-208.",
  "Westfall and Young 1993" = "Westfall PH, Young SS (1993). Resampling-based
    multiple testing: examples and methods for p-value adjustment. Wiley.",
  "Winkler et al. 2014" = "Winkler AM, Ridgway GR, Webster MA, Smith SM,
    Nichols TE (2014). Permutation inference for the general linear model.
    NeuroImage 92, 381-397.",
  "Yeo et al. 2011" = "Yeo BTT, Krienen FM, Sepulcre J, et al. (2011). The
    organization of the human cerebral cortex estimated by intrinsic functional
    connectivity. Journal of Neurophysiology 106, 1125-1165.",
  "Zalesky et al. 2010" = "Zalesky A, Fornito A, Bullmore ET (2010).
    Network-based statistic: identifying differences in brain networks.
    NeuroImage 53, 1197-1207."
)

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
      sprintf("confounds (%s)", toString(options$confounds))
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
      sprintf("One least-squares fit removed %s.", and_list(regressed))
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
  steps <- c(
    if (step$centred) "centred over time",
    if (isTRUE(step$weighs_runs)) {
      "divided by each run's median standard deviation"
    },
    switch(
      options$scale,
      sd = "divided by each voxel's standard deviation",
      noise = "divided by each voxel's residual standard deviation"
    ),
    if (step$n_runs > 1) sprintf("concatenated over %d runs", step$n_runs),
    paste("reduced to", count_of(step$k, "principal component"))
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
    paste0(
      if (is.null(step$sample)) "The data were " else "Those data were ",
      and_list(steps),
      if (isTRUE(step$k_was_chosen)) {
        ", the number that stood out from the noise and that each run could
         carry"
      },
      "."
    )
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
      "These were unmixed into %sly independent components by %s, to a tolerance
       of %g, keeping the best of %s.",
      options$domain,
      algorithm,
      options$tol,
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
  scaling <- if (isTRUE(step$normalize)) {
    ", scaled so that the maps carry amplitude"
  }
  paste0(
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
    scaling,
    "."
  )
}

#' @export
methods_text.neuroica_test <- function(step) {
  x <- step
  options <- x$options
  sizes <- glance(x)
  model <- sprintf(
    "The linear model %s was fitted to %s of %s, testing %s (%s) with %s.",
    x$formula,
    if (is.null(x$networks)) {
      paste0(
        count_of(sizes$voxels, place_noun(x$space$grid)),
        if (identical(x[["noun"]], "contrast")) {
          paste(" in the maps of", and_list(x$components))
        }
      )
    } else {
      paste("the maps of", count_of(sizes$components, "network"))
    },
    count_of(sizes$subjects, "subject"),
    and_list(x$contrasts$contrast),
    c(two.sided = "two-sided", greater = "upper tail", less = "lower tail")[[
      options$alternative
    ]],
    if (options$errors == "exchangeable") {
      "pooled variance"
    } else {
      "variance estimates robust to unequal errors (MacKinnon and White 1985)"
    }
  )
  model <- c(model, sample_sentence(x))
  if (is_circular(x)) {
    return(c(model, "No p-values were computed, as the test is circular."))
  }
  c(
    if (isTRUE(x$is_evened)) {
      "The bias that each run's length and cleaning give its features, under
       each network's autocorrelation in the whole sample, was evened out."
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

shuffle_sentences <- function(nulls) {
  is_mirror <- vapply(nulls, \(null) identical(null$moves, "mirror"), NA)
  shuffles <- vapply(nulls, describe_null, "")
  c(
    sprintf(
      "Residuals of the reduced model were shuffled (Winkler et al. 2014) by
       %s%s.",
      and_list(shuffles[!is_mirror]),
      if (sum(!is_mirror) > 1) ", and the larger p was reported" else ""
    ),
    sprintf(
      "To allow for errors that are skewed and unequal, a second null came from
       %s, which reflect the full model's residuals within a skewed distribution
       fitted to all the data, and the larger p was reported.",
      shuffles[is_mirror]
    )
  )
}

correction_sentences <- function(x) {
  if (x$options$correction == "fdr") {
    return(
      "The false discovery rate over everything tested was controlled (Benjamini
       and Hochberg 1995), with the smallest uncorrected p-values taken from the
       pooled shuffles of all tests."
    )
  }
  apart <- c(
    if (any(vapply(x$nulls, \(null) max(null$parts) > 1, NA))) {
      "tails and contrasts"
    },
    if (!is.null(x$nulls[[1]][["compartments"]])) {
      and_list(paste("the", x$nulls[[1]]$compartments))
    }
  )
  c(
    sprintf(
      "The family-wise error over everything tested was controlled by the
       maximum %s.",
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
      "threshold-free cluster enhancement (Smith and Nichols 2009; H = 2, %s)",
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
