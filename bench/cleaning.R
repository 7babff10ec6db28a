# Counts how often group_test() finds something between groups that differ only
# in how their runs were cleaned. docs/validation.md describes the studies.
#
#   Rscript bench/cleaning.R [number of studies]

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
n_studies <- as.integer(c(commandArgs(trailingOnly = TRUE), 2000)[1])

# Each group's volumes, censored volumes and confounds.
differences <- list(
  censoring = list(c(180, 3, 6), c(180, 45, 6)),
  `run length` = list(c(240, 3, 6), c(120, 3, 6)),
  confounds = list(c(180, 3, 6), c(180, 3, 30))
)
bands <- list(
  unfiltered = list(),
  `band-passed` = list(high_pass = 0.01, low_pass = 0.1)
)

# Cleaning takes far longer than a test, so the studies draw their subjects from
# a pool. Each study is evened out and tested on its own.
pool_size <- 1500
groups <- data.frame(group = rep(c("a", "b"), each = 20))

# For the same reason each run's moments, which depend on no other run, are made
# only once in a process.
known <- new.env()
run_moments <- asNamespace("neuroica")$run_moments
utils::assignInNamespace(
  "run_moments",
  \(courses, ...) {
    rlang::env_cache(known, rlang::hash(courses), run_moments(courses, ...))
  },
  "neuroica"
)

# A dual regression of some of the pool's subjects.
subjects_of <- function(pool, rows) {
  for (field in c("subjects", "runs", "amplitude", "error_factors")) {
    pool[[field]] <- pool[[field]][rows, , drop = FALSE]
  }
  for (field in c("time_courses", "timelines", "maps")) {
    pool[[field]] <- pool[[field]][rows]
  }
  pool
}

rates <- function(designs, band) {
  set.seed(1)
  maps <- matrix(stats::rexp(6 * 100)^2 / 2, 6)
  study <- do.call(
    draw$unevenly_cleaned,
    c(list(rep(designs, each = pool_size), maps), band)
  )
  pool <- neuroica::dual_regression(study, maps)
  rejects <- function(seed) {
    set.seed(seed)
    rows <- c(sample(pool_size, 20), pool_size + sample(pool_size, 20))
    subjects <- subjects_of(pool, rows)
    finds <- function(x, ...) {
      result <- neuroica::group_test(
        x,
        ~group,
        data = groups,
        n_perm = 200,
        seed = seed,
        ...
      )
      min(result$maps$p) <= 0.05
    }
    c(
      amplitudes = finds(subjects, what = "amplitude"),
      maps = finds(subjects),
      correlations = finds(neuroica::connectivity(subjects)),
      partial = finds(neuroica::connectivity(subjects, "partial"))
    )
  }
  found <- parallel::mclapply(
    seq_len(n_studies),
    rejects,
    mc.cores = setup$n_cores
  )
  rowMeans(vapply(found, identity, logical(4)))
}

worst <- 0
for (difference in names(differences)) {
  for (band in names(bands)) {
    own <- rates(differences[[difference]], bands[[band]])
    cat(
      format(paste0(difference, ", ", band), width = 26),
      sprintf("%s %.3f", names(own), own),
      "\n"
    )
    worst <- max(worst, own)
  }
}
quit(status = as.integer(worst > 0.065))
