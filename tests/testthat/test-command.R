folder <- small_derivatives()
participants <- file.path(dirname(dirname(folder)), "participants.tsv")
cleaning <- c(
  "--confounds",
  "motion6",
  "csf",
  "--fwhm",
  "4",
  "--max-mean-fd",
  "0.9"
)
model <- c("--k", "3", "--formula", "~ age + group", "--n-perm", "600")

without_cache <- function(x) replace(x, "cache", NULL)

test_that("the installed command gives what the R lines give", {
  command <- installed_command()
  home <- dirname(scratch_path("out"))
  link <- file.path(home, "my bin", "neuroica")
  dir.create(dirname(link))
  file.symlink(command, link)
  # It must find its own library.
  others <- setdiff(.libPaths(), dirname(system.file(package = "neuroica")))
  env <- c(R_LIBS = paste(others, collapse = ":"), LC_ALL = "C")
  start <- \(...) start_command(c(...), link, env, wd = home)
  process <- start(folder, "my results", "group", cleaning, model)

  study <- fmri_study(
    find_runs(folder),
    participants = participants,
    confounds = c("motion6", "csf"),
    fwhm = 4,
    max_mean_fd = 0.9
  )
  networks <- classify_components(group_ica(study, k = 3, seed = 1), study)
  subjects <- dual_regression(study, networks)
  result <- group_test(subjects, ~ age + group, n_perm = 600, seed = 1)
  expected <- write_results(
    result,
    tempfile(),
    networks = networks,
    subjects = subjects
  )

  run <- expect_success_of(finished(process))
  out <- file.path(home, "my results")
  expect_equal(readRDS(file.path(out, "result.rds")), result, tolerance = 0)
  sums <- folder_sums(out)
  plain <- !names(sums) %in% c("result.rds", "report.html")
  expect_identical(sums[plain], folder_sums(expected)[plain])
  # ggplot2 keeps a font's measures from the first PNG that a process draws, so
  # earlier tests move these figures by a fraction of a pixel.
  page <- \(folder) {
    sub("<img src=\"[^\"]*", "", readLines(file.path(folder, "report.html")))
  }
  expect_identical(page(out), page(expected))
  expect_setequal(
    dir(home, all.files = TRUE, no.. = TRUE),
    c("my bin", "my results", "my results-cache")
  )
  expect_match(run$log, "^[0-9-]{10} [0-9:]{8} Group ICA$", all = FALSE)
  expect_no_match(run$log, "[\033\r]")

  expect_identical(finished(start(folder, "my results", "group"))$status, 2L)
  expect_identical(folder_sums(out), sums)
  expect_identical(
    finished(start("--version")),
    list(status = 0L, log = paste("neuroica", packageVersion("neuroica")))
  )
  expect_identical(finished(start("-e", "quit()"))$status, 2L)
})

test_that("group reuses what jobs made at once, and gives the same files", {
  options <- c(
    cleaning,
    "--scrub-dvars",
    "3",
    "--auto-denoise",
    "--denoise-k",
    "6"
  )
  out <- scratch_path("out")
  job <- \(...) {
    start_command(c(
      folder,
      out,
      "participant",
      options,
      "--participant_label",
      ...
    ))
  }
  jobs <- list(
    job("01", "sub-02", "3", "09"),
    job("05", "06", "07", "08", "10")
  )
  local_stub_report()
  alone <- scratch_path("out")
  expect_success_of(run_here(folder, alone, "group", options, model))
  lapply(lapply(jobs, finished), expect_success_of)
  excluded <- run_here(
    folder,
    out,
    "participant",
    options,
    "--participant-label",
    "04"
  )
  expect_match(
    expect_success_of(excluded)$log,
    "Every run of this job",
    all = FALSE
  )
  expect_false(dir.exists(out))

  local_mocked_bindings(fit_job = \(...) stop("A run was fitted again."))
  expect_identical(
    count_decodes(expect_success_of(run_here(
      folder,
      out,
      "group",
      options,
      model
    ))),
    0
  )
  expect_identical(folder_sums(out), folder_sums(alone))
  expect_gt(sum(result_table(out, "analysed_runs.tsv")$removed), 0)

  labels <- tempfile()
  writeLines(
    c(
      ".",
      "1, Signal, Mine, False",
      "2, Noise, True",
      "3, Signal, False",
      "[2]"
    ),
    labels
  )
  local_mocked_bindings(run_ica = \(...) stop("The group was fitted again."))
  expect_success_of(run_here(
    folder,
    out,
    "group",
    options,
    model,
    "--labels",
    labels,
    "--overwrite"
  ))
  volumes <- result_json(out, "desc-p_statmap.json")$Volumes
  expect_identical(volumes$Component, c(1L, 3L))
  expect_identical(volumes$Name[1], "Mine")
})

test_that("a report's labels are checked before there is a fit", {
  path <- tempfile(fileext = ".json")
  components <- data.frame(
    component = 1:3,
    is_noise = FALSE,
    peak = c(7, 1e5, 9)
  )
  jsonlite::write_json(
    list(neuroica_labels = 1, components = components),
    path,
    auto_unbox = TRUE
  )
  job <- list(values = list(labels = path))
  expect_no_error(check_labels(job, 3))
  expect_no_error(check_labels(job, NULL))
  expect_refusal(check_labels(job, 2), "another fit")
})

test_that("the cached ICA is that of these runs and options", {
  local_stub_report()
  cache <- tempfile()
  expect_own_fit <- function(args, k = 3, seed = 1, ...) {
    out <- tempfile()
    expect_success_of(run_here(
      folder,
      out,
      "group",
      "--cache",
      cache,
      "--k",
      k,
      "--seed",
      seed,
      args
    ))
    fit <- group_ica(fmri_study(find_runs(folder), ...), k, seed = seed)
    expect_identical(
      unname(readRDS(file.path(out, "result.rds"))$networks),
      fit$maps
    )
  }
  expect_own_fit(NULL)
  expect_own_fit(NULL, k = 2)
  expect_own_fit(NULL, seed = 2)
  expect_own_fit("--fwhm=5", fwhm = 5)
  expect_own_fit("--no-rescale", rescale = FALSE)
})

test_that("killed at random moments, it resumes to the same files", {
  installed_command()
  set.seed(1)
  profile <- tempfile()
  writeLines("options(neuroica.checkpoint_seconds = 0)", profile)
  start <- function(out) {
    args <- c(folder, out, "group", cleaning, model[1:4], "--n-perm", "5000")
    start_command(args, env = c(R_PROFILE_USER = profile))
  }
  whole <- scratch_path("out")
  reference <- start(whole)
  out <- scratch_path("out")
  has <- \(folder, pattern) length(dir(folder, pattern, all.files = TRUE)) > 0
  cache <- paste0(out, "-cache")
  # Each kill falls a random time after some step has begun.
  begun <- list(\() dir.exists(cache), \() has(cache, "test$"), \() {
    has(dirname(out), "^\\.neuroica-")
  })
  for (has_begun in begun) {
    process <- start(out)
    while (process$is_alive() && !has_begun()) {
      Sys.sleep(0.005)
    }
    Sys.sleep(runif(1, 0, 0.1))
    process$signal(tools::SIGKILL)
    expect_identical(finished(process)$status, -tools::SIGKILL)
    expect_false(dir.exists(out))
  }
  run <- expect_success_of(finished(start(out)))
  expect_match(run$log, "Group ICA, from the cache", all = FALSE)
  expect_match(run$log, "Resuming the test", all = FALSE)
  expect_success_of(finished(reference))
  expect_identical(folder_sums(out), folder_sums(whole))
  expect_setequal(
    dir(dirname(out), all.files = TRUE, no.. = TRUE),
    c("out", "out-cache")
  )
  expect_false(has(cache, "^\\.neuroica-"))
})

test_that("the other analyses are those of the R functions", {
  skip_on_cran()
  local_stub_report()
  study <- fmri_study(find_runs(folder), participants = participants)
  result_of <- function(input, ...) {
    out <- tempfile()
    expect_success_of(run_here(input, out, "group", ...))
    readRDS(file.path(out, "result.rds"))
  }
  brain <- array(as_image(study), c(10, 12, 10))
  atlas <- write_nifti(brain * (1 + slice.index(brain, 3) %% 4))
  regions <- parcellate(study, atlas)
  expect_identical(
    result_of(
      folder,
      "--atlas",
      atlas,
      "--connectivity",
      "partial",
      "--ridge",
      "0.5",
      "--formula",
      "~ log(age)"
    ),
    group_test(connectivity(regions, "partial", 0.5), ~ log(age), seed = 1)
  )
  tables <- write_results(regions, tempfile())
  expect_identical(
    result_of(tables, "--states", "2", "3", "--window", "20"),
    dynamic_connectivity(
      fmri_study(
        find_runs(tables),
        participants = file.path(tables, "participants.tsv")
      ),
      20,
      2:3,
      seed = 1
    )
  )
  maps <- write_maps(group_ica(study, 3, seed = 1), scratch_path("maps.nii"))
  expect_identical(
    result_of(
      folder,
      "--networks",
      maps,
      "--formula=~group",
      "--what",
      "amplitude",
      "--components",
      "1,3"
    ),
    group_test(
      dual_regression(study, maps),
      ~group,
      what = "amplitude",
      components = c(1, 3),
      seed = 1
    )
  )
  events <- data.frame(
    onset = c(5, 25, 45),
    duration = 6,
    trial_type = c("a", "b", "a")
  )
  path <- write_tsv(events, file.path(folder, "task-rest_events.tsv"))
  withr::defer(unlink(path))
  task <- suppressWarnings(fit_task(study, events, contrasts = "a - b"))
  networks <- dual_regression(study, maps)
  expect_identical(
    result_of(
      folder,
      "--networks",
      maps,
      "--fit-task",
      "series",
      "--formula",
      "~ condition"
    )$maps,
    group_test(
      suppressWarnings(fit_task(networks, events)),
      ~condition,
      seed = 1
    )$maps
  )
  expect_identical(
    result_of(
      folder,
      "--fit-task",
      "voxels",
      "--contrasts",
      "a - b",
      "--formula",
      "~ 1",
      "--method",
      "cluster"
    )$maps,
    group_test(task, ~1, method = "cluster", seed = 1)$maps
  )
})

test_that("bad input gets one message and status 2, before any work", {
  withr::local_dir(dirname(dirname(folder)))
  local_mocked_bindings(run_recipe = \(...) stop("A run was decoded."))
  writeLines("[7]", "labels.txt")
  before <- dir(all.files = TRUE, recursive = TRUE, include.dirs = TRUE)
  refused <- function(
    ...,
    start = c("derivatives/fmriprep", "new/out", "group")
  ) {
    run <- run_here(start, ...)
    expect_identical(run$status, 2L)
    writeLines(c(
      paste("$", paste(c(...), collapse = " ")),
      gsub(getwd(), ".", run$log, fixed = TRUE),
      run$output
    ))
  }
  testing <- \(...) refused("--formula", "~ age + group", ...)
  cases <- function() {
    refused(start = character())
    refused("nowhere", "out", "group", start = NULL)
    refused("derivatives", "out", "group", start = NULL)
    refused("derivatives/fmriprep", "out", "grop", start = NULL)
    refused("derivatives/fmriprep", "derivatives", "group", start = NULL)
    refused("derivatives/fmriprep", "labels.txt", "group", start = NULL)
    refused("--high-pas", "0.01")
    refused("--k")
    refused("--k", "")
    refused("--k", "3", "4")
    refused("--k", "3", "--k", "4")
    refused("--k", "three")
    refused("--k", "2.5")
    refused("--k", "35", "--confounds", "motion6")
    refused("--overwrite=no")
    refused("--threads", "0")
    refused("--cache", "new/out/cache")
    refused("--cache", "labels.txt")
    refused("--participant-label", "01", "77")
    refused("--task", "faces")
    refused("--space", "MNI")
    refused("--entity", "echo")
    refused("--high-pass", "100")
    refused("--fwhm", "-1")
    refused("--scrub-dvars", "0")
    refused("--confounds", "motion7")
    refused("--max-mean-fd", "0.001")
    refused("--participants", "absent.tsv")
    refused("--mask", "absent.nii")
    refused("--ica-method", "jade")
    refused("--auto-denoise", "--denoise-k", "39")
    refused("--k", "3", "--labels", "labels.txt")
    refused("--labels", "absent.txt")
    refused("--atlas", "absent.nii")
    refused("--atlas", "absent.nii", "--k", "3")
    refused("--anatomy", "absent.nii")
    refused("--connectivity", "spearman")
    refused("--connectivity", "partial", "--states", "3")
    refused("--states", "3", "--window", "500")
    refused("--fit-task", "series")
    refused("--n-perm", "100")
    refused("--formula", "/home/me")
    refused("--formula", "y ~ age")
    refused("--formula", "~ I(file.create('made'))")
    refused("--formula", "~ (base::file.create)('made')")
    refused("--formula", "~ weight")
    refused("--formula", "~ age + I(2 * age)")
    testing("--test", "sex")
    testing("--blocks", "site")
    testing("--n-perm", "1")
    testing("--correction", "fdr", "--method", "tfce")
    testing("--what", "dwell")
    testing("--what", "amplitude", "--method", "tfce")
    testing("--k", "3", "--components", "4")
  }
  output <- capture.output(cases())
  expect_snapshot(writeLines(output))
  expect_identical(
    dir(all.files = TRUE, recursive = TRUE, include.dirs = TRUE),
    before
  )
})

test_that("what fails later leaves no results, and has its own status", {
  copy <- dirname(scratch_path("fmriprep"))
  file.copy(dir(folder, "sub-0[23]", full.names = TRUE), copy, recursive = TRUE)
  out <- scratch_path("out")
  failing <- function(fail) {
    local_mocked_bindings(write_report = fail)
    run_here(copy, out, "group", "--k", "2", "--cache", tempfile())$status
  }
  expect_identical(failing(\(...) abort_write("Full.")), 1L)
  expect_identical(failing(\(...) stop("A bug.")), 1L)
  expect_identical(failing(\(...) rlang::interrupt()), 1L)

  image <- find_runs(copy)$path[1]
  writeBin(utils::head(file_bytes(image), -5000), image)
  run <- run_here(copy, out, "group", "--k", "2")
  expect_identical(run$status, 2L)
  expect_match(run$log, paste0("^neuroica: .*", basename(image)), all = FALSE)
  expect_length(dir(dirname(out), all.files = TRUE, no.. = TRUE), 0)
})

test_that("the help has every option, each of which its function takes", {
  expect_snapshot(writeLines(run_here("--help")$output))
  for (option in command_options()) {
    fun <- command_steps()[[option$step]]$fun
    if (!is.null(fun)) expect_contains(names(formals(fun)), option$arg)
  }
})

test_that("without a terminal, progress is logged in plain lines", {
  skip_if(isatty(stderr()))
  local_mocked_bindings(progress_seconds = 0)
  withr::local_options(cli.progress_show_after = 0)
  log <- new_log()
  work <- function() {
    report <- progress_reporter(environment())
    for (i in 1:2) {
      report("Shuffling", i, 9)
      cli::cli_progress_update(force = TRUE)
    }
  }
  with_log(log, work())
  expect_match(log$held, "^[0-9: -]+ Shuffling \\([12] of 9\\) [0-9a-z.]+$")
})
