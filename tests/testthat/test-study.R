test_that("every form of a run gives the same values", {
  withr::local_seed(1)
  values <- test_run()
  series <- sapply(1:20, \(i) write_nifti(values[,,, i]))
  forms <- list(
    values,
    nifti(values),
    write_nifti(values, "run.nii.gz"),
    series,
    as.list(series),
    list(series),
    data.frame(path = series, subject = 1),
    as_rows(values),
    as.data.frame(as_rows(values))
  )
  for (runs in forms) {
    expect_identical(
      unname(as.matrix(fmri_study(runs, rescale = FALSE))),
      as_rows(values)
    )
  }
  two <- fmri_study(
    setNames(series, rep(c("a", "b"), c(8, 12))),
    rescale = FALSE
  )
  expect_identical(as.matrix(two, 2), as_rows(values)[9:20, ])
  expect_refusal(as.matrix(two), "`run`.*from 1 to 2")
  expect_refusal(fmri_study(series[1]), "at least 2 volumes")
  header <- write_nifti(values[,,, 1], "a.hdr")
  expect_refusal(fmri_study(c(header, sub("hdr$", "img", header))), "twice")
})

test_that("a path is the same study in any function", {
  withr::local_seed(1)
  path <- write_nifti(test_run())
  expect_identical(fit_pca(path, 2), fit_pca(fmri_study(path), 2))
})

test_that("names are subjects, and runs may differ in length and TR", {
  withr::local_seed(1)
  paths <- c(
    write_nifti(test_run(n_time = 9), tr = 0.8),
    write_nifti(test_run())
  )
  runs <- tidy(fmri_study(list(a = paths, b = paths[1])))
  expect_identical(runs$subject, c("a", "a", "b"))
  expect_identical(runs$volumes, c(9L, 20L, 9L))
  expect_identical(runs$tr, c(0.8, 2, 0.8))
  expect_identical(tidy(fmri_study(paths))$subject, c("1", "2"))
  expect_identical(
    tidy(fmri_study(data.frame(path = paths, subject = 1e5)))$subject[1],
    "100000"
  )
  expect_refusal(fmri_study(c(a = paths[1], paths[2])), "missing for run 2")
  expect_refusal(fmri_study(data.frame(path = paths)), "subject")
})

test_that("the TR is the argument's, else the sidecar's, else the header's", {
  withr::local_seed(1)
  path <- write_nifti(test_run(), tr = 1)
  tr <- \(...) tidy(fmri_study(path, ...))$tr
  expect_identical(tr(), 1)
  patch(path, 92, 2500, 4)
  expect_identical(tr(), NA_real_)
  patch(path, 123, 18L, 1)
  expect_identical(tr(), 2.5)
  sidecar <- sub("nii$", "json", path)
  writeLines('{"RepetitionTime": 2}', sidecar)
  expect_identical(c(tr(), tr(tr = 3)), c(2, 3))
  expect_refusal(tr(tr = 2000), "seconds")
  writeLines('{"RepetitionTime": 2000}', sidecar)
  expect_refusal(tr(), "run.json.*seconds")
  writeLines("{", sidecar)
  expect_refusal(tr(), "run.json.*JSON")
})

test_that("runs with a baseline become percentages, and others stay", {
  withr::local_seed(1)
  x <- as_rows(test_run())
  study <- fmri_study(list(x, 7 * x))
  expect_equal(as.matrix(study, 1), 100 * x / median(colMeans(x)))
  expect_equal(as.matrix(study, 2), as.matrix(study, 1))
  amplitudes <- matrix(
    tidy(dual_regression(study, normals(2, 120)))$amplitude,
    2
  )
  expect_equal(amplitudes[, 2], amplitudes[, 1])
  expect_output(print(study), "percent of baseline")

  expect_identical(as.matrix(fmri_study(lab$subjects), 6), lab$subjects[[6]])
  expect_output(print(fmri_study(lab$subjects)), "no baseline")
  expect_refusal(
    fmri_study(list(x, centre(x), x)),
    "run 1 and run 3.*Without: run 2"
  )
  expect_identical(
    as.matrix(fmri_study(list(x, centre(x)), rescale = FALSE), 1),
    x
  )
  expect_identical(is.na(tidy(fmri_study(scale(x) + 4.9))$baseline), TRUE)
  expect_equal(tidy(fmri_study(scale(x) + 5.1))$baseline, 5.1)
})

test_that("runs on different grids are named, with the difference", {
  withr::local_seed(1)
  values <- test_run()
  with_other <- \(...) {
    fmri_study(c(write_nifti(values), write_nifti(name = "other.nii", ...)))
  }
  moved <- \(mm) test_affine + outer(1:4 == 1, 1:4 == 4) * mm
  expect_identical(glance(with_other(values, affine = moved(1e-3)))$runs, 2L)
  expect_refusal(
    with_other(values[-1, , , ]),
    "other.nii.*5 x 5 x 4 voxels, not 6 x 5 x 4"
  )
  expect_refusal(with_other(values, affine = moved(1)), "other.nii.*1 mm")
  expect_refusal(
    with_other(values, affine = test_affine * c(-1, 1, 1, 1)),
    "LAS, not RAS"
  )
  expect_refusal(fmri_study(list(lab$run, lab$run[, -1])), "run 2.*359")
  joined <- fmri_study(list(cars, cars[2:1]))
  expect_identical(as.matrix(joined, 2), as.matrix(joined, 1))
  expect_refusal(fmri_study(list(values, as_rows(values))), "need a `mask`")
})

test_that("participants join by ID, however it is spelt", {
  runs <- setNames(lab$subjects[1:2], c("sub-02", "sub-10"))
  ages <- \(table, x = runs) {
    fmri_study(x, participants = table)$participants$age
  }
  for (ids in list(
    c("sub-10", "sub-07", "sub-02"),
    c("10", "07", " 02"),
    c(10, 7, 2)
  )) {
    expect_identical(
      ages(data.frame(participant_id = ids, age = 1:3)),
      c(3L, 1L)
    )
  }
  expect_refusal(ages(data.frame(subject = 2, age = 1)), "no row.*sub-10")
  expect_refusal(
    ages(data.frame(subject = c(2, 2, 10), age = 1)),
    "more than one.*sub-02"
  )
  expect_refusal(
    ages(data.frame(subject = 1, age = 1), setNames(runs, c("1", "01"))),
    "zeros"
  )
  expect_refusal(ages(data.frame(age = 1:2)), "participant_id")
  expect_refusal(ages(1:2), "data frame")
  expect_refusal(ages(data.frame(subject = c(2, 10), amplitude = 1)), "Rename")
})

test_that("a saved study reads its files again, from any working directory", {
  withr::local_seed(1)
  path <- write_nifti(test_run(n_time = 200))
  study <- withr::with_dir(dirname(path), fmri_study("run.nii"))
  saved <- serialize(study, NULL)
  expect_lt(length(saved), file.size(path) / 10)
  expect_identical(fit_pca(unserialize(saved), 2), fit_pca(study, 2))

  patch(path, 400, 5, 4)
  expect_refusal(fit_pca(unserialize(saved), 2), "run.nii.*has changed")
  unlink(path)
  expect_refusal(fit_pca(unserialize(saved), 2), "does not exist")
})
