# The peers written in R. harness.R starts this with a job, on OpenBLAS.

job <- jsonlite::read_json(commandArgs(trailingOnly = TRUE))
x <- readBin(job$data$path, "double", job$data$volumes * job$data$voxels)
dim(x) <- c(job$data$volumes, job$data$voxels)

tasks <- list(
  pca = function() {
    fit <- RSpectra::svds(x, job$k, opts = list(center = TRUE))
    c(fit$d, fit$u[, 1])
  },
  ica = function() {
    set.seed(1)
    samples <- t(x) - colMeans(x)
    fit <- fastICA::fastICA(
      samples,
      job$k,
      method = "C",
      maxit = job$iterations,
      tol = 0
    )
    c(t(fit$S))
  }
)

invisible(lapply(c("RSpectra", "fastICA"), loadNamespace))
seconds <- system.time(answer <- tasks[[job$task]]())[["elapsed"]]
if (seconds < 5) {
  seconds <- stats::median(replicate(
    3,
    system.time(tasks[[job$task]]())[["elapsed"]]
  ))
}
writeBin(c(seconds, answer), job$out)
