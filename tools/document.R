# Regenerates NAMESPACE, man/ and the Rcpp exports, and formats all code.

script <- sub("^--file=", "", grep("^--file=", commandArgs(), value = TRUE)[1])
here <- dirname(gsub("~+~", " ", script, fixed = TRUE))
setup <- source(file.path(here, "setup.R"), new.env(), chdir = TRUE)$value

setup$need_system(c("libxml2-dev", "libuv1-dev", "clang-format"))
setup$need_packages(c(setup$declared(c("Imports", "LinkingTo")), "roxygen2"))
setwd(setup$root)
Rcpp::compileAttributes()
# The help pages need the R code, and nothing compiled.
roxygen2::roxygenise(load_code = function(path) {
  suppressWarnings(pkgload::load_all(
    path,
    compile = FALSE,
    helpers = FALSE,
    quiet = TRUE
  ))$env
})
setup$run(setup$air(), c("format", "."))
setup$run("clang-format", c("-i", setup$cpp_files()))
setup$need_node()
setup$run("npm", c("run", "--silent", "format"))
