# Takes the README's picture, of a simulated study's report.

script <- sub("^--file=", "", grep("^--file=", commandArgs(), value = TRUE)[1])
here <- dirname(gsub("~+~", " ", script, fixed = TRUE))
setup <- source(file.path(here, "setup.R"), new.env(), chdir = TRUE)$value

setup$install_neuroica()
setup$need_system("chromium")
setup$need_node()
simulated <- neuroica::simulate_study(
  24,
  100,
  c(61, 73, 61),
  k = 8,
  effect = c(0, 0, 0.4),
  seed = 1
)
# The simulated brain is moved over the template's.
mask <- neuroica::as_image(simulated)
affine <- diag(c(-3, 3, 3, 1))
affine[1:3, 4] <- c(90, -126, -78)
RNifti::qform(mask) <- structure(affine, code = 4L)
RNifti::sform(mask) <- structure(affine, code = 4L)
ids <- neuroica::tidy(simulated)$subject
set.seed(1)
study <- neuroica::fmri_study(
  stats::setNames(lapply(1:24, as.matrix, x = simulated), ids),
  mask,
  data.frame(subject = ids, age = sample(20:60, 24), simulated$participants),
  tr = 2,
  fwhm = 6
)
networks <- neuroica::group_ica(study, 8, seed = 1)
subjects <- neuroica::dual_regression(study, networks)
result <- neuroica::group_test(subjects, ~ age + group, n_perm = 1000, seed = 1)
visit <- list(
  path = neuroica::write_report(result, tempfile(fileext = ".html")),
  reader = "photograph",
  task = file.path(setup$root, "man", "figures", "README-report.png"),
  width = 1140
)
job <- tempfile()
jsonlite::write_json(
  list(browser = Sys.which("chromium")[[1]], visits = list(visit)),
  job,
  auto_unbox = TRUE
)
driver <- file.path(setup$root, "tools", "browser", "drive.js")
setup$run("node", c(driver, job, tempfile()))
