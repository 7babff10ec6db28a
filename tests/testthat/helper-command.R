# The command, in this process and as a program, and the folders that it writes.

# Gives the `status`, and the lines of the `log` and of the `output`.
run_here <- function(...) {
  withr::local_options(cli.progress_show_after = Inf)
  log <- utils::capture.output(
    type = "message",
    output <- utils::capture.output(status <- run_command(c(...)))
  )
  list(status = status, log = log, output = output)
}

expect_success_of <- function(run) {
  testthat::expect(run$status == 0, paste(run$log, collapse = "\n"))
  invisible(run)
}

installed_command <- function() {
  testthat::skip_on_cran()
  testthat::skip_on_os("windows")
  testthat::skip_if_not_installed("processx")
  skip_under_sanitizer()
  home <- system.file(package = "neuroica")
  testthat::skip_if_not(dir.exists(file.path(home, "Meta")), "Not installed")
  file.path(home, "exec", "neuroica")
}

start_command <- function(
  args,
  command = installed_command(),
  env = NULL,
  ...
) {
  path <- paste(R.home("bin"), Sys.getenv("PATH"), sep = ":")
  log <- tempfile()
  processx::process$new(
    command,
    args,
    env = c("current", PATH = path, env),
    stdout = log,
    stderr = "2>&1",
    ...
  )
}

finished <- function(process) {
  process$wait()
  list(
    status = process$get_exit_status(),
    log = readLines(process$get_output_file())
  )
}

# The checksum of each file, by its path within the folder.
folder_sums <- function(folder) {
  files <- dir(folder, all.files = TRUE, recursive = TRUE)
  stats::setNames(tools::md5sum(file.path(folder, files)), files)
}

# The one file of a folder of results that has this ending.
result_file <- function(folder, ending) {
  files <- dir(folder, recursive = TRUE, full.names = TRUE)
  path <- files[endsWith(files, ending)]
  stopifnot(length(path) == 1)
  path
}

result_table <- function(folder, ending, ...) {
  utils::read.delim(
    result_file(folder, ending),
    na.strings = "n/a",
    check.names = FALSE,
    encoding = "UTF-8",
    ...
  )
}

result_json <- function(folder, ending) {
  jsonlite::fromJSON(result_file(folder, ending))
}

# Drawing a report takes longer than all else, and has tests of its own.
local_stub_report <- function(frame = parent.frame()) {
  testthat::local_mocked_bindings(
    write_report = \(x, path, ...) writeLines("report", path),
    .env = frame
  )
}

# A small fMRIPrep folder, whose patients have more of one network. Masks differ
# between subjects, and headers by rounding, as real ones may. sub-01 and sub-04
# move by 1 mm a volume.
small_derivatives <- function(n = 10, n_volumes = 40) {
  withr::local_seed(1)
  clean <- simulate_study(
    n,
    n_volumes,
    c(10, 12, 10),
    k = 3,
    effect = 1.5,
    seed = 1
  )
  mask <- as_image(clean)
  folder <- file.path(tempfile(), "my study", "derivatives", "fmriprep")
  for (i in seq_len(n)) {
    stem <- sprintf("sub-%02d/func/sub-%02d_task-rest_", i, i)
    table <- confounds_table(n_volumes, if (i %in% c(1, 4)) 1:n_volumes)
    write_tsv(
      table,
      file.path(folder, paste0(stem, "desc-confounds_timeseries.tsv"))
    )
    values <- matrix(0, length(mask), n_volumes)
    values[mask > 0, ] <- 10 *
      t(as.matrix(clean, i)) +
      20 * sin(seq_len(sum(mask)))
    own <- replace(c(mask), which(mask > 0)[i + 0:4], 0)
    put <- function(values, name) {
      affine <- test_affine +
        1e-5 * i * (row(test_affine) < 4 & col(test_affine) == 4)
      put_image(folder, paste0(stem, "space-T1w_desc-", name), values, affine)
    }
    put(array(values, c(dim(mask), n_volumes)), "preproc_bold.nii.gz")
    put(array(own, dim(mask)), "brain_mask.nii.gz")
  }
  people <- data.frame(
    participant_id = tidy(clean)$subject,
    age = sample(20:60, n),
    clean$participants
  )
  write_tsv(people, file.path(dirname(dirname(folder)), "participants.tsv"))
  folder
}
