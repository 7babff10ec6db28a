one_run <- function(values, table, ...) {
  runs <- data.frame(
    path = write_nifti(values),
    subject = "a",
    confounds = if (is.character(table)) {
      table
    } else {
      write_tsv(table, scratch_path("c.tsv"))
    }
  )
  fmri_study(runs, rescale = FALSE, ...)
}

test_that("cleaning is one lm.fit() on the volumes that are kept", {
  set.seed(1)
  values <- test_run(c(9, 8, 7), 120)
  table <- confounds_table(120, jumps = c(30, 120), non_steady = 5)
  motion <- as.matrix(table[5:10])
  steps <- rbind(0, diff(motion))
  kept <- setdiff(6:119, 30)
  # Over the 117 volumes that are not dropped, cosine k has k / 468 Hz.
  for (set in engine_info()$available) {
    withr::local_options(neuroica.instruction_set = set)
    for (low in list(NULL, 0.1)) {
      study <- one_run(
        values,
        table,
        drop = 3,
        confounds = c("motion24", "csf"),
        high_pass = 0.01,
        low_pass = low,
        scrub_fd = 0.5
      )
      band <- rbind(
        matrix(0, 3, 1)[, rep(1, 4 + 70 * length(low))],
        cosines(117, c(1:4, if (length(low)) 47:116))
      )
      regressors <- cbind(motion, steps, motion^2, steps^2, table$csf, band)
      expect_cleaned(
        as.matrix(study),
        plain_cleaning(as_rows(values), regressors, kept)
      )
      expect_identical(
        tidy(study)$freedom,
        113L - qr(cbind(1, regressors)[kept, ])$rank
      )
    }
  }
  expect_equal(
    unlist(tidy(study)[c(
      "dropped",
      "non_steady",
      "scrubbed",
      "n_kept",
      "mean_fd"
    )]),
    c(3, 2, 2, 113, mean(table$framewise_displacement[-(1:3)])),
    ignore_attr = TRUE
  )
  expect_output(print(study), "first 3 volumes dropped.*motion24, csf.*0.1 Hz")
})

test_that("degrees of freedom bound k, and weigh a subject's runs", {
  set.seed(2)
  x <- mixture(40, 100, noise = 1)
  confounds <- list(normals(20, 12), normals(20, 2))
  runs <- list(a = x$x[1:20, ], a = x$x[21:40, ])
  study <- fmri_study(runs, confounds = confounds)
  expect_cleaned(as.matrix(study, 1), plain_cleaning(runs[[1]], confounds[[1]]))
  expect_identical(fit_pca(study)$k, 24L)
  expect_refusal(fit_ica(study, 25), "largest possible `k` is 24")
  expect_refusal(dual_regression(study, normals(8, 100)), "run 1 has too few")
  subjects <- dual_regression(study, x$maps)
  spreads <- sapply(time_courses(subjects), \(m) sqrt(colSums(m^2)))
  expect_equal(tidy(subjects)$amplitude, drop(spreads %*% sqrt(c(7, 17))) / 24)
  expect_identical(tidy(subjects)$n_kept, rep(40L, 3))
})

test_that("a small signal on a large mean, and odd columns, survive", {
  set.seed(3)
  x <- cbind(normals(30, 20) + 1e7, 5, NaN)
  x[1, 3] <- NA
  confounds <- cbind(rnorm(30), 0.1)
  study <- fmri_study(x, drop = 1, confounds = confounds, rescale = FALSE)
  expect_cleaned(
    as.matrix(study)[, 1:21],
    plain_cleaning(x[, 1:21], confounds, 2:30)
  )
  expect_identical(study$space$used, 1:20)
  expect_refusal(fmri_study(x, confounds = confounds), "row 1, column 3")
})

test_that("each strategy takes its columns from three fMRIPrep versions", {
  set.seed(4)
  values <- test_run(n_time = 30)
  for (path in shared_data("fmriprep", "*confounds*.tsv")) {
    table <- read.delim(path, na.strings = "n/a")
    table[is.na(table)] <- 0
    kept <- which(rowSums(table[grep("^non_steady", names(table))]) == 0)
    patterns <- c(
      motion6 = "^(trans|rot)_[xyz]$",
      motion24 = "^(trans|rot)_",
      tissue = "^(csf|white_matter)$",
      global = "^global_signal$",
      acompcor = "^a_comp_cor_0[0-5]$|^cosine"
    )
    for (wanted in c(names(patterns), list(c("motion6", "tissue", "csf")))) {
      columns <- grep(
        paste(na.omit(patterns[wanted]), collapse = "|"),
        names(table),
        value = TRUE
      )
      study <- one_run(values, path, confounds = wanted)
      expect_setequal(colnames(study$timelines[[1]]$confounds), columns)
      expect_cleaned(
        as.matrix(study),
        plain_cleaning(as_rows(values), table[columns], kept)
      )
    }
  }
})

test_that("old column names and motion files give the same run", {
  set.seed(5)
  values <- test_run(n_time = 60)
  table <- confounds_table(60, jumps = 20)
  cleaned <- \(table, ...) {
    as.matrix(one_run(
      values,
      table,
      scrub_fd = 0.5,
      confounds = c("motion24", ...)
    ))
  }
  old <- setNames(
    table,
    c(
      "GlobalSignal",
      "CSF",
      "WhiteMatter",
      "FramewiseDisplacement",
      "X",
      "Y",
      "Z",
      "RotX",
      "RotY",
      "RotZ"
    )
  )
  expect_identical(
    cleaned(old, "tissue", "global"),
    cleaned(table, "tissue", "global")
  )
  quoted <- scratch_path("quoted.csv")
  write.csv(
    lapply(table, as.character),
    quoted,
    na = '"n/a"',
    row.names = FALSE
  )
  expect_identical(
    cleaned(quoted, "framewise_displacement"),
    cleaned(table, "framewise_displacement")
  )
  motion_file <- function(name, columns) {
    path <- scratch_path(name)
    writeLines(paste("", do.call(paste, c(columns, sep = "  ")), " "), path)
    path
  }
  expected <- cleaned(table)
  expect_identical(nrow(expected), 59L)
  expect_cleaned(cleaned(motion_file("rp_run.txt", table[5:10])), expected)
  expect_cleaned(cleaned(motion_file("run.par", table[c(8:10, 5:7)])), expected)
  expect_cleaned(
    cleaned(motion_file("run.1D", c(table[8:10] * 180 / pi, table[5:7]))),
    expected
  )
  unknown <- motion_file("motion.txt", table[5:10])
  expect_refusal(cleaned(unknown), "needs the framewise displacement")
  expect_cleaned(
    as.matrix(fmri_study(values, confounds = list(unknown), rescale = FALSE)),
    plain_cleaning(as_rows(values), table[5:10])
  )
})

test_that("aCompCor follows its sidecar, and needs the cosines that are due", {
  set.seed(6)
  compcor <- \(n) {
    setNames(data.frame(normals(n, 9)), sprintf("a_comp_cor_%02d", 0:8))
  }
  path <- write_tsv(compcor(40), scratch_path("c.tsv"))
  masks <- lapply(rep(c("CSF", "combined"), c(2, 7)), \(mask) list(Mask = mask))
  jsonlite::write_json(
    setNames(masks, names(compcor(1))),
    sub("tsv$", "json", path),
    auto_unbox = TRUE
  )
  study <- one_run(test_run(n_time = 40), path, confounds = "aCompCor")
  expect_identical(
    colnames(study$timelines[[1]]$confounds),
    names(compcor(1))[3:8]
  )
  expect_refusal(
    one_run(test_run(n_time = 200), compcor(200), confounds = "acompcor"),
    "needs cosine00"
  )
})

test_that("smoothing is a Gaussian mean over the run's own voxels", {
  set.seed(7)
  values <- test_run(c(13, 8, 7), 19)
  inside <- runif(728) < 0.7
  values[!inside] <- 0
  values[2, 2, 2, 3] <- NaN
  inside[119] <- FALSE
  index <- arrayInd(which(inside), c(13, 8, 7))
  weights <- 1
  for (axis in 1:3) {
    sigma <- 7 / sqrt(8 * log(2)) / (axis + 1)
    gaps <- abs(outer(index[, axis], index[, axis], `-`))
    weights <- weights * dnorm(gaps, 0, sigma) * (gaps <= 4 * sigma + 0.5)
  }
  expected <- as_rows(values)[, inside] %*% proportions(weights, 2)
  path <- write_nifti(values)
  for (set in engine_info()$available) {
    withr::local_options(neuroica.instruction_set = set)
    smoothed <- \(...) as.matrix(fmri_study(..., fwhm = 7, rescale = FALSE))
    expect_cleaned(smoothed(path), expected)
    expect_cleaned(smoothed(path, all_voxels(13, 8, 7))[, inside], expected)
    expect_cleaned(
      smoothed(as_rows(values)[, inside], nifti(array(+inside, c(13, 8, 7)))),
      expected
    )
  }
  expect_identical(
    as.matrix(fmri_study(path, fwhm = 0)),
    as.matrix(fmri_study(path))
  )
  expect_refusal(fmri_study(lab$run, fwhm = 6), "millimetres")
})

test_that("runs with too much motion are excluded, and named", {
  set.seed(8)
  tables <- list(
    confounds_table(50),
    confounds_table(50, 3:48),
    confounds_table(50, 9:20)
  )
  runs <- data.frame(
    path = replicate(3, write_nifti(test_run(n_time = 50))),
    subject = c("a", "b", "c")
  )
  runs$confounds <- tables
  people <- data.frame(subject = c("c", "a"), age = 1:2)
  expect_note(
    study <- fmri_study(runs, participants = people, max_mean_fd = 0.6),
    "Excluded for too much motion"
  )
  expect_identical(tidy(study)$subject, c("a", "c"))
  expect_identical(tidy(study, excluded = TRUE)$subject, "b")
  expect_output(print(study), "Excluded: b \\(too much motion\\)")
  expect_equal(
    study$participants,
    data.frame(
      age = 2:1,
      mean_fd = sapply(tables[-2], \(t) mean(t$framewise_displacement[-1])),
      n_kept = 50L
    )
  )
  expect_identical(as.matrix(study, 2), as.matrix(fmri_study(runs$path[3])))
  expect_refusal(
    fmri_study(runs, scrub_fd = 0.5),
    paste0("too little of '", runs$path[2], ".*4 of 50")
  )
  expect_identical(
    tidy(fmri_study(runs, scrub_fd = 0.5, min_volumes = 40))$subject,
    "a"
  )
  expect_refusal(fmri_study(runs, max_mean_fd = 0.001), "none is left")
})

test_that("bad options and tables are named before any run is decoded", {
  set.seed(9)
  values <- test_run(n_time = 40)
  table <- confounds_table(40)
  local_mocked_bindings(fill_store = \(study) stop("Decoded"))
  expect_refusal(one_run(values, table[-1, ]), "39 rows.*40 volumes")
  expect_refusal(
    one_run(values, table[-2], confounds = "tissue"),
    "needs csf in"
  )
  expect_refusal(one_run(values, table, confounds = "motion12"), "motion24")
  expect_refusal(
    one_run(
      values,
      transform(table, csf = replace(csf, 7, NA)),
      confounds = "csf"
    ),
    "csf has no finite value in row 7"
  )
  expect_refusal(
    one_run(
      values,
      transform(table, csf = replace(csf, 7, "x")),
      confounds = "csf"
    ),
    'also "x"'
  )
  expect_refusal(
    one_run(values, table, low_pass = 0.3),
    "Nyquist frequency, 0.25 Hz"
  )
  expect_refusal(
    one_run(
      values,
      transform(table, csf = replace(csf, 1, NA)),
      confounds = "csf"
    ),
    "csf has no finite value in row 1"
  )
  expect_refusal(one_run(values, table, high_pass = 128), "0.01 Hz")
  expect_refusal(
    one_run(values, table, high_pass = 0.1, low_pass = 0.01),
    "below"
  )
  expect_refusal(one_run(values, table, drop = 40), "keeps 0 of 40")
  expect_refusal(fmri_study(values, confounds = "motion6"), "no table")
  expect_refusal(fmri_study(values, confounds = normals(40, 39)), "0 degrees")
  expect_refusal(
    fmri_study(list(values, values), confounds = list(table)),
    "each of the 2 runs"
  )
  expect_refusal(fmri_study(values, high_pass = 0.01), "Give it as `tr`")
  expect_refusal(
    fmri_study(write_nifti(values, tr = 1), high_pass = 0.01),
    "placeholder"
  )
})

test_that("a task effect survives cleaning within 5%", {
  set.seed(10)
  events <- data.frame(onset = seq(45, 500, by = 90), duration = 45)
  course <- plain_regressor(events$onset, 45, 2 * 0:299)
  maps <- matrix(rexp(2 * 120), 2)
  runs <- data.frame(subject = 1:7, path = NA)
  runs$confounds <- lapply(c(rep(4, 6), 200), \(n) {
    confounds_table(300, sample(300, n), 3)
  })
  runs$path <- sapply(runs$confounds, function(table) {
    courses <- cbind(0.5 * course + 5 * table$trans_x, 0) +
      0.3 * normals(300, 2)
    write_nifti(array(
      t(courses %*% maps + 0.1 * normals(300, 120)),
      c(6, 5, 4, 300)
    ))
  })
  study <- fmri_study(
    runs,
    drop = 5,
    confounds = "motion24",
    high_pass = 0.01,
    low_pass = 0.15,
    scrub_fd = 0.5,
    max_mean_fd = 0.5
  )
  subjects <- dual_regression(study, maps)
  task <- fit_task(subjects, events)
  expect_close(colMeans(task$estimates[,, 1]), c(0.5, 0), 0.05)
  expect_identical(fit_task(subjects, rep(list(events), 7)), task)
})
