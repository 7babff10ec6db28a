test_that("statistics equal lm() and t.test()", {
  set.seed(1)
  data <- subject_table()
  y <- normals(24, 70) * 3 + 1e4
  pooled <- \(...) statistics(y, data = data, errors = "exchangeable", ...)
  fits <- apply(y, 2, \(v) lm(v ~ age + site + group, data))
  rows <- sapply(fits, \(fit) coef(summary(fit))["grouppatient", ])
  expect_equal(pooled(~ age + site + group), rows[3, ], tolerance = 1e-9)
  expect_equal(pooled(~ age + site + group, what = "estimate"), rows[1, ])
  expect_equal(
    pooled(~ age + site + group, test = "site"),
    sapply(fits, \(fit) drop1(fit, test = "F")["site", "F value"])
  )
  patient <- data$group == "patient"
  welch <- apply(y, 2, \(v) t.test(v[patient], v[!patient])$statistic)
  expect_equal(statistics(y, ~group, data = data), welch)
  expect_equal(statistics(y, ~group, data = data, alternative = "less"), welch)
  one <- apply(y - 1e4, 2, \(v) t.test(v)$statistic)
  expect_equal(statistics(y - 1e4, ~1), one)
  expect_equal(statistics(y - 1e4, ~1, errors = "exchangeable"), one)
})

test_that("robust t and F equal the sandwich package's HC2", {
  skip_if_not_installed("sandwich")
  set.seed(2)
  data <- subject_table(36)
  data$dose <- rep_len(c("a", "b", "c", "d"), 36)
  y <- normals(36, 9) * data$age
  fits <- apply(y, 2, \(v) lm(v ~ group + dose + age, data))
  hc2 <- lapply(fits, sandwich::vcovHC, "HC2")
  found <- statistics(y, ~ group + dose + age, c("age", "dose"), data)
  expect_equal(
    found[1, ],
    mapply(\(f, v) coef(f)[[6]] / sqrt(v[6, 6]), fits, hc2)
  )
  expect_equal(found[2, ], mapply(wald_f, fits, list(3:5), hc2))
})

test_that("main effects are at the mean, and averaged over factors", {
  set.seed(3)
  data <- subject_table(36)
  data$site <- factor(data$site, ordered = TRUE)
  y <- normals(36, 1)
  result <- group_test(
    y,
    ~ group * age + group * site,
    c("group", "age:group", "mean"),
    data,
    n_perm = 20
  )
  fit <- lm(y ~ group * age + group * site, data)
  cells <- expand.grid(group = unique(data$group), site = levels(data$site))
  means <- predict(fit, cbind(cells, age = mean(data$age)))
  expect_equal(
    spatial_maps(result, "estimate")[, 1],
    c(
      `patient - control` = unname(diff(tapply(means, cells$group, mean))),
      `group:age` = coef(fit)[["grouppatient:age"]],
      mean = mean(means)
    )
  )
})

test_that("weights give the same tests as the terms they spell", {
  set.seed(4)
  data <- subject_table()
  y <- normals(24, 5)
  found <- statistics(
    y,
    ~ age + site,
    data = data,
    list(
      full = c(0, 0, -1, 1),
      named = c(sitec = 1, siteb = -1),
      f = rbind(c(0, 0, 1, 0), c(0, 0, 1, -1), c(0, 0, 0, 1))
    )
  )
  data$site <- factor(data$site, c("b", "a", "c"))
  expected <- statistics(y, ~ age + site, c("sitec", "site"), data)
  expect_equal(found, expected[c(1, 1, 2), ])
  data$one <- as.numeric(data$group == "patient")
  data$other <- 1 - data$one
  expect_equal(
    statistics(y, ~ 0 + one + other, list(d = c(1, -1)), data),
    statistics(y, ~group, data = data)
  )
})

test_that("two sessions give the paired t, and Welch's t on differences", {
  set.seed(5)
  data <- expand.grid(subject = 1:12, session = c("a", "b"))
  data$group <- data$subject > 4
  y <- normals(24, 4) + 10 * data$subject
  change <- y[13:24, ] - y[1:12, ]
  welch <- \(x) apply(x, 2, \(v) t.test(v[5:12], v[1:4])$statistic)
  paired <- apply(change, 2, \(v) t.test(v)$statistic)
  rows <- sample(24)
  test <- \(...) statistics(y[rows, ], data = data[rows, ], ...)
  expect_equal(test(~session), paired)
  expect_equal(test(~session, what = "estimate"), colMeans(change))
  expect_equal(test(~session, errors = "exchangeable"), paired)
  expect_equal(test(~ subject + session), paired)
  expect_equal(test(~ group * session), welch(change))
  expect_equal(test(~ group * session, "group"), welch(y[13:24, ] + y[1:12, ]))
  expect_equal(
    statistics(y, ~session, data = data["session"], blocks = data$subject),
    paired
  )
})

test_that("more sessions, of unequal number, get subject intercepts", {
  set.seed(6)
  data <- expand.grid(session = c("a", "b", "c"), subject = 1:10)
  y <- normals(30, 3) + data$subject
  hotelling <- apply(y, 2, function(v) {
    d <- t(diff(matrix(v, 3)))
    10 * mahalanobis(colMeans(d), c(0, 0), cov(d)) / 2
  })
  expect_equal(statistics(y, ~session, data = data), hotelling)

  kept <- -c(2, 4, 5, 30)
  expect_note(
    found <- statistics(
      y[kept, ],
      ~session,
      data = data[kept, ],
      errors = "exchangeable"
    ),
    'Dropped "2 c"'
  )
  expect_equal(
    found,
    apply(y[kept, ], 2, function(v) {
      anova(lm(v ~ factor(subject) + session, data[kept, ]))[
        "session",
        "F value"
      ]
    })
  )
})

test_that("a few large blocks are sites", {
  set.seed(7)
  data <- subject_table()
  y <- normals(24, 3)
  for (errors in c("either", "exchangeable")) {
    expect_equal(
      statistics(y, ~group, data = data, blocks = "site", errors = errors),
      statistics(y, ~ site + group, data = data, errors = errors)
    )
  }
})

test_that("TFCE equals a stepped version, and mass a plain sum", {
  set.seed(8)
  mask <- array(runif(210) < 0.85, c(7, 6, 5))
  y <- smooth_noise(10, dim(mask))[, mask]
  t_map <- statistics(y, ~1)
  for (neighbours in c(6, 18, 26)) {
    touch <- touching(dim(mask), neighbours, which(mask))
    score <- \(...) {
      statistics(
        y,
        ~1,
        mask = mask,
        neighbours = neighbours,
        what = "score",
        ...
      )
    }
    tfce <- score()
    stepped <- \(map) stepped_tfce(map, extent_among(touch))
    expect_close(tfce, stepped(t_map) + stepped(-t_map), 1e-4)
    expect_equal(score(alternative = "less"), tfce * (t_map < 0))
    excess <- abs(t_map) - qt(0.9, 9)
    masses <- \(tail) cluster_sums(tail & excess > 0, touch, excess)
    expect_close(
      score(method = "cluster", cluster_p = 0.2),
      masses(t_map > 0) + masses(t_map < 0),
      1e-4
    )
  }
})

test_that("TFCE is exact for many voxels and for ties", {
  set.seed(9)
  y <- normals(8, 3000)[, c(1:3000, rep(1, 60))] +
    rep(c(0, 9), c(2900, 160) * 8)
  t_map <- statistics(y, ~1)
  expected <- stepped_tfce(t_map, extent_on_line)
  found <- statistics(
    y,
    ~1,
    mask = all_voxels(3060, 1, 1),
    alternative = "greater",
    what = "score"
  )
  expect_close(log1p(found), log1p(expected), 1e-3)
})

test_that("TFCE orders close heights beside a huge one", {
  set.seed(2)
  # Each column's t is its mean times the root of 7.
  means <- c(2 + stats::runif(800) / 500, 0, 3000)
  y <- outer(rep(c(-1, 1), 4), means, `+`)
  expected <- stepped_tfce(means * sqrt(7), extent_on_line)
  found <- statistics(y, ~1, mask = all_voxels(802, 1, 1), what = "score")
  expect_close(diff(found[1:800]), diff(expected[1:800]), 1e-3)
})

test_that("TFCE is exact on smooth, noisy and tied maps, for any neighbours", {
  set.seed(3)
  places <- as.matrix(expand.grid(1:7, 1:6, 1:5))
  inside <- array(stats::runif(210) < 0.9, c(7, 6, 5))
  places <- places[inside, ]
  distances <- as.matrix(stats::dist(places))
  noise <- normals(8, nrow(places))
  maps <- list(
    noise,
    noise %*% exp(-distances^2 / 4),
    noise[, sample(6, nrow(places), replace = TRUE)] + 0.5
  )
  for (y in maps) {
    t_map <- statistics(y, ~1)
    for (axes in 1:3) {
      touch <- distances^2 < axes + 0.5
      expected <- stepped_tfce(t_map, extent_among(touch))
      found <- statistics(
        y,
        ~1,
        mask = inside,
        neighbours = c(6, 18, 26)[axes],
        alternative = "greater",
        what = "score"
      )
      expect_close(log1p(found), log1p(expected), 1e-4)
    }
  }
})

test_that("t and F meet on one scale", {
  set.seed(10)
  data <- subject_table()
  test <- \(what) {
    statistics(y, ~ age + site, c("age", "site"), data, what = what)
  }
  y <- normals(24, 50)
  f <- test("statistic")[2, ]
  expect_close(test("score")[2, ], qt(pf(f, 2, 20) / 2 + 0.5, 20), 1e-3)
})
