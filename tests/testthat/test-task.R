task_study <- function(n = 8, noise = 0.3) {
  events <- data.frame(
    onset = seq(7.3, 360, by = 31),
    duration = c(9, 4),
    trial_type = c("faces", "houses")
  )
  design <- task_regressors(events, 2 * 0:199)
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

  expect_identical(glance(task)$shift, 0)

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
  expect_refusal(fit(duration = c(1, -1)), "Row 2")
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

# Generalised least squares with whole matrices, for the last `n` columns.
plain_gls <- function(y, design, volumes, rho, n) {
  root <- t(chol(rho^abs(outer(volumes, volumes, `-`))))
  fit <- lm(forwardsolve(root, y) ~ 0 + forwardsolve(root, design))
  own <- ncol(design) - n + seq_len(n)
  list(
    estimates = unname(coef(fit)[own]),
    covariance = unname(vcov(fit)[own, own]),
    deviance = df.residual(fit) *
      log(deviance(fit)) +
      2 * sum(log(diag(root)), log(abs(diag(qr.R(fit$qr)))))
  )
}

test_that("estimates and errors equal a plain fit's, after any cleaning", {
  set.seed(5)
  events <- task_study(1)$events
  regressors <- task_regressors(events, 2 * 0:199)
  kept <- setdiff(1:200, c(1, 17, 50:53, 120))
  series <- series_list(1, 200, 3, phi = c(-0.2, 0.4, 0.8))
  series[[1]] <- series[[1]] + c(regressors %*% c(0.4, 0.1))
  grid <- c(seq(-0.4, 0.9, 0.05), 0.93, 0.96, 0.98)
  for (low_pass in list(NULL, 0.1)) {
    study <- censored_study(
      series,
      \(i) setdiff(1:200, kept),
      2,
      high_pass = 0.008,
      low_pass = low_pass
    )
    confounds <- study$timelines[[1]]$confounds
    orders <- c(1:6, if (!is.null(low_pass)) 81:199)
    design <- cbind(
      1,
      confounds,
      cosines(200, orders)[kept, ],
      regressors[kept, ]
    )
    for (set in engine_info()$available) {
      withr::local_options(neuroica.instruction_set = set)
      task <- fit_task(
        parcellate(study),
        events,
        contrasts = c(more = "2 * faces - houses")
      )
      voxels <- fit_task(
        study,
        events,
        contrasts = c(more = "2 * faces - houses")
      )
      table <- tidy(task)
      expect_close(
        c(spatial_maps(voxels, contrast = unique(table$condition))),
        table$statistic,
        1e-3
      )
    }
    for (j in 1:3) {
      # The series as they were, since the model holds what cleaning removed.
      y <- series[[1]][kept, j]
      fits <- lapply(
        grid,
        plain_gls,
        y = y,
        design = design,
        volumes = kept,
        n = 2
      )
      best <- which.min(vapply(fits, \(fit) fit$deviance, 0))
      expect_equal(task$autocorrelation[1, j], grid[best])
      weights <- rbind(diag(2), c(2, -1))
      own <- table[3 * j - 2:0, ]
      expect_close(own$estimate, weights %*% fits[[best]]$estimates, 1e-4)
      expect_close(
        own$std.error^2,
        diag(weights %*% fits[[best]]$covariance %*% t(weights)),
        1e-4
      )
      left <- \(x) sum(qr.resid(qr(x), y)^2)
      expect_equal(
        own$r.squared[1],
        1 - left(design) / left(design[, seq_len(ncol(design) - 2)]),
        tolerance = 1e-4
      )
      expect_true(all(own$df <= length(kept) - ncol(design)))
    }
  }
  expect_identical(own$contrast, c(NA, NA, "more"))
})

test_that("a subject's runs add up, in any order and with any conditions", {
  set.seed(6)
  events <- task_study(1)$events
  tables <- list(events, events, events[events$trial_type == "faces", ])
  series <- series_list(3, 200, 2, phi = 0.3)
  fit <- function(ids) {
    regions <- parcellate(fmri_study(stats::setNames(series, ids), tr = 2))
    fit_task(regions, tables, contrasts = "faces - houses")
  }
  apart <- fit(c("a", "b", "c"))
  joined <- fit(c("a", "b", "a"))
  expect_identical(joined$autocorrelation, apart$autocorrelation)
  expect_identical(is.na(apart$estimates[3, 1, ]), c(FALSE, TRUE, TRUE))
  expect_equal(joined$estimates[1, , 2], apart$estimates[1, , 2])
  expect_equal(
    joined$estimates[,, 3],
    joined$estimates[,, 1] - joined$estimates[,, 2]
  )
  share <- (joined$estimates[1, 1, 1] - apart$estimates[3, 1, 1]) /
    (apart$estimates[1, 1, 1] - apart$estimates[3, 1, 1])
  expect_equal(share, 0.5, tolerance = 0.1)
  expect_equal(
    joined$errors[1, , 1]^2,
    share^2 * apart$errors[1, , 1]^2 + (1 - share)^2 * apart$errors[3, , 1]^2
  )
})

test_that("a derivative takes up a response that comes early", {
  set.seed(7)
  events <- events_at(0)
  run <- cbind(task_regressors(events_at(-1), 2 * 0:79), 0) +
    0.01 * normals(80, 2)
  fit <- \(...) tidy(fit_task(parcellate(run), events, tr = 2, ...))[1, ]
  expect_lt(fit()$r.squared, 0.93)
  expect_gt(fit(derivative = TRUE)$r.squared, 0.99)
  expect_equal(fit(derivative = TRUE)$estimate, 1, tolerance = 0.08)
  slopes <- (task_regressors(events_at(-0.05), 0:99) -
    task_regressors(events_at(0.05), 0:99)) /
    0.1
  events <- transform(events, modulation = 1, condition = 1L)
  expect_close(cpp_event_regressors(events, 1, 0:99, TRUE), slopes, 0.01)
  events$duration <- 0
  brief <- \(shift, ...) {
    cpp_event_regressors(events, 1, 0.5 + 0:99 + shift, ...)
  }
  expect_close(
    brief(0, TRUE),
    (brief(1e-4, FALSE) - brief(0, FALSE)) / 1e-4,
    1e-3
  )
})

test_that("null series are significant as often as their p says", {
  set.seed(8)
  study <- censored_study(
    series_list(2, 200, 2000, 0, 0.5),
    \(i) sample(200, 20),
    high_pass = 0.008
  )
  p <- tidy(fit_task(parcellate(study), task_study(1)$events))$p.value
  expect_equal(mean(p <= 0.05), 0.05, tolerance = 0.2)
})

test_that("a shift of the events is found, told and can be undone", {
  set.seed(9)
  case <- task_study(3, noise = 1)
  for (late in c(-6, 3.5)) {
    events <- transform(case$events, onset = onset + late)
    expect_warning(
      task <- fit_task(case$subjects, events),
      paste("shifted", abs(late), "s", if (late > 0) "earlier" else "later"),
      class = "neuroica_warning"
    )
    expect_identical(glance(task)$shift, -late)
    expect_equal(
      tidy(fit_task(case$subjects, events, shift = -late)),
      tidy(fit_task(case$subjects, case$events))
    )
  }
  expect_output(print(task), "timing may be off")
  expect_match(report_text(task), "timing may be off")
  for (type in c("estimate", "model", "timing")) {
    expect_draws(task, type = type)
  }
  expect_no_warning(fit_task(
    case$subjects,
    transform(case$events, onset = onset + 1.5)
  ))
  noise <- parcellate(series_list(3, 200, 30, phi = 0.6))
  expect_identical(glance(fit_task(noise, case$events, tr = 2))$shift, NA_real_)
  # Half a period away, the response fits as well with the other sign.
  blocks <- data.frame(onset = seq(0, 400, 20), duration = 10)
  run <- normals(200, 2) + 0.3 * plain_regressor(blocks$onset, 10, 2 * 0:199)
  expect_lte(abs(glance(fit_task(parcellate(run), blocks, tr = 2))$shift), 1)
})

test_that("contrasts are read with the conditions' own names", {
  names <- c("go", "go-left", "no go", "2back", "1", "2", "a+b")
  weights <- \(text) unname(text_weights(text, names))
  expect_identical(weights("go-left-go"), c(-1, 1, 0, 0, 0, 0, 0))
  expect_identical(
    weights("no go - (go + 2back) / 2"),
    c(-0.5, 0, 1, -0.5, 0, 0, 0)
  )
  expect_identical(weights("2 - 1"), c(0, 0, 0, 0, -1, 1, 0))
  expect_identical(weights("-2 * `2` + .5*a+b"), c(0, 0, 0, 0, 0, -2, 0.5))
  for (text in c(
    "",
    "go -",
    "stop",
    "go * go",
    "go + 3",
    "go / 0",
    "go go",
    "3 (go)",
    "q()",
    "()"
  )) {
    expect_null(weights(text))
  }
  case <- task_study(1)
  fit <- \(contrasts) {
    fit_task(case$subjects, case$events, contrasts = contrasts)
  }
  expect_refusal(fit("face - houses"), 'no weighted sum.*"faces"')
  expect_refusal(fit("faces - faces"), "no weighted sum")
  expect_refusal(fit(c(1, -1)), "must be texts")
  expect_refusal(fit(c(faces = "faces - houses")), "name of its own")
  expect_identical(tidy(fit("faces")), tidy(fit(NULL)))
})

test_that("group_test() takes the same names, and any factor's levels", {
  set.seed(10)
  case <- task_study()
  task <- fit_task(
    case$subjects,
    case$events,
    contrasts = c(more = "faces - houses")
  )
  plain <- fit_task(case$subjects, case$events)
  expected <- apply(task$estimates[,, 3], 2, \(x) t.test(x)$statistic)
  t_of <- \(...) c(statistics(...))
  expect_equal(t_of(task, ~1), expected)
  expect_equal(t_of(plain, ~1, test = "faces - houses"), expected)
  expect_equal(t_of(plain, ~1, contrast = "houses - faces"), -expected)
  expect_equal(t_of(plain, ~condition, test = "faces - houses"), expected)
  expect_equal(t_of(task, ~condition, test = "more"), expected)
  expect_equal(
    t_of(plain, ~trial_type, test = list(a = c(faces = 1, houses = -1))),
    expected
  )
  expect_equal(
    t_of(plain, ~condition, test = list(a = c(conditionhouses = -1))),
    expected
  )
  expect_refusal(
    group_test(plain, ~condition, test = "cats - faces"),
    'levels "faces"'
  )
  expect_refusal(group_test(normals(8, 2), ~1, contrast = "a"), "fit_task")

  data <- data.frame(
    site = c("x", "y", "z"),
    sex = rep(c("f", "m"), c(5, 7)),
    age = rnorm(12)
  )
  y <- normals(12, 1)
  expect_identical(
    group_test(
      y,
      ~site,
      c("y", "y - x", more = "z - x"),
      data
    )$contrasts$contrast,
    c("mean of y", "y - x", "more")
  )
  b <- coef(lm(y ~ 0 + site + sex + scale(age), data))
  for (formula in c(
    ~ site + sex + age,
    ~ 0 + site + sex + age,
    ~ 0 + sex + site + age
  )) {
    estimate <- \(test) c(statistics(y, formula, test, data, what = "estimate"))
    expect_equal(estimate("x - (y + z) / 2"), b[[1]] - mean(b[2:3]))
    expect_equal(estimate(c(alone = "y")), b[[2]] + b[[4]] / 2)
  }
})

test_that("a participants' column named condition stays theirs", {
  set.seed(11)
  case <- task_study()
  arms <- data.frame(subject = subject_ids(8), condition = c("drug", "placebo"))
  plain <- fit_task(case$subjects, case$events)
  task <- replace(plain, "participants", list(arms["condition"]))
  expect_note(result <- group_test(task, ~condition, seed = 1), "trial_type")
  expect_identical(result$contrasts$contrast, "placebo - drug")
  expect_identical(
    group_test(plain, ~condition, data = arms, seed = 1)$maps,
    result$maps
  )
  expect_identical(
    group_test(task, ~ condition * trial_type)$contrasts$contrast,
    "condition:trial_type"
  )
  expect_identical(
    tidy(task)$participant_condition[c(1, 5)],
    c("drug", "placebo")
  )
})

test_that("a filter that another program applied is allowed for", {
  set.seed(12)
  events <- task_study(1)$events
  spectra <- mvfft(normals(300, 1500)) * (pmin(0:299, 300:1) < 50)
  run <- Re(mvfft(spectra, TRUE))[50 + 1:200, ]
  colnames(run) <- paste0("roi", 1:1500)
  expect_note(series <- fit_task(parcellate(run), events, tr = 2), "above 0.08")
  expect_equal(mean(tidy(series)$p.value <= 0.05), 0.05, tolerance = 0.3)
  expect_lt(
    mean(spatial_maps(fit_task(run, events, tr = 2), "p") <= 0.05),
    0.065
  )
  censored <- censored_study(list(a = run), \(i) sample(200, 25), 6)
  expect_lt(mean(spatial_maps(fit_task(censored, events), "p") <= 0.05), 0.07)
  slow <- parcellate(region_series(200, 3, phi = 0.95))
  expect_identical(fit_task(slow, events, tr = 2)$timelines, slow$timelines)
})
