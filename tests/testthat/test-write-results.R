study <- simulate_study(10, 40, c(10, 12, 10), k = 3, effect = 1.5, seed = 1)
fit <- label_components(
  group_ica(study, 3, seed = 1),
  c("1" = "Front"),
  noise = 2
)
subjects <- dual_regression(study, fit)
result <- group_test(
  subjects,
  ~group,
  c("group", "mean"),
  n_perm = 200,
  seed = 1
)
inside <- which(as_image(study) > 0)

written <- function(x, ...) {
  local_stub_report()
  write_results(x, tempfile(), ...)
}

# Maps x all voxels, by RNifti.
volumes_in <- function(folder, ending) {
  t(matrix(RNifti::readNifti(result_file(folder, ending)), 10 * 12 * 10))
}

test_that("a test's folder holds its maps, and says which is which", {
  folder <- write_results(
    result,
    tempfile(),
    networks = fit,
    subjects = subjects
  )
  expect_snapshot(writeLines(grep(
    "^sub-(0[2-9]|10)|json$",
    sort_text(dir(folder, recursive = TRUE)),
    invert = TRUE,
    value = TRUE
  )))
  description <- result_json(folder, "dataset_description.json")
  expect_identical(description$DatasetType, "derivative")
  expect_identical(description$GeneratedBy$Name, "neuroica")
  expect_identical(readRDS(file.path(folder, "result.rds")), result)

  volumes <- result_json(folder, "desc-statistic_statmap.json")$Volumes
  expect_identical(volumes$Component, c(1L, 1L, 3L, 3L))
  expect_identical(volumes$Name, c("Front", "Front", NA, NA))
  maps <- volumes_in(folder, "desc-statistic_statmap.nii.gz")
  for (row in which(volumes$Contrast == "patient - control")) {
    own <- spatial_maps(subjects, component = volumes$Component[row])
    welch <- apply(own, 2, \(y) -t.test(y ~ study$participants$group)$statistic)
    expect_close(maps[volumes$Index[row] + 1, inside], welch, 1e-5)
  }
  expect_identical(volumes$DegreesOfFreedom, rep(8L, 4))

  p <- volumes_in(folder, "desc-p_statmap.nii.gz")
  expect_close(p[1, inside], spatial_maps(result, "p")[1, ], 1e-7)
  expect_true(all(p[, -inside] == 1) && all(is.na(p[2, inside])))
  expect_match(
    result_json(folder, "desc-p_statmap.json")$Description,
    "family-wise.*not 1 - p"
  )

  clusters <- result_table(folder, "significant_clusters.tsv")
  expect_gt(nrow(clusters), 0)
  numbers <- c("statistic", "estimate", "p", "conf.low")
  expect_identical(as.list(clusters[numbers]), as.list(tidy(result)[numbers]))
  expect_identical(
    tabulate(volumes_in(folder, "cluster_statmap.nii.gz")),
    clusters$size
  )
  expect_close(
    volumes_in(folder, "sub-07_desc-dualreg_components.nii.gz")[, inside],
    unname(spatial_maps(subjects, subject = "sub-07")),
    1e-7
  )
  expect_identical(
    unname(as.matrix(result_table(folder, "sub-07_desc-ica_mixing.tsv"))),
    unname(time_courses(fit)[["sub-07"]])
  )
})

test_that("every stored result is written, and each column is described", {
  skip_on_cran()
  for (version in c(1, format_version)) {
    stored <- readRDS(test_path("fixtures", sprintf("format-%d.rds", version)))
    for (x in stored) {
      files <- dir(written(x), recursive = TRUE, full.names = TRUE)
      data <- grep("\\.(tsv|nii\\.gz)$", files, value = TRUE)
      expect_true(all(sub("\\.(tsv|nii\\.gz)$", ".json", data) %in% files))
      undescribed <- lapply(grep("tsv$", data, value = TRUE), function(path) {
        header <- strsplit(readLines(path, 1), "\t")[[1]]
        setdiff(header, names(jsonlite::read_json(sub("tsv$", "json", path))))
      })
      expect_identical(unlist(undescribed), character())
    }
  }
})

test_that("connections, states and tasks are written as their values", {
  edges <- connectivity(subjects, components = 1:3)
  tested <- group_test(edges, ~group, n_perm = 100, seed = 1)
  folder <- written(tested, subjects = list(subjects, edges))
  own <- result_table(folder, "sub-03_desc-correlation_relmat.tsv")
  expect_equal(
    own$component_3[1],
    atanh(cor(time_courses(subjects)[[3]])[1, 3])
  )
  all <- result_table(folder, "all_statistics.tsv")
  long <- result_table(folder, "correlation_edges.tsv")
  pair <- long[long$component == 2 & long$partner == 3, ]
  expect_equal(
    all$estimate[all$component == 2 & all$partner == 3],
    unname(coef(lm(fisher_z ~ group, pair))[2])
  )

  # Without the noise, so of fewer components than the subjects have.
  states <- dynamic_connectivity(subjects, 20, 2, seed = 1)
  second <- result_table(
    written(states, networks = fit, subjects = subjects),
    "state2_relmat.tsv"
  )
  expect_identical(unname(as.matrix(second[-1])), unname(as.matrix(states, 2)))

  events <- data.frame(
    onset = c(5, 25, 45),
    duration = 6,
    trial_type = c("a", "b", "a")
  )
  task <- suppressWarnings(fit_task(study, events, contrasts = "a - b"))
  folder <- written(task)
  volumes <- result_json(folder, "sub-02_desc-stdError_statmap.json")$Volumes
  expect_identical(volumes$Contrast, c("a", "b", "a - b"))
  expect_close(
    volumes_in(folder, "sub-02_desc-stdError_statmap.nii.gz")[3, inside],
    spatial_maps(task, "std_error", subject = 2, contrast = "a - b")[1, ],
    1e-7
  )
})

test_that("a matrix's maps are a table, and time courses keep their timeline", {
  plain <- fit_pca(lab$run, 2)
  maps <- result_table(written(plain), "pca_components.tsv")
  expect_identical(maps$component_2, spatial_maps(plain)[2, ])

  set.seed(1)
  runs <- list(a = normals(50, 4), b = normals(50, 4))
  regions <- parcellate(fmri_study(runs, tr = 2, drop = 3, high_pass = 0.02))
  again <- parcellate(fmri_study(find_runs(written(regions))))
  expect_equal(unname(again$amplitude), unname(regions$amplitude))
  expect_identical(again$runs$freedom, regions$runs$freedom)
})

test_that("CIFTI and GIFTI results keep their formats", {
  skip_if_not_installed("xml2")
  set.seed(1)
  values <- mixture(30, 40)$x
  grid <- gifti_grid(hemispheres, c(25, 15))
  pair <- write_images(
    scratch_path("run.func.gii"),
    \(i) values,
    new_space(grid),
    FALSE
  )
  surface <- fit_pca(list(pair), 2)
  folder <- written(surface)
  sides <- paste0("group/hemi-", c("L", "R"), "_desc-pca_components")
  expect_true(all(file.exists(file.path(folder, paste0(sides, ".json")))))
  right <- read_image(file.path(folder, paste0(sides[2], ".func.gii")))
  expect_close(matrix(right, 2), spatial_maps(surface)[, 26:40], 1e-6)

  dense <- fit_pca(shared_data("formats", "cifti", "*dtseries.nii")[1], 1)
  folder <- written(dense)
  back <- read_image(result_file(folder, "pca_components.dscalar.nii"))
  expect_close(c(back), c(spatial_maps(dense)), 1e-6)
  expect_identical(result_json(folder, "pca_components.json")$Volumes$Index, 0L)
})

test_that("users' text stays text, and numbers stay numbers", {
  texts <- c(
    "=1+1",
    "+cmd",
    "-2+3",
    "@SUM(A1)",
    " =1",
    "\t=1",
    "a\tb",
    "a\nb",
    'say "so"',
    "a;=1",
    "-1",
    "Gr\u00f6\u00dfe",
    NA
  )
  table <- data.frame(texts, factor(texts), -(1:13) / 3, 1e5, 1e-300)
  names(table) <- c("=head", "a\tb", "number", "number", "")
  lines <- withr::with_options(
    list(OutDec = ",", scipen = -9),
    table_lines(table)
  )
  back <- utils::read.delim(
    text = lines,
    na.strings = "n/a",
    check.names = FALSE,
    encoding = "UTF-8"
  )
  expect_named(back, c("'=head", "a\tb", "number", "number_1", "unnamed"))
  expect_identical(back[[1]], c(paste0("'", texts[1:6]), texts[-(1:6)]))
  expect_identical(back[[2]], back[[1]])
  expect_identical(back[[3]], table[[3]])
  expect_identical(
    lines[11],
    '"a;=1"\t"a;=1"\t-3.3333333333333335\t100000\t1e-300'
  )
})

test_that("hostile IDs stay in the folder, and no file tells a path", {
  set.seed(1)
  ids <- c("../../up", "=A1", "a", "A")
  paths <- put_images(paste0("scan", 1:4, ".nii"))
  people <- data.frame(subject = ids, x = c("=1", "-b", "c\td", "e"))
  own <- fmri_study(
    stats::setNames(paths, ids),
    participants = people,
    cache = tempfile()
  )
  dual <- dual_regression(own, task_maps)
  folder <- write_results(dual, scratch_path("out"))
  expect_identical(dir(dirname(folder), all.files = TRUE, no.. = TRUE), "out")
  table <- result_table(folder, "participants.tsv")
  expect_setequal(table$participant_id, dir(folder, "^sub-"))
  expect_length(unique(tolower(table$participant_id)), 4)
  expect_identical(table$subject, c("../../up", "'=A1", "a", "A"))
  expect_identical(table$x, c("'=1", "'-b", "c\td", "e"))
  expect_null(result_json(folder, "amplitudes.json")$x$Units)

  maps <- vapply(1:8, \(i) write_nifti(array(rnorm(36, 5), c(4, 3, 3))), "")
  tested <- written(group_test(maps, ~1))
  expect_gt(nrow(result_table(tested, "clusters_values.tsv")), 0)
  files <- dir(
    c(folder, tested),
    all.files = TRUE,
    recursive = TRUE,
    full.names = TRUE
  )
  tells <- \(path) {
    length(grepRaw(basename(tempdir()), file_bytes(path), fixed = TRUE)) > 0
  }
  expect_setequal(basename(Filter(tells, files)), "result.rds")
})

test_that("options change no file", {
  odd <- withr::with_options(
    list(OutDec = ",", scipen = -9, digits = 3),
    written(result, subjects = subjects)
  )
  expect_identical(
    folder_sums(odd),
    folder_sums(written(result, subjects = subjects))
  )
})

test_that("only the steps that led to a result are written with it", {
  other <- group_ica(study, 3, seed = 2)
  expect_refusal(written(result, networks = other), "not the fit")
  expect_refusal(
    written(result, subjects = dual_regression(study, other)),
    "not what"
  )
  expect_refusal(written(result, subjects = fit), "not what")
  given <- \(sign) dual_regression(study, sign * study$truth$maps)
  tested <- group_test(given(1), ~group, n_perm = 20)
  expect_refusal(written(tested, subjects = given(-1)), "not what")
  expect_refusal(written(result, titel = "x"), "no argument")
})

test_that("earlier results go only when asked, and other files never", {
  local_stub_report()
  folder <- scratch_path("out")
  dir.create(folder)
  write_results(subjects, folder)
  expect_identical(folder_sums(folder), folder_sums(written(subjects)))
  notes <- c("notes.txt", "sub-01/func/notes.txt")
  lapply(
    file.path(c(folder, folder, dirname(folder)), c(notes, "outside")),
    \(path) writeLines("mine", path)
  )
  cat("../outside\n", file = file.path(folder, ".neuroica"), append = TRUE)
  before <- folder_sums(folder)
  expect_error(
    write_results(result, folder),
    "already holds",
    class = "neuroica_write_error"
  )
  expect_identical(folder_sums(folder), before)

  write_results(result, folder, overwrite = TRUE)
  expect_mapequal(
    folder_sums(folder),
    c(folder_sums(written(result)), before[notes])
  )
  expect_identical(dir(folder, "^sub-"), "sub-01")
  expect_true(file.exists(file.path(dirname(folder), "outside")))

  foreign <- dirname(scratch_path("report.html"))
  writeLines("mine", file.path(foreign, "report.html"))
  expect_refusal(write_results(result, foreign), "not empty")
  expect_refusal(write_results(result, foreign, TRUE), "in the way")
  expect_identical(dir(foreign, all.files = TRUE, no.. = TRUE), "report.html")
  expect_identical(readLines(file.path(foreign, "report.html")), "mine")
  expect_refusal(
    write_results(result, file.path(foreign, "report.html", "a")),
    "not a folder"
  )
})

test_that("a failure or an interrupt leaves nothing, and spoils nothing", {
  earlier <- written(subjects)
  before <- folder_sums(earlier)
  parent <- dirname(scratch_path("out"))
  local_stub_report()
  for (fail in list(\(...) stop("Full."), \(...) rlang::interrupt())) {
    local_mocked_bindings(write_object = fail)
    attempt <- \(...) {
      tryCatch(
        write_results(result, ...),
        error = \(e) "cut",
        interrupt = \(e) "cut"
      )
    }
    expect_identical(attempt(file.path(parent, "new", "out")), "cut")
    expect_length(dir(parent, all.files = TRUE, no.. = TRUE), 0)
    expect_identical(attempt(earlier, TRUE), "cut")
    expect_identical(folder_sums(earlier), before)
  }
})

test_that("a move that was cut short is no result, and is finished unasked", {
  local_stub_report()
  folder <- written(subjects)
  original <- publish
  with_mocked_bindings(
    expect_error(write_results(result, folder, TRUE), "Killed"),
    publish = function(drafts, paths) {
      moved <- original(utils::head(drafts, 5), utils::head(paths, 5))
      if (startsWith(basename(paths[1]), ".bidsignore")) {
        stop("Killed.")
      }
      moved
    }
  )
  expect_false(file.exists(file.path(folder, "dataset_description.json")))
  write_results(fit, folder)
  expect_identical(folder_sums(folder), folder_sums(written(fit)))
})
