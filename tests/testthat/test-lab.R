# |r| of each true source (rows) with the component matched to each (columns).
matched_r <- function(truth, found, order) abs(cor(truth, found[, order]))

test_that("the sources overlap in space but not in time", {
  cosine <- \(a, b) sum(a * b) / sqrt(sum(a^2) * sum(b^2))
  expect_equal(round(cosine(lab$maps[1, ], lab$maps[2, ]), 3), 0.381)
  expect_equal(
    round(cosine(lab$time_courses[, 1], lab$time_courses[, 2]), 2),
    0
  )
})

test_that("PCA gives the lab's values to the digit", {
  fit <- fit_pca(lab$run)
  expect_equal(
    round(100 * tidy(fit)$variance[1:5], 6),
    c(23.434475, 12.191809, 0.978246, 0.962757, 0.911117),
    tolerance = 1e-12
  )
  expect_equal(
    round(matched_r(t(lab$maps), t(spatial_maps(fit)), 1:2), 6),
    rbind(c(0.578955, 0.775432), c(0.730130, 0.684060))
  )
  errors <- sapply(0:4, \(k) norm(lab$run - fitted(fit, k), "F"))
  expect_equal(
    round(errors / norm(centre(lab$run), "F"), 6),
    c(1, 0.875017, 0.802332, 0.796213, 0.790144)
  )
})

test_that("the shuffle finds two components", {
  counts <- sapply(1:5, \(seed) choose_k(lab$run, "white", seed = seed)$k)
  expect_identical(counts, rep(2L, 5))
})

for (restarts in c(1, 10)) {
  test_that(
    paste("ICA gives the lab's values for 50 seeds, with starts:", restarts),
    {
      for (seed in 1:50) {
        fit <- fit_ica(lab$run, 2, restarts = restarts, seed = seed)
        order <- order(match_components(fit, lab$maps)$reference)
        maps <- matched_r(t(lab$maps), t(spatial_maps(fit)), order)
        courses <- matched_r(lab$time_courses, time_courses(fit), order)
        expect_lt(
          max(abs(maps - rbind(c(0.983, 0.053), c(0.051, 0.982)))),
          1e-3
        )
        expect_lt(
          max(abs(courses - rbind(c(0.990, 0.114), c(0.119, 0.990)))),
          1e-3
        )
        expect_gt(worst_match(fit, lab$sklearn_maps), 0.9999)
      }
    }
  )

  test_that(
    paste(
      "group ICA gives scikit-learn's maps for 50 seeds, with starts:",
      restarts
    ),
    {
      study <- fmri_study(lab$subjects)
      for (seed in 1:50) {
        plain <- group_ica(study, 2, "none", restarts = restarts, seed = seed)
        scaled <- group_ica(study, 2, restarts = restarts, seed = seed)
        expect_gt(worst_match(plain, lab$sklearn_group_maps), 0.9999)
        expect_gt(worst_match(scaled, lab$sklearn_group_maps), 0.999)
      }
    }
  )
}

test_that("dual regression recovers each subject's amplitude and map", {
  networks <- group_ica(lab$subjects, 2, "none", seed = 1)
  second <- order(match_components(networks, lab$maps)$reference)[2]
  subjects <- dual_regression(lab$subjects, networks, normalize = FALSE)
  table <- tidy(subjects)
  amplitudes <- table$amplitude[table$component == second]
  expect_equal(round(cor(amplitudes, lab$amplitudes), 4), 0.9996)

  truth <- sapply(lab$subject_maps, \(maps) maps[2, ])
  r <- cor(t(spatial_maps(subjects, component = second)), truth)
  expect_equal(round(mean(diag(r)), 3), 0.978)
  expect_equal(round(mean(r[row(r) != col(r)]), 3), 0.908)
  expect_identical(max.col(r, "first"), 1:6)
})
