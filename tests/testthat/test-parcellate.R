plain_means <- function(run, labels, among = TRUE) {
  own <- sort(setdiff(labels, 0))
  sapply(own, \(i) rowMeans(as_rows(run)[, labels == i & among, drop = FALSE]))
}

test_that("regions' means equal base R's, with more regions than volumes", {
  set.seed(1)
  run <- test_run(c(6, 5, 4), 12)
  # The atlas fills the mask, and its labels have gaps.
  labels <- array(sample(rep(3 * 1:40, 3)), c(6, 5, 4))
  expected <- plain_means(run, labels)
  mirrored <- test_affine %*% rbind(c(-1, 0, 0, 5), diag(4)[-1, ])
  studies <- list(
    fmri_study(write_nifti(run), rescale = FALSE),
    fmri_study(write_nifti(run), rescale = FALSE, cache = tempfile()),
    fmri_study(as_rows(run), nifti(labels), rescale = FALSE)
  )
  for (study in studies) {
    for (atlas in list(nifti(labels), nifti(labels[6:1, , ], mirrored))) {
      found <- time_courses(parcellate(study, atlas))[[1]]
      expect_close(found, expected, 1e-7)
      expect_identical(colnames(found), as.character(3 * 1:40))
    }
  }
  table <- tidy(parcellate(study, nifti(labels)))
  centre <- test_affine %*% c(colMeans(which(labels == 6, TRUE)) - 1, 1)
  expect_equal(
    unlist(table[2, c("x", "y", "z")], use.names = FALSE),
    centre[1:3]
  )
  expect_identical(table$component[2], 6L)
  expect_equal(table$amplitude, apply(expected, 2, sd))
})

test_that("means follow the study's cleaning and scale", {
  set.seed(2)
  labels <- array(1:4, c(6, 5, 4))
  path <- write_nifti(test_run(c(6, 5, 4), 40))
  study <- fmri_study(
    path,
    drop = 2,
    high_pass = 0.02,
    confounds = normals(40, 2)
  )
  expected <- t(rowsum(t(as.matrix(study)), c(labels))) / 30
  expect_close(
    time_courses(parcellate(study, nifti(labels)))[[1]],
    expected,
    1e-7
  )
})

test_that("a region that one run barely covers is missing for it alone", {
  set.seed(3)
  labels <- array(rep(1:4, each = 30), c(6, 5, 4))
  atlas <- structure(nifti(labels), labels = c("A", "B", "C", "D"))
  runs <- replicate(3, test_run(c(6, 5, 4), 30), FALSE)
  seen <- array(TRUE, c(6, 5, 4))
  seen[-1, , 4] <- FALSE
  seen[1, , 3] <- FALSE
  runs[[2]] <- runs[[2]] * c(seen)
  paths <- stats::setNames(vapply(runs, write_nifti, ""), c("ann", "bob", "cy"))
  for (mask in list(NULL, nifti(labels))) {
    study <- fmri_study(paths, mask, rescale = FALSE)
    expect_note(regions <- parcellate(study, atlas), "D \\(4\\) in bob")
    courses <- time_courses(regions)
    expect_close(courses$ann, plain_means(runs[[1]], labels), 1e-7)
    expect_close(
      courses$bob[, 1:3],
      plain_means(runs[[2]], labels, seen)[, 1:3],
      1e-7
    )
    expect_true(all(is.na(courses$bob[, "D"])))
  }
  expect_output(print(regions), "Missing: D \\(4\\) in bob")
  expect_identical(which(is.na(tidy(regions)$amplitude)), 8L)
  expect_false(anyNA(time_courses(parcellate(study, atlas, 0.1))$bob))
  task <- fit_task(regions, data.frame(onset = 10, duration = 10))
  expect_identical(unique(tidy(task)$name), c("A", "B", "C"))
  expect_match(report_text(regions), "averaged within the 4 regions")
  expect_draws(regions, run = 2)
})

test_that("a region that the slices cut off is not taken for whole", {
  set.seed(4)
  labels <- array(rep(c(1, 1, 1, 2, 2, 2, 2, 3), each = 30), c(6, 5, 8))
  run <- write_nifti(test_run(c(6, 5, 4), 30))
  expect_note(regions <- parcellate(run, nifti(labels)), "outside.*3")
  expect_identical(is.na(time_courses(regions)[[1]][1, ]), c(FALSE, TRUE))
  expect_refusal(parcellate(run, nifti(labels * 0 + 1), 0.9), "No run covers")
  expect_refusal(parcellate(run), "atlas")
})

test_that("CIFTI and GIFTI labels give their regions' names", {
  skip_if_not_installed("xml2")
  set.seed(5)
  n <- sum(structure_sizes(test_structures()))
  keys <- sample(0:3, n, TRUE)
  values <- normals(20, n)
  names <- c(`0` = "???", `1` = "one", `2` = "two", `3` = "three")
  atlas <- write_cifti(keys, scratch_path("a.dlabel.nii"), labels = list(names))
  run <- write_cifti(values, scratch_path("a.dtseries.nii"))
  found <- time_courses(parcellate(run, atlas))[[1]]
  expect_identical(colnames(found), c("one", "two", "three"))
  expect_close(found, sapply(1:3, \(i) rowMeans(values[, keys == i])), 1e-6)

  folder <- shared_data("surfaces", "fsLR32k")
  pair <- dir(folder, "Schaefer.*label.gii", full.names = TRUE)
  layout <- open_image(file.path(folder, "91282_Greyordinates.dscalar.nii"), "")
  run <- tempfile(fileext = ".dtseries.nii")
  wide <- fmri_study(normals(8, 91282), layout$path, tr = 2)
  study <- fmri_study(
    write_runs(wide, tempfile()),
    surface = dir(folder, "midthickness", full.names = TRUE)
  )
  table <- tidy(parcellate(study, pair))
  expect_identical(nrow(table), 400L)
  expect_identical(table$x < 0, rep(c(TRUE, FALSE), each = 200))
})

test_that("in MNI space regions get the network that holds them", {
  set.seed(6)
  run <- saved_as(
    image_over(coarse_axes, noise_volumes(8)),
    "sub-1_space-MNI152NLin6Asym_bold.nii"
  )
  table <- tidy(parcellate(run, standard_image("regions")))
  network <- \(name) unique(table$network[grepl(name, table$name)])
  expect_match(network("[Ii]ntracalcarine"), "Visual")
  expect_match(network("[Pp]ostcentral"), "motor")
  expect_identical(network("thalamus"), NA_character_)
})
