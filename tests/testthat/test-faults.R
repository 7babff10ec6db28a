all_files <- function(folder) {
  dir(folder, all.files = TRUE, recursive = TRUE, no.. = TRUE)
}

test_that("Ctrl-C stops each long call, and leaves no thread and no draft", {
  skip_without_ctrl_c()
  study <- simulate_study(
    8,
    60,
    c(24, 28, 24),
    k = 3,
    dir = tempfile(),
    seed = 1
  )
  fit <- group_ica(study, 3, seed = 1)
  dual <- dual_regression(study, fit)
  folder <- tempfile()
  calls <- list(
    \() {
      as.matrix(
        fmri_study(
          tidy(study)$path,
          fwhm = 6,
          cache = tempfile(tmpdir = folder)
        ),
        8
      )
    },
    \() fit_pca(study)$maps,
    \() choose_k(study, seed = 1)$spectrum,
    \() choose_k(study, "white", 3, seed = 1)$null,
    \() group_ica(study, 3, seed = 1)$maps,
    \() dual_regression(study, fit)$maps,
    \() guided_ica(study, fit)$maps,
    \() group_test(dual, ~group, seed = 1)$maps,
    \() unname(tools::md5sum(write_runs(study, folder, overwrite = TRUE))),
    \() unname(tools::md5sum(write_fsl(dual, folder, overwrite = TRUE))),
    \() {
      file.size(write_report(
        fit,
        file.path(folder, "a.html"),
        overwrite = TRUE
      ))
    }
  )
  for (call in calls) {
    clean <- call()
    threads <- dir("/proc/self/task")
    outcome <- tryCatch(
      {
        system(
          sprintf("(sleep 0.25; kill -INT %d)", Sys.getpid()),
          wait = FALSE
        )
        for (i in 1:2000) {
          call()
        }
      },
      interrupt = \(condition) "interrupted"
    )
    expect_identical(outcome, "interrupted")
    expect_length(setdiff(dir("/proc/self/task"), threads), 0)
    expect_no_match(c("", all_files(folder)), "\\.neuroica")
    expect_identical(call(), clean)
  }
})

test_that("a cache whose process was killed gives the clean result", {
  skip_on_cran()
  skip_on_os("windows")
  paths <- tidy(simulate_study(12, 40, dir = tempfile(), seed = 1))$path
  cache <- tempfile()
  # The process dies between writing its second batch and naming it.
  job <- parallel::mcparallel({
    rename <- publish
    local_mocked_bindings(publish = function(drafts, paths) {
      if (length(dir(cache)) > 0) {
        writeBin(raw(100), drafts[1])
        tools::pskill(Sys.getpid(), tools::SIGKILL)
      }
      rename(drafts, paths)
    })
    fmri_study(paths, cache = cache)
  })
  suppressWarnings(parallel::mccollect(job))
  expect_length(dir(cache), 4)
  expect_length(all_files(cache), 8)
  expect_identical(
    fit_pca(fmri_study(paths, cache = cache), 3)$maps,
    fit_pca(fmri_study(paths), 3)$maps
  )
})

test_that("on a full disk each writer fails cleanly, and old files survive", {
  skip_under_sanitizer()
  skip_on_cran()
  skip_on_os("windows")
  study <- simulate_study(2, 30, k = 12, dir = tempfile(), seed = 1)
  folder <- tempfile()
  fit <- group_ica(study, 12, seed = 1)
  write_fsl(fit, folder)
  before <- tools::md5sum(dir(folder, full.names = TRUE))
  saved <- tempfile()
  saveRDS(list(fit = fit, paths = tidy(study)$path, folder = folder), saved)
  script <- tempfile()
  writeLines(
    deparse(quote({
      library(neuroica)
      x <- readRDS(commandArgs(TRUE))
      attempt <- \(code) {
        writeLines(tryCatch(class(code), error = \(e) class(e)[1]))
      }
      attempt(write_fsl(x$fit, x$folder, overwrite = TRUE))
      attempt(write_maps(
        x$fit,
        file.path(x$folder, "mean.nii.gz"),
        overwrite = TRUE
      ))
      attempt(write_runs(fmri_study(x$paths), x$folder))
      attempt(fmri_study(x$paths, cache = x$folder))
      attempt(write_report(x$fit, file.path(x$folder, "report.html")))
    })),
    script
  )
  # No file may pass 20 kB, which fails a write as a full disk does.
  command <- paste(
    "trap '' XFSZ; ulimit -f 40;",
    paste(
      shQuote(c(file.path(R.home("bin"), "Rscript"), script, saved)),
      collapse = " "
    )
  )
  outcomes <- system(command, intern = TRUE, ignore.stderr = TRUE)
  expect_identical(outcomes, rep("neuroica_write_error", 5))
  expect_identical(tools::md5sum(file.path(folder, all_files(folder))), before)
})

test_that("an input that changes between two steps never mixes into a result", {
  paths <- tidy(simulate_study(2, 30, dir = tempfile(), seed = 1))$path
  study <- fmri_study(paths)
  fit <- group_ica(study, 2, seed = 1)
  before <- dual_regression(study, fit)
  denoised <- as.matrix(denoise(study, fit, 1), 1)
  saved <- serialize(study, NULL)
  file.copy(paths[2], paths[1], overwrite = TRUE)
  expect_identical(dual_regression(study, fit), before)
  expect_refusal(
    dual_regression(unserialize(saved), fit),
    "sub-01.*has changed"
  )
  expect_identical(as.matrix(denoise(study, fit, 1), 1), denoised)
})
