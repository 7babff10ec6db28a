# A whole analysis: 41 runs from files, smoothed, with 27 networks, the default
# test of them all, and the report. The peers are CanICA, NumPy and MRtrix3,
# whose cost for a shuffle is multiplied by the shuffles, networks and tails.

measure <- get("measure")
on_study <- get("on_study")
share <- get("share")
compare <- get("compare")
threads <- get("threads")
brain_3mm <- get("brain_3mm")
mrclusterstats <- get("mrclusterstats")
mrtrix_error <- get("mrtrix_error")
workloads <- get("workloads")

our_steps <- function(files, participants, k) {
  once <- \(work) measure(work, budget = 0)
  read <- once(\() {
    neuroica::fmri_study(files$runs, files$mask, participants, fwhm = 6)
  })
  ica <- once(\() neuroica::group_ica(read$answer, k, seed = 1))
  dual <- once(\() neuroica::dual_regression(read$answer, ica$answer))
  test <- once(\() neuroica::group_test(dual$answer, ~group, seed = 1))
  report <- once(\() {
    neuroica::write_report(test$answer, tempfile(fileext = ".html"))
  })
  list(read = read, ICA = ica, dual = dual, test = test, report = report)
}

# Their sum, and a label with each.
all_steps <- function(steps) {
  seconds <- vapply(steps, \(step) step$seconds, 0)
  list(
    seconds = sum(seconds),
    memory = "",
    label = toString(sprintf("%s %.1f", names(steps), seconds))
  )
}

workloads$whole <- function(n = 41, k = 27) {
  folder <- withr::local_tempdir()
  simulated <- neuroica::simulate_study(
    n,
    200,
    brain_3mm,
    k,
    effect = c(0.3, -0.3),
    dir = folder,
    seed = 1
  )
  files <- list(
    runs = simulated$runs$path,
    mask = neuroica::write_maps(simulated, file.path(folder, "mask.nii.gz"))
  )
  truth <- simulated$truth$maps
  ours <- our_steps(files, data.frame(subject = 1:n, simulated$participants), k)

  y <- neuroica::spatial_maps(ours$dual$answer, component = k)
  mrtrix <- mrclusterstats(y, rep_len(0:1, n), files$mask, threads)
  mrtrix$seconds <- mrtrix$seconds * 5000 * k * 2
  # NumPy is spared the smoothing, and no peer writes a report.
  theirs <- list(
    CanICA = on_study("canica", files, k = k, fwhm = 6),
    NumPy = on_study("dual", files, data = share(truth)),
    mrclusterstats = mrtrix
  )
  recovery <- \(maps) mean(abs(neuroica::match_components(maps, truth)$r))
  shortfall <- recovery(matrix(theirs$CanICA$answer, k)) -
    recovery(ours$ICA$answer)
  error <- mrtrix_error(ours$test$answer, mrtrix, component = k)
  shape <- sprintf("%d files, k = %d", n, k)
  sums <- lapply(list(ours, theirs), all_steps)
  rbind(
    compare(
      "The default test",
      shape,
      ours$test,
      "mrclusterstats",
      mrtrix,
      300,
      error,
      0.02
    ),
    compare(
      sums[[1]]$label,
      shape,
      sums[[1]],
      sums[[2]]$label,
      sums[[2]],
      2,
      max(error, shortfall),
      0.02
    )
  )
}
