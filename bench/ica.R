# Infomax beside python-picard, the cost of choosing k, and guided ICA's gain.

setup <- get("setup")
measure <- get("measure")
python <- get("python")
share <- get("share")
compare <- get("compare")
standard_run <- get("standard_run")
read_runs <- get("read_runs")
shape_of <- get("shape_of")
workloads <- get("workloads")

# The "peer" is our own fit with the true k given. By chance the noise passes
# for one more component now and then.
auto_k_row <- function(work, study, k) {
  fit <- if (nrow(study$runs) > 1) neuroica::group_ica else neuroica::fit_ica
  chosen <- measure(\() fit(study, seed = 1))
  given <- measure(\() fit(study, k, seed = 1))
  compare(
    paste(work, "with k = NULL"),
    shape_of(given$answer),
    chosen,
    "k given",
    given,
    0.5,
    abs(chosen$answer$k - k),
    1
  )
}

# Extended Infomax's mean log-likelihood, with each source's better density.
log_likelihood <- function(unmixing, sources) {
  constant <- function(sign) {
    log(stats::integrate(\(y) exp(-y^2 / 2) * cosh(y)^-sign, -20, 20)$value)
  }
  means <- rowMeans(abs(sources) + log1p(exp(-2 * abs(sources))) - log(2))
  c(determinant(unmixing)$modulus) -
    sum(
      rowMeans(sources^2) / 2 + pmin(means + constant(1), constant(-1) - means)
    )
}

infomax_row <- function(x, k) {
  ours <- measure(\() {
    neuroica::fit_ica(x, k, method = "infomax", restarts = 1, seed = 1)
  })
  peer <- python("infomax", data = share(x), k = k)
  unmixing <- seq_len(k^2)
  theirs <- log_likelihood(
    matrix(peer$answer[unmixing], k),
    matrix(peer$answer[-unmixing], k)
  )
  compare(
    sprintf("Infomax, likelihood %.4f", ours$answer$objective),
    shape_of(ours$answer),
    ours,
    sprintf("python-picard, %.4f", theirs),
    peer,
    2,
    max(0, theirs - ours$answer$objective),
    0.001
  )
}

# Ten subjects, each of whose networks has moved by up to two voxels.
guided_row <- function() {
  draw <- new.env()
  sys.source(file.path(setup$root, "tests", "testthat", "helper-noise.R"), draw)
  set.seed(1)
  dim <- c(24, 28, 24)
  group <- draw$blob_maps(12, dim, blobs = 6)
  moved <- \(map) c(array(map, dim)[(0:23 + sample(-2:2, 1)) %% 24 + 1, , ])
  truths <- replicate(10, t(apply(group, 1, moved)), FALSE)
  runs <- lapply(truths, \(maps) {
    draw$with_sources(draw$smooth_noise(150, dim), maps)
  })
  fits <- lapply(list(neuroica::guided_ica, neuroica::dual_regression), \(f) {
    measure(\() f(runs, group))
  })
  recovery <- sapply(fits, function(fit) {
    mean(sapply(seq_along(truths), function(i) {
      diag(stats::cor(
        t(neuroica::spatial_maps(fit$answer, subject = i)),
        t(truths[[i]])
      ))
    }))
  })
  compare(
    sprintf("Guided ICA, recovery %.3f", recovery[1]),
    shape_of(fits[[1]]$answer),
    fits[[1]],
    sprintf("our dual regression, recovery %.3f", recovery[2]),
    fits[[2]],
    NA,
    max(0, diff(recovery)),
    0
  )
}

workloads$ica <- function() {
  run <- standard_run()
  study <- read_runs(run$path, run$mask)
  x <- as.matrix(study)
  rbind(
    infomax_row(x, 20),
    infomax_row(x, 30),
    auto_k_row("ICA of a run", study, 20),
    guided_row()
  )
}
