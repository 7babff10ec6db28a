# Each condition's estimate in a run that answers events_at(0) with these
# heights.
estimates_of <- function(events, heights = 1, ...) {
  response <- sapply(events_at(0)$onset, plain_regressor, 2, 2 * 0:79) %*%
    rep_len(heights, 6)
  run <- cbind(response, 0) + 1e-3 * withr::with_seed(1, normals(80, 2))
  if (is.data.frame(events)) {
    events <- write_tsv(events, scratch_path("events.tsv"))
  }
  table <- tidy(fit_task(parcellate(run), events, tr = 2, ...))
  table <- table[table$component == 1, ]
  stats::setNames(round(table$estimate, 2), table$condition)
}

test_that("rows with n/a are left out or taken as brief", {
  events <- events_at(0)
  more <- \(...) rbind(events, data.frame(...))
  expect_note(
    found <- estimates_of(more(onset = NA, duration = NA, trial_type = "go")),
    "1 event with no onset"
  )
  expect_identical(found, c(go = 1))
  expect_note(
    found <- estimates_of(more(onset = 0, duration = NA, trial_type = "start")),
    "no duration as brief"
  )
  expect_identical(found, c(go = 1, start = 0))
  expect_identical(
    estimates_of(more(onset = 50, duration = 9, trial_type = NA)),
    c(go = 1)
  )
})

test_that("a row that is there twice counts once", {
  expect_note(
    found <- estimates_of(events_at(0)[c(1:6, 1:6), ]),
    "6 events with a duplicate"
  )
  expect_identical(found, c(go = 1))
})

test_that("modulation weighs each event", {
  heights <- c(1, -1, 2, -2, 0, 3)
  expect_identical(
    estimates_of(events_at(0, modulation = heights), heights),
    c(go = 1)
  )
  both <- rbind(
    events_at(0, modulation = NA),
    transform(
      events_at(0, modulation = replace(heights, 5, NA)),
      trial_type = "gain"
    )
  )
  expect_note(found <- estimates_of(both, 2 + 3 * heights), "no modulation")
  expect_identical(found, c(gain = 3, go = 2))
  expect_identical(
    estimates_of(events_at(0, modulation = heights / 1e4), heights / 1e4 * 5e3),
    c(go = 5000),
    tolerance = 0.01
  )
})

test_that("the conditions' column is BIDS's own, a known one, or the user's", {
  events <- events_at(0)[1:2]
  kinds <- c("NA", "PA")
  expected <- c(`NA` = 1, PA = 2)
  with <- \(..., options = list()) {
    rlang::inject(estimates_of(data.frame(events, ...), 1:2, !!!options))
  }
  expect_identical(with(trial_type = kinds), expected)
  expect_identical(
    with(TrialType = 1, trial_type = kinds, Duration = 2000),
    expected
  )
  expect_identical(
    with(trial_type = kinds, text = '"Stop," he said.'),
    expected
  )
  expect_note(
    found <- with(trial_type = NA, stim_type = kinds),
    "stim_type gives"
  )
  expect_identical(found, expected)
  expect_refusal(with(valence = c("bad", "good")), "no trial_type.*valence")
  expect_refusal(
    with(condition = 1:2, stim_type = kinds),
    "condition or stim_type"
  )
  expect_identical(
    with(valence = kinds, options = list(condition = "valence")),
    expected
  )
  expect_named(with(trial_type = kinds, options = list(condition = NA)), "task")
  expect_named(with(stim_file = letters[1:6]), "task")
  expect_refusal(with(options = list(condition = "absent")), "no column absent")
})

test_that("durations in milliseconds are refused, also short ones", {
  for (milliseconds in c(1500, 200)) {
    expect_refusal(
      estimates_of(transform(events_at(0), duration = milliseconds)),
      "milliseconds"
    )
  }
})

test_that("find_runs() finds events by inheritance and in the raw dataset", {
  set.seed(1)
  project <- tempfile()
  folder <- file.path(project, "derivatives", "fmriprep")
  scans <- data.frame(
    subject = c(1, 1, 2, 3),
    run = c(1, 2, 1, 1),
    shift = c(0, 5, 9, 3)
  )
  stems <- with(
    scans,
    sprintf("sub-%d/func/sub-%1$d_task-go_run-%d_", subject, run)
  )
  for (i in 1:4) {
    put_image(
      folder,
      paste0(stems[i], "space-T1w_desc-preproc_bold.nii"),
      task_run(events_at(scans$shift[i]))
    )
  }
  expect_null(find_runs(folder)[["events"]])
  expect_refusal(first_estimates(find_runs(folder), NULL), "no events")
  put <- \(shift, ...) write_tsv(events_at(shift), file.path(...))
  put(0, project, "task-go_events.tsv")
  put(7, project, "task-stop_events.tsv")
  put(5, project, paste0(stems[2], "events.tsv"))
  put(9, project, "sub-2", "func", "sub-2_task-go_events.tsv")
  put(3, folder, paste0(stems[4], "events.tsv"))
  runs <- find_runs(folder)
  expect_all_one(first_estimates(runs, NULL))
  expect_all_one(first_estimates(runs, runs$events))

  # The derivatives leave the raw dataset, and a saved study moves with its
  # project.
  subjects <- dual_regression(fmri_study(runs, rescale = FALSE), task_maps)
  file.rename(project, moved <- tempfile())
  expect_all_one(withr::with_dir(moved, fit_task(subjects))$estimates[, 1, ])
  file.rename(file.path(moved, "derivatives", "fmriprep"), folder <- tempfile())
  expect_identical(is.na(find_runs(folder)$events), c(TRUE, TRUE, TRUE, FALSE))
  expect_all_one(first_estimates(find_runs(folder, raw = moved), NULL))
  jsonlite::write_json(
    list(DatasetLinks = list(raw = moved)),
    file.path(folder, "dataset_description.json"),
    auto_unbox = TRUE
  )
  expect_false(anyNA(find_runs(folder)$events))

  # Sub-2's file is now that of a scan of its own.
  file.create(file.path(moved, "sub-2", "func", "sub-2_task-go_bold.nii"))
  expect_identical(which(is.na(find_runs(folder)$events)), 3L)
})

test_that("a run with no events adds nothing to its subject", {
  set.seed(2)
  runs <- list(a = task_run(events_at(0)), a = task_run(events_at(3)))
  events <- list(events_at(0), events_at(0)[0, ])
  expect_all_one(first_estimates(runs, events, tr = 2))
})
