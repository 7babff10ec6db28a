recovery <- function(result, truths) {
  mean(sapply(seq_along(truths), function(i) {
    diag(cor(t(spatial_maps(result, subject = i)), t(truths[[i]])))
  }))
}

test_that("guided ICA recovers shifted maps at least as well as regression", {
  set.seed(1)
  dim <- c(18, 18, 14)
  group <- blob_maps(8, dim)
  truths <- lapply(1:4, function(i) {
    t(apply(group, 1, function(map) {
      c(array(map, dim)[(0:17 + sample(-2:2, 1)) %% 18 + 1, , ])
    }))
  })
  runs <- lapply(truths, \(maps) with_sources(smooth_noise(80, dim), maps, 3))
  guided <- guided_ica(runs, group)
  expect_gt(
    recovery(guided, truths),
    recovery(dual_regression(runs, group), truths)
  )
  expect_gt(recovery(guided, truths), 0.9)

  maps <- spatial_maps(guided, subject = 2)
  expect_close(
    time_courses(guided)[[2]],
    t(coef(lm(t(centre(runs[[2]])) ~ t(maps)))[-1, ]) *
      rep(guided$amplitude[2, ], each = 80),
    1e-3
  )
  expect_equal(
    median(apply(maps, 1, max) / apply(truths[[2]], 1, max)),
    3,
    tolerance = 0.15
  )
  expect_output(print(guided), "Guided ICA")
})

test_that("its result serves wherever a dual regression's does", {
  study <- simulate_study(
    12,
    50,
    c(12, 14, 12),
    k = 3,
    noise = 0.3,
    effect = c(0, 0.6),
    seed = 1
  )
  guided <- guided_ica(study, study$truth$maps)
  expect_close(guided$amplitude, unname(study$truth$amplitudes), 0.1)
  expect_identical(
    unique(tidy(group_test(guided, ~group, n_perm = 200, seed = 1))$component),
    2L
  )
  expect_identical(dim(as.matrix(connectivity(guided))), c(3L, 3L))
  expect_length(write_maps(guided, tempfile()), 12)

  runs <- setNames(lab$subjects[1:3], c("a", "b", "a"))
  mixed <- guided_ica(runs, replace(lab$maps, 1, NA))
  apart <- guided_ica(runs[2], replace(lab$maps, 1, NA))
  expect_identical(time_courses(mixed)[[2]], time_courses(apart)[[1]])
  expect_named(time_courses(mixed), c("a", "b", "a"))
  expect_refusal(guided_ica(runs, lab$maps[c(1, 1), ]), "duplicates")
})
