task_study <- function(n = 8, noise = 0.3) {
  events <- data.frame(
    onset = seq(7.3, 360, by = 31),
    duration = c(9, 4),
    trial_type = c("faces", "houses")
  )
  design <- sapply(split(events, events$trial_type), function(own) {
    plain_regressor(own$onset, own$duration[1], 2 * 0:199)
  })
  maps <- matrix(rexp(2 * 150), 2)
  effects <- rbind(c(1, 0), c(0.5, 0.8))
  runs <- replicate(n, simplify = FALSE, {
    drift <- replicate(2, arima.sim(list(ar = 0.6), 200))
    (design %*% effects + noise * drift) %*% maps + 0.1 * normals(200, 150)
  })
  names(runs) <- sprintf("sub-%02d", seq_len(n))
  list(
    subjects = dual_regression(fmri_study(runs, tr = 2), maps),
    events = events,
    design = design,
    effects = effects
  )
}

test_that("a planted task effect is recovered within 5%", {
  set.seed(1)
  case <- task_study()
  task <- fit_task(case$subjects, case$events)
  table <- tidy(task)
  means <- tapply(table$estimate, table[c("condition", "component")], mean)
  expect_lt(max(abs(means - case$effects) / pmax(case$effects, 0.5)), 0.05)
  expect_equal(mean(task$autocorrelation), 0.6, tolerance = 0.1)

  gls <- arima(
    time_courses(case$subjects)[[3]][, 2],
    c(1, 0, 0),
    xreg = case$design,
    fixed = c(task$autocorrelation[3, 2], NA, NA, NA),
    transform.pars = FALSE
  )
  expect_close(
    subset(table, subject == "sub-03" & component == 2)$estimate,
    coef(gls)[3:4],
    1e-3
  )

  found <- tidy(group_test(task, ~1))
  expect_setequal(
    paste(found$component, found$feature),
    c("1 faces", "1 houses", "2 houses")
  )
  between <- tidy(group_test(task, ~condition))
  expect_identical(between$contrast, rep("houses - faces", 2))
  expect_close(between$estimate[order(between$component)], c(diff(means)), 1e-9)
  expect_output(print(task), "faces +houses")
})

test_that("brief events have the lab's response", {
  events <- data.frame(
    onset = seq(20, 380, by = 40),
    duration = 0,
    trial_type = 1:2
  )
  estimates <- tidy(fit_task(
    dual_regression(lab$run, lab$maps),
    events,
    tr = 2
  ))$estimate
  expect_close(estimates, c(1, 0, 0, 1), 0.05)
})

test_that("events find their runs by name, and runs combine", {
  set.seed(2)
  case <- task_study(2)
  swapped <- transform(case$events, trial_type = rev(trial_type))
  expected <- fit_task(case$subjects, list(case$events, swapped))
  paths <- mapply(
    function(events, name) {
      path <- scratch_path(name)
      write.table(events, path, sep = "\t", quote = FALSE, row.names = FALSE)
      path
    },
    list(swapped, case$events),
    c("sub-02_events.tsv", "sub-01_events.tsv")
  )
  expect_equal(fit_task(case$subjects, paths), expected)
  expect_equal(
    fit_task(case$subjects, list(`2` = swapped, `1` = case$events)),
    expected
  )
  expect_refusal(fit_task(case$subjects, paths[c(1, 1)]), 'subject "sub-01"')

  apart <- split(case$events, case$events$trial_type)
  each <- fit_task(case$subjects, unname(apart))
  expect_identical(is.na(each$estimates[, 1, ]), diag(2) == 0)
  one <- case$subjects
  one$runs$subject <- "a"
  one$subjects <- data.frame(subject = "a")
  expect_equal(
    fit_task(one, unname(apart))$estimates[1, , ],
    colSums(each$estimates, TRUE)
  )
})

test_that("events that cannot be fitted are refused", {
  set.seed(3)
  case <- task_study(2)
  fit <- \(...) fit_task(case$subjects, transform(case$events, ...))
  expect_refusal(fit(onset = 1000 * onset), "in seconds")
  expect_refusal(fit(duration = c(1, NA)), "Row 2")
  expect_refusal(fit(duration = NULL), "no column duration")
  expect_refusal(fit(onset = replace(onset, 2, "soon")), '"soon"')
  expect_refusal(
    fit(trial_type = replace(trial_type, 1, "Faces")),
    "only in case"
  )
  expect_refusal(
    fit(trial_type = replace(trial_type, 1, "faces.")),
    "or punctuation"
  )
  expect_identical(fit(Onset = onset, onset = NULL), fit(onset = onset))
  expect_refusal(fit(onset = 10, duration = 5), '"houses" can\'t be told')
  expect_refusal(fit_task(case$subjects, rep(list(case$events), 3)), "not 3")
  expect_refusal(
    fit_task(dual_regression(lab$run, lab$maps), case$events),
    "repetition time"
  )
  placeholder <- dual_regression(write_nifti(test_run(), tr = 1), rexp(120))
  expect_refusal(fit_task(placeholder, case$events), "placeholder")
})

test_that("tables that differ only in a factor's levels stay each run's own", {
  set.seed(4)
  case <- task_study(2)
  first <- second <- transform(case$events, trial_type = factor(trial_type))
  levels(second$trial_type) <- rev(levels(first$trial_type))
  swapped <- transform(case$events, trial_type = rev(trial_type))
  expect_identical(
    fit_task(case$subjects, list(first, second)),
    fit_task(case$subjects, list(case$events, swapped))
  )
})
