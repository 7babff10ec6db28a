# Builds the source package, with its vignette, and runs R CMD check on it.
# Errors and warnings fail.

script <- sub("^--file=", "", grep("^--file=", commandArgs(), value = TRUE)[1])
setup <- new.env()
setup$root <- dirname(dirname(normalizePath(gsub(
  "~+~",
  " ",
  script,
  fixed = TRUE
))))
sys.source(file.path(setup$root, "tools", "setup.R"), setup)

setup$need_suggested()
folder <- file.path(setup$root, "build", "check")
unlink(folder, recursive = TRUE)
dir.create(folder, recursive = TRUE)
setwd(folder)
setup$r_cmd(c("build", setup$root))
setup$r_cmd(c("check", "--no-manual", dir(pattern = "\\.tar\\.gz$")))
status <- grep(
  "^Status:",
  readLines("neuroica.Rcheck/00check.log"),
  value = TRUE
)
quit(status = as.integer(any(grepl("ERROR|WARNING", status))))
