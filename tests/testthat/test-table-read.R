table_file <- function(..., name = "table.tsv") {
  path <- scratch_path(name)
  writeLines(enc2utf8(c(...)), path, useBytes = TRUE)
  path
}

# One column, read beside another.
read_column <- function(cells, sep = "\t") {
  rows <- paste(c("id", seq_along(cells)), c("x", cells), sep = sep)
  read_table(table_file(rows))$x
}

test_that("a column's type is settled by its own cells", {
  table <- read_table(table_file(
    "id\tage\tn\tkeys\torder\tsex\tleft\tscanned\tcode",
    "01\t20.5\t1\t1,2\t3,4\tF\ttrue\t2020-01-31\t12345678901234567",
    "02\t\u22121e1\tn/a\t1,3\t4,3\tF\tFALSE\tn/a\t12345678901234568"
  ))
  expected <- data.frame(
    id = c("01", "02"),
    age = c(20.5, -10),
    n = c(1L, NA),
    keys = c("1,2", "1,3"),
    order = c("3,4", "4,3"),
    sex = "F",
    left = c(TRUE, FALSE),
    scanned = as.Date(c("2020-01-31", NA)),
    code = c("12345678901234567", "12345678901234568")
  )
  expect_identical(table, expected)
  expect_identical(read_column(c('"F"', '""', '"T"'), ","), c("F", NA, "T"))
  expect_identical(
    diff(as_numbers(
      read_column(c("2020-01-31T10:00:00", "2020-01-31T10:01:30")),
      "x"
    ))[1],
    90
  )
})

test_that("no cell of a TSV disturbs another column", {
  notes <- list(
    c('"Well', "I", 'never,"'),
    c('5" disk', '"', "it's"),
    c('"a\tb"', '"open', 'shut"'),
    c('"two\nlines"', "b", "c"),
    c("1,2,3,4", "1,2,3,4", "1,2,3,4"),
    c("a;b;c", "# d", "e\\")
  )
  for (note in notes) {
    for (order in list(1:3, c(2, 1, 3), c(1, 3, 2))) {
      columns <- list(c("a", 1:3 + 0.5), c("note", note), c("b", 4:6))[order]
      table <- read_table(table_file(do.call(paste, c(columns, sep = "\t"))))
      expect_identical(
        as.list(table[c("a", "b", "note")]),
        list(a = 1:3 + 0.5, b = 4:6, note = sub('^"(.+)"$', "\\1", note))
      )
    }
  }
  expect_identical(
    read_table(table_file("a\tb\tc", '"x\t1\ty"')),
    data.frame(a = '"x', b = 1L, c = 'y"')
  )
})

test_that("quoted cells and titles give the plain table", {
  expected <- data.frame(id = c("a", "b"), age = c(20.5, NA))
  files <- list(
    c('"id"\t"age"', '"a"\t"20.5"', '"b"\t"n/a"'),
    c("Study, wave 2", "id\tage", "a\t20.5", "\t", "b\t"),
    c("Study, wave 2;", "id;age", "a;20,5", "b;NaN"),
    c('"Study, wave 2",', "id,age", "a,20.5\u00a0", "b,null"),
    c("id age", "a 20.5", "b NA")
  )
  for (lines in files) {
    expect_identical(read_table(table_file(lines)), expected)
  }
})

test_that("numbers that could be read in two ways are refused when used", {
  refused <- function(cells, sep, value) {
    values <- read_column(cells, sep)
    expect_identical(values, gsub('"', "", cells))
    expect_refusal(as_variable(values, "volume"), paste0("volume.*", value))
    expect_refusal(as_numbers(values, "volume"), paste0("volume.*", value))
  }
  refused(c("990.25", "1,010"), "\t", "1,010")
  refused(c("1,2", "3"), "\t", "1,2")
  refused(c("990", '"1,010"'), ",", "1,010")
  refused(c("990", "1,010"), ";", "1,010")
  refused(c("990", "1.010"), ";", "1.010")
  refused(c("1.5", "2,5"), ";", "2,5")
  refused(c("1 010", "1 020"), "\t", "1 010")
  refused(c("10%", "20%"), "\t", "10%")
  refused(c("990", "1.010"), "\t", "1.010")
  expect_identical(read_column(c("2.125", "130")), c(2.125, 130))
  expect_identical(read_column(c("2.500", "10", "130")), c(2.5, 10, 130))
  expect_identical(read_column(c("9", "1,010", "2,5"), ";"), c(9, 1.01, 2.5))
  expect_identical(read_column(c("1,125", "2,250"), ";"), c(1.125, 2.25))
})

test_that("the spellings of a missing value never become a level", {
  gaps <- c("NA", "n/a", "N/A", "NaN", "nan", "#N/A", "null", "NULL", "", " ")
  cells <- c("none", "some", gaps)
  expected <- factor(c("none", "some", rep(NA, length(gaps))))
  expect_identical(as_variable(read_column(cells), "x"), expected)
  expect_identical(read_column(c("1.5", gaps)), c(1.5, rep(NA, length(gaps))))
  for (values in list(cells, factor(cells, cells))) {
    expect_identical(as_variable(values, "x"), expected)
    expect_identical(factor(as_table(data.frame(x = values), "")$x), expected)
  }
  expect_identical(as_numbers(c("n/a", "NaN"), "x"), c(NA_real_, NA))
})

test_that("a literal column keeps NA and numbers as labels", {
  cells <- c("NA", "null", "1.0", "n/a", "")
  events <- data.frame(onset = 1:5, TRIAL_TYPE = cells, other = cells)
  for (input in list(events, write_tsv(events, scratch_path("events.tsv")))) {
    for (literal in c("^trial.?type$", "^Trial\\SType$")) {
      table <- as_table(input, "", literal)
      expect_identical(table$TRIAL_TYPE, c(cells[1:3], NA, NA))
      expect_identical(is.na(table$other), cells != "1.0")
    }
  }
  expect_identical(
    as_labels(cells, "x"),
    factor(cells, c("1.0", "NA", "null"))
  )
  expect_refusal(as_labels(c("NA", "na"), "x"), "differ only in case")
})

test_that("levels and numbers do not depend on the locale or on options", {
  withr::local_options(OutDec = ",", scipen = -5)
  for (locale in c("C", "en_US.UTF-8", "tr_TR.UTF-8")) {
    suppressWarnings(withr::with_locale(
      c(LC_COLLATE = locale, LC_CTYPE = locale),
      {
        groups <- as_variable(c("Patient", "control", "Ill"), "x")
        numbers <- read_column(c("0.5", "100000"))
        twins <- rlang::catch_cnd(as_variable(c("ILL", "ill"), "x"), "error")
      }
    ))
    expect_identical(levels(groups), c("control", "Ill", "Patient"))
    expect_identical(numbers, c(0.5, 1e5))
    expect_match(conditionMessage(twins), "differ only in case")
  }
})
