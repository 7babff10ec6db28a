# Counts components in simulated noise, with and without 12 planted sources, and
# checks that ICA converges on the public runs if NEUROICA_DATA names them.
#
#   Rscript bench/components.R [number of sets]

script <- sub("^--file=", "", grep("^--file=", commandArgs(), value = TRUE)[1])
here <- dirname(gsub("~+~", " ", script, fixed = TRUE))
tools <- file.path(here, "..", "tools")
setup <- source(file.path(tools, "setup.R"), new.env(), chdir = TRUE)$value

setup$install_neuroica()
options(
  neuroica.threads = 1,
  cli.progress_show_after = Inf,
  rlib_message_verbosity = "quiet"
)
draw <- new.env()
sys.source(file.path(setup$root, "tests", "testthat", "helper-noise.R"), draw)
n_sets <- as.integer(c(commandArgs(trailingOnly = TRUE), 100)[1])
each <- \(n, f) {
  unlist(parallel::mclapply(seq_len(n), f, mc.cores = setup$n_cores))
}

grid <- c(18, 20, 18)
noise <- \(...) draw$smooth_noise(120, grid, ...)

# Each takes a function that adds the sources, if any, to noise.
kinds <- list(
  `Smooth and autocorrelated` = \(plant) plant(noise()),
  `Twice as smooth, autocorrelation 0.8` = \(plant) plant(noise(1.7, 0.8)),
  `With white noise on top` = \(plant) {
    plant((noise() + noise(0.1, 0)) / sqrt(2))
  },
  `Voxels of unequal variance` = \(plant) {
    plant(noise()) * rep(exp(stats::rnorm(prod(grid))), each = 120)
  },
  `Band-passed and censored` = function(plant) {
    runs <- data.frame(subject = 1)
    runs$path <- tempfile(fileext = ".nii")
    on.exit(unlink(runs$path))
    RNifti::writeNifti(array(t(plant(noise())), c(grid, 120)), runs$path)
    runs$confounds <- list(data.frame(
      framewise_displacement = +(1:120 %in% sample(120, 12))
    ))
    neuroica::fmri_study(
      runs,
      tr = 2,
      high_pass = 0.01,
      low_pass = 0.12,
      scrub_fd = 0.5
    )
  },
  `A group of 4 runs` = \(plant) lapply(1:4, \(i) plant(noise()))
)

for (name in names(kinds)) {
  count <- function(seed, planted) {
    set.seed(seed)
    maps <- draw$blob_maps(12, grid) * c(30, rep(3, 11))
    plant <- if (planted) \(x) draw$with_sources(x, maps, 1) else identity
    neuroica::choose_k(kinds[[name]](plant))$k
  }
  null <- each(n_sets, \(seed) count(seed, FALSE))
  found <- each(ceiling(n_sets / 5), \(seed) count(seed, TRUE))
  cat(sprintf(
    "%-38s none in %d of %d sets; of 12 sources %d to %d in %d sets\n",
    name,
    sum(null == 0),
    n_sets,
    min(found),
    max(found),
    length(found)
  ))
}

data <- Sys.getenv("NEUROICA_DATA")
if (nzchar(data)) {
  study <- \(...) neuroica::fmri_study(Sys.glob(file.path(data, ...)))
  run <- study("audiovisual", "*.nii.gz")
  haxby <- study("haxby", "run*_1slice.nii.gz")
  fits <- list(
    audiovisual = \(...) neuroica::fit_ica(run, ...),
    Haxby = \(...) neuroica::group_ica(haxby, ...)
  )
  for (name in names(fits)) {
    converged <- sapply(c(10, 20, 40), \(k) {
      sum(each(10, \(seed) fits[[name]](k, seed = seed)$converged))
    })
    cat(
      name,
      "has k =",
      fits[[name]](seed = 1)$k,
      "and converges at k = 10, 20 and 40 for",
      toString(converged),
      "of 10 seeds\n"
    )
  }
}
