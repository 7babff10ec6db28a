# The voxel-wise task model from files, beside nilearn's. The rows on real runs
# need NEUROICA_DATA.

setup <- get("setup")
measure <- get("measure")
python <- get("python")
compare <- get("compare")
brain_3mm <- get("brain_3mm")
workloads <- get("workloads")

events_file <- function(events) {
  path <- tempfile(fileext = ".tsv")
  data.table::fwrite(events, path, sep = "\t")
  path
}

# `runs` has each one's `path`, `subject` and `events`. The difference is 1 less
# the least correlation of a subject's t map with the peer's.
first_level_row <- function(
  work,
  runs,
  tr,
  contrast,
  target,
  high_pass = 0.008
) {
  read <- \(...) neuroica::fmri_study(runs, ..., tr = tr, high_pass = high_pass)
  mask <- neuroica::write_maps(
    suppressMessages(read()),
    tempfile(fileext = ".nii.gz")
  )
  ours <- measure(\() neuroica::fit_task(read(mask), contrasts = contrast))
  peer <- python(
    "first_level",
    subjects = unname(split(runs, runs$subject)),
    mask = mask,
    tr = tr,
    high_pass = high_pass,
    contrast = contrast,
    script = "task.py"
  )
  maps <- t(neuroica::spatial_maps(ours$answer))
  r <- diag(stats::cor(maps, matrix(peer$answer, nrow(maps))))
  shape <- sprintf(
    "%d x %d x %d",
    nrow(runs),
    ours$answer$runs$volumes[1],
    nrow(maps)
  )
  compare(work, shape, ours, "nilearn", peer, target, 1 - min(r), 0.02)
}

simulated_row <- function(n, volumes, dim) {
  study <- neuroica::simulate_study(
    n,
    volumes,
    dim,
    k = 10,
    dir = tempfile(),
    seed = 1
  )
  runs <- neuroica::tidy(study)[c("path", "subject")]
  onsets <- seq(10, 2 * volumes - 20, by = 15)
  runs$events <- events_file(data.frame(
    onset = onsets,
    duration = 6,
    trial_type = rep_len(c("face", "house", "chair", "shoe"), length(onsets))
  ))
  first_level_row("Voxel-wise model from files", runs, 2, "face - house", 5)
}

real_rows <- function() {
  data <- Sys.getenv(
    "NEUROICA_DATA",
    file.path(setup$root, "..", "shared", "data")
  )
  if (!dir.exists(data)) {
    return(NULL)
  }
  files <- \(folder, pattern) {
    dir(file.path(data, folder), pattern, full.names = TRUE)
  }
  haxby <- data.frame(
    path = files("haxby", "^run.*nii"),
    subject = "a",
    events = files("haxby", "events")
  )
  blocks <- events_file(data.frame(
    onset = c(0, 60, 120, 180, 0, 90, 180),
    duration = rep(c(30, 45), 4:3),
    trial_type = rep(c("visual", "auditory"), 4:3)
  ))
  audiovisual <- data.frame(
    path = files("audiovisual", "nii"),
    subject = "a",
    events = blocks
  )
  rbind(
    first_level_row("Haxby, face - house", haxby, 2.5, "face - house", 2),
    first_level_row("Audiovisual run, visual", audiovisual, 3, "visual", 2),
    first_level_row("Audiovisual run, auditory", audiovisual, 3, "auditory", 2)
  )
}

workloads$task <- function() {
  rbind(
    simulated_row(6, 200, brain_3mm),
    simulated_row(2, 600, c(40, 48, 40)),
    real_rows()
  )
}
