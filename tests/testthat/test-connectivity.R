test_that("connectivity is the runs' weighted mean Fisher z", {
  set.seed(1)
  source <- mixture(90, 200)
  runs <- list(
    a = source$x[1:20, ],
    a = source$x[21:60, ],
    b = source$x[61:90, ]
  )
  subjects <- dual_regression(runs, source$maps)
  courses <- time_courses(subjects)
  z <- lapply(courses, \(x) atanh(cor(x) - diag(3)))
  full <- connectivity(subjects)
  expect_equal(unname(as.matrix(full, "a")), (19 * z[[1]] + 39 * z[[2]]) / 58)
  expect_equal(
    subset(tidy(full), subject == "b" & component == 1 & partner == 3)$fisher_z,
    z$b[1, 3]
  )

  residuals <- lm(courses$b[, 1:2] ~ courses$b[, 3])$residuals
  plain <- connectivity(subjects, "partial", ridge = 0)
  expect_equal(as.matrix(plain, "b")[1, 2], atanh(cor(residuals)[1, 2]))
  precision <- solve(cor(courses$b) + 0.1 * diag(3))
  expect_equal(
    as.matrix(connectivity(subjects, "partial"), "b")[3, 2],
    atanh(-precision[3, 2] / sqrt(precision[2, 2] * precision[3, 3]))
  )
  expect_output(print(full), "3 networks")
  expect_refusal(connectivity(runs), "must be a dual regression")
  expect_refusal(
    connectivity(dual_regression(runs, source$maps[1, ])),
    "at least 2"
  )
})

test_that("a planted connection is found", {
  set.seed(2)
  maps <- matrix(rexp(4 * 100), 4)
  data <- data.frame(group = rep(0:1, 10))
  runs <- lapply(data$group, function(linked) {
    courses <- normals(80, 4)
    courses[, 4] <- courses[, 4] + linked * courses[, 2]
    courses %*% maps + normals(80, 100)
  })
  edges <- connectivity(dual_regression(runs, maps))
  table <- tidy(group_test(edges, ~group, data = data, seed = 1))
  expect_identical(table[1:2], data.frame(component = 2L, feature = "with 4"))
  result <- group_test(edges, ~group, data = data, components = 2:4)
  expect_identical(
    colnames(spatial_maps(result)),
    c("2: with 3", "2: with 4", "3: with 4")
  )
})
