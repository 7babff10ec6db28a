read_run <- function(path) as.matrix(fmri_study(path, rescale = FALSE))

test_that("every type, format, byte order and affine reads as in nibabel", {
  folder <- withr::local_tempdir()
  nibabel("write", folder)
  paths <- dir(folder, "\\.(nii|hdr)", full.names = TRUE)
  expect_length(paths, 94)
  expect_as_nibabel(paths)
})

test_that("Analyze's origin, scale factor and calibration follow nibabel", {
  folder <- withr::local_tempdir()
  nibabel("write", folder)
  paths <- file.path(folder, paste0(c("i2", "u1", "i4"), "-little-spm.hdr"))
  patch(patch(paths[1], 253, c(2L, 3L, 1L), 2), 112, c(0.5, 7), 4)
  patch(patch(paths[2], 112, c(0, 0, 0, 90, 10), 4), 140, c(200L, 40L), 4)
  patch(paths[3], 253, c(900L, 3L, 1L), 2)
  expect_as_nibabel(paths)
  file.create(sub("hdr$", "mat", paths[1]))
  expect_refusal(read_image(paths[1]), "SPM .mat")
})

test_that("a slope applies once, and one of 0 or NaN not at all", {
  withr::local_seed(1)
  values <- test_run()
  path <- write_nifti(values, datatype = "int16")
  for (slope in c(0, NaN)) {
    expect_identical(
      read_run(patch(path, 112, c(slope, 5), 4)),
      as_rows(values)
    )
  }
  expect_identical(
    read_run(patch(path, 112, c(0.25, 5), 4)),
    as_rows(values) / 4 + 5
  )
  expect_identical(read_run(RNifti::readNifti(path)), as_rows(values) / 4 + 5)
  expect_identical(
    read_run(RNifti::readNifti(path, internal = TRUE)),
    as_rows(values) / 4 + 5
  )
  expect_refusal(read_run(patch(path, 112, c(2, NaN), 4)), "intercept")
})

test_that("suffix case, gzip members and odd paths change nothing", {
  withr::local_seed(1)
  values <- test_run()
  bytes <- file_bytes(write_nifti(values))
  for (name in c(
    "RUN.NII.GZ",
    "run.NII.gz",
    "zipped.nii",
    "a {b} 'c' .nii.gz"
  )) {
    expect_identical(read_run(gzip(bytes, scratch_path(name))), as_rows(values))
  }
  members <- gzip(bytes[1:100], scratch_path("run.nii.gz"))
  gzip(bytes[101:3001], members, "ab")
  expect_identical(
    read_run(gzip(bytes[-(1:3001)], members, "ab")),
    as_rows(values)
  )

  pair <- sub("hdr$", "", write_nifti(values, "run.hdr"))
  file.rename(paste0(pair, c("hdr", "img")), paste0(pair, c("HDR", "IMG")))
  expect_identical(read_run(paste0(pair, "IMG")), as_rows(values))

  skip_on_os("windows")
  skip_if_not(l10n_info()$`UTF-8`)
  accented <- gzip(bytes, scratch_path("\"s\u00e9rie\" \u8111.nii.gz"))
  expect_identical(read_run(accented), as_rows(values))
  to_root <- strrep("/..", lengths(strsplit(normalizePath("~"), "/")))
  expect_identical(read_run(paste0("~", to_root, accented)), as_rows(values))
})

test_that("gzip members may be many, empty, and followed by padding", {
  withr::local_seed(1)
  values <- test_run(c(30, 30, 20), 30)
  bytes <- file_bytes(write_nifti(values))
  path <- gzip(raw(), scratch_path("run.nii.gz"))
  ends <- c(0, sort(sample(length(bytes), 300)), length(bytes))
  for (i in seq_along(ends)[-1]) {
    gzip(bytes[ends[i - 1] + seq_len(ends[i] - ends[i - 1])], path, "ab")
  }
  writeBin(c(file_bytes(gzip(raw(), path, "ab")), raw(100)), path)
  expect_identical(read_run(path), as_rows(values))
})

test_that("the named file is read, not its twin", {
  withr::local_seed(1)
  values <- test_run()
  twin <- write_nifti(values + 1)
  path <- gzip(file_bytes(write_nifti(values)), paste0(twin, ".gz"))
  expect_identical(read_run(path), as_rows(values))
})

test_that("a bare .img that starts like gzip is not inflated", {
  values <- array(c(0x1f, 0x8b, 8, 1:21), c(2, 3, 4))
  expect_identical(
    c(read_image(write_nifti(values, "a.hdr", "uint8"))),
    c(values)
  )
})

test_that("a small signal on a huge mean survives single precision", {
  withr::local_seed(1)
  values <- test_run(baseline = 0) / 100
  study <- fmri_study(
    write_nifti(values + 1e8, datatype = "double"),
    rescale = FALSE
  )
  expect_close(as.matrix(study) - 1e8, as_rows(values), 1e-6)
})

test_that("damaged files are refused by name", {
  withr::local_seed(1)
  values <- test_run(c(12, 10, 8))
  bytes <- file_bytes(write_nifti(values))
  zipped <- file_bytes(gzip(bytes, tempfile()))
  refuse <- function(content, pattern) {
    path <- scratch_path("bad.nii")
    writeBin(content, path)
    expect_refusal(
      fmri_study(c(write_nifti(values), path)),
      paste0("bad.nii.*", pattern)
    )
  }
  flip <- \(x, at) replace(x, at, !x[at])
  refuse(raw(), "no NIfTI")
  refuse(bytes[1:200], "truncated")
  refuse(head(bytes, -1), "truncated")
  refuse(head(zipped, 30), "truncated")
  refuse(head(zipped, -500), "truncated")
  refuse(head(zipped, -3), "truncated")
  refuse(file_bytes(gzip(head(bytes, -4), tempfile())), "truncated")
  refuse(flip(zipped, length(zipped) %/% 2), "corrupt|truncated")
  refuse(flip(zipped, length(zipped) - 6), "corrupt")
  refuse(memCompress(bytes, "bzip2"), "no NIfTI")
  refuse(charToRaw("version https://git-lfs.github.com/spec/v1\n"), "pointer")
  refuse(charToRaw("/annex/objects/MD5E-s1--0.nii.gz\n"), "pointer")
})

test_that("impossible headers are refused before anything is allocated", {
  withr::local_seed(1)
  refuse <- function(offset, value, size, pattern) {
    path <- patch(write_nifti(test_run()), offset, value, size)
    expect_refusal(fmri_study(path), paste0("run.nii.*", pattern))
    zipped <- gzip(file_bytes(path), paste0(path, ".gz"))
    expect_refusal(read_image(zipped), paste0("run.nii.gz.*", pattern))
  }
  refuse(42, rep(32000L, 3), 2, "limit")
  refuse(42, c(500L, 500L, 500L, 32000L), 2, "limit")
  refuse(42, c(500L, 500L, 500L, 200L), 2, "header needs")
  refuse(42, -6L, 2, "impossible dimensions")
  refuse(40, 9L, 2, "impossible dimensions")
  refuse(40, c(5L, 6L, 5L, 4L, 10L, 2L), 2, "more than four")
  refuse(70, 32L, 2, "data type 32")
  refuse(68, 3002L, 2, "CIFTI")
  refuse(108, NaN, 4, "locates no values")
  refuse(108, 1e30, 4, "header needs")
  refuse(280, rep(0, 12), 4, "singular")
  refuse(280, NaN, 4, "undefined")
})

test_that("random damage to a header gives values or a clear error", {
  withr::local_seed(1)
  path <- write_nifti(test_run(n_time = 5))
  bytes <- file_bytes(path)
  outcomes <- replicate(300, {
    at <- sample(c(1:4, 41:124, 253:348), 4)
    writeBin(
      replace(bytes, at, as.raw(sample(c(0:255, rep(c(0, 127, 255), 50)), 4))),
      path
    )
    tryCatch(class(read_run(path))[1], neuroica_error = \(e) "refused")
  })
  expect_setequal(outcomes, c("matrix", "refused"))
})

test_that("absent files are named", {
  expect_refusal(fmri_study("absent.nii"), "absent.nii.*does not exist")
  expect_refusal(fmri_study(tempdir()), "folder")
  expect_refusal(fmri_study(character()), "no runs")
  expect_refusal(fmri_study(NA_character_), "one path")
  header <- write_nifti(array(1, c(2, 2, 2)), "a.hdr")
  unlink(sub("hdr$", "img", header))
  expect_refusal(fmri_study(header), "no .img file")
  skip_on_os("windows")
  link <- scratch_path("link.nii.gz")
  file.symlink(".git/annex/objects/x", link)
  expect_refusal(fmri_study(link), "git-annex link")
})
