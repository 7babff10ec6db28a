test_that("the pairing is the best of all, with signed correlations", {
  withr::local_seed(1)
  orders <- as.matrix(expand.grid(1:5, 1:5, 1:5))
  orders <- orders[apply(orders, 1, anyDuplicated) == 0, ]
  for (case in 1:10) {
    few <- normals(3, 12)
    many <- normals(5, 12)
    r <- cor(t(few), t(many))
    best <- unname(orders[
      which.max(apply(orders, 1, \(o) sum(abs(r[cbind(1:3, o)])))),
    ])
    expected <- data.frame(
      component = 1:3,
      reference = best,
      r = r[cbind(1:3, best)]
    )
    expect_equal(match_components(few, many), expected)
    expect_equal(match_components(t(few), t(many), "time_courses"), expected)
    reverse <- match_components(many, few)
    expect_identical(reverse$component, sort(best))
    expect_identical(reverse$reference, order(best))
  }
})

test_that("an ICA meets an image with its z maps, in any storage order", {
  study <- simulate_study(2, 30, k = 3, seed = 1)
  fit <- group_ica(study, 3, seed = 1)
  image <- as_image(fit, what = "z")
  RNifti::orientation(image) <- "RAS"
  expect_equal(match_components(fit, image)$r, rep(1, 3))
  expect_equal(match_components(fit, fit)$r, rep(1, 3))
})

test_that("references that allow no answer are refused", {
  fit <- fit_pca(lab$run, 2)
  expect_refusal(
    match_components(fit, lab$maps[c(1, 2, 1), ]),
    "1 and 3 are duplicates"
  )
  expect_refusal(
    match_components(fit, rbind(lab$maps, 1)),
    "component 3 is constant"
  )
  expect_refusal(match_components(rbind(lab$maps, 1), fit), "`x`, component 3")
  expect_refusal(match_components(fit, lab$maps[, -1]), "360 columns")
  expect_refusal(match_components(fit, 1:10, "time_courses"), "200 rows")
  expect_refusal(match_components(fit, c(NA, 2:200), "time_courses"), "row 1")
})
