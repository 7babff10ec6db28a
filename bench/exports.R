# Every exported function with its defaults, through each way in, beside the
# baselines of exports.py. The tests, and the other groups, check the answers.

measure <- get("measure")
python_times <- get("python_times")
compare <- get("compare")
workloads <- get("workloads")

# One study in each form that users have it, and each step's result.
export_inputs <- function(n_volumes, dim, k, n_runs) {
  folder <- tempfile()
  simulated <- neuroica::simulate_study(
    n_runs,
    n_volumes,
    dim,
    k,
    # Many networks are small, and can be found only in little noise.
    noise = if (k < 100) 1 else 0.1,
    effect = 1,
    dir = folder,
    seed = 1
  )
  at <- \(name) file.path(folder, name)
  paths <- neuroica::tidy(simulated)$path
  mask <- neuroica::write_maps(simulated, at("mask.nii.gz"))
  motion <- withr::with_seed(1, matrix(stats::rnorm(24 * n_volumes), n_volumes))
  study <- neuroica::fmri_study(paths, mask)
  run <- neuroica::fmri_study(paths[1], mask)
  starts <- if (k < 100) 10 else 1
  group <- neuroica::group_ica(study, k, restarts = starts, seed = 1)
  neuroica::write_fsl(group, at("melodic"))
  dual <- neuroica::dual_regression(study, group)
  maps <- do.call(
    rbind,
    lapply(seq_len(12 / n_runs), \(i) {
      neuroica::spatial_maps(dual, component = i)
    })
  )
  images <- at(sprintf("image-%02d.nii.gz", 1:12))
  asNamespace("neuroica")$write_images(
    images,
    \(i) maps[i, , drop = FALSE],
    study$space,
    FALSE
  )
  bids <- at(sprintf("bids/sub-%02d/func/sub-%1$02d_task-a_desc-", 1:40))
  lapply(dirname(bids), dir.create, recursive = TRUE)
  file.create(outer(
    bids,
    c("preproc_bold.nii.gz", "brain_mask.nii.gz", "confounds_timeseries.tsv"),
    paste0
  ))
  x <- as.matrix(run)
  list2env(
    list(
      at = at,
      k = k,
      starts = starts,
      dim = dim,
      paths = paths,
      mask = mask,
      motion = motion,
      images = images,
      maps = maps,
      group = group,
      dual = dual,
      study = study,
      groups = data.frame(group = rep(0:1, each = 6)),
      events = data.frame(
        onset = seq(10, 2 * n_volumes - 20, 30),
        duration = 10
      ),
      networks = neuroica::spatial_maps(group),
      fit = neuroica::fit_ica(run, k, restarts = 1, seed = 1),
      test = neuroica::group_test(
        maps,
        ~group,
        data = data.frame(group = rep(0:1, each = 6)),
        mask = mask,
        seed = 1
      ),
      one = list(
        matrix = x,
        `data frame` = as.data.frame(x),
        file = paths[1],
        study = run
      ),
      all = list(
        matrices = lapply(seq_len(n_runs), as.matrix, x = study),
        files = paths,
        study = study
      )
    ),
    parent = asNamespace("neuroica")
  )
}

# The work, its baseline's name in exports.py, and the call. `ways` names the
# forms that `x` takes in turn.
row <- function(work, baseline, call, ways = NULL) {
  list(work = work, baseline = baseline, call = substitute(call), ways = ways)
}

export_calls <- list(
  row("read_image", "read_image", read_image(paths[1])),
  row("find_runs", "find_runs", find_runs(at("bids"))),
  row("fmri_study, files", "read_all", fmri_study(paths)),
  row(
    "fmri_study, cleaned",
    "clean",
    fmri_study(
      paths[1:2],
      mask,
      confounds = list(motion, motion),
      high_pass = 0.01,
      fwhm = 6
    )
  ),
  row(
    "simulate_study",
    "simulate",
    simulate_study(length(paths), nrow(motion), dim, k)
  ),
  row("fit_pca", "pca", fit_pca(x), "one"),
  row("choose_k", "choose_k", choose_k(x), "one"),
  row("fit_ica", "ica", fit_ica(x, k, restarts = starts), "one"),
  row("denoise", "denoise", denoise(x, fit, 1), "one"),
  row("predict", "predict", stats::predict(fit, x), "one"),
  row("group_ica", "group_ica", group_ica(x, k, restarts = starts), "all"),
  row("dual_regression", "dual", dual_regression(x, networks), "all"),
  row("guided_ica, study", "guided", guided_ica(study, networks)),
  row(
    "reproducibility, study",
    "reproducibility",
    reproducibility(study, group, if (length(paths) > 2) 5 else 1)
  ),
  row("threshold_maps", "threshold", threshold_maps(group)),
  row("match_components", "match", match_components(group, networks)),
  row("fitted", "fitted", stats::fitted(fit)),
  row("connectivity", "connectivity", connectivity(dual)),
  row("fit_task", "task", fit_task(dual, events)),
  row("group_test, matrix", "test", group_test(maps, ~group, data = groups)),
  row(
    "group_test, files",
    "test_files",
    group_test(images, ~group, data = groups, method = "voxel")
  ),
  row("tidy, a test", "clusters", tidy(test)),
  row("as_image", "as_image", as_image(group)),
  row(
    "write_maps",
    "write_maps",
    write_maps(group, tempfile(fileext = ".nii.gz"))
  ),
  row(
    "write_runs",
    "write_run",
    write_runs(one$study, at("run.nii.gz"), TRUE)
  ),
  row("write_fsl", "write_dual", write_fsl(dual, at("dual"), TRUE)),
  row("read_fsl", "read_melodic", read_fsl(at("melodic"))),
  row("plot", "plot", withr::with_png(tempfile(), plot(group))),
  row(
    "write_report",
    "report",
    write_report(group, tempfile(fileext = ".html"))
  )
)

# Large shapes have two runs and one split of them, and the baselines time one
# of their repeated steps.
export_rows <- function(n_volumes, dim, k, is_large = FALSE) {
  n_runs <- if (is_large) 2 else 6
  inputs <- suppressMessages(export_inputs(n_volumes, dim, k, n_runs))
  on.exit(unlink(dirname(inputs$at(".")), recursive = TRUE))
  shape <- sprintf("%d x %d, k = %d", n_volumes, ncol(inputs$networks), k)
  peers <- python_times(
    "exports.py",
    folder = inputs$at("."),
    k = k,
    starts = inputs$starts,
    sample = is_large
  )
  rows <- lapply(export_calls, function(row) {
    ways <- if (is.null(row$ways)) list(NULL) else inputs[[row$ways]]
    lapply(seq_along(ways), function(i) {
      way <- names(ways)[i]
      suffix <- if (!is.null(way)) {
        switch(way, study = "", file = , files = "_files", "_doubles")
      }
      peer <- peers[[paste0(row$baseline, suffix)]]
      # Answers are dropped, as some are as large as the data.
      work <- \() is.null(eval(row$call, list(x = ways[[i]]), inputs))
      ours <- measure(work, if (is_large) 0.2 else 0.5)
      compare(toString(c(row$work, way)), shape, ours, peer$name, peer, 2)
    })
  })
  do.call(rbind, unlist(rows, recursive = FALSE))
}

# The lab's size, and one that nothing was tuned to.
workloads$small <- \() export_rows(200, c(12, 12, 10), 2)
workloads$exports <- \() export_rows(173, c(53, 63, 47), 17)
workloads$long <- \() export_rows(1200, c(67, 79, 67), 30, TRUE)
workloads$fine <- \() export_rows(300, c(91, 108, 91), 30, TRUE)
workloads$k100 <- \() export_rows(300, c(61, 73, 61), 100, TRUE)
workloads$k200 <- \() export_rows(300, c(61, 73, 61), 200, TRUE)
