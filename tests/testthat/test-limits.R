test_that("input past a limit is refused", {
  expect_refusal(fit_ica(lab$run, 1001), "1,000")
  expect_refusal(choose_k(lab$run, "white", 1e5 + 1), "100,000")
  expect_refusal(group_test(lab$run, ~1, n_perm = 1e6 + 1), "1,000,000")
  long <- scratch_path("long.nii")
  writeBin(float_header_bytes(list(), c(1, 1, 1, 2^24 + 1)), long)
  expect_refusal(fmri_study(long), "limit is 16,777,216 volumes")

  # The file is a hole, which takes no room.
  skip_on_os("windows")
  skip_on_cran()
  large <- withr::local_tempfile(fileext = ".mat")
  con <- file(large, "wb")
  seek(con, 6e8, rw = "write")
  writeBin(0L, con)
  close(con)
  expect_refusal(read_fsl(large), "600 MB, and the limit is 500 MB")
  expect_refusal(fmri_study(lab$run, participants = large), "limit is 500 MB")
})

test_that("work that cannot fit in memory gives the size that it needs", {
  study <- simulate_study(2, 50, dir = tempfile(), seed = 1)
  paths <- tidy(study)$path
  fit <- fit_pca(study, 30)
  withr::local_options(neuroica.memory_bytes = 3e5)
  local_mocked_bindings(with_checksums = \(source) stop("Refused too late"))
  expect_refusal(fmri_study(paths), "Decoding a run needs")
  local_mocked_bindings(with_checksums = identity)
  calls <- list(
    \() read_image(paths[1]),
    \() fit_pca(lab$run),
    \() fit_ica(study, 30),
    \() fitted(fit),
    \() as_image(fit),
    \() group_test(lab$run, ~1),
    \() simulate_study()
  )
  for (call in calls) {
    expect_refusal(call(), "needs at least [0-9.]+ [kM]B of memory.*300 kB")
  }
  expect_refusal(
    dual_regression(study, spatial_maps(fit)[1:20, ]),
    "need [0-9.]+ kB"
  )
})

test_that("runs that cannot fit on disk give the size that they need", {
  paths <- tidy(simulate_study(2, 50, dir = tempfile(), seed = 1))$path
  expect_gt(cpp_free_space(tempdir()), 1e6)
  local_mocked_bindings(cpp_free_space = \(folder) 1000)
  expect_refusal(
    fmri_study(paths, cache = tempfile()),
    "At least 768 kB.*1 kB free"
  )
})
