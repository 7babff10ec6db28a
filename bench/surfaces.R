# Smoothing and TFCE on the 91,282 standard grayordinates, beside Connectome
# Workbench. The meshes come from the public data, in NEUROICA_DATA.

setup <- get("setup")
threads <- get("threads")
measure <- get("measure")
run_peer <- get("run_peer")
compare <- get("compare")
relative_error <- get("relative_error")
per_permutation <- get("per_permutation")
workloads <- get("workloads")

workbench <- function(...) {
  setup$run("wb_command", c(...), paste0("OMP_NUM_THREADS=", threads))
}

standard_surfaces <- function() {
  folder <- file.path(Sys.getenv("NEUROICA_DATA"), "surfaces", "fsLR32k")
  if (!dir.exists(folder)) {
    stop("Set NEUROICA_DATA to the folder of public data.", call. = FALSE)
  }
  list(
    mask = file.path(folder, "91282_Greyordinates.dscalar.nii"),
    meshes = dir(folder, "midthickness", full.names = TRUE)
  )
}

write_grayordinates <- function(values, standard) {
  study <- neuroica::fmri_study(
    values,
    standard$mask,
    tr = 0.72,
    rescale = FALSE
  )
  neuroica::write_runs(study, tempfile(fileext = ".dtseries.nii"))
}

noise_run <- function(n, standard) {
  write_grayordinates(matrix(stats::rnorm(n * 91282, 1000, 10), n), standard)
}

# Both sides read the run and the meshes, and write the smoothed run.
smoothing_rows <- function(n, standard) {
  run <- noise_run(n, standard)
  outs <- tempfile(c("ours", "theirs"), fileext = ".dtseries.nii")
  on.exit(unlink(c(run, outs)))
  sides <- rbind(c("-left-surface", "-right-surface"), standard$meshes)
  peer <- measure(\() {
    workbench("-cifti-smoothing", run, 6, 6, "COLUMN", outs[2], "-fwhm", sides)
  })
  session <- asNamespace("neuroica")$session
  smooth <- function() {
    # As Workbench does, each call reads the meshes anew.
    list2env(list(meshes = NULL, cifti_grid = NULL), session)
    neuroica::fmri_study(
      run,
      fwhm = 6,
      surface = standard$meshes,
      rescale = FALSE
    )
  }
  alone <- measure(smooth)
  alone$answer <- NULL
  written <- measure(\() {
    neuroica::write_runs(smooth(), outs[1], overwrite = TRUE)
  })
  values <- lapply(outs, \(path) c(neuroica::read_image(path)[c(1, n), ]))
  gap <- 1 - stats::cor(values[[1]], values[[2]])
  shape <- sprintf("%d x 91282", n)
  rbind(
    compare(
      "Smoothing, into a study",
      shape,
      alone,
      "Workbench",
      peer,
      8,
      gap,
      0.01
    ),
    compare(
      "Smoothing, file to file",
      shape,
      written,
      "Workbench",
      peer,
      NA,
      gap,
      0.01
    )
  )
}

# Workbench is given the t maps of 100 shuffles, and only enhances them. Its
# time is what they add to that of one. Ours is the whole test's.
tfce_row <- function(fwhm, standard) {
  study <- neuroica::fmri_study(
    noise_run(30, standard),
    fwhm = fwhm,
    surface = standard$meshes,
    rescale = FALSE
  )
  y <- as.matrix(study) - 1000
  y[, -(1:59412)] <- NA
  signs <- rbind(1, matrix(sample(c(-1, 1), 100 * 30, TRUE), 100))
  means <- signs %*% y / 30
  t_maps <- means / sqrt((rep(colMeans(y^2), each = 101) - means^2) / 29)
  t_maps[is.na(t_maps)] <- 0
  enhance <- function(maps) {
    path <- write_grayordinates(maps, standard)
    files <- tempfile(c("t", "roi", "tfce"), fileext = ".func.gii")
    runs <- Map(
      function(side, mesh) {
        workbench(
          "-cifti-separate",
          path,
          "COLUMN",
          "-metric",
          side,
          files[1],
          "-roi",
          files[2]
        )
        run <- measure(\() {
          workbench("-metric-tfce", mesh, files[1], files[3], "-roi", files[2])
        })
        inside <- neuroica::read_image(files[2]) > 0
        list(
          seconds = run$seconds,
          answer = neuroica::read_image(files[3])[1, inside]
        )
      },
      c("CORTEX_LEFT", "CORTEX_RIGHT"),
      standard$meshes
    )
    list(
      seconds = runs[[1]]$seconds + runs[[2]]$seconds,
      answer = c(runs[[1]]$answer, runs[[2]]$answer)
    )
  }
  peer <- enhance(t_maps)
  peer$seconds <- (peer$seconds - enhance(t_maps[1:2, ])$seconds) / 99
  ours <- measure(\() {
    neuroica::group_test(
      y,
      ~1,
      errors = "symmetric",
      mask = standard$mask,
      surface = standard$meshes,
      seed = 1
    )
  })
  scores <- neuroica::spatial_maps(ours$answer, "score")[1:59412]
  compare(
    sprintf("TFCE, one shuffle, %g mm", fwhm),
    "30 x 59412",
    per_permutation(ours, 5000),
    "Workbench",
    peer,
    15,
    relative_error(scores, abs(peer$answer)),
    1e-4
  )
}

long_run_row <- function(standard) {
  job <- list(
    task = "clean",
    library = file.path(setup$root, "_build", "default", "library"),
    runs = noise_run(1200, standard),
    surface = standard$meshes
  )
  run <- run_peer(setup$rscript, "from-files.R", job)
  run$memory <- sprintf("%.0f MB", run$answer[1])
  compare(
    "Read, smooth and clean",
    "1200 x 91282",
    run,
    "none",
    list(seconds = NA),
    NA
  )
}

with_workbench <- function(rows) {
  setup$need_system("connectome-workbench")
  set.seed(1)
  rows(standard_surfaces())
}

workloads$surfaces <- function() {
  with_workbench(\(standard) {
    rbind(
      smoothing_rows(200, standard),
      tfce_row(2, standard),
      tfce_row(6, standard)
    )
  })
}

workloads$hcp <- function() {
  with_workbench(\(standard) {
    rbind(smoothing_rows(1200, standard), long_run_row(standard))
  })
}
