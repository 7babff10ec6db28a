model <- head_model()
folder <- tempfile()
study <- withr::with_seed(1, head_study(model, 4, folder))
denoised <- auto_denoise(study)
reread <- \(runs = 1:4, ...) {
  fmri_study(find_runs(folder)[runs, ], model$mask, ...)
}

test_that("artefacts are removed and networks kept", {
  left <- shares_left(denoised, model)
  expect_gt(left[["networks"]], 0.97)
  expect_lt(left[["artefacts"]], 0.01)
  expect_identical(tidy(denoised)$removed, rep(5L, 4))
  expect_identical(tidy(denoised)$freedom, rep(114L, 4))
  # The same, from the data themselves.
  rest <- as.matrix(denoised, 2) - study$truth[[2]]$networks %*% model$networks
  expect_close(sqrt(sum(centre(rest)^2) / 114 / ncol(rest)), 0.7, 0.03)
  table <- tidy(denoised, components = TRUE)
  expect_identical(
    c(table(table$subject[table$is_noise]), use.names = FALSE),
    rep(5L, 4)
  )
  expect_match(methods_section(denoised)$paragraph, "5 in a run, were found by")
  expect_refusal(tidy(study, components = TRUE), "auto_denoise")
})

test_that("sharpening takes the copies of other maps out", {
  run <- lone_run(study, 2)
  fit <- \(...) fit_ica(run, 10, restarts = 1, scale = "noise", seed = 1, ...)
  courses <- study$truth[[2]]$networks
  expect_lt(worst_match(fit(), courses, "time_courses"), 0.95)
  sharp <- fit(sharpen = TRUE)
  expect_gt(worst_match(sharp, courses, "time_courses"), 0.97)
  expect_close(fitted(sharp), fitted(fit()), 1e-6)
  expect_close(predict(sharp, as.matrix(run)), time_courses(sharp), 1e-3)
  sources <- withr::with_seed(1, mixture(20, 500, noise = 0))
  expect_gt(
    worst_match(fit_ica(sources$x, 3, seed = 1, sharpen = TRUE), sources$maps),
    0.99
  )
  expect_refusal(fit_ica(lab$run, 2, "temporal", sharpen = TRUE), "spatial")
})

test_that("a run's result depends on no other run, thread or worker", {
  expect_identical(as.matrix(auto_denoise(reread(3))), as.matrix(denoised, 3))
  alone <- withr::with_options(list(neuroica.threads = 1), auto_denoise(study))
  expect_identical(alone$timelines, denoised$timelines)
  saved <- unserialize(serialize(denoised, NULL))
  expect_close(as.matrix(saved, 4), as.matrix(denoised, 4), 1e-6)
  joined <- c(auto_denoise(reread(1:2)), auto_denoise(reread(3:4)))
  expect_identical(
    tidy(joined, components = TRUE),
    tidy(denoised, components = TRUE)
  )

  skip_under_sanitizer()
  skip_on_cran()
  skip_if_not_installed("future")
  withr::defer(future::plan(future::sequential))
  withr::local_options(future.globals.onReference = "error")
  future::plan(future::multisession, workers = 2)
  expect_identical(auto_denoise(reread())$timelines, denoised$timelines)
})

test_that("a cache resumes where a call stopped", {
  cache <- tempfile()
  fitted <- character()
  original <- fit_job
  local_mocked_bindings(fit_job = function(job, ...) {
    fitted <<- c(fitted, job$run$runs$subject)
    if (length(fitted) == 3) stop("Killed") else original(job, ...)
  })
  expect_error(auto_denoise(reread(cache = cache)), "Killed")
  resumed <- auto_denoise(reread(cache = cache))
  expect_identical(fitted, paste0("sub-0", c(1:3, 3:4)))
  expect_identical(as.matrix(resumed, 1), as.matrix(denoised, 1))
  expect_identical(count_decodes(auto_denoise(reread(cache = cache))), 0)
  expect_length(fitted, 5)
  auto_denoise(reread(1, cache = cache), k = 9)
  auto_denoise(reread(1, cache = cache, tr = 1.5))
  expect_length(fitted, 7)
})

test_that("denoise() takes a fit and a choice for each run", {
  fits <- ica_by_run(study)
  expect_close(
    as.matrix(denoise(study, rev(fits)), 1),
    as.matrix(denoised, 1),
    1e-6
  )
  choices <- list(
    `sub-02` = 1:2,
    `sub-01` = "Visual",
    `sub-03` = NULL,
    `sub-04` = 3
  )
  chosen <- denoise(study, fits, choices, aggressive = TRUE)
  expect_identical(tidy(chosen)$removed, c(1L, 2L, 0L, 1L))
  expect_identical(as.matrix(chosen, 3), as.matrix(study, 3))
  expect_close(
    centre(as.matrix(chosen, 2)),
    unname(resid(lm(as.matrix(study, 2) ~ time_courses(fits[[2]])[, 1:2]))),
    1e-4
  )
  group <- group_ica(study, 10, seed = 1)
  expect_close(
    as.matrix(denoise(study, group, list(1, 2, 3, 4:5)), 4),
    as.matrix(denoise(study, group, 4:5), 4),
    1e-6
  )
  expect_match(
    methods_section(denoise(study, group, list(1, 2, 3, 4:5)))$paragraph,
    "One fit served all the runs"
  )
  expect_refusal(denoise(study, unname(rev(fits))), "not of that run")
  expect_refusal(denoise(study, fits[1:3]), "sub-04")
  expect_refusal(denoise(study, group), "No component is marked")

  # By way of FSLeyes, whose folder has z maps.
  write_fsl(fits[[1]], melodic <- tempfile())
  back <- label_components(read_fsl(melodic), file.path(melodic, "labels.txt"))
  expect_close(
    as.matrix(denoise(reread(1), list(back))),
    as.matrix(denoised, 1),
    1e-5
  )
})

test_that("a run with only noise, or with nothing, is named and left", {
  withr::local_seed(2)
  noise <- \() 100 + normals(120, ncol(model$networks))
  artefacts <- 5 * slow_noise(120, 2, 0.5) %*% model$artefacts[3:4, ]
  runs <- list(a = noise() + artefacts, b = noise(), c = as.matrix(study, 1))
  mixed <- fmri_study(runs, model$mask, tr = 2)
  expect_note(
    result <- auto_denoise(mixed),
    "noise in run 2.*noise in run 1"
  ) |>
    expect_note("motion: there are no")
  expect_identical(tidy(result)$removed, c(0L, 0L, 5L))
  expect_identical(as.matrix(result, 1), as.matrix(mixed, 1))
  fits <- ica_by_run(mixed)
  expect_note(again <- denoise(mixed, fits), "called noise in run 1")
  expect_identical(tidy(again)$removed, tidy(result)$removed)
  expect_refusal(auto_denoise(mixed, k = 119), "too few")
  expect_refusal(auto_denoise(mixed, k = 0), "`k` must be")
  expect_refusal(auto_denoise(lab$maps[rep(1:2, 20), ], k = 5), "run 1.*rank")
})

test_that("amplitudes do not rise with the number of components removed", {
  fits <- ica_by_run(study, 40, runs = 1)
  many <- which(is.na(tidy(fits[[1]])$name))
  run <- reread(1)
  result <- denoise(run, fits, many)
  written <- fmri_study(write_runs(result, tempfile()), model$mask)
  truth <- apply(study$truth[[1]]$networks, 2, sd)
  for (x in list(result, written)) {
    expect_identical(tidy(x)$freedom, 84L)
    ratios <- tidy(dual_regression(x, model$networks))$amplitude / truth
    expect_close(mean(ratios), 1, 0.05)
  }
})
