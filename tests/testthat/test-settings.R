# What an analysis from files gives and writes.
analysed <- function(paths, people) {
  study <- fmri_study(paths, participants = people, drop = 1, high_pass = 0.025)
  fit <- group_ica(study, 2, seed = 1)
  subjects <- dual_regression(study, fit)
  result <- group_test(subjects, ~ Age + Illness, n_perm = 30, seed = 1)
  folder <- tempfile()
  write_runs(study, folder)
  write_maps(subjects, folder)
  write_fsl(subjects, file.path(folder, "dual"))
  write_fsl(result, file.path(folder, "test"))
  write_report(result, file.path(folder, "report.html"))
  files <- sort(dir(folder, recursive = TRUE), method = "radix")
  list(
    tidy(subjects),
    result$contrasts,
    tidy(result, alpha = 1),
    files,
    unname(tools::md5sum(file.path(folder, files))),
    tidy(fmri_study(file.path(folder, "sub-1_bold.nii.gz")))[c(
      "tr",
      "freedom"
    )],
    tidy(read_fsl(file.path(folder, "dual")))
  )
}

settings_study <- function() {
  set.seed(1)
  folder <- tempfile()
  paths <- vapply(
    1:6,
    \(i) put_image(folder, sprintf("sub-%d.nii", i), test_run(), tr = 0.72),
    ""
  )
  upper <- sub("nii$", "NII", paths)
  file.rename(paths, upper)
  people <- data.frame(
    ID = 6:1,
    Age = c(20.5, 31, 44, 25, 1e5, 39),
    Illness = c("ill", "Well")
  )
  list(
    paths = upper,
    people = write_tsv(people, file.path(folder, "people.tsv"))
  )
}

test_that("options for printing numbers change no result and no file", {
  skip_if_not(capabilities("png"))
  study <- settings_study()
  expected <- analysed(study$paths, study$people)
  for (options in list(
    list(OutDec = ","),
    list(scipen = -9),
    list(scipen = 999, digits = 3)
  )) {
    withr::local_options(options)
    expect_identical(
      expect_no_warning(analysed(study$paths, study$people)),
      expected
    )
  }
})

test_that("the locale changes no result and no file", {
  skip_if_not(capabilities("png"))
  study <- settings_study()
  expected <- analysed(study$paths, study$people)
  locale <- "tr_TR.UTF-8"
  folder <- dirname(scratch_path("a"))
  if (nzchar(Sys.which("localedef"))) {
    place <- shQuote(file.path(folder, locale))
    system2("localedef", c("-i tr_TR -f UTF-8", place), FALSE, FALSE)
  }
  # The old locale may be one that is not found while LOCPATH is set.
  withr::local_locale(LC_CTYPE = "C", LC_COLLATE = "C")
  withr::local_envvar(LOCPATH = folder)
  suppressWarnings(lapply(c("LC_CTYPE", "LC_COLLATE"), Sys.setlocale, locale))
  skip_if(Sys.getlocale("LC_CTYPE") != locale, "There is no Turkish locale")
  expect_identical(analysed(study$paths, study$people), expected)
})

test_that("a memory limit holds for as.matrix(), and ends with its option", {
  study <- fmri_study(lab$run)
  withr::with_options(list(neuroica.memory_bytes = 1e5), {
    expect_error(
      as.matrix(study),
      "needs at least",
      class = "neuroica_limit_error"
    )
  })
  expect_identical(dim(cpp_normal_matrix(200, 360, 1, 1)), c(200L, 360L))
  expect_identical(as.matrix(study), lab$run)
})

test_that("a dead writer's drafts are removed, and a live one's stay", {
  skip_on_os("windows")
  folder <- dirname(scratch_path("a"))
  dead <- system("sh -c 'echo $$'", intern = TRUE)
  drafts <- c(
    file.path(folder, paste0(draft_prefix(), dead, "-1")),
    draft_paths(folder)
  )
  file.create(drafts)
  write_maps(fit_pca(nifti(test_run()), 1), file.path(folder, "maps.nii"))
  expect_identical(file.exists(drafts), c(FALSE, TRUE))
})
