test_that("a mask on another grid is resampled, and its rounding is no brain", {
  set.seed(1)
  path <- write_nifti(test_run())
  inside <- array(runif(120) < 0.5, c(6, 5, 4))
  voxels <- \(mask) which(as_image(fmri_study(path, mask)) > 0)
  finer <- nifti(
    inside[rep(1:6, each = 3), , ] + 0,
    test_affine %*% rbind(c(1 / 3, 0, 0, -1 / 3), diag(4)[-1, ])
  )
  expect_note(found <- voxels(finer), "Resampled the mask")
  expect_identical(found, which(inside))
  expect_identical(
    voxels(nifti(inside + rnorm(120, sd = 1e-15))),
    which(inside)
  )
})

test_that("columns with other names are other regions", {
  named <- \(...) matrix(sin(1:30), 10, dimnames = list(NULL, c(...)))
  runs <- list(unname(named()), named("A", "B", "C"), named("A", "C", "D"))
  expect_refusal(fmri_study(runs), 'column 2 is "C", not "B"')
  expect_identical(glance(fmri_study(runs[1:2]))$runs, 2L)
})

test_that("an image with a side of over 32,767 keeps its values and its grid", {
  set.seed(2)
  grid <- fmri_study(nifti(test_run()))$grid
  grid$dim <- c(40000L, 1L, 1L)
  fit <- fit_pca(as_r_image(grid, normals(4e4, 3), NULL), 2)
  path <- write_maps(fit, tempfile(fileext = ".nii"))
  for (internal in c(FALSE, TRUE)) {
    study <- fmri_study(RNifti::readNifti(path, internal))
    expect_equal(study$grid$affine, test_affine)
    expect_close(as.matrix(study), spatial_maps(fit), 1e-6)
  }
  image <- read_image(path)
  expect_equal(RNifti::xform(image), test_affine, ignore_attr = TRUE)
  expect_identical(dim(image), c(40000L, 1L, 1L, 2L))
  expect_close(as_rows(image), spatial_maps(fit), 1e-6)
  expect_identical(
    c(as_image(fit_pca(image, 1))),
    c(spatial_maps(fit_pca(image, 1)))
  )
})

test_that("a saved image keeps its orientation, or is refused", {
  set.seed(3)
  reloaded <- \(image) unserialize(serialize(image, NULL))
  image <- read_image(write_nifti(test_run()))
  study <- fmri_study(reloaded(image))
  expect_equal(study$grid, fmri_study(image)$grid)
  expect_identical(tidy(study)$tr, 2)
  expect_refusal(fmri_study(reloaded(nifti(test_run()))), "saved and loaded")
  resized <- turned <- image
  RNifti::pixdim(resized) <- c(1, 1, 1, 2)
  RNifti::orientation(turned) <- "LAS"
  expect_refusal(fmri_study(reloaded(resized)), "saved and loaded")
  expect_refusal(fmri_study(reloaded(turned)), "saved and loaded")
})

test_that("a component's number is the one that tidy() shows", {
  study <- simulate_study(6, 30, c(10, 10, 8), k = 3, seed = 1)
  atlas <- as_image(study)
  atlas[atlas > 0] <- rep_len(c(2, 3, 7), sum(atlas))
  named <- `rownames<-`(study$truth$maps, c("visual", "motor", "default"))
  cases <- list(list(atlas, 3, "3"), list(named, 2, "motor"))
  for (case in cases) {
    subjects <- dual_regression(study, case[[1]])
    expect_identical(
      spatial_maps(subjects, component = case[[2]]),
      spatial_maps(subjects, component = case[[3]])
    )
    test <- \(...) {
      group_test(subjects, ~group, method = "voxel", n_perm = 20, seed = 1, ...)
    }
    one <- test(components = case[[2]])
    expect_identical(
      spatial_maps(one, component = case[[2]]),
      spatial_maps(test(), component = case[[3]])
    )
    expect_match(basename(write_fsl(one, tempfile()))[1], "dr_stage3_ic0001")
  }
  expect_refusal(
    spatial_maps(dual_regression(study, atlas), component = 1),
    '"2", "3", or "7"'
  )
})

# Registers methods as a file of the package would.
local_methods <- function(class, ...) {
  methods <- list(...)
  for (generic in names(methods)) {
    registerS3method(
      generic,
      class,
      methods[[generic]],
      asNamespace("neuroica")
    )
  }
}

test_that("a new result on a new space needs only its own methods", {
  local_methods(
    "test_ring",
    neighbourhood = function(grid, voxels, neighbours) {
      following <- match(voxels %% grid$dim + 1, voxels)
      list(
        edges = cbind(seq_along(voxels), following)[
          !is.na(following),
          ,
          drop = FALSE
        ]
      )
    },
    place_labels = \(grid, voxels) paste(voxels, "o'clock")
  )
  local_methods(
    "test_clock",
    overview = \(x) new_overview("<Clock>"),
    methods_text = \(step) "Each subject's clock was read.",
    report_results = \(x, look) text_element("p", "Twelve hours."),
    test_input = \(x, what, components, mask) {
      feature_input(x, x$hours, new_space(new_grid("test_ring", 12)), mask)
    }
  )
  set.seed(4)
  series <- dual_regression(replicate(14, normals(10, 36), FALSE), task_maps)
  hours <- normals(14, 12) + rep(3 * 1:12 %in% c(11, 12, 1), each = 14)
  clock <- new_subject_result("test_clock", series, hours = hours)
  expect_output(print(clock), "<Clock>")
  expect_match(
    report_text(clock),
    "Twelve hours.*dual regression.*clock was read"
  )
  result <- group_test(clock, ~1, n_perm = 200, seed = 1)
  expect_identical(glance(result)$method, "tfce")
  expect_identical(tidy(result)$size, 3L)
  expect_match(tidy(result)$feature, "^(11|12|1) o'clock")
  expect_match(report_text(result), "clock was read")
})
