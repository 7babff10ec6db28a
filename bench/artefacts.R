# auto_denoise() beside scikit-learn and NumPy, and what measuring quality adds
# to reading.

setup <- get("setup")
measure <- get("measure")
python <- get("python")
share <- get("share")
compare <- get("compare")
standard_run <- get("standard_run")
workloads <- get("workloads")

internal <- asNamespace("neuroica")
heads <- new.env()
sys.source(
  file.path(setup$root, "tests", "testthat", "helper-artefacts.R"),
  heads
)

# Both sides start from runs in memory, and end with denoised ones. The runs
# have 10 sources, and the rest of the `k` components are noise. The results
# differ a little, as the peer does not sharpen its maps.
denoising_row <- function(step, volumes, k) {
  set.seed(1)
  model <- heads$head_model(step)
  study <- heads$head_study(model, 4, n_volumes = volumes, rescale = FALSE)
  ours <- measure(\() neuroica::auto_denoise(study, k))
  places <- internal$remembered_places(study$space, NULL)
  peer <- python(
    "auto_denoise",
    runs = lapply(1:4, \(run) share(as.matrix(study, run))),
    motions = lapply(study$timelines, \(timeline) share(timeline$motion)),
    zones = share(places$zones),
    templates = share(places$templates),
    k = k,
    shown = 2000,
    script = "artefacts.py"
  )
  shown <- \(x) unlist(lapply(1:4, \(run) as.matrix(x, run)[, 1:2000]))
  compare(
    "auto_denoise()",
    sprintf("4 x %d x %d, k = %d", volumes, ncol(model$networks), k),
    ours,
    "scikit-learn and NumPy",
    peer,
    5,
    1 -
      stats::cor(shown(study) - shown(ours$answer), shown(study) - peer$answer),
    0.05
  )
}

# Quality is measured within the decoding, so it is timed on a matrix, whose
# doubles are twice as much to read. The target is a tenth of the rest.
quality_row <- function() {
  withr::local_options(neuroica.threads = 1)
  run <- standard_run()
  reading <- measure(\() neuroica::fmri_study(run$path, run$mask))
  held <- internal$stored_runs(neuroica::fmri_study(as.matrix(reading$answer)))
  quality <- measure(\() internal$core(internal$cpp_run_quality, held[[1]]))
  reading$seconds <- reading$seconds - quality$seconds
  compare("Quality", "1 file, 1 thread", quality, "reading it", reading, 10)
}

workloads$artefacts <- function() {
  rbind(
    denoising_row(4, 200, 10),
    denoising_row(4, 200, 30),
    denoising_row(8, 120, 20),
    quality_row()
  )
}
