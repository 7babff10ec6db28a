# Each kind of hard input, through every function that it can reach.

# Each gives numbers that should not depend on how the data were handed over.
data_takers <- function(maps) {
  list(
    fit_pca = \(x) fit_pca(x, 2)$spectrum[1:2],
    choose_k = \(x) choose_k(x, seed = 1)$spectrum[1:5],
    shuffles = \(x) choose_k(x, "white", 3, seed = 1)$spectrum[1:5],
    fit_ica = \(x) time_courses(fit_ica(x, 2, seed = 1)),
    infomax = \(x) time_courses(fit_ica(x, 2, method = "infomax", seed = 1)),
    group_ica = \(x) time_courses(group_ica(x, 2, seed = 1))[[1]],
    dual_regression = \(x) {
      c(scale(time_courses(dual_regression(x, maps))[[1]]))
    },
    guided_ica = \(x) c(scale(time_courses(guided_ica(x, maps))[[1]])),
    denoise = \(x) fit_pca(denoise(x, fit_pca(x, 2), 1), 1)$spectrum[1:3],
    predict = \(x) c(scale(predict(fit_pca(x, 2), x)))
  )
}

test_that("a matrix's offset, unit and type change nothing in any function", {
  x <- round(1000 * lab$run[1:100, ])
  forms <- list(
    x / 1000 + 1e4,
    x * 1e-23,
    x * 1e17,
    `storage.mode<-`(x, "integer"),
    as.data.frame(x)
  )
  takers <- data_takers(lab$maps)
  takers$group_test <- \(x) {
    group_test(
      x,
      ~g,
      data = data.frame(g = 1:100 %% 3),
      n_perm = 20,
      seed = 1
    )$maps$statistic
  }
  for (take in takers) {
    expected <- take(x)
    for (form in forms) {
      expect_close(take(form), expected, 2e-3)
    }
  }
})

test_that("constant and empty columns change nothing in any function", {
  x <- lab$run[1:100, ]
  padded <- cbind(NaN, x, 7)
  maps <- cbind(0, lab$maps, 0)
  for (name in names(data_takers(maps))) {
    expect_close(
      data_takers(maps)[[name]](padded),
      data_takers(lab$maps)[[name]](x),
      1e-4
    )
  }
  for (fit in list(fit_pca(padded, 2), fit_ica(padded, 2, seed = 1))) {
    expect_identical(spatial_maps(fit)[, c(1, 362)], matrix(0, 2, 2))
    expect_draws(fit, "maps")
  }
  for (find in list(dual_regression, guided_ica)) {
    expect_identical(
      spatial_maps(find(padded, maps), subject = 1)[, c(1, 362)],
      matrix(0, 2, 2)
    )
  }
})

test_that("a gap in a matrix is refused with its position by every function", {
  fit <- fit_pca(lab$run, 2)
  takers <- c(
    data_takers(lab$maps),
    \(x) fmri_study(x, high_pass = 0.01, tr = 2),
    \(x) predict(fit, x),
    \(x) denoise(x, fit, 1),
    \(x) reproducibility(list(x, x), 2),
    \(x) group_test(x, ~1)
  )
  for (gap in c(NA, Inf)) {
    for (take in takers) {
      expect_refusal(take(replace(lab$run, 403, gap)), "row 3, column 3")
    }
  }
})

test_that("an impossible k gives the largest possible in every function", {
  study <- fmri_study(
    list(lab$run[1:10, ], lab$run[11:20, ]),
    confounds = list(1:10, 1:10)
  )
  for (fit in list(fit_pca, fit_ica, group_ica, reproducibility)) {
    for (k in list(17, 0, 2.5, NA, -1, "2", 1:2)) {
      expect_refusal(fit(study, k), "largest possible `k` is 16")
    }
  }
})

test_that("collinear maps are named by every function", {
  twins <- rbind(a = lab$maps[1, ], b = lab$maps[2, ], c = 2 * lab$maps[1, ])
  for (find in list(dual_regression, guided_ica, \(x, maps) {
    match_components(fit_pca(x, 2), maps)
  })) {
    expect_refusal(find(lab$run, twins), "a and c")
  }
})

# Each hands a path to one argument that takes an image.
image_takers <- function(study) {
  fit <- fit_ica(study, 2, seed = 1)
  dual <- dual_regression(study, fit)
  list(
    read_image,
    fmri_study,
    \(path) fit_pca(path, 1),
    \(path) choose_k(path),
    \(path) predict(fit, path),
    \(path) denoise(path, fit, 1),
    \(path) fmri_study(tidy(study)$path, path),
    \(path) {
      fmri_study(data.frame(
        path = tidy(study)$path,
        subject = 1:4,
        mask = path
      ))
    },
    \(path) dual_regression(study, path),
    \(path) guided_ica(study, path),
    \(path) match_components(fit, path),
    \(path) group_test(rep(path, 4), ~1),
    \(path) group_test(dual, ~1, mask = path),
    \(path) autoplot(fit, anatomy = path),
    \(path) write_report(fit, tempfile(fileext = ".html"), anatomy = path),
    function(path) {
      file.copy(path, file.path(dirname(path), "melodic_IC.nii.gz"))
      read_fsl(dirname(path))
    }
  )
}

small_study <- function(n = 4) {
  study <- simulate_study(
    n,
    24,
    c(10, 12, 8),
    k = 2,
    dir = tempfile(),
    seed = 1
  )
  fmri_study(tidy(study)$path)
}

test_that("a damaged file is named by every argument that takes an image", {
  withr::local_seed(1)
  study <- small_study()
  whole <- write_nifti(
    array(rnorm(960), c(10, 12, 8)),
    affine = study$grid$affine
  )
  zipped <- file_bytes(gzip(file_bytes(whole), tempfile()))
  contents <- list(
    head(zipped, -900),
    replace(zipped, 2000:2010, as.raw(1)),
    file_bytes(patch(whole, 42, rep(30000L, 3), 2)),
    charToRaw(
      "version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 9\n"
    ),
    raw()
  )
  takers <- image_takers(study)
  for (content in contents) {
    for (take in takers) {
      path <- scratch_path("bad.nii.gz")
      writeBin(content, path)
      expect_refusal(take(path), "(bad|melodic_IC).nii.gz")
    }
  }
})

test_that("a flipped image is reoriented by every argument that takes one", {
  study <- small_study(8)
  fit <- group_ica(study, 2, seed = 1)
  dual <- dual_regression(study, fit)
  mirror <- rbind(c(-1, 0, 0, 9), diag(4)[-1, ])
  both <- function(values) {
    flipped <- array(matrix(values, 10)[10:1, ], dim(values))
    affine <- study$grid$affine
    c(
      write_nifti(values, affine = affine),
      write_nifti(flipped, affine = affine %*% mirror)
    )
  }
  # The simulated brain is symmetric, and these are not.
  slope <- array(1:10, c(10, 12, 8))
  maps <- both(array(as_image(fit), c(10, 12, 8, 2)) * c(slope))
  masks <- both(array(as_image(study), dim(slope)) * (slope < 5))
  expect_same <- \(paths, take) expect_identical(take(paths[2]), take(paths[1]))
  expect_same(maps, \(path) dual_regression(study, path)$amplitude)
  expect_same(maps, \(path) guided_ica(study, path)$amplitude)
  expect_same(maps, \(path) match_components(fit, path))
  test <- \(x, path) {
    group_test(
      x,
      ~g,
      data = data.frame(subject = 1:8, g = 0:1),
      mask = path,
      n_perm = 20,
      seed = 1
    )$maps
  }
  expect_same(maps, \(path) test(dual, path))
  expect_same(masks, \(path) test(dual, path))
  images <- lapply(1:8, \(i) {
    RNifti::asNifti(as_image(dual, subject = i)[,,, 1], as_image(study))
  })
  expect_same(masks, \(path) test(images, path))
  expect_same(masks, \(path) as.matrix(fmri_study(tidy(study)$path[1], path)))
})

test_that("awkward paths serve every reader and writer", {
  skip_on_cran()
  skip_if_not(l10n_info()$`UTF-8`)
  home <- file.path(tempfile(), "Zo\u00eb's \"{x}\" %d [a]*")
  skip_if_not(dir.create(home, showWarnings = FALSE, recursive = TRUE))
  withr::local_dir(home)
  paths <- write_runs(small_study(2), "runs")
  writeLines(c("id,age", "1,20", "2,30"), "people.csv")
  study <- fmri_study(paths, participants = "people.csv", cache = "cache")
  withr::local_dir(tempdir())
  fit <- group_ica(unserialize(serialize(study, NULL)), 2, seed = 1)
  write_fsl(fit, file.path(home, "ica"))
  networks <- write_maps(
    read_fsl(file.path(home, "ica")),
    file.path(home, "a.nii")
  )
  report <- write_report(
    dual_regression(study, networks),
    file.path(home, "b.html")
  )
  expect_match(readLines(report), "as the image a.nii", all = FALSE)
  expect_refusal(read_image(file.path(home, "absent.nii")), "\\{x\\}")
})

test_that("labels that only look alike are one level, or are named", {
  skip_if_not(l10n_info()$`UTF-8`)
  expect_identical(
    nlevels(as_variable(c("caf\u00e9", "cafe\u0301\u00a0", "b"), "x")),
    2L
  )
  for (twin in c("\uff46ace", "fa\u200bce", "Face")) {
    expect_refusal(as_variable(c("face", twin), "x"), "differ only in")
  }
  study <- fmri_study(
    list("Zoe\u0308" = lab$run),
    participants = data.frame(id = "Zo\u00eb", age = 3)
  )
  expect_identical(study$participants$age, 3)
})

test_that("the standards' corner cases are read as they say", {
  withr::local_seed(1)
  values <- test_run()
  expect_equal(
    c(read_image(patch(write_nifti(values), 108, 348, 4))),
    c(values)
  )
  second <- scratch_path("two.nii")
  RNifti::writeNifti(nifti(values), second, version = 2)
  expect_refusal(read_image(patch(second, 8, 10L, 1)), "corrupt")

  stem <- "sub-1_task-a_bold"
  folder <- bids_folder(paste0(stem, c(".nii", ".json")))
  own <- file.path(folder, "sub-1", "func", stem)
  file.copy(write_nifti(values), paste0(own, ".nii"), overwrite = TRUE)
  writeLines('{"RepetitionTime": 3}', file.path(folder, "task-a_bold.json"))
  study <- function(json, ...) {
    writeLines(json, paste0(own, ".json"))
    fmri_study(find_runs(folder), ...)
  }
  expect_identical(tidy(study('{"EchoTime": 0.03}'))$tr, 3)
  expect_refusal(
    study('{"VolumeTiming": [0, 2, 7]}', high_pass = 0.01),
    "needs the repetition time"
  )

  estimates <- function(json, onset) {
    dual <- dual_regression(study(json), normals(1, 120) * 0 + sin(1:120))
    fit_task(dual, data.frame(onset = onset, duration = 6))$estimates
  }
  expect_equal(estimates('{"StartTime": 1.5}', 20), estimates("{}", 18.5))
})

test_that("tables as spreadsheets save them give the clean file's values", {
  read <- function(...) {
    path <- tempfile(fileext = ".csv")
    writeLines(c(...), path)
    read_table(path)
  }
  clean <- read("id,age", "a,20.5", "b,31")
  expect_identical(clean, data.frame(id = c("a", "b"), age = c(20.5, 31)))
  expect_identical(read("My study,", ",", "id,age", "a,20.5", "b,31"), clean)
  expect_identical(read("id,age", "a,20.5", "   ", "b,31"), clean)
  expect_identical(read("id;age;", "a;20,5;", "b;31,0;"), clean)
  expect_refusal(read(" "), "is empty")
})
