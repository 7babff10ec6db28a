test_that("a written run brings its timeline back", {
  set.seed(1)
  events <- events_at(0)
  path <- put_image(
    tempfile(),
    "sub-1_task-a_run-3_space-MNI_desc-preproc_bold.nii",
    task_run(events, 0.9, 0.3)
  )
  writeLines('{"RepetitionTime": 2, "StartTime": 0.9}', sidecar_path(path))
  runs <- data.frame(path, subject = "sub-1")
  runs$confounds <- list(confounds_table(80, c(20, 41), non_steady = 1))
  cleaned <- fmri_study(
    runs,
    drop = 2,
    confounds = "motion6",
    scrub_fd = 0.5,
    high_pass = 0.008,
    low_pass = 0.2,
    rescale = FALSE
  )
  fit <- fit_ica(cleaned, 3, seed = 1)
  for (study in list(
    cleaned,
    denoise(cleaned, fit, 3),
    denoise(cleaned, fit, 3, TRUE)
  )) {
    written <- write_runs(study, tempfile())
    expect_identical(
      basename(written),
      "sub-1_task-a_run-3_space-MNI_bold.nii.gz"
    )
    expect_equal(RNifti::niftiHeader(written)$toffset, 4.9, tolerance = 1e-6)
    again <- fmri_study(written, rescale = FALSE)
    expect_identical(tidy(again)$freedom, tidy(study)$freedom)
    expect_equal(
      first_estimates(again, events),
      first_estimates(study, events),
      tolerance = 1e-4
    )
    z <- \(x) spatial_maps(fit_ica(x, 1, seed = 1), "z")
    expect_close(z(again), z(study), 1e-4)
  }
  expect_output(print(again), "before the runs were written.*high-pass 0.008")
  expect_no_warning(dual_regression(again, fit_pca(cleaned, 1)))

  # Filtering again removes nothing more, and a second copy is as the first.
  twice <- fmri_study(written, high_pass = 0.008, rescale = FALSE)
  expect_lte(tidy(again)$freedom - tidy(twice)$freedom, 2)
  third <- fmri_study(write_runs(twice, tempfile()), rescale = FALSE)
  expect_identical(tidy(third)$freedom, tidy(twice)$freedom)
  expect_equal(
    kept_times(third$timelines[[1]]),
    kept_times(study$timelines[[1]])
  )

  file.copy(write_nifti(test_run(), "cut.nii.gz"), written, overwrite = TRUE)
  expect_refusal(fmri_study(written), "describes 76 volumes")
})

test_that("written runs keep their numbers when one was excluded", {
  set.seed(2)
  runs <- list(a = test_run(), a = test_run(n_time = 6), a = test_run())
  study <- fmri_study(lapply(runs, nifti), min_volumes = 10)
  expect_identical(
    basename(write_runs(study, tempfile())),
    paste0("a_run-", c(1, 3), "_bold.nii.gz")
  )
})

test_that("a header's offset places the volumes, in its own unit", {
  set.seed(3)
  events <- events_at(0)
  path <- put_image(tempfile(), "run.nii", task_run(events, 7))
  expect_all_one(first_estimates(patch(path, 136, 7, 4), events))
  patch(patch(patch(path, 92, 2000, 4), 136, 7000, 4), 123, 18L, 1)
  expect_all_one(first_estimates(path, events))
  expect_refusal(
    first_estimates(patch(path, 136, 5e7, 4), events),
    "first volume at 50000 s"
  )

  skip_if_not_installed("xml2")
  xml <- paste0(
    '<MatrixIndicesMap AppliesToMatrixDimension="1"
      IndicesMapToDataType="CIFTI_INDEX_TYPE_PARCELS">',
    paste0('<Parcel Name="', 1:36, '"/>', collapse = ""),
    "</MatrixIndicesMap>"
  )
  header <- cifti_header_bytes(
    cifti_grid(xml2::read_xml(xml), 36),
    1:80,
    list(tr = 2, start = 7)
  )
  path <- tempfile(fileext = ".ptseries.nii")
  writeBin(
    c(header, writeBin(c(as_rows(task_run(events, 7))), raw(), 4, "little")),
    path
  )
  expect_all_one(first_estimates(path, events))
})

test_that("XCP-D's outliers are censored, whether cut out or interpolated", {
  set.seed(4)
  events <- events_at(0)
  values <- task_run(events)
  values[,,, c(12:14, 40)] <- 50
  folder <- tempfile()
  stem <- file.path(folder, "sub-1_task-a_")
  flags <- +(4:80 %in% c(12:14, 40))
  write_tsv(
    data.frame(framewise_displacement = flags),
    paste0(stem, "outliers.tsv")
  )
  write_tsv(
    data.frame(num_dummy_volumes = 3),
    paste0(stem, "space-MNI_desc-linc_qc.tsv")
  )
  put <- \(volumes) {
    put_image(
      folder,
      "sub-1_task-a_space-MNI_desc-denoised_bold.nii",
      values[,,, volumes]
    )
  }
  for (volumes in list(4:80, (4:80)[flags == 0])) {
    study <- fmri_study(put(volumes), rescale = FALSE)
    expect_identical(tidy(study)$n_kept, 73L)
    expect_all_one(first_estimates(study, events))
  }
  expect_refusal(fmri_study(put(1:80)), "not from one analysis")
})

test_that("a task's regressors lose what aggressive denoising removed", {
  set.seed(5)
  events <- events_at(0)
  response <- plain_regressor(events$onset, 2, 2 * 0:79)
  maps <- rbind(1:200 %in% 1:8, 1:200 %in% 101:108) + 0
  x <- cbind(response, 0.7 * response + rnorm(80, sd = sd(response))) %*%
    maps +
    normals(80, 200) / 50
  study <- fmri_study(x, tr = 2, rescale = FALSE)
  fit <- fit_ica(study, 2, seed = 1)
  noise <- which.max(rowSums(spatial_maps(fit)[, 101:108]))
  for (aggressive in c(TRUE, FALSE)) {
    subjects <- dual_regression(
      denoise(study, fit, noise, aggressive),
      maps[1, ]
    )
    expect_equal(tidy(fit_task(subjects, events))$estimate, 1, tolerance = 0.1)
  }
})

test_that("times that no scanner gives are refused with their unit", {
  set.seed(6)
  path <- patch(write_nifti(test_run()), 123, 18L, 1)
  expect_identical(tidy(fmri_study(path))$tr, NA_real_)
  expect_refusal(fmri_study(path, high_pass = 0.01), "says 0.002 s.*unit")
  expect_refusal(fmri_study(path, tr = 0.002), "in seconds")
  run <- nifti(task_run(events_at(0)))
  expect_refusal(
    first_estimates(run, transform(events_at(0), duration = 2000)),
    "not milliseconds"
  )
})

test_that("a mean spectrum keeps a narrow peak, in any order of runs", {
  set.seed(7)
  runs <- lapply(c(400, 64, 90), \(n) {
    cbind(10 * sin(2 * pi * 0.1025 * 1:n), rnorm(n)) %*%
      task_maps +
      normals(n, 36)
  })
  spectrum <- function(runs) {
    subjects <- dual_regression(fmri_study(runs, tr = 1), task_maps)
    curves <- spectrum_curves(subjects, 1:2)
    curves$values * curves$at[1]
  }
  expect_equal(spectrum(runs), spectrum(rev(runs)))
  expect_equal(sum(spectrum(runs)[, 1]), 50, tolerance = 0.05)
})

test_that("cleaning's bases are those of R's QR, with any gaps and filter", {
  withr::local_seed(1)
  ways <- vapply(
    1:24,
    function(case) {
      n <- sample(c(60, 150, 310), 1)
      gaps <- list(NULL, sample(n, 6), c(1:2, n), 20:(20 + n %/% 8))
      kept <- setdiff(seq_len(n), gaps[[1 + case %% 4]])
      confounds <- normals(length(kept), 3)
      confounds <- cbind(confounds, confounds[, 1] - confounds[, 2], 0)
      band <- list(high_pass = 0.01, low_pass = sample(c(0.1, 0.2, 0.4), 1))
      orders <- stop_band(n, 1, band)
      timeline <- cleaned_timeline(new_timeline(n), kept, 0L, confounds, orders)
      columns <- cbind(1, centre(confounds), cosines(n, orders)[kept, ])
      plain <- qr(columns)
      expect_identical(timeline$freedom, length(kept) - plain$rank)

      removed <- nuisance_basis(timeline)
      expect_close(crossprod(removed), diag(plain$rank), 1e-10)
      expect_lt(
        max(abs(columns - removed %*% crossprod(removed, columns))),
        1e-5
      )
      step <- projections(timeline)[[1]]
      y <- centre(normals(length(kept), 2))
      fitted <- step$basis %*% step$analysis %*% y
      expect_lt(
        max(abs(
          (if (step$keeps) fitted else y - fitted) -
            (y - removed %*% crossprod(removed, y))
        )),
        1e-8
      )
      is.null(pass_band(timeline))
    },
    NA
  )
  expect_setequal(ways, c(TRUE, FALSE))
})
