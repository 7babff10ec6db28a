# Installs what is needed, builds the package and runs its tests.
#
#   Rscript tools/test.R [--emulate-avx512 | --zlib] [pattern of test files]

script <- sub("^--file=", "", grep("^--file=", commandArgs(), value = TRUE)[1])
here <- dirname(gsub("~+~", " ", script, fixed = TRUE))
setup <- source(file.path(here, "setup.R"), new.env(), chdir = TRUE)$value

args <- commandArgs(trailingOnly = TRUE)
pattern <- setdiff(args, c("--emulate-avx512", "--zlib"))

setup$need_suggested()
if ("--emulate-avx512" %in% args) {
  setup$install_neuroica("emulated", "-DNEUROICA_EMULATE_AVX512")
} else if ("--zlib" %in% args) {
  setup$install_neuroica("zlib", isal = FALSE)
} else {
  setup$install_neuroica()
}

# Tests that need the public data, nibabel or Chromium skip without them.
data <- file.path(dirname(setup$root), "shared", "data")
if (!nzchar(Sys.getenv("NEUROICA_DATA")) && dir.exists(data)) {
  Sys.setenv(NEUROICA_DATA = data)
}
if (!nzchar(Sys.getenv("NEUROICA_PYTHON")) && nzchar(Sys.which("apt-get"))) {
  setup$need_system("python3-nibabel")
  Sys.setenv(NEUROICA_PYTHON = "/usr/bin/python3")
}
if (length(pattern) == 0 || any(vapply(pattern, grepl, NA, "report"))) {
  setup$need_system("chromium")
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
