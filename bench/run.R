# Installs the peers, times each beside neuroica, checks that the answers agree,
# and prints the ratios. docs/benchmarks.md has the method.
#
#   Rscript bench/run.R [group ...]

script <- sub("^--file=", "", grep("^--file=", commandArgs(), value = TRUE)[1])
here <- dirname(gsub("~+~", " ", script, fixed = TRUE))
tools <- file.path(here, "..", "tools")
setup <- source(file.path(tools, "setup.R"), new.env(), chdir = TRUE)$value

setup$install_neuroica()
setup$need_packages(c("RSpectra", "fastICA", "withr", "xml2"))
peers <- setup$need_conda(
  "peers",
  c(
    "python=3.12",
    "scikit-learn",
    "nilearn",
    "nibabel",
    "python-picard",
    "matplotlib-base",
    "libblas=*=*openblas"
  )
)
options(cli.progress_show_after = Inf, width = 200)

harness <- new.env()
harness$setup <- setup
harness$peers <- peers
parts <- c(
  "harness",
  "workloads",
  "ica",
  "files",
  "inference",
  "surfaces",
  "artefacts",
  "connectivity",
  "task",
  "exports",
  "growth",
  "whole"
)
for (file in paste0(parts, ".R")) {
  sys.source(file.path(setup$root, "bench", file), harness)
}

groups <- commandArgs(trailingOnly = TRUE)
all_groups <- names(harness$workloads)
groups <- if (length(groups) > 0) {
  match.arg(groups, all_groups, TRUE)
} else {
  all_groups
}

harness$print_setting()
agreed <- vapply(
  groups,
  function(group) {
    rows <- harness$workloads[[group]]()
    harness$print_table(group, rows)
    all(rows$agrees)
  },
  NA
)
if (!all(agreed)) {
  stop("Some answers disagree with a peer's.", call. = FALSE)
}
