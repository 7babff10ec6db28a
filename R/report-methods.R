# A methods paragraph from the settings that a result was made with. Each step's
# sentences cite by the names of `references`, and those that are cited are
# listed.

references <- c(
  "Ablin et al. 2018" = "Ablin P, Cardoso JF, Gramfort A (2018). Faster
    independent component analysis by preconditioning with Hessian
    approximations. IEEE Transactions on Signal Processing 66, 4040-4049.",
  "Beckmann and Smith 2004" = "Beckmann CF, Smith SM (2004). Probabilistic
    independent component analysis for functional magnetic resonance imaging.
    IEEE Transactions on Medical Imaging 23, 137-152.",
  "Bullmore et al. 1999" = "Bullmore ET, Suckling J, Overmeyer S, Rabe-Hesketh
    S, Taylor E, Brammer MJ (1999). Global, voxel, and cluster tests, by theory
    and permutation, for a difference between two groups of structural MR
    images of the brain. IEEE Transactions on Medical Imaging 18, 32-42.",
  "Du and Fan 2013" = "Du Y, Fan Y (2013). Group information guided ICA for
    fMRI data analysis. NeuroImage 69, 157-197.",
  "Hyv\u00e4rinen 1999" = "Hyv\u00e4rinen A (1999). Fast and robust fixed-point
    algorithms for independent component analysis. IEEE Transactions on Neural
    Networks 10, 626-634.",
  "MacKinnon and White 1985" = "MacKinnon JG, White H (1985). Some
    heteroskedasticity-consistent covariance matrix estimators with improved
    finite sample properties. Journal of Econometrics 29, 305-325.",
  "Nickerson et al. 2017" = "Nickerson LD, Smith SM, \u00d6ng\u00fcr D,
    Beckmann CF (2017). Using dual regression to investigate network shape and
    amplitude in functional connectivity analyses. Frontiers in Neuroscience
    11, 115.",
  "Power et al. 2012" = "Power JD, Barnes KA, Snyder AZ, Schlaggar BL, Petersen
    SE (2012). Spurious but systematic correlations in functional connectivity
    MRI networks arise from subject motion. NeuroImage 59, 2142-2154.",
  "Smith and Nichols 2009" = "Smith SM, Nichols TE (2009). Threshold-free
    cluster enhancement: addressing problems of smoothing, threshold dependence
    and localisation in cluster inference. NeuroImage 44, 83-98.",
  "Winkler et al. 2014" = "Winkler AM, Ridgway GR, Webster MA, Smith SM,
    Nichols TE (2014). Permutation inference for the general linear model.
    NeuroImage 92, 381-397."
)

methods_text <- function(x) {
  history <- history_of(x)
  from_fsl <- inherits(x, c("neuroica_melodic", "neuroica_randomise"))
  sentences <- c(
    if (!from_fsl) {
      paste0(
        "The data were analysed with the R package neuroica",
        sprintf(" %s", x$made_by[["neuroica"]]),
        "."
      )
    },
    if (is.null(x$made_by)) {
      "The version that saved this result did not record its earlier steps."
    },
    if (!is.null(history$study)) study_methods(history$study),
    if (inherits(x, "neuroica_k")) count_methods(x),
    if (!is.null(history$networks)) network_methods(history$networks),
    if (!is.null(history$subjects)) subject_methods(history$subjects),
    if (!is.null(history$features)) feature_methods(history$features),
    if (inherits(x, "neuroica_test")) test_methods(x)
  )
  one_line <- \(text) gsub("\\s+", " ", text)
  paragraph <- one_line(paste(sentences, collapse = " "))
  cited <- vapply(names(references), grepl, NA, paragraph, fixed = TRUE)
  list(paragraph = paragraph, references = one_line(unname(references[cited])))
}

and_list <- function(items) {
  cli::ansi_collapse(as.character(items), sep2 = " and ", last = " and ")
}

study_methods <- function(study) {
  options <- study$options
  runs <- study$runs
  removed <- c(
    sprintf("the first %d of each run", options$drop),
    if (sum(runs$non_steady) > 0) "those flagged as non-steady-state",
    sprintf(
      "those with a framewise displacement (Power et al. 2012) above %g mm",
      options$scrub_fd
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
    sprintf(
      "The study had %s of %s, with %s volumes analysed in each, over %s.",
      count_of(nrow(runs), "run"),
      count_of(length(unique(runs$subject)), "subject"),
      format_range(runs$n_kept),
      count_of(study$n_voxels, "voxel")
    ),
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
      "Images were smoothed within the mask by a Gaussian of %g mm FWHM.",
      options$fwhm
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
    if (!anyNA(runs$baseline)) {
      "Each run was expressed as a percentage of its baseline."
    }
  )
}

count_methods <- function(x) {
  sprintf(
    "Components were counted against %s, which gave %d.",
    if (x$noise == "white") {
      paste(count_of(ncol(x$shuffled), "shuffle"), "of each voxel's series")
    } else {
      "the edge of the noise's spectrum, after whitening in time"
    },
    x$k
  )
}

network_methods <- function(step) {
  if (step$kind == "given") {
    return(paste0(
      "The networks were given",
      sprintf(" as the image %s", step$file),
      "."
    ))
  }
  if (step$kind == "melodic") {
    return(sprintf(
      "The %d networks were found by FSL's MELODIC (Beckmann and Smith 2004).",
      step$k
    ))
  }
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
    paste0(
      "The data were ",
      and_list(steps),
      if (isTRUE(step$k_was_chosen)) {
        ", the number that stood out from the noise and that each run could carry"
      },
      "."
    ),
    if (step$kind == "ica") ica_sentences(options, step$converged)
  )
}

ica_sentences <- function(options, converged) {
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
    sprintf(
      "These were unmixed into %sly independent components by %s, to a tolerance
       of %g, keeping the best of %s.",
      options$domain,
      algorithm,
      options$tol,
      count_of(options$restarts, "random start")
    ),
    if (!converged) "The ICA did not converge."
  )
}

subject_methods <- function(step) {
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

feature_methods <- function(step) {
  if (step$method == "task") {
    return(sprintf(
      "The time courses were regressed on the events of %s, convolved with a
       double-gamma response, with first-order autoregressive noise.",
      and_list(step$conditions)
    ))
  }
  sprintf(
    "Connectivity was the Fisher z of the time courses' %s.",
    if (step$method == "partial") {
      sprintf("partial correlation, with a ridge of %g", step$ridge)
    } else {
      "correlation"
    }
  )
}

test_methods <- function(x) {
  options <- x$options
  if (inherits(x, "neuroica_randomise")) {
    return(sprintf(
      "The maps were tested by FSL's randomise (Winkler et al. 2014), and each
       was corrected on its own by its maximum %s.",
      score_names[[options$method]]
    ))
  }
  sizes <- glance(x)
  levels <- intersect(c("within", "between"), x$contrasts$level)
  model <- sprintf(
    "The linear model %s was fitted to %s of %s, testing %s (%s)%s with %s.",
    x$formula,
    if (is.null(x$networks)) {
      count_of(
        sizes$voxels,
        if (is_volume(x$space$grid)) "voxel" else "feature"
      )
    } else {
      paste("the maps of", count_of(sizes$components, "network"))
    },
    count_of(sizes$subjects, "subject"),
    and_list(x$contrasts$contrast),
    c(two.sided = "two-sided", greater = "upper tail", less = "lower tail")[[
      options$alternative
    ]],
    if (length(levels) > 0) paste("", and_list(levels), "blocks") else "",
    if (options$errors == "exchangeable") {
      "pooled variance"
    } else {
      "variance estimates robust to unequal errors (MacKinnon and White 1985)"
    }
  )
  if (is_circular(x)) {
    return(c(model, "No p-values were computed, as the test is circular."))
  }
  c(
    if (isTRUE(x$is_evened)) {
      "The bias that each run's length and cleaning give its features, under each
       network's autocorrelation in the whole sample, was evened out."
    },
    model,
    sprintf(
      "Residuals of the reduced model were shuffled (Winkler et al. 2014) by
       %s%s.",
      and_list(vapply(x$nulls, describe_null, "")),
      if (length(x$nulls) > 1) ", and the larger p was reported" else ""
    ),
    sprintf(
      "The family-wise error over everything tested was controlled by the
       maximum %s.",
      score_methods(options)
    )
  )
}

score_methods <- function(options) {
  switch(
    options$method,
    voxel = "statistic",
    tfce = sprintf(
      "threshold-free cluster enhancement (Smith and Nichols 2009; H = 2, E =
       0.5, %d neighbours)",
      options$neighbours
    ),
    cluster = sprintf(
      "cluster mass (Bullmore et al. 1999) above an uncorrected p of %g, with %d
       neighbours",
      options$cluster_p,
      options$neighbours
    )
  )
}
