test_that("four lines find a planted difference in an fMRIPrep folder", {
  set.seed(1)
  made <- fmriprep_folder()
  analyse <- function(...) {
    study <- fmri_study(
      find_runs(made$folder),
      participants = file.path(made$folder, "participants.tsv"),
      ...
    )
    networks <- group_ica(study, k = 4, seed = 1)
    subjects <- dual_regression(study, networks)
    result <- group_test(
      subjects,
      ~ age + group,
      test = "group",
      n_perm = 200,
      seed = 1
    )
    pairs <- match_components(networks, made$maps)
    expect_identical(
      unique(tidy(study)[c("tr", "n_kept")]),
      data.frame(tr = 2, n_kept = 98L)
    )
    unique(pairs$reference[tidy(result)$component])
  }
  expect_identical(
    analyse(confounds = "motion24", high_pass = 0.01, fwhm = 6),
    2L
  )
  expect_true(3 %in% analyse())
})

test_that("runs are paired with their own masks, tables and sidecars", {
  stems <- c(
    "sub-01_ses-1_task-rest_run-1",
    "sub-01_ses-1_task-rest_run-10",
    "sub-02_ses-2_task-rest"
  )
  folder <- bids_folder(c(
    "task-rest_bold.json",
    paste0(stems[1], "_echo-1_space-MNI_res-2_desc-preproc_bold.json"),
    outer(
      stems,
      c(
        "_echo-1_space-MNI_res-2_desc-preproc_bold.nii.gz",
        "_echo-1_space-MNI_res-2_desc-smoothAROMAnonaggr_bold.nii.gz",
        "_space-MNI_res-2_boldref.nii.gz",
        "_space-MNI_res-2_desc-brain_mask.nii.gz",
        "_space-MNI_res-1_desc-brain_mask.nii.gz",
        "_echo-1_desc-brain_mask.nii.gz",
        "_desc-confounds_timeseries.tsv",
        "_desc-confounds_timeseries.json"
      ),
      paste0
    )
  ))
  runs <- find_runs(folder)
  expect_identical(
    runs[2:5],
    data.frame(
      subject = c("sub-01", "sub-01", "sub-02"),
      session = c("ses-1", "ses-1", "ses-2"),
      task = "rest",
      run = c("1", "10", NA)
    )
  )
  expect_identical(
    basename(runs$confounds),
    paste0(stems, "_desc-confounds_timeseries.tsv")
  )
  expect_identical(
    basename(runs$mask),
    paste0(stems, "_space-MNI_res-2_desc-brain_mask.nii.gz")
  )
  expect_identical(
    runs$sidecar,
    c(
      sub("nii.gz$", "json", runs$path[1]),
      rep(file.path(normalizePath(folder, "/"), "task-rest_bold.json"), 2)
    )
  )
  expect_identical(
    find_runs(folder, subject = "sub-01", run = 10)$path,
    runs$path[2]
  )
  expect_identical(find_runs(folder, ses = 2, run = NA)$path, runs$path[3])
  expect_match(find_runs(folder, desc = "smoothAROMAnonaggr")$path, "AROMA")
})

test_that("old file names work", {
  ends <- c(
    "_bold_space-MNI152NLin2009cAsym_preproc.nii.gz",
    "_bold_confounds.tsv",
    "_bold_space-MNI152NLin2009cAsym_brainmask.nii.gz",
    "_bold_space-MNI152NLin2009cAsym_variant-smoothAROMAnonaggr_preproc.nii.gz"
  )
  names <- paste0("sub-a1_task-rest", ends)
  runs <- find_runs(bids_folder(names))
  expect_identical(
    basename(unlist(runs[c("path", "confounds", "mask")])),
    names[1:3]
  )
  runs <- find_runs(bids_folder(paste0(
    "sub-1_task-a_desc-",
    c("preproc_bold.nii", "confounds_regressors.tsv")
  )))
  expect_match(runs$confounds, "regressors")
  expect_identical(runs$mask, NA_character_)
})

test_that("several tasks, spaces or resolutions are listed", {
  folder <- bids_folder(outer(
    c("sub-1_task-rest_", "sub-1_task-faces_"),
    c(
      "desc-preproc_bold.nii.gz",
      "space-MNI_res-1_desc-preproc_bold.nii.gz",
      "space-MNI_res-2_desc-preproc_bold.nii.gz",
      "space-fsLR_den-91k_bold.dtseries.nii"
    ),
    paste0
  ))
  expect_refusal(find_runs(folder), 'task: "faces" and "rest"')
  expect_refusal(find_runs(folder, "rest"), 'space: NA, "MNI", and "fsLR"')
  expect_refusal(find_runs(folder, "rest", "MNI"), 'res: "1" and "2"')
  expect_refusal(find_runs(folder, "sleep"), 'No run has task "sleep"')
  expect_refusal(find_runs(folder, subject = 1:2), "No run has sub 2")
  expect_match(find_runs(folder, "rest", NA)$path, "rest_desc-preproc")
  expect_match(find_runs(folder, "rest", "fsLR")$path, "dtseries")
  expect_identical(
    nrow(find_runs(folder, c("rest", "faces"), "MNI", res = 2)),
    2L
  )
  expect_refusal(find_runs(tempfile()), "no runs")
  expect_refusal(
    find_runs(bids_folder(paste0("sub-1_task-a_bold.nii", c("", ".gz")))),
    "same run"
  )
})

test_that("the study reads the intersection of the runs' own masks", {
  set.seed(2)
  values <- test_run()
  masks <- list(1:120 <= 100, 1:120 > 30)
  runs <- data.frame(path = write_nifti(values), subject = 1:2)
  runs$mask <- sapply(masks, \(mask) write_nifti(array(+mask, c(6, 5, 4))))
  expect_note(
    study <- fmri_study(runs, rescale = FALSE),
    "Many voxels are lost"
  )
  expect_identical(as.matrix(study, 2), as_rows(values)[, 31:100])
  runs$mask[2] <- write_nifti(array(1, c(6, 5, 3)))
  study <- fmri_study(runs, rescale = FALSE)
  expect_identical(as.matrix(study, 2), as_rows(values)[, 1:90])
  RNifti::writeNifti(array(1, c(6, 5, 3)), runs$mask[2])
  expect_refusal(fmri_study(runs), "not on the grid")
})
