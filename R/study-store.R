# The store holds a study's runs as the core sees them, in memory. Saving a
# study drops it, and it is rebuilt from the sources when next needed.

stored_runs <- function(study) {
  store <- study$store
  if (is.null(store$runs) || !cpp_run_exists(store$runs[[1]])) {
    if (!is.null(store$runs)) {
      lapply(study$sources, require_unchanged)
    }
    store$runs <- load_runs(study)
  }
  store$runs
}

load_runs <- function(study) {
  is_matrix <- vapply(study$sources, \(source) !is.null(source$matrix), NA)
  runs <- vector("list", length(is_matrix))
  runs[is_matrix] <- lapply(study$sources[is_matrix], function(source) {
    core(cpp_matrix_run, source$matrix, matrix_voxels(source$matrix, study))
  })
  if (!all(is_matrix)) {
    # R's collector cannot see a store's size, and lets dead ones pile up.
    if (sum(study$runs$volumes) * grid_size(study$grid) > 2e8) {
      gc()
    }
    parts <- lapply(study$sources[!is_matrix], \(source) source$parts)
    runs[!is_matrix] <- core(
      cpp_decode_runs,
      parts,
      grid_size(study$grid),
      study$mask,
      keep_background = FALSE
    )
  }
  runs
}

# The voxels that a matrix's columns stand for.
matrix_voxels <- function(values, study) {
  if (ncol(values) == length(study$mask)) study$mask else seq_len(ncol(values))
}

# Checksums, unlike times, survive a copy to another machine.
with_checksums <- function(source) {
  files <- unique(unlist(lapply(source$parts, \(part) part$path)))
  if (!is.null(files)) {
    source$checksums <- stats::setNames(rlang::hash_file(files), files)
  }
  source
}

require_unchanged <- function(source) {
  for (path in names(source$checksums)) {
    if (rlang::hash_file(require_file(path)) != source$checksums[[path]]) {
      abort_input(c(
        "{.file {path}} has changed since the study was made.",
        i = "Call {.fn fmri_study} again."
      ))
    }
  }
}

# What the core's passes take: some of the runs, over some of the voxels.
study_data <- function(
  study,
  runs = seq_along(study$sources),
  voxels = used_voxels(study$space),
  centred = TRUE
) {
  require_voxels(study)
  list(
    runs = stored_runs(study)[runs],
    gains = run_gains(study)[runs],
    voxels = voxels,
    centred = centred
  )
}

# Each run's mean at every voxel.
run_centres <- function(study) {
  Map(
    \(run, gain) gain * cpp_run_means(run, study$space$voxels),
    stored_runs(study),
    run_gains(study)
  )
}

# One matrix for each run from the rows of all, named by subject.
split_by_run <- function(values, runs) {
  rows <- split(seq_len(nrow(values)), rep(seq_len(nrow(runs)), runs$volumes))
  stats::setNames(lapply(rows, \(i) values[i, , drop = FALSE]), runs$subject)
}
