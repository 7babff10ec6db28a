# What is measured of each component.

# In space -----------------------------------------------------------------

# The sizes of the `positive` and of the `negative` voxels of each z map that
# stand out, as components x voxels.
map_tails <- function(z) {
  fits <- core(cpp_fit_mixtures, z, 0.5, least_mixed)
  beyond <- function(z, upper, lower) {
    list(positive = z * (z >= upper), negative = -z * (z <= lower))
  }
  # A map that is mostly 0 was thresholded before.
  fitted <- fits$n_voxels >= ncol(z) / 2
  tails <- beyond(
    z,
    replace(fits$upper, !fitted, 0),
    replace(fits$lower, !fitted, 0)
  )
  # One with no tail, or too few voxels to fit one, still lies somewhere.
  sums <- lapply(tails, times, matrix(1, ncol(z)))
  plain <- fitted & (fits$n_voxels < least_mixed | sums[[1]] + sums[[2]] == 0)
  for (row in which(plain)) {
    limit <- 2 * sqrt(mean(z[row, ]^2))
    own <- beyond(z[row, ], limit, -limit)
    tails$positive[row, ] <- own$positive
    tails$negative[row, ] <- own$negative
  }
  tails
}

spatial_features <- function(tails, zones) {
  rows <- rbind(all = rep(1, ncol(tails$positive)), zones)
  sums <- lapply(tails, times, rows, transpose_b = TRUE)
  both <- with_names(sums$positive + sums$negative, columns = rownames(rows))
  # A map with no voxel that stands out lies nowhere.
  total <- pmax(both[, "all"], 1e-300)
  share <- function(zone) {
    if (zone %in% colnames(both)) both[, zone] / total else NA_real_
  }
  new_table(
    edge = share("edge"),
    csf = share("csf"),
    grey = share("grey"),
    white = share("white"),
    opposite = pmin(sums$positive[, 1], sums$negative[, 1]) / total
  )
}

# In time ------------------------------------------------------------------

least_volumes <- 20

# `courses` has each run's.
temporal_features <- function(courses, timelines) {
  median_of <- function(runs) {
    apply(do.call(cbind, runs), 1, stats::median, na.rm = TRUE)
  }
  spectra <- Map(spectral_features, courses, timelines)
  list(
    high_frequency = median_of(lapply(spectra, \(run) run$high_frequency)),
    autocorrelation = median_of(lapply(spectra, \(run) run$autocorrelation)),
    motion = median_of(Map(motion_correlations, courses, timelines))
  )
}

# Of the power above 0.01 Hz: where it reaches half its sum, as a share of the
# way to the Nyquist frequency, and the lag-1 autocorrelation that it implies.
# The bins are placed as ICA-AROMA places them.
spectral_features <- function(courses, timeline) {
  nyquist <- 1 / (2 * known_tr(list(timeline)))
  volumes <- kept_volumes(timeline)
  is_known <- isTRUE(nyquist > 0.02) &&
    length(volumes) >= least_volumes &&
    !is_low_passed(timeline)
  if (!is_known) {
    unknown <- rep(NA_real_, ncol(courses))
    return(list(high_frequency = unknown, autocorrelation = unknown))
  }
  # Zeros in the gaps would add high frequencies, and so condemn networks.
  whole <- apply(centre_columns(courses), 2, function(course) {
    stats::approx(volumes, course, seq(volumes[1], max(volumes)))$y
  })
  power <- power_spectra(whole)
  hertz <- nyquist * seq_len(nrow(power)) / nrow(power)
  shares <- finite_or_zero(proportions(power[hertz > 0.01, , drop = FALSE], 2))
  hertz <- hertz[hertz > 0.01]
  half <- max.col(-t(abs(apply(shares, 2, cumsum) - 0.5)), "first")
  list(
    high_frequency = (hertz[half] - 0.01) / (nyquist - 0.01),
    autocorrelation = c(cos(pi * hertz / nyquist) %*% shares)
  )
}

# A low-pass removes the fastest cosine, here or before the run was written.
is_low_passed <- function(timeline) {
  span <- filtered_span(timeline)
  fastest <- span$n - 1
  if (fastest %in% timeline$cosines || length(timeline$earlier) == 0) {
    return(fastest %in% timeline$cosines)
  }
  cosine <- cosine_columns(kept_volumes(timeline), span, fastest)
  left <- crossprod(complement_of(cleaning_columns(timeline)), cosine)
  sum(left^2) < 1e-6 * sum(cosine^2)
}

# The regressors are the six parameters and their differences, each also a
# volume earlier and a volume later.
motion_correlations <- function(courses, timeline) {
  motion <- timeline[["motion"]]
  if (is.null(motion) || nrow(courses) < least_volumes) {
    return(rep(NA_real_, ncol(courses)))
  }
  now <- cbind(motion, rbind(0, diff(motion)))
  model <- cbind(now, rbind(0, now[-nrow(now), ]), rbind(now[-1, ], 0))
  core(cpp_robust_correlations, courses, model[timeline$kept, ])
}
