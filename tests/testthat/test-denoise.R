plain_denoising <- function(x, courses, remove, aggressive) {
  fitted <- if (aggressive) remove else seq_len(ncol(courses))
  slopes <- coef(lm(x ~ courses[, fitted]))[
    1 + match(remove, fitted),
    ,
    drop = FALSE
  ]
  unname(x - centre(courses)[, remove, drop = FALSE] %*% slopes)
}

test_that("denoising a matrix is its least-squares formula", {
  fit <- fit_ica(lab$run, 4, seed = 1)
  courses <- time_courses(fit)
  for (aggressive in c(FALSE, TRUE)) {
    expect_close(
      denoise(lab$run, fit, c(3, 1), aggressive),
      plain_denoising(lab$run, courses, c(3, 1), aggressive),
      1e-5
    )
  }
  expect_identical(denoise(lab$run, fit, integer()), lab$run)
  expect_close(centre(denoise(lab$run, fit, 1:4)), lab$run - fitted(fit), 1e-5)
  expect_identical(
    denoise(cbind(lab$run, NaN, 2), fit_pca(cbind(lab$run, NaN, 2), 2), 1)[
      1,
      361:362
    ],
    c(NaN, 2)
  )
  expect_refusal(denoise(lab$run, fit, 5), "from 1 to 4")
  expect_refusal(denoise(lab$run, lab$maps, 1), "must be an ICA")
})

test_that("a denoised study is cleaned, stored, saved and written", {
  paths <- tidy(simulate_study(
    2,
    50,
    c(12, 12, 10),
    k = 3,
    dir = tempfile(),
    seed = 1
  ))$path
  cache <- tempfile()
  study <- fmri_study(paths, drop = 2, high_pass = 0.02, cache = cache)
  before <- as.matrix(study, 2)
  fit <- group_ica(study, 3, seed = 1)
  for (aggressive in c(FALSE, TRUE)) {
    result <- denoise(study, fit, 2, aggressive)
    expect_cleaned(
      as.matrix(result, 2),
      plain_denoising(before, time_courses(fit)[[2]], 2, aggressive)
    )
  }
  expect_identical(as.matrix(study, 2), before)
  expect_identical(tidy(result)$freedom, tidy(study)$freedom - 1L)
  expect_identical(
    qr(centre(as.matrix(result, 1)), 1e-4)$rank,
    tidy(result)$freedom[1]
  )
  expect_output(print(result), "1 component removed")
  unlink(cache, recursive = TRUE)
  expect_identical(
    as.matrix(unserialize(serialize(result, NULL)), 1),
    as.matrix(result, 1)
  )

  written <- write_runs(result, tempfile())
  expect_identical(basename(written), basename(paths))
  image <- RNifti::readNifti(written[2])
  expect_close(
    as_rows(image)[, as_image(study) > 0],
    as.matrix(result, 2),
    1e-7
  )
  expect_equal(RNifti::pixdim(image), c(3, 3, 3, 2))
  expect_close(c(as_image(result, run = 2)), c(image), 1e-7)
  expect_refusal(write_runs(result, written), "already exist")
  expect_refusal(write_runs(result, written[1]), "2 different")
})
