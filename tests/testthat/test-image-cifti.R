nibabel_cifti <- function(path, model = path) {
  out <- tempfile()
  nibabel("read_cifti", path, out, model)
  list(
    values = readBin(out, "double", file.size(out) / 8),
    names = readLines(paste0(out, ".txt"), encoding = "UTF-8")
  )
}

cifti_files <- function() {
  folder <- dirname(scratch_path("a"))
  nibabel("write_cifti", folder)
  \(...) file.path(folder, paste0(..., ".nii"))
}

test_that("the sample files have nibabel's values, and it opens our maps", {
  skip_if_not_installed("xml2")
  for (path in shared_data("formats", "cifti", "*")) {
    values <- read_image(path)
    expect_identical(c(values), nibabel_cifti(path)$values)
    study <- fmri_study(path, rep(TRUE, ncol(values)), rescale = FALSE)
    expect_identical(as.matrix(study), values)
    type <- if (grepl("ptseries", path)) ".pscalar.nii" else ".dscalar.nii"
    result <- if (nrow(values) > 1) fit_pca(study, 1) else study
    written <- write_maps(result, tempfile(fileext = type))
    expect_close(
      nibabel_cifti(written, path)$values,
      c(image_rows(result)),
      1e-7
    )
  }
})

test_that("dense series go through the whole pipeline", {
  skip_if_not_installed("xml2")
  file <- cifti_files()
  values <- matrix(nibabel_cifti(file("run.dtseries"))$values, 30)
  study <- fmri_study(
    file(c("run", "flipped"), ".dtseries"),
    drop = 2,
    high_pass = 0.05,
    rescale = FALSE
  )
  expect_identical(tidy(study)$tr, c(0.72, 0.72))
  expect_cleaned(
    as.matrix(study, 1),
    plain_cleaning(values[-(1:2), ], cosines(28, 1:2))
  )
  expect_identical(as.matrix(study, 2), as.matrix(study, 1))

  networks <- group_ica(study, 3, seed = 1)
  path <- write_maps(networks, tempfile(fileext = ".dscalar.nii"))
  expect_close(
    nibabel_cifti(path, file("run.dtseries"))$values,
    c(spatial_maps(networks)),
    1e-7
  )
  courses <- \(x, maps) {
    run <- fmri_study(file(x, ".dtseries"), drop = 2, high_pass = 0.05)
    time_courses(dual_regression(run, maps, weighted = FALSE))[[1]]
  }
  expect_close(courses("flipped", path), courses("run", networks), 1e-5)
  expect_close(courses("flipped", networks), courses("run", networks), 1e-5)

  series <- write_runs(study, tempfile())[2]
  expect_close(nibabel_cifti(series)$values, c(as.matrix(study, 2)), 1e-7)
  expect_identical(tidy(fmri_study(series))$tr, 0.72)

  maps <- spatial_maps(networks)
  rownames(maps) <- c("<b>&amp;</b>", "\"quoted\"", "]]>")
  written <- write_maps(dual_regression(study, maps), tempfile())
  expect_identical(basename(written), paste0(1:2, "_maps.dscalar.nii"))
  expect_identical(nibabel_cifti(written[2])$names, rownames(maps))

  writeLines(
    '{"RepetitionTime": 0.8}',
    sub("dtseries.nii", "json", file("run.dtseries"))
  )
  expect_identical(tidy(fmri_study(file("run.dtseries")))$tr, 0.8)
})

test_that("tests on surfaces use the maximum statistic", {
  skip_if_not_installed("xml2")
  file <- cifti_files()
  paths <- file("sub-", 1:8, ".dscalar")
  result <- group_test(paths, ~1, errors = "symmetric")
  expect_identical(glance(result)$method, "voxel")
  expect_equal(
    c(spatial_maps(result)),
    statistics(read_image(file("run.dtseries"))[1:8, ], ~1)
  )
  table <- tidy(result)
  expect_contains(
    table$feature,
    c("CORTEX_LEFT 39 of 50", "THALAMUS_LEFT -3 4 5")
  )
  expect_setequal(table$x, c(NA, -3, -1, 1, 3))
  expect_match(write_maps(result, tempfile()), "dscalar.nii$")
  expect_refusal(group_test(paths, ~1, method = "tfce"), "mesh")
})

test_that("what does not fit a surface is refused", {
  skip_if_not_installed("xml2")
  file <- cifti_files()
  run <- file("run.dtseries")
  expect_refusal(
    fmri_study(c(run, file("other.dtseries"))),
    "other.dtseries.nii' differs.*CORTEX_LEFT 40"
  )
  expect_refusal(fmri_study(run, fwhm = 4), "mesh")
  expect_refusal(fmri_study(c(run, write_nifti(test_run()))), "share one grid")
  fit <- fit_pca(run, 2)
  expect_refusal(
    dual_regression(file("other.dtseries"), fit),
    "not on the grid"
  )
  expect_refusal(as_image(fit), "CIFTI")
  expect_refusal(write_maps(fit, tempfile(fileext = ".nii")), "dscalar.nii")
  expect_refusal(
    write_maps(fit_pca(test_run(), 2), tempfile(fileext = ".dscalar.nii")),
    "names a CIFTI"
  )

  bytes <- file_bytes(run)
  changed <- function(old, new) {
    at <- grepRaw(old, bytes, fixed = TRUE)
    path <- scratch_path("bad.dtseries.nii")
    writeBin(replace(bytes, at - 1 + seq_len(nchar(new)), charToRaw(new)), path)
    path
  }
  expect_refusal(
    fmri_study(changed("<Matrix>", "<Matrox>")),
    "XML is missing, corrupt"
  )
  expect_refusal(
    fmri_study(changed('IndexCount="40"', 'IndexCount="41"')),
    "disagree"
  )
  expect_refusal(
    fmri_study(changed('IndexOffset="40"', 'IndexOffset="39"')),
    "disagree"
  )
  expect_refusal(fmri_study(changed("0 1 2 3", "0 x 2 3")), "disagree")
  expect_refusal(
    fmri_study(patch(changed("<Matrix>", "<Matrix>"), 544, -5L, 4)),
    "XML is missing"
  )
})

test_that("XML that the parser only warns of is refused", {
  skip_if_not_installed("xml2")
  parcels <- '<MatrixIndicesMap AppliesToMatrixDimension="1"
    IndicesMapToDataType="CIFTI_INDEX_TYPE_PARCELS"><Parcel Name="a"/>
    </MatrixIndicesMap>'
  grid <- cifti_grid(xml2::read_xml(parcels), 1)
  bytes <- c(cifti_header_bytes(grid, "a"), raw(4))
  path <- tempfile(fileext = ".pscalar.nii")
  writeBin(bytes, path)
  expect_identical(read_image(path), matrix(0))
  slips <- c(
    'version="1.0"' = 'version="1.4"',
    "?xml " = "?xmlx",
    IndicesMapTo = "In:icesMapTo"
  )
  for (text in names(slips)) {
    at <- grepRaw(text, bytes, fixed = TRUE) + seq_len(nchar(text)) - 1
    writeBin(replace(bytes, at, charToRaw(slips[[text]])), path)
    expect_refusal(read_image(path), "XML is missing, corrupt")
  }
})
