study <- simulate_study(14, 30, c(8, 9, 8), k = 2, effect = 1, seed = 1)
subjects <- dual_regression(study, study$truth$maps)

# Runs `code`, which is cut short once it has made `most` shuffles. Gives its
# `value`, or NULL, and the number `made`.
shuffles_of <- function(code, most = Inf) {
  counter <- new.env()
  counter$n <- 0
  original <- shuffle_block
  testthat::local_mocked_bindings(shuffle_block = function(nulls, ...) {
    if (counter$n >= most) {
      rlang::abort("Cut.", "cut")
    }
    counter$n <- counter$n + sum(lengths(lapply(nulls, \(x) x$numbers)))
    original(nulls, ...)
  })
  list(value = tryCatch(code, cut = \(e) NULL), made = counter$n)
}

test_that("a test that is cut short resumes, to the identical result", {
  withr::local_options(neuroica.checkpoint_seconds = 0)
  one_map <- spatial_maps(subjects, component = 1)
  tests <- list(
    \(...) {
      group_test(
        subjects,
        ~group,
        c("group", "mean"),
        n_perm = 600,
        seed = 1,
        ...
      )
    },
    \(...) {
      group_test(
        subjects,
        ~group,
        correction = "fdr",
        n_perm = 450,
        seed = 1,
        ...
      )
    },
    \(...) group_test(one_map, ~1, n_perm = 900, seed = 1, ...)
  )
  for (test in tests) {
    whole <- shuffles_of(test())
    cache <- tempfile()
    made <- 0
    for (attempt in 1:20) {
      part <- shuffles_of(test(cache = cache), most = 500)
      made <- made + part$made
      expect_length(dir(cache, all.files = TRUE, no.. = TRUE), 1)
      if (!is.null(part$value)) break
    }
    expect_gt(attempt, 2)
    expect_identical(made, whole$made)
    expect_identical(part$value, whole$value)
    expect_identical(
      shuffles_of(test(cache = cache)),
      list(value = whole$value, made = 0)
    )
  }
})

test_that("saved progress is never stale or half-read", {
  withr::local_options(neuroica.checkpoint_seconds = 0)
  set.seed(1)
  y <- normals(12, 5)
  people <- data.frame(a = rnorm(12), b = rnorm(12))
  cache <- tempfile()
  expect_fresh <- function(x = y, formula = ~a, data = people, seed = 1, ...) {
    test <- \(cache) {
      group_test(
        x,
        formula,
        data = data,
        seed = seed,
        n_perm = 99,
        cache = cache,
        ...
      )
    }
    expect_identical(shuffles_of(test(cache)), shuffles_of(test(NULL)))
  }
  expect_fresh()
  patch(dir(cache, full.names = TRUE), 300, 1.5, 8)
  expect_fresh()
  expect_fresh(x = replace(y, 7, 0))
  expect_fresh(formula = ~b)
  expect_fresh(data = people[12:1, ])
  expect_fresh(seed = 2)
  expect_fresh(alternative = "less")
  expect_fresh(errors = "exchangeable")
  expect_fresh(mask = 1:5 > 1)

  local_mocked_bindings(max_progress_bytes = 1)
  expect_fresh(seed = 3)
  expect_length(dir(cache), 1)
})

test_that("a test uses its study's cache, if it is long enough to", {
  cache <- tempfile()
  set.seed(1)
  own <- fmri_study(put_images(sprintf("sub-%d.nii", 1:6)), cache = cache)
  edges <- connectivity(dual_regression(own, task_maps))
  withr::with_options(
    list(neuroica.checkpoint_seconds = 1e6),
    group_test(edges, ~1)
  )
  expect_length(dir(cache, "test$"), 0)
  withr::local_options(neuroica.checkpoint_seconds = 0)
  expected <- group_test(edges, ~1, seed = 1)
  expect_length(dir(cache, "test$"), 1)
  expect_note(group_test(edges, ~1, seed = 1), "Resuming")

  unlink(dir(cache, "test$", full.names = TRUE))
  with_mocked_bindings(
    expect_warning(again <- group_test(edges, ~1, seed = 1), "without saving"),
    write_bytes = \(...) abort_write("Full.")
  )
  expect_identical(again, expected)
  unlink(cache, recursive = TRUE)
  expect_identical(group_test(edges, ~1, seed = 1), expected)
  expect_false(dir.exists(cache))
})

test_that("a worker that dies is our error, and a job's error stays its own", {
  installed_command()
  skip_if_not_installed("future")
  before <- future::plan(future::multisession, workers = 2)
  withr::defer(future::plan(before))
  expect_error(
    on_workers(list(0), check_count, "n"),
    class = "neuroica_input_error"
  )
  die <- \(job) tools::pskill(Sys.getpid(), tools::SIGKILL)
  environment(die) <- baseenv()
  error <- expect_refusal(
    suppressWarnings(on_workers(1:3, die)),
    "worker process died"
  )
  expect_s3_class(error, "neuroica_worker_error")
})
