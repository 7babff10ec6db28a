# A task model's rate of false findings, and its check of timing.
#
#   Rscript bench/task-errors.R [nulls] [real] [timing]

script <- sub("^--file=", "", grep("^--file=", commandArgs(), value = TRUE)[1])
here <- dirname(gsub("~+~", " ", script, fixed = TRUE))
tools <- file.path(here, "..", "tools")
setup <- source(file.path(tools, "setup.R"), new.env(), chdir = TRUE)$value

setup$install_neuroica()
simulation <- source(
  file.path(setup$root, "bench", "simulation.R"),
  new.env()
)$value
made <- new.env()
sys.source(file.path(setup$root, "tests", "testthat", "helper-series.R"), made)

# For 150 volumes of 2 s.
designs <- list(
  blocks = \() {
    data.frame(onset = seq(10, 270, 40), duration = 20, trial_type = "a")
  },
  events = \() {
    data.frame(
      onset = sort(stats::runif(30, 0, 280)),
      duration = 1,
      trial_type = "a"
    )
  }
)

noises <- list(
  white = \(n) made$region_series(150, n, 0),
  `AR 0.4` = \(n) made$region_series(150, n, 0, 0.4),
  `AR 0.8` = \(n) made$region_series(150, n, 0, 0.8),
  `AR 0.6 + white` = \(n) {
    made$region_series(150, n, 0, 0.6) + made$region_series(150, n, 0)
  },
  # By another program, with XCP-D's filter: Butterworth's of order 2, both
  # ways.
  `AR 0.4, filtered before` = function(n) {
    warped <- tan(pi * pmin(0:249, 250:1) / 250) / tan(pi * 0.16)
    spectra <- stats::mvfft(made$region_series(250, n, 0, 0.4)) / (1 + warped^4)
    Re(stats::mvfft(spectra, TRUE))[50 + 1:150, ]
  }
)

cleanings <- list(
  None = \() list(),
  `High-pass` = \() list(high_pass = 0.008),
  `Band-pass` = \() list(high_pass = 0.008, low_pass = 0.1),
  `Censored, confounds` = function() {
    table <- data.frame(
      framewise_displacement = +(1:150 %in% sample(150, 20)),
      apply(matrix(stats::rnorm(900), 150), 2, cumsum)
    )
    list(high_pass = 0.008, scrub_fd = 0.5, confounds = list(table))
  }
)

# Series are fitted one by one, and voxels of 3 mm pool their autocorrelation.
null_rates <- function() {
  mask <- RNifti::asNifti(array(1, c(10, 10, 10)))
  RNifti::pixdim(mask) <- c(3, 3, 3)
  RNifti::qform(mask) <- structure(diag(c(3, 3, 3, 1)), code = 1L)
  for (noise in simulation$chosen_settings(noises)) {
    for (cleaning in names(cleanings)) {
      found <- simulation$studies(20, function() {
        options <- c(
          list(noises[[noise]](1000), mask, tr = 2),
          cleanings[[cleaning]]()
        )
        study <- do.call(neuroica::fmri_study, options)
        plain <- do.call(neuroica::fmri_study, options[-2])
        unlist(lapply(designs, function(design) {
          events <- design()
          c(
            series = mean(
              neuroica::tidy(neuroica::fit_task(
                neuroica::parcellate(plain),
                events
              ))$p.value <=
                0.05
            ),
            voxels = mean(
              neuroica::spatial_maps(neuroica::fit_task(study, events), "p") <=
                0.05
            )
          )
        }))
      })
      simulation$report(paste0(noise, ": ", cleaning), colMeans(found))
    }
  }
}

# Resting children, whose series were band-passed by another program, have no
# task.
real_rates <- function() {
  series <- simulation$children()
  found <- simulation$studies(20, function() {
    vapply(
      designs,
      function(design) {
        events <- design()
        events$onset <- events$onset + stats::runif(1, -10, 10)
        mean(
          neuroica::tidy(neuroica::fit_task(
            series,
            events,
            tr = 2.5
          ))$p.value <=
            0.05
        )
      },
      0
    )
  })
  simulation$report("Resting children", colMeans(found))
}

# Two of ten networks respond, with this t in a run, and each subject's response
# is up to a second early or late.
timed_study <- function(n, design, t, shift) {
  events <- replicate(n, design(), FALSE)
  series <- lapply(events, function(own) {
    delay <- shift + stats::runif(1, -1, 1) * (n > 1)
    lags <- outer(2 * 0:149 - delay, own$onset, `-`)
    step <- \(s) stats::pgamma(s, 6) - stats::pgamma(s, 16) / 6
    response <- rowSums(step(lags) - step(lags - own$duration[1]))
    innovations <- response[-1] - 0.4 * response[-150]
    made$region_series(150, 10, 0.2, 0.4) +
      outer(response * t / stats::sd(innovations) / sqrt(149), 1:10 <= 2)
  })
  regions <- neuroica::parcellate(neuroica::fmri_study(
    series,
    tr = 2,
    high_pass = 0.008
  ))
  fit <- neuroica::fit_task(regions, events)
  c(
    warned = asNamespace("neuroica")$is_mistimed(fit$timing),
    within_1_s = isTRUE(abs(neuroica::glance(fit)$shift - shift) <= 1)
  )
}

timing_rates <- function() {
  for (design in names(designs)) {
    for (size in list(c(1, 8), c(10, 4), c(10, 0))) {
      for (is_shifted in c(FALSE, if (size[2] > 0) TRUE)) {
        found <- simulation$studies(200, function() {
          shift <- is_shifted * sample(c(-1, 1), 1) * stats::runif(1, 3, 10)
          timed_study(size[1], designs[[design]], size[2], shift)
        })
        name <- sprintf(
          "%s, %d runs, t = %d, %s",
          design,
          size[1],
          size[2],
          if (is_shifted) "shifted" else "right"
        )
        simulation$report(name, colMeans(found))
      }
    }
  }
}

simulation$run_chosen(list(
  nulls = null_rates,
  real = real_rates,
  timing = timing_rates
))
