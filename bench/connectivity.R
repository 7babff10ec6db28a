# Region means, connectivity, its clusters and its states, beside nilearn,
# NumPy, scikit-learn and MRtrix3.

setup <- get("setup")
threads <- get("threads")
measure <- get("measure")
python <- get("python")
share <- get("share")
compare <- get("compare")
relative_error <- get("relative_error")
per_permutation <- get("per_permutation")
brain_3mm <- get("brain_3mm")
workloads <- get("workloads")

made <- new.env()
sys.source(file.path(setup$root, "tests", "testthat", "helper-series.R"), made)

series_peer <- function(task, series, ...) {
  data <- share(do.call(cbind, series))
  on.exit(unlink(data$path))
  python(
    task,
    data = data,
    subjects = length(series),
    ...,
    script = "connectivity.py"
  )
}

series_shape <- function(series) {
  paste(length(series), "x", nrow(series[[1]]), "x", ncol(series[[1]]))
}

# Slow series in seven networks, whose strength differs between subjects.
network_series <- function(n, n_time, n_regions) {
  set.seed(1)
  networks <- rep_len(1:7, n_regions)
  lapply(made$series_list(n, n_time, n_regions, 0.1, 0.5), function(own) {
    shared <- made$region_series(n_time, 7, 0.2, 0.7)
    own + (shared * rep(stats::runif(7, 0.3, 1.2), each = n_time))[, networks]
  })
}

region_means_row <- function() {
  study <- neuroica::simulate_study(
    6,
    200,
    brain_3mm,
    k = 5,
    dir = tempfile(),
    seed = 1
  )
  paths <- neuroica::tidy(study)$path
  n_voxels <- length(study$space$voxels)
  atlas <- tempfile(fileext = ".nii.gz")
  labels <- neuroica::as_image(study)
  labels[labels > 0] <- ceiling(400 * seq_len(n_voxels) / n_voxels)
  RNifti::writeNifti(labels, atlas, datatype = "int16")
  ours <- measure(\() {
    neuroica::parcellate(neuroica::fmri_study(paths, rescale = FALSE), atlas)
  })
  peer <- python(
    "region_means",
    runs = paths,
    atlas = atlas,
    script = "connectivity.py"
  )
  compare(
    "Region means from files",
    sprintf("6 x 200 x %d, 400 regions", n_voxels),
    ours,
    "nilearn",
    peer,
    3,
    relative_error(unlist(neuroica::time_courses(ours$answer)), peer$answer),
    1e-5
  )
}

matrix_row <- function(series, method, target) {
  ours <- measure(\() neuroica::connectivity(series, method))
  peer <- series_peer(method, series)
  found <- as.matrix(ours$answer, length(series))
  gaps <- (if (method == "tangent") found else tanh(found)) - peer$answer
  error <- max(abs(gaps[lower.tri(gaps)]))
  compare(
    paste0("Connectivity, ", method),
    series_shape(series),
    ours,
    "nilearn",
    peer,
    target,
    error,
    1e-5
  )
}

plain_row <- function(work, input, series, peer) {
  ours <- measure(\() neuroica::connectivity(input))
  error <- relative_error(ours$answer$z[length(series), ], peer$answer)
  compare(work, series_shape(series), ours, "NumPy", peer, 2, error, 1e-5)
}

plain_rows <- function(series) {
  paths <- file.path(tempfile(), paste0(names(series), ".tsv"))
  dir.create(dirname(paths[1]))
  for (i in seq_along(paths)) {
    data.table::fwrite(as.data.frame(series[[i]]), paths[i], sep = "\t")
  }
  from_tables <- python("from_tables", runs = paths, script = "connectivity.py")
  rbind(
    plain_row(
      "Connectivity, correlation",
      series,
      series,
      series_peer("plain_correlation", series)
    ),
    plain_row("Connectivity from tables", paths, series, from_tables)
  )
}

# Its time for a shuffle is the slope between two numbers of them.
connectomestats <- function(edges, groups) {
  setup$need_system("mrtrix3")
  withr::local_dir(withr::local_tempdir())
  put <- \(x, path) {
    utils::write.table(
      x,
      path,
      na = "nan",
      row.names = FALSE,
      col.names = FALSE
    )
  }
  files <- paste0(seq_along(groups), ".txt")
  for (i in seq_along(files)) {
    # Version 3.0.3 takes its fast model only if a value is missing, and is some
    # 30 times as slow otherwise. The diagonal is not tested.
    put(replace(as.matrix(edges, i), 1, NaN), files[i])
  }
  writeLines(files, "files.txt")
  put(cbind(1, groups), "design.txt")
  put(cbind(0, 1), "contrast.txt")
  seconds <- function(n) {
    inputs <- c("files.txt", "tfnbs", "design.txt", "contrast.txt", "out_")
    options <- c("-nshuffles", n, "-nthreads", threads, "-force", "-quiet")
    system.time(setup$run(
      "connectomestats",
      c(inputs, options),
      "OMP_NUM_THREADS=1"
    ))[["elapsed"]]
  }
  slope <- (seconds(220) - seconds(20)) / 200
  scores <- as.matrix(utils::read.csv(
    "out_enhanced.csv",
    header = FALSE,
    comment.char = "#"
  ))
  list(seconds = slope, answer = scores[lower.tri(scores)])
}

# The peer tests one tail and assumes equal variances. The default does neither.
edge_cluster_rows <- function() {
  edges <- neuroica::connectivity(network_series(100, 150, 112))
  data <- data.frame(subject = made$subject_ids(100), group = 0:1)
  peer <- connectomestats(edges, data$group)
  row <- function(work, target, ...) {
    ours <- measure(\() {
      neuroica::group_test(
        edges,
        ~group,
        data = data,
        method = "tfce",
        seed = 1,
        ...
      )
    })
    map <- \(what) c(neuroica::spatial_maps(ours$answer, what))
    # The peer sums steps of 0.1, of z where we have t.
    gap <- 1 - stats::cor(map("score") * (map("statistic") > 0), peer$answer)
    compare(
      work,
      "100 x 112 regions",
      per_permutation(ours, 5000),
      "connectomestats",
      peer,
      target,
      gap,
      0.01
    )
  }
  rbind(
    row(
      "TFCE of edges, like the peer's",
      200,
      errors = "exchangeable",
      alternative = "greater"
    ),
    row("TFCE of edges, the default", NA)
  )
}

states_row <- function(n, n_time, n_regions) {
  set.seed(1)
  series <- made$switching_series(n, n_time, n_regions, 5)$series
  ours <- measure(\() neuroica::dynamic_connectivity(series, tr = 2, seed = 1))
  peer <- series_peer("states", series, width = 30, states = 5)
  shared <- table(neuroica::tidy(ours$answer, "windows")$state, peer$answer)
  compare(
    "Dynamic states",
    series_shape(series),
    ours,
    "NumPy and scikit-learn",
    peer,
    3,
    1 - sum(apply(shared, 2, max)) / sum(shared),
    0.05
  )
}

workloads$connectivity <- function() {
  series <- network_series(200, 200, 200)
  rbind(
    region_means_row(),
    matrix_row(series, "tangent", 5),
    matrix_row(series, "correlation", 2),
    plain_rows(series),
    edge_cluster_rows(),
    states_row(200, 200, 100),
    states_row(40, 600, 50)
  )
}
