p_maps <- function(result) {
  rbind(
    c(t(spatial_maps(result, "p"))),
    c(t(spatial_maps(result, "p_uncorrected")))
  )
}

plain_p_maps <- function(scores) {
  rbind(
    plain_p(scores),
    rowMeans(t(scores) >= scores[1, ] - 1e-9),
    deparse.level = 0
  )
}

test_that("exhaustive tests equal Freedman and Lane's, done plainly", {
  set.seed(1)
  data <- data.frame(age = c(1, 5, 2, 8, 3, 4), group = rep(0:1, each = 3))
  y <- normals(6, 75) + data$group
  design <- cbind(1, data$age, data$group)
  residuals <- lm.fit(design[, 1:2], y)$residuals
  permuted <- \(f) t(apply(all_orders(6), 1, \(i) f(residuals[i, ], design)))
  flipped <- t(apply(all_flips(6), 1, \(s) hc2_t(residuals * s, design)))
  tails <- list(two.sided = abs, greater = identity, less = `-`)
  for (set in engine_info()$available) {
    withr::local_options(neuroica.instruction_set = set)
    for (tail in names(tails)) {
      found <- \(errors) {
        p_maps(group_test(
          y,
          ~ age + group,
          data = data,
          errors = errors,
          alternative = tail
        ))
      }
      expected <- \(statistics) plain_p_maps(tails[[tail]](statistics))
      expect_equal(found("exchangeable"), expected(permuted(pooled_t)))
      expect_equal(found("symmetric"), expected(flipped))
      # The default's first null permutes the robust t, and keeps tails apart.
      result <- group_test(y, ~ age + group, data = data, alternative = tail)
      robust <- permuted(hc2_t)
      sides <- if (tail == "two.sided") c(identity, `-`) else tails[tail]
      for (i in seq_along(sides)) {
        expect_close(
          sort(result$nulls[[1]]$maxima[, i]),
          sort(apply(sides[[i]](robust), 1, max)),
          1e-3
        )
      }
    }
  }
})

test_that("the family spans contrasts, and F is shuffled as t is", {
  set.seed(2)
  data <- data.frame(site = rep(c("a", "b", "c"), each = 3))
  y <- normals(9, 20)
  for (set in engine_info()$available) {
    withr::local_options(neuroica.instruction_set = set)
    both <- apply(all_flips(9), 1, function(signs) {
      sapply(list(c("b", "c"), c("c", "b")), function(levels) {
        design <- cbind(1, outer(data$site, rev(levels), `==`))
        abs(hc2_t(lm.fit(design[, 1:2], y)$residuals * signs, design))
      })
    })
    result <- group_test(
      y,
      ~site,
      c("siteb", "sitec"),
      data,
      errors = "symmetric"
    )
    expect_equal(p_maps(result), plain_p_maps(t(both)))

    wald <- apply(all_flips(9), 1, function(signs) {
      flipped <- centre(y) * signs
      means <- rowsum(flipped, data$site) / 3
      weights <- 6 / (rowsum(flipped^2, data$site) - 3 * means^2)
      colSums(weights * means^2) - colSums(weights * means)^2 / colSums(weights)
    })
    result <- group_test(y, ~site, data = data, errors = "symmetric")
    expect_equal(p_maps(result), plain_p_maps(t(wald)), ignore_attr = TRUE)
  }
})

test_that("rows of one kind are not swapped, and ties count", {
  set.seed(3)
  data <- data.frame(group = rep(0:1, 4))
  y <- cbind(normals(8, 3), 1000 * data$group + rnorm(8))
  result <- group_test(y, ~group, data = data, errors = "exchangeable")
  expect_identical(
    glance(result)[c("n_perm", "exhaustive")],
    data.frame(n_perm = 70, exhaustive = TRUE)
  )
  splits <- combn(8, 4)
  splits <- splits[, order(colSums(splits %% 2))]
  t_maps <- apply(splits, 2, \(i) pooled_t(y, cbind(1, 1:8 %in% i)))
  expect_equal(p_maps(result)[, 1:3], plain_p_maps(abs(t(t_maps)))[, 1:3])
  expect_equal(p_maps(result)[, 4], c(2, 2) / 70)
})

test_that("sessions are permuted within subjects, which are flipped whole", {
  set.seed(4)
  data <- expand.grid(session = 1:3, subject = 1:4)
  data$time <- data$session
  y <- normals(12, 6) + data$subject
  design <- cbind(outer(data$subject, 1:4, `==`), data$time)
  orders <- all_orders(3)
  within <- apply(expand.grid(rep(list(1:6), 4)), 1, function(choice) {
    pooled_t(y[c(t(orders[choice, ] + 3 * 0:3)), ], design)
  })
  result <- group_test(y, ~time, data = data, errors = "exchangeable")
  expect_equal(p_maps(result), plain_p_maps(abs(t(within))))

  slopes <- y[data$time == 3, ] - y[data$time == 1, ]
  whole <- apply(all_flips(4), 1, \(s) pooled_t(slopes * s, matrix(1, 4)))
  expect_note(
    result <- group_test(y, ~time, data = data, errors = "symmetric"),
    "can't reach a p of 0.05.*0.125"
  )
  expect_equal(p_maps(result), plain_p_maps(abs(t(whole))))
})

test_that("subjects are permuted only with those that have as many rows", {
  set.seed(5)
  data <- data.frame(subject = rep(1:8, rep(1:2, each = 4)))
  data$group <- data$subject %% 2
  test <- \(...) group_test(normals(12, 2), ~group, data = data, ...)
  expect_identical(glance(test(errors = "exchangeable"))$n_perm, 36)
  data$group <- data$subject > 4
  expect_refusal(test(errors = "exchangeable"), "only blocks of one size")
  expect_identical(glance(test())$n_perm, 256)

  # All the patients but one came twice, and no control did.
  data <- data.frame(subject = c(1:30, 17:30))
  data$group <- data$subject > 15
  y <- normals(44, 20) + 3 * data$group
  expect_true(all(spatial_maps(group_test(y, ~group, data = data), "p") < 0.01))
})

test_that("a null's maximum is that of all maps' full scores", {
  study <- simulate_study(6, 20, c(9, 9, 8), k = 3, seed = 1)
  subjects <- dual_regression(study, study$truth$maps)
  data <- data.frame(subject = 1:6, group = rep(0:1, 3))
  mask <- as_image(study)
  splits <- combn(6, 3)
  splits <- splits[, order(colSums(splits %% 2))]
  for (method in c("tfce", "cluster")) {
    test <- \(x, ...) {
      group_test(
        x,
        ~group,
        errors = "exchangeable",
        method = method,
        cluster_p = 0.05,
        ...
      )
    }
    scores <- apply(splits, 2, function(patients) {
      sapply(1:3, function(i) {
        y <- unname(spatial_maps(subjects, component = i))
        groups <- data.frame(group = 1:6 %in% patients)
        spatial_maps(test(y, data = groups, mask = mask), "score")
      })
    })
    result <- test(subjects, data = data)
    expect_close(
      sort(result$nulls[[1]]$maxima),
      sort(apply(scores, 2, max)),
      1e-3
    )
    expect_gt(mean(p_maps(result)[1, ] == plain_p(t(scores))), 0.995)
  }
})

test_that("a pilot leaves each p up to 0.2 as the full computation's", {
  study <- simulate_study(14, 20, c(9, 9, 8), k = 2, effect = 0.6, seed = 1)
  subjects <- dual_regression(study, study$truth$maps)
  test <- \() group_test(subjects, ~group, n_perm = 1000, seed = 1)$maps
  full <- with_mocked_bindings(test(), pilot_numbers = \(...) integer())
  quick <- test()
  small <- full$p <= 0.2
  expect_gt(length(unique(full$p[small])), 3)
  expect_identical(quick$p <= 0.2, small)
  expect_identical(quick$p[small], full$p[small])
  expect_lt(max(abs(quick$p - full$p)), 0.1)
  expect_identical(quick$p_uncorrected, full$p_uncorrected)

  too_high <- \(maxima) apply(maxima, 2, max)
  expect_identical(with_mocked_bindings(test(), pilot_floors = too_high), full)
})

test_that("floors keep small p exact for any parts, and seldom fail", {
  withr::local_seed(1)
  kept <- vapply(
    1:60,
    function(case) {
      n_parts <- sample(c(1, 2, 4, 8), 1)
      shared <- stats::runif(1) * 2 * stats::rnorm(1000)
      maxima <- exp(normals(1000, n_parts) + shared)
      pilot <- maxima[2:201, , drop = FALSE]
      floors <- pilot_floors(pilot)
      rest <- pmax(maxima[-(1:201), , drop = FALSE], rep(floors, each = 799))
      filled <- filled_maxima(rest, pilot, floors)
      if (!is.null(filled)) {
        p <- \(all) min_p(min_p_steps(all), c(maxima), c(col(maxima)))
        full <- p(maxima)
        quick <- p(rbind(maxima[1, ], pilot, filled))
        expect_identical(quick <= 0.2, full <= 0.2)
        expect_identical(quick[full <= 0.2], full[full <= 0.2])
      }
      !is.null(filled)
    },
    NA
  )
  expect_gte(sum(kept), 58)
})

test_that("a test that can't reach 0.05 says so before it shuffles", {
  set.seed(11)
  withr::local_options(rlib_message_verbosity = "default")
  least <- function(sizes, ...) {
    data <- data.frame(group = letters[rep(seq_along(sizes), sizes)])
    y <- normals(sum(sizes), 1) + 1000 * rep(seq_along(sizes), sizes)
    formula <- if (length(sizes) > 1) ~group else ~1
    test <- \() group_test(y, formula, data = data, seed = 1, ...)
    said <- with_mocked_bindings(
      tryCatch(test(), message = conditionMessage, error = \(e) ""),
      shuffle_family = \(...) stop("Shuffled.")
    )
    p <- suppressMessages(glance(test())$p)
    expect_identical(grepl("can't reach", said), p > 0.05)
    if (p > 0.05) {
      expect_match(said, paste0("is\\s", signif(p, 3), "\\."))
    }
    p
  }
  expect_equal(least(5), 2 / 32)
  expect_equal(least(5, alternative = "greater"), 1 / 32)
  expect_equal(least(6), 2 / 64)
  expect_equal(least(c(3, 3)), 2 / 20)
  expect_equal(least(c(3, 4), errors = "exchangeable"), 1 / 35)
  expect_equal(least(c(2, 2, 2), errors = "exchangeable"), 6 / 90)
  expect_equal(least(20, n_perm = 10), 1 / 10)
})

test_that("random shuffles agree with exhaustive ones", {
  set.seed(6)
  data <- data.frame(group = rep(0:1, 7))
  y <- normals(14, 8) + data$group
  for (errors in c("exchangeable", "symmetric")) {
    test <- \(n) {
      group_test(y, ~group, data = data, errors = errors, n_perm = n, seed = 1)
    }
    expect_false(glance(test(3000))$exhaustive)
    expect_lt(max(abs(p_maps(test(3000)) - p_maps(test(20000)))), 0.035)
  }
})

test_that("the default holds the error rate where the others do not", {
  set.seed(8)
  data <- data.frame(group = rep(0:1, c(10, 30)))
  rate <- function(draw, formula, errors) {
    mean(replicate(150, {
      glance(group_test(
        draw(),
        formula,
        data = data,
        errors = errors,
        n_perm = 100
      ))$p <=
        0.05
    }))
  }
  unequal <- \() normals(40, 300) * (3 - 2 * data$group)
  skewed <- \() matrix(rexp(40 * 300) - 1, 40)
  expect_gt(rate(unequal, ~group, "exchangeable"), 0.5)
  expect_gt(rate(skewed, ~1, "symmetric"), 0.3)
  expect_lt(rate(unequal, ~group, "either"), 0.11)
  expect_lt(rate(skewed, ~group, "either"), 0.11)
  expect_lt(rate(skewed, ~1, "either"), 0.11)
  both <- \() skewed() * (2 - data$group)
  expect_gt(rate(both, ~group, "symmetric"), 0.3)
  expect_lt(rate(both, ~group, "either"), 0.11)
})

test_that("results depend on the seed, and not on threads, scale or offset", {
  set.seed(9)
  data <- subject_table()
  y <- smooth_noise(24, c(8, 7, 6))
  test <- \(y, ...) {
    group_test(
      y,
      ~ age + group,
      data = data,
      mask = all_voxels(8, 7, 6),
      n_perm = 100,
      ...
    )
  }
  state <- .Random.seed
  result <- test(y, seed = 1)
  expect_identical(.Random.seed, state)
  for (threads in c(1, 5)) {
    withr::local_options(neuroica.threads = threads)
    expect_identical(test(y, seed = 1), result)
  }
  expect_false(identical(p_maps(test(y, seed = 2)), p_maps(result)))
  expect_true(all(p_maps(result) >= 0.01 & p_maps(result) <= 1))
  for (changed in list(y * 1e-20, y * 1e20, y + 1e6)) {
    expect_equal(p_maps(test(changed, seed = 1)), p_maps(result))
  }
})

test_that("constant and perfectly fitted voxels leave the null alone", {
  set.seed(10)
  data <- subject_table()
  y <- normals(24, 10)
  odd <- cbind(0, 0.1, NaN, data$age / 7, data$group == "patient")
  test <- \(y) group_test(y, ~ age + group, data = data, n_perm = 200, seed = 1)
  expect_note(result <- test(cbind(y, odd)), "Left out 5 of 15")
  expect_identical(
    unname(p_maps(result)),
    cbind(p_maps(test(y)), matrix(1, 2, 5))
  )
  expect_identical(spatial_maps(result)[11:15], numeric(5))
  expect_refusal(test(odd), "Nothing can be tested")
})
