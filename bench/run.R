# Installs the peers, times each beside neuroica, checks that the answers agree,
# and prints the ratios. docs/benchmarks.md has the method.
#
#   Rscript bench/run.R [group ... | all]

script <- sub("^--file=", "", grep("^--file=", commandArgs(), value = TRUE)[1])
here <- dirname(gsub("~+~", " ", script, fixed = TRUE))
tools <- file.path(here, "..", "tools")
setup <- source(file.path(tools, "setup.R"), new.env(), chdir = TRUE)$value

setup$install_neuroica()
setup$need_packages(c("withr", "xml2"))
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
# Those with a target of their own. The rest take an hour more.
usual_groups <- c(
  "run",
  "shapes",
  "files",
  "inference",
  "whole",
  "surfaces",
  "connectivity",
  "task"
)
groups <- if (length(groups) == 0) {
  usual_groups
} else if (identical(groups, "all")) {
  all_groups
} else {
  match.arg(groups, all_groups, TRUE)
}

harness$print_setting()
agreed <- vapply(
  groups,
  function(group) {
    took <- system.time(rows <- harness$workloads[[group]]())[["elapsed"]]
    harness$print_table(sprintf("%s, in %.0f s", group, took), rows)
    all(rows$agrees)
  },
  NA
)
if (!all(agreed)) {
  stop("Some answers disagree with a peer's.", call. = FALSE)
}
