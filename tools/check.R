# Builds the source package, with its vignette, and runs R CMD check on it.
# Errors and warnings fail.

script <- sub("^--file=", "", grep("^--file=", commandArgs(), value = TRUE)[1])
here <- dirname(gsub("~+~", " ", script, fixed = TRUE))
setup <- source(file.path(here, "setup.R"), new.env(), chdir = TRUE)$value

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
