# Tests the kernels on aarch64 under qemu, and compiles the core for Windows.

script <- sub("^--file=", "", grep("^--file=", commandArgs(), value = TRUE)[1])
here <- dirname(gsub("~+~", " ", script, fixed = TRUE))
setup <- source(file.path(here, "setup.R"), new.env(), chdir = TRUE)$value

setup$need_system(c(
  "qemu-user",
  "g++-aarch64-linux-gnu",
  "g++-mingw-w64-x86-64-posix",
  "libz-mingw-w64-dev"
))
setup$need_packages(setup$declared("LinkingTo"))
setwd(setup$root)
flags <- c(setup$cpp_flags(), "-O2")

program <- tempfile()
setup$run(
  "aarch64-linux-gnu-g++",
  c(
    flags,
    "-static",
    "-o",
    program,
    "tools/native/test_kernels.cpp",
    "src/base/memory.cpp",
    Sys.glob("src/simd/*.cpp")
  )
)
setup$run("qemu-aarch64", program)

faults <- setup$on_files(
  Sys.glob("src/*/*.cpp"),
  "x86_64-w64-mingw32-g++-posix",
  \(file) c(flags, "-c", file, "-o", tempfile())
)
writeLines(c(faults, paste("MinGW:", if (is.null(faults)) "ok" else "FAILED")))
quit(status = as.integer(!is.null(faults)))
