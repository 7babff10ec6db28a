# Whole steps from .nii.gz files, with ISA-L and with zlib, and how they scale.

setup <- get("setup")
measure <- get("measure")
python <- get("python")
run_peer <- get("run_peer")
share <- get("share")
compare <- get("compare")
relative_error <- get("relative_error")
standard_run <- get("standard_run")
read_runs <- get("read_runs")
pca_row <- get("pca_row")
auto_k_row <- get("auto_k_row")
brain_3mm <- get("brain_3mm")
workloads <- get("workloads")

standard_study <- function() {
  folder <- tempfile()
  study <- neuroica::simulate_study(
    20,
    200,
    brain_3mm,
    k = 30,
    dir = folder,
    seed = 1
  )
  list(
    runs = neuroica::tidy(study)$path,
    mask = neuroica::write_maps(study, file.path(folder, "mask.nii.gz")),
    truth = study$truth$maps
  )
}

# The median of three processes, or one if it takes over ten seconds.
from_files <- function(task, study, build = "default") {
  job <- list(
    task = task,
    library = file.path(setup$root, "_build", build, "library"),
    runs = study$runs,
    mask = study$mask,
    k = 30,
    data = share(study$truth)
  )
  once <- \() run_peer(setup$rscript, "from-files.R", job)
  run <- once()
  if (run$seconds < 10) {
    run$seconds <- stats::median(c(run$seconds, once()$seconds, once()$seconds))
  }
  list(
    seconds = run$seconds,
    memory = sprintf("%.0f MB", run$answer[1]),
    answer = matrix(run$answer[-1], 30)
  )
}

# Group ICA and dual regression by one `build`, beside the peers' runs.
file_rows <- function(study, canica, numpy, build) {
  shape <- "20 files, k = 30"
  inflater <- if (build == "zlib") "zlib" else "ISA-L"
  recovery <- \(maps) mean(abs(neuroica::match_components(maps, study$truth)$r))
  ica <- from_files("ica", study, build)
  dual <- from_files("dual", study, build)
  theirs <- recovery(matrix(canica$answer, 30))
  rbind(
    compare(
      sprintf("Group ICA, %s, recovery %.3f", inflater, recovery(ica$answer)),
      shape,
      ica,
      sprintf("CanICA, recovery %.3f", theirs),
      canica,
      if (build == "default") 8 else NA,
      max(0, theirs - recovery(ica$answer)),
      0
    ),
    compare(
      paste("Dual regression,", inflater),
      shape,
      dual,
      "nibabel and NumPy",
      numpy,
      if (build == "default") 3 else NA,
      relative_error(c(dual$answer), numpy$answer),
      1e-4
    )
  )
}

on_study <- function(task, study, ...) {
  python(task, runs = study$runs, mask = study$mask, ...)
}

inflater_rows <- function(study, builds) {
  canica <- on_study("canica", study, k = 30)
  numpy <- on_study("dual", study, data = share(study$truth))
  do.call(
    rbind,
    lapply(builds, \(build) file_rows(study, canica, numpy, build))
  )
}

workloads$files <- function() {
  study <- standard_study()
  rows <- inflater_rows(study, "default")
  # With a mask of one voxel, reading is inflating and little else.
  corner <- array(seq_len(prod(brain_3mm)) == 1, brain_3mm)
  inflating <- measure(\() read_runs(study$runs, corner), 0)
  dual <- list(seconds = rows$ours[2], memory = rows$memory[2])
  rbind(
    rows,
    compare(
      rows$work[2],
      rows$shape[2],
      dual,
      "inflating the files",
      inflating,
      1 / 1.25
    )
  )
}

workloads$zlib <- function() {
  setup$install_neuroica("zlib")
  inflater_rows(standard_study(), c("default", "zlib"))
}

# The streamed steps beside the exact ones of all runs in memory.
workloads$exact <- function() {
  study <- standard_study()
  exact <- on_study("concatenate", study, k = 30)
  halves <- lapply(
    split(exact$answer, rep(1:2, each = length(study$truth))),
    matrix,
    30
  )
  recovery <- \(maps) mean(abs(neuroica::match_components(maps, study$truth)$r))
  ica <- from_files("ica", study)
  pca <- from_files("pca", study)
  canonical <- stats::cancor(t(pca$answer), t(halves[[1]]), FALSE, FALSE)$cor
  row <- \(work, ours, error, allowed) {
    compare(
      work,
      "20 files, k = 30",
      ours,
      "exact, in NumPy",
      exact,
      NA,
      error,
      allowed
    )
  }
  run <- standard_run()
  one <- measure(\() neuroica::fit_pca(read_runs(run$path, run$mask), 30))
  sklearn <- python("pca_file", runs = run$path, mask = run$mask, k = 30)
  rbind(
    row("Group PCA", pca, 1 - min(canonical), 0.001),
    row(
      "Group ICA",
      ica,
      max(0, recovery(halves[[2]]) - recovery(ica$answer)),
      0.002
    ),
    auto_k_row("Group ICA", read_runs(study$runs, study$mask), 30),
    pca_row("PCA, 1 file", one, "nibabel and scikit-learn", sklearn, 2)
  )
}

# The 200 runs are the 20 ten times over, each decoded and stored on its own. A
# ratio of 1 is linear.
workloads$scale <- function() {
  small <- standard_study()
  large <- replace(small, "runs", list(rep(small$runs, 10)))
  gc()
  rows <- lapply(c("ica", "dual"), function(task) {
    few <- from_files(task, small)
    many <- from_files(task, large)
    few$seconds <- 10 * few$seconds
    r <- neuroica::match_components(many$answer, few$answer)$r
    compare(
      c(ica = "Group ICA", dual = "Dual regression")[[task]],
      "200 files, k = 30",
      many,
      sprintf("10 times 20 runs (%s)", few$memory),
      few,
      NA,
      1 - min(abs(r)),
      0.001
    )
  })
  do.call(rbind, rows)
}
