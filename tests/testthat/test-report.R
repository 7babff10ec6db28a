hostile <- c(
  "<script>alert(1)</script>",
  "`r stop('ran')`",
  "![x](absent.png) $body$ $x^2$",
  "\"><img src=absent.png onerror=alert(1)>",
  "a|b *c* {#d onclick=e} \u00e9\\"
)

hostile_test <- function() {
  study <- moving_study(c(hostile, 1:7), hostile[1:2])
  maps <- spatial_maps(group_ica(study, 2, seed = 1))
  rownames(maps) <- hostile[4:5]
  group_test(dual_regression(study, maps), ~group, n_perm = 100, seed = 1)
}

# Opens a page in Chromium. A policy blocks, and so records, all that is not
# within the page, and every script but the probe.
browse <- function(path) {
  browser <- Filter(nzchar, Sys.which(c("chromium", "chromium-browser")))
  skip_if(length(browser) == 0, "Chromium is not installed")
  probe <- paste(readLines(test_path("probe.html")), collapse = "\n")
  page <- readLines(path, encoding = "UTF-8")
  probed <- tempfile(fileext = ".html")
  writeLines(
    append(page, probe, match("<head>", page)),
    probed,
    useBytes = TRUE
  )
  flags <- c(
    "headless",
    "disable-gpu",
    "disable-quic",
    "no-first-run",
    "disable-background-networking",
    "disable-component-update",
    "disable-sync",
    "virtual-time-budget=2000",
    "dump-dom",
    paste0("user-data-dir=", tempfile()),
    if (Sys.info()[["effective_user"]] == "root") "no-sandbox"
  )
  dom <- system2(
    browser[1],
    shQuote(c(paste0("--", flags), probed)),
    TRUE,
    FALSE,
    timeout = 120
  )
  found <- regmatches(dom, regexpr('(?<=data-found=")[^"]+', dom, perl = TRUE))
  jsonlite::fromJSON(`Encoding<-`(utils::URLdecode(found), "UTF-8"))
}

test_that("a browser shows figures and labels, and runs and fetches nothing", {
  skip_on_cran()
  path <- write_report(
    hostile_test(),
    tempfile(fileext = ".html"),
    title = hostile[1]
  )
  page <- browse(path)
  # Clusters, null, two networks, one of them with a cluster, mask and motion.
  expect_gte(length(page$widths), 7)
  expect_true(all(page$widths > 300))
  expect_length(page$faults, 0)
  expect_identical(page$title, hostile[1])
  for (label in hostile) {
    expect_match(page$text, label, fixed = TRUE)
  }

  # The probe does see what it is looking for.
  cat('<img src="absent.png"><script>1</script>\n', file = path, append = TRUE)
  expect_contains(browse(path)$faults, c("img-src", "script-src-elem"))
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
    "~age \\+ group",
    "pooled variance",
    "by 150 permutations",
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
    "\nVoxels: `r glance(x)$voxels`\n\n```{r}\nplot(1:3)\n```\n",
    file = template,
    append = TRUE
  )
  text <- report_text(study, template = template)
  expect_match(text, "Voxels: 360")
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
