simulated <- simulate_study(
  6,
  30,
  c(10, 10, 8),
  k = 2,
  dir = tempfile(),
  seed = 1
)
people <- data.frame(subject = 1:6, age = c(31, 22, 45, 27, 38, 60))
part <- function(runs, ...) {
  fmri_study(
    tidy(simulated)$path[runs],
    as_image(simulated),
    people,
    high_pass = 0.02,
    ...
  )
}

test_that("joined studies are the study of all their runs", {
  withr::local_options(neuroica.store_bytes = 0)
  whole <- part(1:6)
  joined <- c(part(1:2), part(3), part(4:6))
  gc()
  expect_identical(tidy(joined), tidy(whole))
  expect_identical(joined$participants, whole$participants)
  expect_identical(
    group_ica(joined, 2, seed = 1),
    group_ica(whole, 2, seed = 1)
  )
  expect_identical(
    as.matrix(unserialize(serialize(joined, NULL)), 5),
    as.matrix(whole, 5)
  )
  expect_identical(
    tidy(c(fmri_study(lab$subjects[1:2]), fmri_study(lab$run)))$subject,
    c("1", "2", "3")
  )
})

test_that("joined dual regressions are tested as one", {
  set.seed(1)
  maps <- normals(3, 40)
  runs <- lapply(rep(c(40, 25), each = 4), \(n) {
    autoregressive(n, 3, 0.6) %*% maps + normals(n, 40)
  })
  names(runs) <- letters[1:8]
  data <- data.frame(subject = names(runs), age = rnorm(8))
  dual <- \(own) {
    dual_regression(fmri_study(runs[own], participants = data, tr = 2), maps)
  }
  joined <- c(dual(1:4), dual(5:8))
  expect_equal(joined, dual(1:8))
  test <- \(x) group_test(x, ~age, n_perm = 30, seed = 1)$maps
  expect_equal(test(joined), test(dual(1:8)))
})

test_that("what can't be joined is named", {
  expect_refusal(c(part(1), part(2, fwhm = 4)), "fwhm \\(none against 4\\)")
  expect_refusal(c(part(1:2), part(2:3)), "sub-02.*same scan")
  expect_refusal(c(part(1), fmri_study(lab$run)), "grids")
  expect_refusal(c(part(1), 2), "must be a study")
  expect_refusal(
    c(fmri_study(list(a = lab$run)), fmri_study(lab$run)),
    "others have none"
  )
  maps <- simulated$truth$maps
  first <- dual_regression(part(1:2), maps)
  expect_refusal(
    c(first, dual_regression(part(3), maps[2:1, ])),
    "their networks"
  )
  expect_refusal(c(first, dual_regression(part(3, drop = 1), maps)), "drop")
  expect_refusal(c(first, dual_regression(part(3), maps, FALSE)), "normalize")
})

test_that("networks from other runs are told apart, and other cleaning warns", {
  networks <- group_ica(part(1:4), 2, seed = 1)
  text <- \(study) methods_section(dual_regression(study, networks))$paragraph
  expect_no_match(text(part(1:4)), "other data")
  expect_match(
    text(part(5:6)),
    "The study had 2 runs.*found in other data: 4 runs"
  )
  expect_warning(
    text(part(5:6, fwhm = 5)),
    "fwhm \\(none against 5\\)",
    class = "neuroica_warning"
  )
})
