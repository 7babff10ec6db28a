write_series <- function(x, name = "a.tsv", sep = "\t", ...) {
  path <- scratch_path(name)
  options <- utils::modifyList(
    list(row.names = FALSE, quote = FALSE),
    list(...)
  )
  rlang::inject(utils::write.table(x, path, sep = sep, !!!options))
  path
}

with_first_line <- function(x, line, name, sep = "\t") {
  path <- write_series(x, name, sep, col.names = FALSE)
  writeLines(c(line, readLines(path)), path)
  path
}

series_of_file <- function(path) time_courses(parcellate(path))[[1]]

test_that("tables give the same series however they were saved", {
  set.seed(1)
  x <- round(region_series(30, 4), 5)
  named <- list(
    write_series(x),
    write_series(
      x,
      "a.csv",
      ",",
      quote = TRUE,
      row.names = TRUE,
      col.names = NA
    ),
    write_series(x, "a.CSV", ";", dec = ",", eol = "\r\n"),
    write_series(rbind(x, NA, NA), name = "a.csv", sep = ",", na = ""),
    write_series(cbind(time = 2.5 * 0:29, x)),
    with_first_line(cbind(0:29, x), ",roi1,roi2,roi3,roi4", "a.csv", ","),
    with_first_line(x, "# roi1 roi2 roi3 roi4", "a.txt", " "),
    with_first_line(x, "#roi1,roi2,roi3,roi4", "a.1D", ",")
  )
  for (path in named) {
    expect_identical(series_of_file(path), x)
  }
  labels <- c("2001", "2002", "2101", "9170")
  labelled <- list(
    with_first_line(x, paste0("#", labels, collapse = "\t"), "a_rois_aal.1D"),
    with_first_line(x, paste(labels, collapse = ","), "a.csv", ",")
  )
  for (path in labelled) {
    expect_identical(series_of_file(path), `colnames<-`(x, labels))
  }
  bare <- list(
    write_series(x, col.names = FALSE),
    write_series(unname(x), "a.csv", ",", row.names = TRUE, col.names = NA),
    with_first_line(cbind(0:29, x), ",0,1,2,3", "a.csv", ","),
    with_first_line(x, "# Mean series of run 1, after cleaning", "a.txt", " ")
  )
  for (path in bare) {
    expect_identical(unname(series_of_file(path)), unname(x))
  }
})

test_that("tables are joined by region and by ID, and cleaned as images are", {
  set.seed(2)
  series <- series_list(3, 40, 4)
  confounds <- replicate(3, normals(40, 2), FALSE)
  paths <- unlist(
    Map(
      \(x, id) write_series(x[, sample(4)], paste0(id, "_timeseries.tsv")),
      series,
      names(series)
    ),
    use.names = FALSE
  )
  study <- fmri_study(
    paths,
    participants = data.frame(participant_id = 3:1, age = c(30, 20, 10)),
    tr = 2,
    confounds = confounds,
    high_pass = 0.02
  )
  table <- tidy(connectivity(study))
  row <- subset(
    table,
    subject == "sub-03" &
      component %in% c("roi1", "roi4") &
      partner %in% c("roi1", "roi4")
  )
  clean <- plain_cleaning(series[[3]], cbind(confounds[[3]], cosines(40, 1:3)))
  expect_equal(row$fisher_z, atanh(cor(clean)[1, 4]), tolerance = 1e-5)
  expect_identical(row$age, 30)
  expect_output(print(study), "4 regions")
})

test_that("XCP-D's series are found, with their timing and missing regions", {
  set.seed(3)
  folder <- tempfile()
  series <- series_list(2, 37, 4)
  series[[2]][, 2] <- NA
  for (id in names(series)) {
    path <- \(end) file.path(folder, id, "func", paste0(id, "_task-rest_", end))
    for (seg in c("Gordon", "Glasser")) {
      stem <- paste0("space-fsLR_seg-", seg)
      write_tsv(series[[id]], path(paste0(stem, "_stat-mean_timeseries.tsv")))
      file.create(path(paste0(
        stem,
        "_den-91k_stat-mean_timeseries.ptseries.nii"
      )))
    }
    flags <- data.frame(framewise_displacement = +(1:40 %in% 5:7))
    write_tsv(flags, path("outliers.tsv"))
    file.create(path("space-fsLR_den-91k_desc-denoised_bold.dtseries.nii"))
    writeLines(
      '{"RepetitionTime": 0.8}',
      path("space-fsLR_den-91k_desc-denoised_bold.json")
    )
  }
  expect_match(find_runs(folder)$path, "dtseries")
  expect_match(
    find_runs(folder, seg = "Gordon", format = "ptseries")$path,
    "pts"
  )
  expect_refusal(find_runs(folder, format = "table"), "Glasser")
  study <- fmri_study(find_runs(folder, seg = "Gordon"))
  expect_equal(kept_times(study$timelines[[2]]), 0.8 * (0:39)[-(5:7)])
  expect_note(connectivity(study), "roi2 in sub-02")
  expect_refusal(
    connectivity(dir(folder, "timeseries.tsv", TRUE, TRUE, TRUE)),
    "same scan"
  )
})

test_that("CIFTI parcels are regions with their names", {
  skip_if_not_installed("xml2")
  path <- shared_data("formats", "cifti", "*.ptseries.nii")
  series <- time_courses(parcellate(fmri_study(path, rescale = FALSE)))[[1]]
  expect_identical(colnames(series), open_image(path, "")$grid$parcels)
  expect_close(series, read_image(path), 1e-6)
})

test_that("tables that do not match, or lie on their side, are refused", {
  set.seed(4)
  x <- region_series(50, 24, phi = 0.5)
  both <- \(other) connectivity(c(a = write_series(x), b = other))
  expect_refusal(
    both(write_series(x[, -7])),
    '23 columns, not 24.*lacks "roi7"'
  )
  renamed <- `colnames<-`(x, c("other", colnames(x)[-1]))
  expect_refusal(both(write_series(renamed)), 'alone has "other"')
  expect_refusal(
    connectivity(list(`colnames<-`(x, 1:24), `colnames<-`(x, c(1:23, 30)))),
    'alone has "30"'
  )
  expect_refusal(
    both(write_series(t(x), row.names = TRUE, col.names = FALSE)),
    "regions seem to be in rows"
  )
  expect_refusal(
    both(write_series(t(x), "a.csv", ",", row.names = TRUE, col.names = NA)),
    "regions seem to be in rows"
  )
  expect_refusal(connectivity(list(t(x), t(x))), "are regions")
  expect_refusal(connectivity(list(t(x), t(x[-1, ]))), "Rows must be volumes")
  baselines <- rep(runif(24, 500, 1500), each = 50)
  for (real in list(centre(x), centre(x) + 100, x + baselines)) {
    path <- write_series(t(real), col.names = FALSE)
    expect_refusal(connectivity(path), "24 rows .* are regions")
    expect_identical(connectivity(unname(real))$k, 24L)
    # Regressing the global signal out evens the volumes' means too.
    expect_identical(connectivity(unname(real - rowMeans(centre(real))))$k, 24L)
  }
  expect_refusal(both(write_series(replace(x, 60, NA))), "row 10, column 2")
  expect_refusal(both(write_series(replace(x, 60, "oops"))), "a.tsv.*roi2")
  expect_refusal(both(write_series(x[0, ])), "no series")
})
