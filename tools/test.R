# Installs what is needed, builds the package and runs its tests.
#
#   Rscript tools/test.R [--zlib | --avx512 | --clang | --asan | --tsan]
#                        [pattern of test files]

script <- sub("^--file=", "", grep("^--file=", commandArgs(), value = TRUE)[1])
here <- dirname(gsub("~+~", " ", script, fixed = TRUE))
setup <- source(file.path(here, "setup.R"), new.env(), chdir = TRUE)$value

args <- commandArgs(trailingOnly = TRUE)
is_option <- startsWith(args, "--")
pattern <- args[!is_option]
build <- sub("^--(emulate-)?", "", c(args[is_option], "default")[1])
build <- match.arg(build, names(setup$builds))
runtime <- setup$builds[[build]]$runtime

if (nzchar(Sys.getenv("NEUROICA_SANITIZER"))) {
  # Only this R is to run under the sanitizer, and not the programs it starts.
  Sys.unsetenv("LD_PRELOAD")
} else {
  setup$need_suggested()
  setup$install_neuroica(build)
  if (!is.null(runtime)) {
    library <- \(name) system2("g++", paste0("-print-file-name=", name), TRUE)
    Sys.setenv(
      NEUROICA_SANITIZER = build,
      ASAN_OPTIONS = "detect_leaks=0",
      TSAN_OPTIONS = "halt_on_error=1 die_after_fork=0",
      LD_PRELOAD = paste(library(runtime), library("libstdc++.so"))
    )
    # R's own launcher is a shell script, which ThreadSanitizer cannot start.
    r <- file.path(R.home("bin"), "exec", "R")
    file <- paste0("--file=", script)
    quit(
      status = system2(
        r,
        shQuote(c("--no-echo", "--no-restore", file, "--args", args))
      )
    )
  }
}

# Tests that need the public data, nibabel, Workbench or Chromium skip without
# them.
data <- file.path(dirname(setup$root), "shared", "data")
if (!nzchar(Sys.getenv("NEUROICA_DATA")) && dir.exists(data)) {
  Sys.setenv(NEUROICA_DATA = data)
}
if (!nzchar(Sys.getenv("NEUROICA_PYTHON")) && nzchar(Sys.which("apt-get"))) {
  setup$need_system("python3-nibabel")
  Sys.setenv(NEUROICA_PYTHON = "/usr/bin/python3")
}
setup$need_system("connectome-workbench")
if (length(pattern) == 0 || any(vapply(pattern, grepl, NA, "report"))) {
  setup$need_system("chromium")
  setup$need_node()
  driver <- file.path(setup$root, "tools", "browser", "drive.js")
  Sys.setenv(NEUROICA_BROWSER = driver)
}
if (length(pattern) == 0 || any(vapply(pattern, grepl, NA, "settings"))) {
  setup$need_system("locales")
}

Sys.setenv(NOT_CRAN = "true")
results <- as.data.frame(testthat::test_dir(
  file.path(setup$root, "tests", "testthat"),
  filter = if (length(pattern) > 0) paste(pattern, collapse = "|"),
  reporter = testthat::SummaryReporter$new(show_praise = FALSE),
  package = "neuroica",
  load_package = "installed",
  stop_on_failure = FALSE
))
failed <- results$failed > 0 | results$error | results$warning > 0
skipped <- results$skipped & !failed
cat(sprintf(
  "%d passed, %d failed%s\n",
  sum(!failed & !skipped),
  sum(failed),
  if (any(skipped)) sprintf(", %d skipped", sum(skipped)) else ""
))
quit(status = as.integer(any(failed)))
