plain_dual <- function(x, maps, normalize = TRUE) {
  courses <- centre(t(stats::coef(stats::lm(t(x) ~ t(maps)))[
    -1,
    ,
    drop = FALSE
  ]))
  design <- if (normalize) scale(courses) else courses
  list(
    courses = courses,
    amplitude = unname(apply(courses, 2, stats::sd)),
    maps = stats::coef(stats::lm.fit(cbind(1, design), x))[-1, , drop = FALSE]
  )
}

test_that("both stages are ordinary least squares", {
  withr::local_seed(1)
  for (case in 1:10) {
    k <- sample(5, 1)
    data <- mixture(sample(8:150, 1), sample(8:150, 1), k, noise = 1)
    normalize <- case %% 2 == 0
    result <- dual_regression(data$x + 100, data$maps, normalize)
    expected <- plain_dual(data$x, data$maps, normalize)
    expect_close(time_courses(result)[[1]], expected$courses, 1e-9)
    expect_close(spatial_maps(result, subject = 1), expected$maps, 1e-6)
    expect_close(tidy(result)$amplitude, expected$amplitude, 1e-9)
  }
})

test_that("a subject's runs are averaged by their degrees of freedom", {
  runs <- list(
    a = lab$subjects[[1]][1:51, ],
    b = lab$subjects[[2]],
    a = lab$subjects[[6]][1:151, ]
  )
  for (normalize in c(TRUE, FALSE)) {
    result <- dual_regression(runs, lab$maps, normalize)
    each <- lapply(runs, plain_dual, lab$maps, normalize)
    mean_of <- \(part) 0.25 * each[[1]][[part]] + 0.75 * each[[3]][[part]]
    expect_close(spatial_maps(result, subject = "a"), mean_of("maps"), 1e-6)
    expect_close(
      tidy(result)$amplitude,
      c(mean_of("amplitude"), each$b$amplitude),
      1e-9
    )
    expect_close(
      spatial_maps(result, component = 2),
      rbind(mean_of("maps")[2, ], each$b$maps[2, ]),
      1e-6
    )
  }
  expect_named(time_courses(result), c("a", "b", "a"))
  expect_identical(tidy(result)$subject, c("a", "a", "b", "b"))
})

test_that("sessions stay apart, and participants join by ID", {
  withr::local_seed(1)
  values <- replicate(3, test_run(), simplify = FALSE)
  runs <- data.frame(
    path = sapply(values, write_nifti),
    subject = c("sub-02", "sub-02", "sub-01"),
    session = c("pre", "post", "pre")
  )
  people <- data.frame(participant_id = c(3, 1, 2), age = c(30, 10, 20))
  maps <- normals(2, 120)
  result <- dual_regression(
    fmri_study(runs, participants = people, rescale = FALSE),
    maps
  )
  table <- tidy(result)
  expect_named(table, c("subject", "session", "component", "amplitude", "age"))
  expect_identical(table$age, c(20, 20, 20, 20, 10, 10))
  expect_close(
    spatial_maps(result, subject = "sub-02", session = "post"),
    plain_dual(as_rows(values[[2]]), maps)$maps,
    1e-4
  )
  expect_identical(
    nrow(spatial_maps(result, component = 1, session = "pre")),
    2L
  )
  expect_refusal(spatial_maps(result, subject = "sub-02"), "session")
  expect_refusal(spatial_maps(result, subject = 1), "could mean")
  expect_refusal(spatial_maps(result, subject = "x"), "sub-02")
  expect_refusal(spatial_maps(result, component = 3), "from 1 to 2")
  expect_refusal(spatial_maps(result), "either")
})

test_that("a fit, its matrix and its image are the same networks", {
  study <- simulate_study(2, 30, k = 3, seed = 1)
  fit <- group_ica(study, 3, seed = 1)
  maps_from <- \(networks) {
    spatial_maps(
      dual_regression(study, networks, weighted = FALSE),
      subject = 2
    )
  }
  expected <- maps_from(fit)
  flipped <- as_image(fit)
  RNifti::orientation(flipped) <- "PSR"
  expect_identical(maps_from(spatial_maps(fit)), expected)
  expect_identical(maps_from(as_image(fit)), expected)
  expect_identical(maps_from(flipped), expected)
  expect_close(
    maps_from(write_maps(fit, tempfile(fileext = ".nii"))),
    expected,
    1e-5
  )
})

test_that("voxels that the networks do not cover sit out stage 1 only", {
  withr::local_seed(1)
  values <- test_run()
  inside <- array(1:120 <= 80, c(6, 5, 4))
  fit <- fit_pca(fmri_study(nifti(values), inside), 2)
  study <- fmri_study(nifti(values), rescale = FALSE)
  expect_note(result <- dual_regression(study, fit), "80 of the data's 120")
  courses <- plain_dual(as_rows(values)[, 1:80], spatial_maps(fit))$courses
  expect_close(time_courses(result)[[1]], courses, 1e-5)
  expect_close(
    spatial_maps(result, subject = 1),
    coef(lm(as_rows(values) ~ scale(courses)))[-1, ],
    1e-5
  )
})

test_that("the units of data and maps do not matter", {
  expected <- spatial_maps(dual_regression(lab$run, lab$maps), subject = 1)
  for (unit in c(1e-20, 1e20)) {
    result <- dual_regression(lab$run * unit, lab$maps * c(1, 1e9) / unit)
    expect_close(spatial_maps(result, subject = 1) / unit, expected, 1e-6)
  }
})

test_that("networks that cannot be told apart are named", {
  maps <- rbind(lab$maps, sin(1:360))
  refuse <- \(networks, pattern) {
    expect_refusal(dual_regression(lab$run, networks), pattern)
  }
  refuse(maps[c(1, 2, 3, 2), ], "maps 2 and 4 are duplicates")
  refuse(rbind(maps, maps[1, ] - 2 * maps[3, ] + 5), "maps 1, 3, and 4")
  refuse(rbind(maps, 0.1), "map 4 is constant")
  refuse(
    rbind(visual = maps[1, ], motor = maps[2, ], copy = maps[1, ]),
    "visual and copy"
  )
  refuse(t(maps), "components x voxels, with 360 columns")
  refuse(replace(maps, 5, Inf), "Inf, in row 2, column 2")
  refuse(maps * NA, "No voxel")
  refuse(nifti(array(1, c(6, 6, 10))), "no geometry")
  expect_refusal(
    dual_regression(list(lab$run, lab$run[1:3, ]), maps),
    "run 2 has too few"
  )
  expect_refusal(
    dual_regression(lab$time_courses %*% lab$maps, maps),
    "run 1.*too low a rank"
  )
})
