every_result <- function() {
  study <- simulate_study(2, 30, c(12, 12, 10), k = 2, seed = 1)
  networks <- group_ica(study, 2, seed = 1)
  list(
    study = study,
    pca = fit_pca(study, 2),
    k = choose_k(study, "white", 3, seed = 1),
    ica = networks,
    dual = dual_regression(study, networks)
  )
}

test_that("every result prints, summarises and survives saving", {
  for (result in every_result()) {
    copy <- unserialize(serialize(result, NULL))
    expect_output(print(copy), "2 runs of 2 subjects, 60 volumes")
    expect_output(print(summary(copy)), names(tidy(result))[2])
    expect_identical(tidy(copy), tidy(result))
    expect_identical(nrow(glance(copy)), 1L)
    copy$format_version <- 99L
    expect_refusal(tidy(copy), "format version 99")
  }
})

expect_whole <- function(stored) {
  study <- stored$study
  expect_close(spatial_maps(stored$pca), spatial_maps(fit_pca(study, 2)), 1e-8)
  expect_close(
    spatial_maps(stored$ica, "z"),
    spatial_maps(group_ica(study, 2, seed = 1), "z"),
    0.05
  )
  again <- dual_regression(
    study,
    stored$ica,
    weighted = stored$dual$weighted %||% FALSE
  )
  expect_equal(tidy(stored$dual), tidy(again))
  expect_close(
    as_image(stored$dual, subject = 2),
    as_image(again, subject = 2),
    1e-6
  )
  expect_identical(glance(stored$k)$k, 2L)
  expect_equal(tidy(stored$connectivity), tidy(connectivity(again)))
  events <- data.frame(onset = 10, duration = 10)
  expect_equal(
    tidy(stored$task),
    tidy(fit_task(again, events))[names(tidy(stored$task))],
    tolerance = 1e-6
  )
  expect_equal(
    spatial_maps(group_test(stored$connectivity, ~1)),
    spatial_maps(group_test(connectivity(again), ~1)),
    tolerance = 1e-5
  )
  expect_equal(
    c(spatial_maps(group_test(stored$task, ~1), "estimate")),
    colMeans(stored$task$estimates[,, 1])
  )
  # Before format 4, the default only flipped the signs of a mean.
  errors <- if (stored$test$format_version < 4) "symmetric" else "either"
  y <- matrix(sin(1:60 * 1:60), 10) + 1
  expect_equal(
    tidy(stored$test),
    tidy(group_test(y, ~1, errors = errors, seed = 1))
  )
  expect_identical(fit_pca(stored$cleaned)$k, 25L)
}

test_that("every released format opens whole and feeds the next step", {
  for (version in seq_len(format_version)) {
    stored <- readRDS(test_path("fixtures", paste0("format-", version, ".rds")))
    expect_identical(stored$ica$format_version, version)
    expect_whole(stored)
    expect_identical(spatial_maps(stored$ica), stored$ica$maps)
    expect_identical(tidy(stored$dual)$amplitude, c(t(stored$dual$amplitude)))
    for (object in stored) {
      expect_output(print(object), "^<")
      expect_draws(object)
    }
    expect_match(report_text(stored$dual), "found by dual regression")
    folder <- tempfile()
    write_fsl(stored$dual, folder)
    expect_equal(unname(read_fsl(folder)$amplitude), stored$dual$amplitude)
  }
})

test_that("predict() centres a matrix like prcomp(), and runs on their own", {
  old <- lab$run[1:150, ]
  new <- lab$run[151:200, ] + 1
  fit <- fit_pca(old, 3, scale = "sd")
  expected <- predict(prcomp(old, scale. = TRUE), new)[, 1:3]
  expect_same_rows(t(predict(fit, new)), t(expected), 1e-9)
  expect_equal(
    predict(fit, new[1, , drop = FALSE]),
    predict(fit, new)[1, , drop = FALSE]
  )
  expect_equal(predict(fit, list(new)), centre(predict(fit, new)))
  expect_refusal(predict(fit, new[, -1]), "359")
  expect_refusal(predict(fit, replace(new, 53, NA)), "row 3, column 2")

  results <- every_result()
  for (fit in results[c("pca", "ica")]) {
    expect_equal(
      predict(fit, results$study),
      time_courses(fit),
      tolerance = 1e-4
    )
  }
})

test_that("a fit of masked columns predicts those columns", {
  keep <- 1:360 %% 3 > 0
  fit <- fit_pca(fmri_study(lab$run, keep), 2)
  expect_equal(predict(fit, list(lab$run[, keep])), time_courses(fit))
})

test_that("a group fit gives lists, even of one run", {
  fit <- group_ica(lab$run, 2, seed = 1)
  expect_identical(lapply(time_courses(fit), dim), list(`1` = c(200L, 2L)))
  expect_identical(lapply(fitted(fit), dim), list(`1` = c(200L, 360L)))
})

test_that("accessors refuse what they cannot give", {
  fit <- fit_pca(lab$run, 2)
  expect_refusal(spatial_maps(fit, "z"), "what")
  expect_refusal(spatial_maps(fit, subject = 1), "no argument `subject`")
  expect_refusal(fitted(fit, 3), "from 0 to 2")
  expect_refusal(time_courses(lab$run), "must be a fit")
})
