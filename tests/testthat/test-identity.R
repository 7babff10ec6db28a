ids_of <- function(paths, ...) {
  runs <- tidy(fmri_study(paths, ...))
  identity_labels(new_identity(runs))
}

test_that("entities count in folders and behind prefixes", {
  set.seed(1)
  layouts <- list(
    c(
      "sub-10/rest.feat/filtered_func_data.nii" = "sub-10",
      "sub-2/rest.feat/filtered_func_data.nii" = "sub-2"
    ),
    c(
      "swrsub-a_task-x_bold.nii" = "sub-a_task-x",
      "swrsub-b_task-x_bold.nii" = "sub-b_task-x"
    ),
    c("ses-1/sub-1/f.nii" = "sub-1_ses-1", "ses-2/sub-1/f.nii" = "sub-1_ses-2"),
    c(
      "sub-1_ses-a/run-2/f.nii" = "sub-1_ses-a_run-2",
      "sub-1_ses-a/run-3/f.nii" = "sub-1_ses-a_run-3"
    ),
    c("sub-1_ses-pre_bold.nii" = "sub-1_ses-pre", "sub-2_bold.nii" = "sub-2"),
    c("task-force/sub-1/f.nii" = "sub-1", "task-force/sub-2/f.nii" = "sub-2"),
    c("sub-study/a.nii" = "1", "sub-study/b.nii" = "2"),
    stats::setNames(
      paste0("sub-100307_task-REST1_dir-", c("LR", "RL")),
      sprintf("100307/MNINonLinear/Results/rfMRI_REST1_%s/a.nii", c("LR", "RL"))
    )
  )
  for (layout in layouts) {
    expect_identical(ids_of(put_images(names(layout))), unname(layout))
  }
  expect_refusal(
    fmri_study(put_images(c("sub-1_bold.nii", "b.nii"))),
    "b.nii.*does not"
  )
  expect_refusal(
    fmri_study(put_images("sub-1/func/sub-2_bold.nii")),
    "another's folder"
  )
})

test_that("a session that only some files have keeps the others' apart", {
  set.seed(2)
  paths <- put_images(paste0(
    c("sub-1_ses-a", "sub-1_ses-b", "sub-2"),
    "_bold.nii"
  ))
  people <- data.frame(subject = c(2, 1, 1), visit = c(NA, "b", "a"), age = 3:1)
  subjects <- dual_regression(
    fmri_study(paths, participants = people),
    task_maps
  )
  expect_identical(subjects$participants$age, 1:3)
  expect_identical(
    basename(write_maps(subjects, tempfile())),
    paste0(c("sub-1_ses-a", "sub-1_ses-b", "sub-2"), "_maps.nii.gz")
  )
})

test_that("a table's IDs are found in paths of any form", {
  set.seed(3)
  cases <- list(
    list(c("1042/rest.nii", "987/rest.nii"), c(987, 5, 1042)),
    list(
      c("subj10_rest.nii", "subj2_rest.nii"),
      c("sub-02", "sub-05", "sub-10")
    ),
    list(c("pb03.KX.r01.nii", "pb03.AB.r01.nii"), c("AB", "CD", "KX")),
    list(
      c("NDAR_INV9/f.nii", "NDAR_INV1/f.nii"),
      c("NDAR_INV1", "x", "NDAR_INV9")
    )
  )
  for (case in cases) {
    people <- data.frame(participant_id = case[[2]], age = 1:3)
    paths <- put_images(case[[1]])
    expect_note(
      study <- fmri_study(paths, participants = people),
      "IDs in the files' paths"
    )
    expect_identical(study$participants$age, c(3L, 1L))
    input <- test_input(
      dual_regression(paths, task_maps),
      "amplitude",
      NULL,
      NULL
    )
    expect_identical(test_table(input, people)$age, c(3L, 1L))
  }
  # The numbers count each subject's runs.
  paths <- put_images(c("a/r1.nii", "a/r2.nii", "b/r1.nii", "b/r2.nii"))
  expect_refusal(
    fmri_study(paths, participants = data.frame(subject = 1:2, age = 1:2)),
    "no IDs"
  )
})

test_that("a column of any name may hold the IDs", {
  y <- matrix(
    1:4 + 0,
    dimnames = list(c("sub-3", "sub-1", "sub-4", "sub-2"), NULL)
  )
  ages <- \(...) {
    test_table(
      test_input(y, "maps", NULL, NULL),
      data.frame(..., age = 21:24)
    )$age
  }
  right <- c(23L, 21L, 24L, 22L)
  expect_identical(ages(`Subject ID` = paste0("sub-", 1:4)), right)
  expect_identical(ages(eid = 1:4), right)
  expect_identical(ages(id = 4:1, Proband = paste0("sub-", 1:4)), right)
  expect_identical(ages(who = c("01", "02", "03", "04")), right)
  expect_refusal(ages(who = paste0("sub-", c(1:3, 9))), 'no row: "sub-4"')
  expect_refusal(ages(PatientID = paste0("P", 1:4)), "no row")
  expect_refusal(ages(a = c(2, 1, 3, 4), b = c(1, 2, 4, 3)), "could each hold")
  expect_note(found <- ages(X = 1:4), "position.*sub-3 with row 1")
  expect_identical(found, 21:24)
})

test_that("a number that we made up never meets a real ID", {
  ages <- \(ids) {
    fmri_study(
      lab$subjects[1:3],
      participants = data.frame(subject = ids, age = 1:3)
    )$participants$age
  }
  expect_note(found <- ages(1:3), "position")
  expect_identical(found, 1:3)
  expect_refusal(ages(c("sub-02", "sub-01", "sub-03")), "no IDs")
  expect_refusal(ages(101:103), "no IDs")

  confounds <- list(`2` = sin(1:200), `1` = cos(1:200))
  runs <- lab$subjects[1:2]
  expect_refusal(fmri_study(runs, confounds = confounds), "not in order")
  expect_note(
    fmri_study(setNames(runs, c("a", "b")), confounds = unname(confounds)),
    "position.*a with item 1"
  )
})

test_that("no scan counts twice", {
  set.seed(4)
  twins <- list(
    paste0("sub-1_task-a_space-", c("MNI", "T1w"), "_bold.nii"),
    paste0("sub-1_task-a_echo-", 1:2, "_bold.nii"),
    paste0(c("wr", "swr"), "sub-1_task-a_bold.nii"),
    paste0("sub-1_bold.nii", c("", ".gz")),
    paste0(c("north", "south"), "/sub-1_bold.nii")
  )
  for (names in twins) {
    expect_refusal(fmri_study(put_images(names)), "same scan")
  }
  expect_length(ids_of(put_images(c("sub-1_rest1.nii", "sub-1_rest2.nii"))), 2)
  path <- put_images("a.nii")
  expect_refusal(fmri_study(c(a = path, a = path)), "same scan")

  folder <- tempfile()
  names <- paste0(
    "sub-1/func/sub-1_task-a",
    c("_run-1", "_dir-AP_run-2", ""),
    "_desc-denoised_bold.nii"
  )
  paths <- put_images(
    c(names, sub("denoised", "denoisedSmoothed", names)),
    folder
  )
  expect_note(runs <- find_runs(folder), "concatenation")
  expect_setequal(basename(runs$path), basename(paths[1:2]))
  expect_identical(
    basename(find_runs(folder, run = NA)$path),
    basename(paths[3])
  )
  expect_refusal(fmri_study(paths[1:3]), "concatenation")
})

test_that("series of volumes are split by scan, and put in order", {
  folder <- tempfile()
  volumes <- expand.grid(time = 1:11, subject = 1:2)
  paths <- unlist(Map(
    \(time, subject) {
      put_image(
        folder,
        sprintf("sub-%d/vol%d.nii", subject, time),
        array(subject * time + 1:36, c(4, 3, 3))
      )
    },
    volumes$time,
    volumes$subject
  ))
  first_voxel <- \(paths, run = 1) {
    as.matrix(fmri_study(paths, rescale = FALSE), run)[, 1] - 1
  }
  expect_equal(first_voxel(sort(paths, method = "radix"), 2), 2 * 1:11)
  expect_equal(first_voxel(paths[11:1]), 11:1)
})

test_that("a run borrows nothing from another scan", {
  stems <- paste0("sub-1_task-a_", c("", "acq-PA_", "run-2_"))
  folder <- bids_folder(c(
    paste0(stems, "desc-preproc_bold.nii"),
    paste0(
      stems[1],
      c(
        "desc-confounds_regressors.tsv",
        "desc-confounds_timeseries.tsv",
        "desc-brain_mask.nii"
      )
    ),
    paste0(stems[3], "part-mag_desc-confounds_timeseries.tsv")
  ))
  runs <- find_runs(folder)
  own <- runs[
    match(paste0(stems, "desc-preproc_bold.nii"), basename(runs$path)),
  ]
  expect_identical(
    basename(own$confounds),
    c(
      paste0(stems[1], "desc-confounds_timeseries.tsv"),
      NA,
      paste0(stems[3], "part-mag_desc-confounds_timeseries.tsv")
    )
  )
  expect_identical(is.na(own$mask), c(FALSE, TRUE, TRUE))

  set.seed(5)
  paths <- put_images(paste0(stems[1:2], "bold.nii"))
  events <- write_tsv(
    events_at(0)[1, ],
    file.path(tempfile(), paste0(stems[1], "events.tsv"))
  )
  expect_refusal(
    first_estimates(paths, events),
    "acq-PA.*no `events` of its own"
  )
  paths <- put_images(c("sub-1_task-a_bold.nii", "sub-2_task-a_bold.nii"))
  expect_refusal(first_estimates(paths, events), 'subject "sub-2"')
})

test_that("the sidecar in the lowest folder wins", {
  folder <- bids_folder(c(
    "sub-1_task-a_acq-b_dir-AP_bold.nii",
    "sub-1_task-a_bold.json",
    "task-a_acq-b_dir-AP_bold.json"
  ))
  sidecars <- dir(folder, "json$", recursive = TRUE, full.names = TRUE)
  lapply(sidecars, writeLines, text = '{"RepetitionTime": 2}')
  expect_match(find_runs(folder)$sidecar, "func/sub-1_task-a_bold.json")
  writeLines("{}", grep("func", sidecars, value = TRUE))
  expect_match(find_runs(folder)$sidecar, "dir-AP_bold.json")
})

test_that("events are inherited, pooled, or paired by their other words", {
  set.seed(6)
  folder <- tempfile()
  scans <- expand.grid(run = 1:2, sub = 1:2)
  put <- \(names, shifts) {
    unlist(
      Map(
        \(name, shift) put_image(folder, name, task_run(events_at(shift))),
        names,
        shifts
      ),
      use.names = FALSE
    )
  }
  paths <- put(
    sprintf("sub-%d_task-a_run-%d_bold.nii", scans$sub, scans$run),
    5 * scans$run
  )
  inherited <- sapply(2:1, \(run) {
    write_tsv(
      events_at(5 * run),
      sprintf("%s/task-a_run-%d_events.tsv", folder, run)
    )
  })
  expect_all_one(first_estimates(paths, inherited))
  pooled <- do.call(
    rbind,
    Map(
      \(run, sub) events_at(5 * run, participant = sub, run = run),
      scans$run,
      scans$sub
    )
  )
  expect_all_one(first_estimates(paths, pooled))
  expect_refusal(
    first_estimates(paths, transform(pooled, participant = participant + 1)),
    "apart by participant"
  )

  paths <- put(sprintf("ep%d/bold.nii", c(2, 10, 1)), c(2, 10, 1))
  events <- sapply(c(1, 10, 2), \(i) {
    write_tsv(events_at(i), sprintf("%s/logs/onsets_%02d.tsv", folder, i))
  })
  expect_all_one(first_estimates(paths, events))
})

test_that("any order, naming or nesting gives the same result or a refusal", {
  set.seed(7)
  scans <- data.frame(
    sub = c(1, 1, 2, 10, 10, 11),
    run = c(1, 2, NA, 2, 10, NA),
    shift = 2 * 1:6
  )
  values <- Map(
    \(shift, sub) sub * task_run(events_at(shift)),
    scans$shift,
    scans$sub
  )
  styles <- list(
    bids = \(sub, run, end) {
      paste0(
        "sub-",
        sub,
        "/func/sub-",
        sub,
        "_task-a",
        sub("(.)", "_run-\\1", run),
        "_",
        end
      )
    },
    nested = \(sub, run, end) {
      paste0("study/sub-", sub, sub("(.)", "/run-\\1", run), "/", end)
    },
    prefixed = \(sub, run, end) {
      paste0("swsub-", sub, sub("(.)", "_run-\\1", run), "_", end)
    },
    bare = \(sub, run, end) paste0("s", sub, "/r", run, "_", end)
  )
  answered <- 0
  for (case in 1:24) {
    folder <- tempfile()
    name <- function(style, end) {
      width <- sample(1:3, 1)
      runs <- ifelse(is.na(scans$run), "", sprintf("%0*d", width, scans$run))
      unlist(
        Map(styles[[style]], sprintf("%0*d", width, scans$sub), runs, end),
        use.names = FALSE
      )
    }
    style <- sample(4, 2, TRUE, c(3, 3, 3, 1))
    paths <- unlist(
      Map(put_image, folder, name(style[1], "bold.nii"), values),
      use.names = FALSE
    )
    events <- unlist(Map(
      write_tsv,
      lapply(scans$shift, events_at),
      file.path(folder, "raw", name(style[2], "events.tsv"))
    ))
    people <- data.frame(
      id = paste0(sample(c("sub-", ""), 1), c(1, 2, 10, 11, 30)),
      truth = c(1, 2, 10, 11, 30)
    )
    names(people)[1] <- sample(c("participant_id", "SubjectID", "code"), 1)
    table <- tryCatch(
      {
        study <- fmri_study(
          sample(paths),
          participants = people[sample(5), ],
          rescale = FALSE
        )
        subset(
          tidy(fit_task(dual_regression(study, task_maps), sample(events))),
          component == 1
        )
      },
      neuroica_error = \(e) NULL
    )
    if (!is.null(table)) {
      expect_setequal(table$truth, c(1, 2, 10, 11))
      expect_all_one(table$estimate / table$truth)
    }
    expect_true(!is.null(table) || any(style == 4))
    answered <- answered + !is.null(table)
  }
  expect_gte(answered, 15)
})

test_that("versions of a scan are refused in other programs' layouts", {
  set.seed(8)
  hcp <- "100307/MNINonLinear/Results/rfMRI_REST1_LR/rfMRI_REST1_LR"
  twins <- list(
    paste0(hcp, c(".nii", "_hp2000_clean.nii")),
    paste0("sub-1_task-rest_reg-", c("36P", "aCompCor"), "_bold.nii"),
    paste0(c("patients", "controls"), "/sub-01/rest.nii")
  )
  for (names in twins) {
    expect_refusal(fmri_study(put_images(names)), "same scan")
  }
  header <- put_images("run.hdr")
  expect_refusal(fmri_study(c(header, sub("hdr$", "img", header))), "same scan")
  paths <- put_images(c(
    "patients/01.nii",
    "patients/02.nii",
    "controls/01.nii"
  ))
  expect_refusal(
    fmri_study(paths, participants = data.frame(id = 1:2, age = 1:2)),
    "no IDs"
  )
})

test_that("SPM's folders of volumes are runs, with the motion beside them", {
  set.seed(9)
  folder <- tempfile()
  scans <- expand.grid(volume = 1:6, run = 1:2, subject = c("s01", "s02"))
  names <- with(
    scans,
    sprintf("%s/run%d/swrf0%d-%03d.nii", subject, run, run + 6, volume)
  )
  paths <- vapply(
    names,
    \(name) put_image(folder, name, array(rnorm(36), c(4, 3, 3))),
    "",
    USE.NAMES = FALSE
  )
  motion <- file.path(unique(dirname(paths)), "rp_f.txt")
  for (i in 1:4) {
    steps <- outer(i * 1:6, rep(c(1, 1 / 50), each = 3)) / 60
    write.table(steps, motion[i], row.names = FALSE, col.names = FALSE)
  }
  expect_refusal(fmri_study(paths), "several folders")
  study <- fmri_study(
    paths,
    participants = data.frame(id = c("s02", "s01"), age = 1:2),
    confounds = rev(motion)
  )
  expect_identical(tidy(study)$subject, rep(c("s01", "s02"), each = 2))
  expect_equal(tidy(study)$mean_fd, 1:4 / 10)
})

test_that("a subject's maps of several tasks find their own rows", {
  maps <- expand.grid(task = c("b", "a"), subject = 1:3)
  folder <- tempfile()
  paths <- unlist(Map(
    \(task, subject) {
      put_image(
        folder,
        sprintf("sub-%d_task-%s_con.nii", subject, task),
        array(subject * 1:36, c(4, 3, 3))
      )
    },
    maps$task,
    maps$subject
  ))
  data <- cbind(maps, score = 1:6, SES = c(2, 2, 1, 1, 3, 3))
  table <- test_table(test_input(paths, "maps", NULL, NULL), data[6:1, ])
  expect_identical(table[c("score", "SES")], data[c("score", "SES")])
})
