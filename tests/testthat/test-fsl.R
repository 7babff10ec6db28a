vest <- function(values, suffix, ...) {
  path <- tempfile(fileext = suffix)
  writeLines(
    c(..., "/Matrix", apply(rbind(values), 1, paste, collapse = " ")),
    path
  )
  path
}

image_in <- function(folder, name) {
  RNifti::readNifti(file.path(folder, paste0(name, ".nii.gz")))
}

test_that("MELODIC's folder goes out and comes back", {
  study <- simulate_study(1, 31, c(12, 12, 10), k = 2, seed = 1)
  fit <- fit_ica(study, 2, seed = 1)
  folder <- tempfile()
  write_fsl(fit, folder)
  copy <- read_fsl(folder)
  expect_close(spatial_maps(copy), spatial_maps(fit, "z"), 1e-6)
  expect_equal(time_courses(copy), time_courses(fit))
  expect_equal(tidy(copy)$variance, tidy(fit)$variance)
  expect_close(
    image_in(folder, "mean")[as_image(study) > 0],
    colMeans(as.matrix(study)),
    1e-6
  )
  waves <- exp(-2i * pi * outer(1:16, 0:30) / 32)
  expect_close(
    as.matrix(read.table(file.path(folder, "melodic_FTmix"))),
    Mod(waves %*% time_courses(fit))^2,
    1e-8
  )
  expect_output(print(copy), "2 components as z maps")
  expect_draws(copy, component = 1)
  expect_refusal(fitted(copy), "z maps")
  expect_refusal(denoise(study, copy, 1), "z maps")
  expect_refusal(write_fsl(fit, folder), "already exist")
  expect_refusal(write_fsl(fit_pca(study, 2), tempfile()), "must be an ICA")
  expect_refusal(write_fsl(fit_ica(lab$run, 2), tempfile()), "no geometry")
  writeLines("1 2 3", file.path(folder, "melodic_mix"))
  expect_refusal(read_fsl(folder), "3 columns for 2 maps")
  expect_refusal(read_fsl(tempdir()), "no files of melodic")
})

test_that("a dual regression's Z maps are lm()'s, over one run or several", {
  simulated <- simulate_study(3, 30, c(8, 8, 6), k = 2, seed = 1)
  runs <- lapply(c(a = 1, b = 2, b = 3), as.matrix, x = simulated)
  study <- fmri_study(
    runs,
    as_image(simulated),
    rescale = FALSE,
    cache = tempfile()
  )
  for (limit in c(1e9, 0)) {
    withr::local_options(neuroica.maps_bytes = limit)
    dual <- dual_regression(study, simulated$truth$maps)
    folder <- tempfile()
    write_fsl(dual, folder)
    at <- which(as_image(study) > 0)[5]
    z <- \(i) {
      matrix(image_in(folder, sprintf("dr_stage2_subject%05d_Z", i)), ncol = 2)[
        at,
      ]
    }
    fits <- Map(
      \(y, courses) lm(y[, 5] ~ scale(courses)),
      runs,
      time_courses(dual)
    )
    as_z <- \(t, freedom) -sign(t) * qnorm(pt(-abs(t), freedom))
    expect_close(z(0), as_z(coef(summary(fits[[1]]))[-1, 3], 27), 1e-4)
    pooled <- (deviance(fits[[2]]) + deviance(fits[[3]])) / 54
    factors <- sapply(fits[2:3], \(fit) diag(summary(fit)$cov.unscaled)[-1])
    t <- (coef(fits[[2]]) + coef(fits[[3]]))[-1] /
      sqrt(pooled * rowSums(factors))
    expect_close(z(1), as_z(t, 54), 1e-4)
  }
})

test_that("a dual regression comes back for testing, and never stale", {
  study <- simulate_study(8, 30, c(10, 10, 8), k = 2, effect = 1, seed = 1)
  dual <- dual_regression(study, study$truth$maps)
  folder <- tempfile()
  write_fsl(dual, folder)
  groups <- data.frame(subject = dual$subjects$subject, dual$participants)
  test <- \(x, ...) group_test(x, ~group, ..., seed = 1)$maps
  named <- read_fsl(folder, subjects = groups$subject)
  expect_identical(test(named, data = groups[8:1, ]), test(dual))
  expect_identical(test(read_fsl(folder), data = groups["group"]), test(dual))
  expect_refusal(test(read_fsl(folder), data = groups), "have no row")
  expect_equal(connectivity(named)$z, connectivity(dual)$z)
  expect_output(print(named), "from FSL's folder")
  expect_refusal(read_fsl(folder, subjects = 1:3), "8 different IDs")

  fewer <- dual_regression(study, study$truth$maps[1, ])
  expect_refusal(write_fsl(fewer, folder, overwrite = TRUE), "dr_stage2_ic0001")
  unlink(file.path(folder, "dr_stage2_subject00003.nii.gz"))
  expect_refusal(read_fsl(folder), "subject00003.*does not exist")
})

test_that("a test is written as 1 - p, one tail in each file", {
  study <- simulate_study(
    12,
    40,
    c(10, 12, 10),
    k = 2,
    effect = c(1, -0.5),
    seed = 1
  )
  test <- group_test(
    dual_regression(study, study$truth$maps),
    ~group,
    n_perm = 100,
    seed = 1
  )
  folder <- tempfile()
  write_fsl(test, folder)
  t <- c(as_image(test, component = 2))
  p <- c(as_image(test, "p", component = 2))
  expect_close(c(image_in(folder, "dr_stage3_ic0001_tstat2")), -t, 1e-6)
  expect_close(
    c(image_in(folder, "dr_stage3_ic0001_tfce_corrp_tstat2")),
    (1 - p) * (t < 0),
    1e-6
  )
  expect_identical(
    jsonlite::fromJSON(file.path(folder, "contrasts.json"))$sign,
    c(1L, -1L, 1L, -1L)
  )
  copy <- read_fsl(folder)
  expect_identical(sum(tidy(copy)$size), sum(tidy(test)$size))
  expect_setequal(
    paste(tidy(copy)$component, tidy(copy)$contrast),
    c("dr_stage3_ic0000 tstat1", "dr_stage3_ic0001 tstat2")
  )
  expect_match(report_text(copy), "FSL's randomise")
})

test_that("design files give the tests that formulas do", {
  set.seed(1)
  y <- normals(12, 20) + 3
  data <- data.frame(
    group = rep(c("a", "b", "c"), 4),
    age = rnorm(12),
    pair = rep(1:6, each = 2),
    time = 0:1
  )
  maps <- \(...) {
    unname(group_test(y, ..., n_perm = 200, seed = 1)$maps$statistic)
  }
  design <- vest(cbind(model.matrix(~ 0 + group, data), data$age), ".mat")
  con <- vest(
    rbind(c(-1, 1, 0, 0), c(-1, 0, 1, 0)),
    ".con",
    "/ContrastName1\tb > a ",
    "/NumWaves 4"
  )
  test <- group_test(
    y,
    design,
    c(con, vest(c(1, 1), ".fts")),
    blocks = vest(matrix(1, 12), ".grp"),
    seed = 1
  )
  expect_identical(test$contrasts$contrast, c("b > a", "C2", "F1"))
  expect_identical(
    test$contrasts$alternative,
    c("greater", "greater", "two.sided")
  )
  expect_equal(
    unname(test$maps$statistic),
    maps(~ age + group, c("groupb", "groupc", "group"), data)
  )

  # A centred design gets its intercept, and paired rows their blocks.
  centred <- vest(cbind(data$age - mean(data$age)), ".mat")
  expect_equal(maps(centred, vest(1, ".con")), maps(~age, data = data))
  paired <- vest(cbind(2 * data$time - 1, diag(6)[data$pair, ]), ".mat")
  exact <- \(...) group_test(y, ..., alternative = "greater", seed = 1)$maps$p
  expect_equal(
    exact(
      paired,
      vest(c(1, rep(0, 6)), ".con"),
      blocks = vest(cbind(data$pair), ".grp")
    ),
    exact(~time, data = data, blocks = "pair")
  )

  expect_refusal(maps(design), "path of a .*con")
  expect_refusal(
    maps(design, vest(c(1, 0), ".con")),
    "2 columns, and the design 4"
  )
  expect_refusal(group_test(y[-1, ], design, con), "12 rows, and `x` has 11")
  expect_refusal(
    read_fsl(vest(diag(2), ".mat", "/NumPoints 3")),
    "promises 3 rows"
  )
  expect_refusal(read_fsl(vest(c(1, "1,5"), ".mat")), "1,5")
})

test_that("FSL's own design files are read", {
  for (path in shared_data("formats", "vest", "*")) {
    skip <- match("/Matrix", readLines(path))
    expect_equal(
      read_fsl(path),
      as.matrix(read.table(path, skip = skip)),
      ignore_attr = TRUE
    )
  }
  expect_identical(
    rownames(read_fsl(shared_data("formats", "vest", "1stlevel_3.con"))),
    c("visual", "auditory")
  )
})

test_that("from MELODIC's folder we write FSL's dual regression folder", {
  theirs <- shared_data("haxby", "fsl", "dual_regression")
  study <- fmri_study(
    shared_data("haxby", "run0[1-3]_1slice.nii.gz"),
    rescale = FALSE
  )
  melodic <- shared_data("haxby", "fsl", "melodic.ica")
  ours <- tempfile()
  write_fsl(dual_regression(study, read_fsl(melodic)), ours)
  expect_identical(dir(ours), dir(theirs))
  read <- \(path) {
    if (grepl("nii", path)) {
      c(RNifti::readNifti(path))
    } else {
      unlist(read.table(path))
    }
  }
  for (name in dir(theirs)) {
    expect_close(
      read(file.path(ours, name)),
      read(file.path(theirs, name)),
      1e-5
    )
  }
  write_fsl(read_fsl(melodic), ours, overwrite = TRUE)
  expect_close(
    read(file.path(ours, "melodic_FTmix")),
    read(file.path(melodic, "melodic_FTmix")),
    1e-8
  )
})

test_that("randomise's maps have their significant voxels", {
  significant <- \(...) {
    sum(tidy(read_fsl(shared_data("wager", "fsl"), ...))$size)
  }
  expect_identical(
    c(significant(), significant(method = "voxel")),
    c(1639L, 20L)
  )
})

test_that("analyses with different contrasts are read by their prefix", {
  set.seed(9)
  folder <- tempfile()
  for (name in c("one_%ststat1", "two_%ststat1", "two_%ststat2")) {
    for (infix in c("", "tfce_corrp_")) {
      put_image(
        folder,
        paste0(sprintf(name, infix), ".nii"),
        array(runif(36), c(4, 3, 3))
      )
    }
  }
  expect_refusal(read_fsl(folder), '"one" and "two".*`prefix`')
  expect_identical(
    c(as_image(read_fsl(folder, prefix = "two"), contrast = 2)),
    c(read_image(file.path(folder, "two_tstat2.nii")))
  )
})
