test_that("a test's report opens with its finding, its sample and its table", {
  skip_on_cran()
  study <- moving_study()
  dual <- dual_regression(study, group_ica(study, 2, seed = 1))
  test <- group_test(dual, ~ age + group, n_perm = 100, seed = 1)
  text <- gsub("(<[^>]*>|\\n)+", "|", report_text(test))
  best <- tidy(test)[1, ]
  fd <- tapply(tidy(study)$mean_fd, study$participants$group, mean)
  expect_match(
    text,
    paste(
      "Test of patient - control in 2 networks",
      "In 12 subjects, patient - control was significant .FWE",
      sprintf("higher in patient than in control \\(t = %.3g", best$statistic),
      "control.patient.All.Subjects.6.6.12",
      "age, mean \\(SD\\).6 \\(3.74\\).7",
      sprintf("displacement.*%.3g.*%.3g", fd[1], fd[2]),
      "Results.Cluster.Network.FWE-corrected p.t.Estimate.95% interval",
      sep = ".*"
    )
  )

  # A circular test is not one that found nothing.
  both <- headline(group_test(
    dual,
    ~age,
    c("mean", "age"),
    n_perm = 50,
    seed = 1
  ))
  expect_match(both$finding, "nothing was significant for age:")
  expect_match(both$warnings, "no p for the mean")

  # Codes are groups too, and a sign follows the order of the levels.
  set.seed(1)
  people <- data.frame(arm = factor(rep(c("b", "a"), 3:4), c("b", "a")))
  people$code <- as.integer(people$arm)
  values <- normals(7, 2) + 50 * (people$arm == "b")
  plain <- \(formula, rows = 1:7) {
    group_test(
      values[rows, ],
      formula,
      data = people[rows, , drop = FALSE],
      errors = "exchangeable"
    )
  }
  expect_match(headline(plain(~arm))$finding, "lower in a than in b")
  expect_match(report_text(plain(~code)), "code = 1.*code = 2.*>3<.*>4<.*>7<")
  few <- headline(plain(~arm, 1:6))
  expect_match(few$finding, "nothing was significant")
  expect_match(few$warnings, "only 20 permutations")
})

test_that("the methods say how k was chosen, and name each kind of shuffle", {
  study <- simulate_study(12, 40, c(14, 16, 12), k = 2, seed = 1)
  text <- \(x) methods_section(x)$paragraph
  expect_match(text(group_ica(study, 2, seed = 1)), "set by the analyst")
  expect_match(text(group_ica(study, seed = 1)), "estimated from the data")
  set.seed(1)
  both <- group_test(
    normals(24, 3),
    ~ age * group,
    c("mean", "group"),
    subject_table(),
    n_perm = 200
  )
  expect_match(
    text(both),
    paste(
      "age, group and the interaction of age and group as predictors",
      "200 shuffles of .*: permutations for contrasts that allow them, and",
      "came from 200 mirror flips",
      sep = ".*"
    )
  )
})

test_that("a damaged labels file, or another fit, is refused", {
  study <- simulate_study(4, 40, c(14, 16, 12), k = 2, seed = 1)
  fit <- group_ica(study, 2, seed = 1)
  labelled <- function(...) {
    path <- tempfile()
    writeLines(paste0(...), path)
    label_components(fit, path)
  }
  start <- '{"neuroica_labels": 1, "components": [{"component": '
  expect_identical(
    tidy(labelled(start, '2, "name": "A", "is_noise": true}]}'))$name,
    c(NA, "A")
  )
  expect_refusal(labelled(start), "not valid JSON")
  expect_refusal(labelled(start, '1, "is_noise": "no"}]}'), "true or false")
  expect_refusal(labelled(start, '3, "is_noise": true}]}'), "another fit")
  expect_refusal(labelled('{"neuroica_labels": 2}'), "update the package")
  expect_refusal(
    write_report(dual_regression(study, fit), "a.html", networks = fit[1]),
    "not the fit"
  )
})

test_that("the methods are the settings that were used", {
  skip_on_cran()
  study <- moving_study()
  fit <- group_ica(study, 2, contrast = "exp", restarts = 4, seed = 123)
  dual <- dual_regression(study, fit)
  test <- group_test(
    dual,
    ~ age + group,
    method = "cluster",
    errors = "exchangeable",
    n_perm = 150,
    seed = 456
  )
  text <- report_text(test)
  wanted <- c(
    "12 runs of 12 subjects, with 39 volumes",
    "above 0.5 mm",
    "below 0.01 Hz",
    "exp contrast",
    "best of 4 random starts",
    "dual regression \\(Nickerson",
    "age and group as predictors",
    "pooled variance",
    "from 150 permutations",
    "Bullmore ET",
    ">123<",
    ">456<",
    "patient - control",
    "sub-12"
  )
  for (phrase in wanted) {
    expect_match(text, phrase)
  }
  expect_no_match(text, "smoothed|threshold-free|MacKinnon|sign flips")
  expect_length(gregexpr('class="card"', text)[[1]], 2)

  expect_match(report_text(fit), "stability")
  expect_match(report_text(fit[2]), "went on with component 2")
  edges <- report_text(connectivity(dual), networks = fit)
  expect_match(edges, 'id="viewer".*class="card"')
  expect_match(report_text(guided_ica(study, fit)), "Du Y")
  expect_match(report_text(connectivity(dual, "partial")), "ridge of 0.1")
  expect_match(report_text(choose_k(lab$run, "white", 7)), "against 7 shuffles")
  expect_match(report_text(group_test(dual, ~1)), "the test is circular")
})

test_that("a copied template takes new chunks, and a failure spoils nothing", {
  skip_on_cran()
  study <- fmri_study(lab$run)
  template <- tempfile(fileext = ".Rmd")
  file.copy(system.file("report", "report.Rmd", package = "neuroica"), template)
  cat(
    "\n## Mine\n\nVoxels: `r glance(x)$voxels`\n\n```{r}\nplot(1:3)\n```\n",
    file = template,
    append = TRUE
  )
  text <- report_text(study, template = template)
  expect_match(text, "<nav[^\n]*Methods[^\n]*>Mine</a>.*Voxels: 360")
  expect_match(text, 'src="data:image/png;')

  path <- scratch_path("report.html")
  writeLines("earlier", path)
  expect_refusal(write_report(study, path), "already exists")
  cat("```{r}\nstop('broken')\n```\n", file = template, append = TRUE)
  expect_error(
    suppressMessages(write_report(
      study,
      path,
      template = template,
      overwrite = TRUE
    )),
    "broken"
  )
  expect_identical(readLines(path), "earlier")
  expect_identical(
    dir(dirname(path), all.files = TRUE, no.. = TRUE),
    "report.html"
  )
  expect_refusal(write_report(study, "report.pdf"), "end in .html")
  expect_refusal(write_report(lab$run, path), "a study or a result")
})

test_that("in knitr a result is a table, and a report changes no setting", {
  skip_on_cran()
  result <- hostile_test()
  path <- tempfile(fileext = ".html")
  source <- c(
    "```{r}\nknitr::opts_chunk$set(comment = '>>')\n```",
    "```{r}\nwrite_report(fmri_study(lab$run), path)\n```",
    "```{r, echo = FALSE}\nresult\n```"
  )
  markdown <- knitr::knit(text = source, quiet = TRUE, envir = environment())
  expect_match(markdown, ">> <Group test>")
  html <- litedown::mark(text = markdown)
  expect_match(html, "<td[^>]*>&lt;script&gt;alert\\(1\\)|<td[^>]*>`r stop")
  expect_no_match(html, "<script|<img")
  expect_match(readLines(path), "<h1", all = FALSE)
})
