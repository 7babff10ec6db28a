# The wording of what users read most. Values are left to the other tests.

without_folders <- function(lines) gsub("'[^' ]*/([^/']+)'", "'\\1'", lines)

# Figures that rounding may move become #.
without_decimals <- function(lines) {
  gsub(
    " +",
    " ",
    gsub(
      "-?[0-9]+\\.[0-9]+(e-?[0-9]+)?|[0-9]+(?= iteration)",
      "#",
      lines,
      perl = TRUE
    )
  )
}

test_that("every result prints", {
  study <- moving_study()
  networks <- group_ica(study, 2, seed = 1)
  subjects <- dual_regression(study, networks)
  events <- data.frame(
    onset = c(6, 40),
    duration = 10,
    trial_type = c("a", "b")
  )
  folder <- tempfile()
  result <- group_test(
    subjects,
    ~group,
    what = "amplitude",
    n_perm = 100,
    seed = 1
  )
  write_fsl(networks, folder)
  write_fsl(subjects, folder, overwrite = TRUE)
  write_fsl(
    group_test(subjects, ~age, n_perm = 10, seed = 1),
    folder,
    overwrite = TRUE
  )
  expect_snapshot(transform = without_decimals, {
    study
    fit_pca(lab$run, 2)
    choose_k(lab$run, seed = 1)
    networks
    summary(fit_pca(lab$run, 2))
    subjects
    guided_ica(lab$run, lab$maps)
    connectivity(subjects, "partial")
    fit_task(subjects, events)
    result
    read_fsl(folder, "melodic")
    read_fsl(folder, "dual_regression")
    writeLines(overview(read_fsl(folder, "randomise"))$lines[1:2])
  })
})

test_that("errors name their cause, and have a class for their kind", {
  set.seed(1)
  withr::local_dir(dirname(scratch_path("a")))
  put_images(
    c("sub-1_bold.nii", "sub-2_bold.nii", "copy/sub-1_bold.nii", "other.nii"),
    "."
  )
  put_image(".", "small.nii", test_run(c(3, 3, 3)))
  writeLines("not an image", "text.nii")
  runs <- c("sub-1_bold.nii", "sub-2_bold.nii")
  study <- fmri_study(runs)
  subjects <- dual_regression(study, task_maps)
  y <- normals(8, 2)
  groups <- data.frame(group = c("a", "b"), age = 1:8)
  expect_snapshot(error = TRUE, cnd_class = TRUE, transform = without_folders, {
    fmri_study("absent.nii")
    fmri_study("text.nii")
    fmri_study(c("other.nii", "small.nii"))
    fmri_study(c(runs, "other.nii"))
    fmri_study(c(runs, "copy/sub-1_bold.nii"))
    fmri_study(runs, mask = array(0, c(4, 3, 3)))
    fmri_study(runs, participants = data.frame(subject = 1, age = 30))
    fmri_study(runs, participants = data.frame(age = c(30, 40)))
    fmri_study(list(y, y), participants = data.frame(subject = 2:1, age = 30))
    fmri_study(runs, tr = 2000)
    fmri_study(runs, low_pass = 10)
    fmri_study(runs, confounds = "motion6")
    fmri_study(runs, confounds = list(y, y))
    fmri_study(runs, scrub_fd = 0.5)
    fmri_study(runs, drop = 11)
    fmri_study(y, high_pass = 0.01)
    fmri_study(y, fwhm = 6)
    find_runs(".", task = "rest")
    c(study, fmri_study("other.nii", drop = 1))
    fit_pca(replace(y, 3, NA))
    fit_pca(y, 3)
    fit_ica(lab$run, 5000)
    fit_ica(lab$run, 2, restart = 2, contrasts = "exp")
    dual_regression(study, task_maps[c(1, 1), ])
    dual_regression(study, y)
    spatial_maps(subjects, component = 3)
    connectivity(study)
    fit_task(subjects, events_at(1000))
    fit_task(subjects, list(`sub-1` = events_at(0)))
    group_test(study, ~1)
    group_test(y, ~sex, data = groups)
    group_test(y, ~group, data = groups[-1, ])
    group_test(y, ~group, data = groups, method = "tfce")
    group_test(y, ~age, data = transform(groups, age = replace(age, 2, "two")))
    group_test(y, ~ age + I(2 * age), data = groups)
    write_maps(study, "other.nii")
    write_maps(fit_pca(y), "maps.nii")
    write_fsl(study, "out")
    read_fsl(".")
  })
})
