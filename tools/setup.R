# The set-up that the scripts in tools/ and bench/ share. Each sources this file
# from this folder, and gets its environment.
#
# Nothing is installed into your own R library. Missing R packages and tools go
# to a cache that checkouts share, and neuroica itself to _build/.

root <- dirname(normalizePath("."))
cache <- tools::R_user_dir("neuroica", "cache")
rscript <- file.path(R.home("bin"), "Rscript")
n_cores <- max(1, parallel::detectCores(), na.rm = TRUE)

run <- function(command, args = character(), env = character(), ...) {
  status <- system2(command, shQuote(args), env = env, ...)
  if (status != 0) {
    stop(basename(command), " failed with status ", status, call. = FALSE)
  }
}

r_cmd <- function(args, env = character(), ...) {
  jobs <- paste0("MAKEFLAGS=-j", n_cores)
  run(file.path(R.home("bin"), "R"), c("CMD", args), c(jobs, env), ...)
}

# Also for the R processes that this one starts.
use_library <- function(path) {
  dir.create(path, showWarnings = FALSE, recursive = TRUE)
  .libPaths(c(path, .libPaths()))
  Sys.setenv(R_LIBS = paste(.libPaths(), collapse = .Platform$path.sep))
  path
}

dependencies <- use_library(
  file.path(cache, paste0("R-", getRversion()[, 1:2], "-", R.version$arch))
)

# By Debian's names. Other systems are told what is needed.
need_system <- function(packages) {
  if (!nzchar(Sys.which("apt-get"))) {
    message(
      "Assuming that these, or their like, are here: ",
      toString(packages)
    )
    return(invisible())
  }
  installed <- vapply(
    packages,
    function(package) {
      query <- c("-W", shQuote("-f=${Status}"), package)
      status <- suppressWarnings(system2("dpkg-query", query, TRUE, FALSE))
      any(grepl("ok installed", status, fixed = TRUE))
    },
    NA
  )
  if (all(installed)) {
    return(invisible())
  }
  message("Installing ", toString(packages[!installed]))
  apt <- c(
    if (Sys.info()[["effective_user"]] != "root") "sudo",
    c("env", "DEBIAN_FRONTEND=noninteractive", "apt-get", "-qq")
  )
  run(apt[1], c(apt[-1], "update"))
  run(
    apt[1],
    c(apt[-1], "install", "-y", "--no-install-recommends", packages[!installed])
  )
}

toolchain <- c("g++", "gfortran", "make", "zlib1g-dev", "liblapack-dev")

# Entries are as in DESCRIPTION, such as "cli (>= 3.6.0)".
need_packages <- function(entries) {
  packages <- sub("[ (].*", "", entries)
  least <- ifelse(grepl(">=", entries), gsub(".*>= *|\\)", "", entries), "0.0")
  lacking <- function() {
    present <- mapply(
      \(package, version) {
        nzchar(system.file(package = package)) &&
          utils::packageVersion(package) >= version
      },
      packages,
      least
    )
    unique(packages[!present])
  }
  if (length(lacking()) == 0) {
    return(invisible())
  }
  need_system(toolchain)
  if (any(getOption("repos") == "@CRAN@")) {
    utils::chooseCRANmirror(ind = 1)
  }
  message("Installing ", toString(lacking()))
  utils::install.packages(lacking(), dependencies, Ncpus = n_cores)
  if (length(lacking()) > 0) {
    stop("Could not install ", toString(lacking()), call. = FALSE)
  }
}

declared <- function(fields) {
  text <- read.dcf(file.path(root, "DESCRIPTION"), fields)
  trimws(unlist(strsplit(text, ",", fixed = TRUE)))
}

need_suggested <- function() {
  # The fs package, which testthat needs, links to libuv.
  need_system(c("libuv1-dev", "libxml2-dev"))
  need_packages(declared(c("Imports", "LinkingTo", "Suggests")))
}

# The folder of an environment with these conda-forge packages.
need_conda <- function(name, packages) {
  prefix <- file.path(cache, name)
  stamp <- file.path(prefix, "requested.txt")
  if (file.exists(stamp) && identical(readLines(stamp), packages)) {
    return(prefix)
  }
  conda <- Filter(nzchar, Sys.which(c("micromamba", "mamba", "conda")))
  if (length(conda) == 0) {
    stop(
      "Install micromamba, which fetches ",
      toString(packages),
      call. = FALSE
    )
  }
  unlink(prefix, recursive = TRUE)
  channel <- c("--override-channels", "-c", "conda-forge")
  run(conda[[1]], c("create", "-y", "-q", "-p", prefix, channel, packages))
  writeLines(packages, stamp)
  prefix
}

# Node.js, and the locked packages that check and drive the report's script.
need_node <- function() {
  major <- function() {
    if (!nzchar(Sys.which("node"))) {
      return(0)
    }
    as.integer(sub("^v([0-9]+).*", "\\1", system2("node", "--version", TRUE)))
  }
  if (major() < 26) {
    folder <- file.path(need_conda("node", "nodejs=26"), "bin")
    Sys.setenv(PATH = paste(folder, Sys.getenv("PATH"), sep = ":"))
  }
  lock <- unname(tools::md5sum(file.path(root, "package-lock.json")))
  stamp <- file.path(root, "node_modules", "locked.txt")
  if (!file.exists(stamp) || !identical(readLines(stamp), lock)) {
    run("npm", c("ci", "--ignore-scripts", "--prefix", root))
    writeLines(lock, stamp)
  }
}

sanitized <- function(kinds) {
  flags <- paste0("-fsanitize=", kinds)
  c(
    paste("CXX17FLAGS = -O1 -g1 -fno-sanitize-recover=all", flags),
    paste("LDFLAGS +=", flags)
  )
}

# The ways to build: lines for a Makevars, and for a sanitizer its `runtime`,
# which must be loaded before R starts.
builds <- list(
  default = list(),
  zlib = list(env = "NEUROICA_ISAL=no"),
  avx512 = list(makevars = "CPPFLAGS += -DNEUROICA_EMULATE_AVX512"),
  clang = list(makevars = "CXX17 = clang++", system = "clang"),
  asan = list(
    makevars = sanitized("address,undefined,float-cast-overflow"),
    runtime = "libasan.so"
  ),
  tsan = list(makevars = sanitized("thread"), runtime = "libtsan.so")
)

# Builds in _build/<name>, from a copy, and puts the result first on the library
# path. So no object in src/ is reused, such as pkgload's unoptimised ones.
install_neuroica <- function(name = "default") {
  variant <- builds[[name]]
  need_system(c(toolchain, "libisal-dev", variant$system))
  need_packages(declared(c("Imports", "LinkingTo")))
  build <- file.path(root, "_build", name)
  copy <- file.path(build, "neuroica")
  dir.create(copy, showWarnings = FALSE, recursive = TRUE)
  refresh <- function(parts) {
    unlink(file.path(copy, parts), recursive = TRUE)
    file.copy(file.path(root, parts), copy, recursive = TRUE)
  }
  refresh(c(
    "DESCRIPTION",
    "NAMESPACE",
    "configure",
    "R",
    "exec",
    "inst",
    "man"
  ))

  sources <- dir(
    file.path(root, "src"),
    "\\.(cpp|h)$|^Makevars.in$",
    recursive = TRUE,
    full.names = TRUE
  )
  state <- c(
    unname(tools::md5sum(sources)),
    unlist(variant, use.names = FALSE),
    R.version.string
  )
  stamp <- file.path(build, "sources.txt")
  if (!file.exists(stamp) || !identical(readLines(stamp), state)) {
    message("Compiling neuroica, which takes a minute or two")
    refresh("src")
    unlink(dir(copy, "\\.(o|so|dll)$", recursive = TRUE, full.names = TRUE))
    writeLines(state, stamp)
  }

  env <- variant$env
  if (!is.null(variant$makevars)) {
    makevars <- file.path(build, "Makevars")
    writeLines(variant$makevars, makevars)
    env <- c(env, paste0("R_MAKEVARS_USER=", shQuote(makevars)))
  }
  log <- file.path(build, "install.log")
  library <- use_library(file.path(build, "library"))
  withCallingHandlers(
    r_cmd(
      c(
        "INSTALL",
        if (!is.null(variant$runtime)) "--no-test-load",
        "-l",
        library,
        copy
      ),
      env,
      stdout = log,
      stderr = log
    ),
    error = function(e) writeLines(readLines(log))
  )
}

# Pinned, as each version of a formatter lays some lines out its own way.
air <- function() file.path(need_conda("air", "air=0.8.2"), "bin", "air")

# The C++ that is not generated, relative to the checkout.
cpp_files <- function() {
  files <- dir(file.path(root, "src"), "\\.(cpp|h)$", recursive = TRUE)
  c(
    file.path("src", setdiff(files, "RcppExports.cpp")),
    file.path("tools", "native", dir(file.path(root, "tools", "native")))
  )
}

# To compile a source file on its own, from the checkout.
cpp_flags <- function() {
  makevars <- readLines(file.path(root, "src", "Makevars.in"))
  defines <- unlist(regmatches(makevars, gregexpr("-D[A-Z0-9_=]+", makevars)))
  headers <- c(
    R.home("include"),
    system.file("include", package = "Rcpp"),
    system.file("include", package = "RcppArmadillo")
  )
  warnings <- c("-Wall", "-Wextra", "-Werror")
  c("-std=c++17", "-Isrc", rbind("-isystem", headers), defines, warnings)
}

# What a command prints if it fails, and else NULL.
complaints <- function(command, args) {
  output <- suppressWarnings(system2(command, shQuote(args), TRUE, TRUE))
  if (!is.null(attr(output, "status"))) {
    c(output, paste(basename(command), "failed"))
  }
}

on_files <- function(files, command, args) {
  unlist(parallel::mclapply(
    files,
    \(file) complaints(command, args(file)),
    mc.cores = n_cores,
    mc.preschedule = FALSE
  ))
}

environment()
