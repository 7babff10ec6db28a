# Checks the layering, the formatting, the lints, the C++ warnings, and the
# types of the report's script.
#
#   Rscript tools/lint.R [layers] [bounds] [kinds] [air] [lintr] [format]
#                        [warnings] [tidy] [biome] [types]

script <- sub("^--file=", "", grep("^--file=", commandArgs(), value = TRUE)[1])
here <- dirname(gsub("~+~", " ", script, fixed = TRUE))
setup <- source(file.path(here, "setup.R"), new.env(), chdir = TRUE)$value

setup$need_system(c("libxml2-dev", "clang-format", "clang-tidy", "libisal-dev"))
setup$need_suggested()
setup$need_packages("lintr (>= 3.2.0)")
setwd(setup$root)

# A layer may include itself and those before it. Only the glue may see R.
layers <- c(
  "base",
  "simd",
  "linalg",
  "io",
  "clean",
  "data",
  "pca",
  "ica",
  "regress",
  "connect",
  "infer",
  "simulate",
  "draw"
)

layer_faults <- function(file) {
  lines <- grep("^\\s*#\\s*include", readLines(file), value = TRUE)
  path <- strsplit(file, "/", fixed = TRUE)[[1]]
  if (length(path) == 2) {
    return(if (!startsWith(path[2], "r_")) paste(file, "is in no layer"))
  }
  own <- match(path[2], layers)
  if (is.na(own)) {
    return(paste(file, "is in no layer"))
  }
  allowed <- paste0(
    '"(',
    paste(layers[seq_len(own)], collapse = "|"),
    ")/[a-z_/]+\\.h\""
  )
  # Standard headers and Armadillo's have no suffix, and R's all have one.
  wrong <- lines[
    !grepl(allowed, lines) &
      !grepl("<([a-z_]+|(zlib|isa-l/igzip_lib|unistd|sys/[a-z]+)\\.h)>", lines)
  ]
  sprintf("%s may not have %s", file, wrong)
}

# Spaces and results answer generics. Only the file that defines a class, and
# the migration of stored objects, may ask whether something has it.
kind_faults <- function(file) {
  lines <- readLines(file)
  asked <- unlist(regmatches(
    lines,
    gregexpr('inherits\\([^"]*"neuroica_[a-z]+', lines)
  ))
  classes <- sub('.*"', "", asked)
  is_own <- vapply(
    classes,
    \(class) sum(grepl(paste0('"', class, '"'), lines)) > sum(classes == class),
    NA
  )
  if (basename(file) != "results-formats.R") {
    sprintf("%s asks for the class %s", file, classes[!is_own])
  }
}

npm_faults <- function(script) {
  setup$need_node()
  setup$complaints("npm", c("run", "--silent", script))
}

flags <- c(setup$cpp_flags(), "-DNEUROICA_HAS_ISAL")
sources <- grep("\\.cpp$", setup$cpp_files(), value = TRUE)

checks <- list(
  layers = \() {
    unlist(lapply(grep("^src/", setup$cpp_files(), value = TRUE), layer_faults))
  },
  bounds = function() {
    entries <- setup$declared(c("Imports", "LinkingTo", "Suggests"))
    unbounded <- entries[!grepl(">=", entries, fixed = TRUE)]
    base <- rownames(utils::installed.packages(priority = "base"))
    sprintf("%s has no lower bound", setdiff(unbounded, base))
  },
  kinds = \() unlist(lapply(dir("R", full.names = TRUE), kind_faults)),
  air = \() setup$complaints(setup$air(), c("format", "--check", ".")),
  lintr = function() {
    # lintr looks the package's functions up in its installed namespace.
    setup$install_neuroica()
    # The tests also see testthat and their helpers.
    helpers <- new.env(parent = asNamespace("neuroica"))
    testthat::source_test_helpers("tests/testthat", helpers)
    do.call(attach, list(helpers, name = "helpers"))
    attachNamespace("testthat")
    lints <- lintr::lint_dir(".")
    if (length(lints) > 0) utils::capture.output(print(lints))
  },
  format = \() {
    setup$complaints(
      "clang-format",
      c("--dry-run", "--Werror", setup$cpp_files())
    )
  },
  warnings = \() {
    setup$on_files(sources, "g++", \(file) {
      c(flags, "-O2", "-c", file, "-o", nullfile())
    })
  },
  tidy = \() {
    setup$on_files(sources, "clang-tidy", \(file) {
      c("--quiet", file, "--", flags)
    })
  },
  biome = \() npm_faults("lint"),
  types = \() npm_faults("types")
)

wanted <- commandArgs(trailingOnly = TRUE)
wanted <- if (length(wanted) > 0) {
  match.arg(wanted, names(checks), TRUE)
} else {
  names(checks)
}
passed <- vapply(
  wanted,
  function(name) {
    faults <- checks[[name]]()
    writeLines(c(
      faults,
      paste0(name, if (length(faults) > 0) ": FAILED" else ": ok")
    ))
    length(faults) == 0
  },
  NA
)
quit(status = as.integer(!all(passed)))
