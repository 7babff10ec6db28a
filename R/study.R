#' Gather runs into a study
#'
#' A study is one or more runs on one grid, with a mask. Each file is decoded
#' and cleaned once, and only the voxels in the mask are kept, in single
#' precision. `print()` and [tidy()][neuroica-tidiers] show what was done to
#' each run. A message names runs that are far worse than the rest, as
#' [run_quality()] judges them, or whose scale differs fivefold.
#'
#' @section Cleaning:
#' Volumes are removed first: those that `drop` counts, those that a run's
#' confounds table flags as non-steady-state, and those above `scrub_fd` or
#' `scrub_dvars`. Then one least-squares fit on the rest removes the confounds
#' and the cosines outside the pass band. Each voxel keeps its mean. The degrees
#' of freedom that remain bound `k` in later steps. Each subject's `mean_fd` and
#' `n_kept` join the participants' columns.
#'
#' | Strategy | Columns |
#' |---|---|
#' | `"motion6"` | The translations and rotations |
#' | `"motion24"` | Those, their differences, and the squares of both |
#' | `"tissue"` | The white matter and CSF signals |
#' | `"acompcor"` | Up to six aCompCor components, and the table's cosines |
#' | `"global"` | The global signal |
#'
#' [neuroica-tables] says how confounds tables and motion files are read.
#'
#' @section Time:
#' A run's first volume is at its sidecar's `StartTime`, else at its header's
#' `toffset` or `SeriesStart`, and else at 0 s. The volumes that XCP-D flags in
#' `*_outliers.tsv` are censored, whether it left them out or interpolated them,
#' and keep their places in time. A run from [write_runs()] brings back all that
#' was removed from it.
#'
#' @section GIFTI:
#' A run is a left and a right hemisphere's file, or the same one of them for
#' all runs. Give pairs as a list of `c(left, right)`, as a table with a
#' `path_right` column or a row for each file, or as paths in any order, which
#' are paired by their names. A file's side is in its metadata or its name
#' (`hemi-L`, `.L.`, `lh`, `left`). Where neither tells, write
#' `c(left = , right = )`, or give the table a `hemi` column. Masks, templates
#' and maps are given as such pairs too.
#'
#' fsLR and fsaverage order their vertices differently, so files that are named
#' for different templates are not mixed. Without a sidecar the repetition time
#' is the `TimeStep`: seconds below 10, and milliseconds from 100.
#'
#' @section Data in other functions:
#' Wherever a function takes data as `x`, it takes a study or anything that
#' `runs` may be. A lone matrix or data frame is analysed in its own units.
#' Anything else goes through `fmri_study()` with its defaults.
#'
#' @section Which voxels are used:
#' A fit uses the voxels that are finite and vary in every run. Other voxels of
#' a given mask, and other columns of a matrix, keep their place and are 0 in
#' maps. A matrix column that is missing in only some rows is an error.
#'
#' The automatic mask of images also leaves out the background: voxels whose
#' mean is below a tenth of the 98th percentile of the means. There is no
#' background where the other voxels have no baseline, or where the image was
#' masked before (those dark voxels are fewer than the blank ones, and under a
#' quarter of the ones that vary).
#'
#' @section The store and the cache:
#' Runs are held in memory up to `options(neuroica.store_bytes)`, by default
#' 300 MB, and beyond that in R's temporary folder. They take 4 bytes for each
#' masked voxel and volume. With `cache` they are kept there instead, and last:
#' an interrupted call resumes, and a later one skips the decoding. Entries are
#' named by their inputs' content and the options, so none goes stale. Processes
#' may share a cache. No run is evicted; its `.run`, `.rds` and `.test` files
#' are safe to delete. [group_test()] saves its progress there too.
#'
#' [saveRDS()] keeps a study's paths, not the decoded values. They are read
#' again when first needed, and a file whose content has changed is an error.
#' If the project's folder has moved, work in the new one, where its files and
#' its cache are then found. See also [neuroica-clusters].
#'
#' @param runs The runs, as any of:
#'   * paths of 4-D NIfTI-1, NIfTI-2 or Analyze images, gzipped or not;
#'   * paths of CIFTI-2 dense or parcellated series, which need xml2;
#'   * paths of GIFTI files, which need xml2 too: see below;
#'   * paths of [tables][neuroica-tables] of region series;
#'   * paths of 3-D images, which form a run for each scan, in the order
#'     given. Numbered files that are sorted as text, with `vol10` before
#'     `vol2`, are put in the order of their numbers;
#'   * a time by voxels matrix or data frame, a `niftiImage`, or a 4-D array;
#'   * a list of these;
#'   * a data frame with the columns `path` and `subject`, and optionally
#'     other entities such as `session`, and the paths of each run's
#'     `confounds`, brain `mask`, `sidecar` and `events`, as from [find_runs()].
#'
#'   Names are subject IDs, and may repeat. Without names, IDs come from the
#'   paths: see [neuroica-pairing]. Columns with names are joined by them.
#' @param mask A path, a `niftiImage`, or an array or vector, whose voxels other
#'   than 0 and `NA` are analysed. Values below a millionth of the largest are
#'   rounding, and count as 0. An image on another grid is reoriented, or with a
#'   message resampled by nearest neighbours. Matrices need a column for each
#'   voxel in the mask, or for each voxel of its grid, and take their geometry
#'   from it. `NULL` takes the intersection of the runs' own masks, or finds
#'   one.
#' @param participants A data frame, or a CSV or TSV file, with a row for each
#'   subject. Its columns go with the results, for [group_test()] and [tidy()].
#'   It is joined by ID: see [neuroica-pairing].
#' @param tr The repetition time in seconds, for all runs or for each. `NULL`
#'   takes it from the JSON sidecar, or else from the header. Filtering does
#'   not trust a header's 1 s, which is often a placeholder.
#' @param rescale Express each run as a percentage of its baseline, the median
#'   of its voxels' means? A run has a baseline when that is at least five times
#'   their median standard deviation. Runs without one are left alone, and a
#'   mixture is an error.
#' @param drop The number of volumes to remove from the start of each run.
#' @param fwhm The full width at half maximum of Gaussian smoothing, in
#'   millimetres. Each run is smoothed within its own mask.
#' @param confounds What to regress out: strategies and column names, in any
#'   combination, from each run's confounds table; or a list with a matrix, a
#'   data frame or a path for each run, all of whose columns are used.
#' @param high_pass,low_pass The edges of the pass band, in Hz.
#' @param scrub_fd Censor the volumes whose framewise displacement exceeds this
#'   many millimetres.
#' @param scrub_dvars Censor the volumes whose standardised DVARS exceeds this,
#'   such as 1.5: see [run_quality()]. It needs no table of motion, and reads
#'   each run once more.
#' @param max_mean_fd,min_volumes Exclude the runs whose mean framewise
#'   displacement is larger, or that keep fewer volumes. Without `min_volumes`,
#'   a run that keeps under a fifth is an error.
#' @param cache A folder for the decoded runs.
#' @param space `"MNI"` says that the data are in MNI space, where neither their
#'   paths nor their header do. Figures then get an anatomy, and peaks the names
#'   of their regions: see [standard_image()].
#' @param surface For data on vertices, the paths of the left and the right
#'   midthickness mesh, as GIFTI. `NULL` looks for them: see
#'   [neuroica-surfaces].
#' @param x A study.
#' @param run The number of a run. It may be left out if there is only one.
#' @param ... Not used.
#' @return `fmri_study()` returns a `neuroica_study`. `as.matrix()` returns one
#'   run as time by voxels, cleaned and rescaled but not centred.
#' @export
#' @examples
#' paths <- tidy(simulate_study(2, dir = tempfile(), seed = 1))$path
#' study <- fmri_study(c(ann = paths[1], bob = paths[2]))
#' study
#' dim(as.matrix(study, run = 1))
fmri_study <- function(
  runs,
  mask = NULL,
  participants = NULL,
  tr = NULL,
  rescale = TRUE,
  drop = 0,
  fwhm = NULL,
  confounds = NULL,
  high_pass = NULL,
  low_pass = NULL,
  scrub_fd = NULL,
  max_mean_fd = NULL,
  min_volumes = NULL,
  cache = NULL,
  space = NULL,
  surface = NULL,
  scrub_dvars = NULL
) {
  check_flag(rescale, "rescale")
  options <- cleaning_options(
    drop,
    fwhm,
    confounds,
    high_pass,
    low_pass,
    scrub_fd,
    scrub_dvars,
    max_mean_fd,
    min_volumes
  )
  settled(plan_study(
    runs,
    options,
    mask,
    participants,
    tr,
    rescale,
    cache,
    space,
    surface
  ))
}

# A study whose headers and tables are read, and none of its runs. One whose
# files are not `hashed` serves only to check them.
plan_study <- function(
  runs,
  options = list(),
  mask = NULL,
  participants = NULL,
  tr = NULL,
  rescale = FALSE,
  cache = NULL,
  space = NULL,
  surface = NULL,
  hashed = TRUE
) {
  cache <- if (!is.null(cache)) check_path(cache, "cache")
  participants <- if (!is.null(participants)) {
    as_table(participants, "`participants`")
  }
  opened <- with_timelines(open_runs(runs, participants), tr)
  if (!is.null(options$scrub_dvars)) {
    # The study's own reading gives the messages about masks.
    opened <- suppressMessages(
      with_dvars(opened, mask, options$drop, cache),
      classes = "neuroica_message"
    )
  }
  plan <- exclude_runs(plan_cleaning(opened, options), options)
  participants <- study_participants(
    participants,
    plan$runs,
    opened$numbered,
    plan$excluded
  )
  layout <- study_layout(plan$sources, mask)
  found <- with_meshes(layout$grid, surface, plan$runs$path)
  layout$grid <- in_named_space(found$grid, space, plan$runs$path, layout$mask)
  # Before the files are hashed, which takes long for one that is too large.
  require_decodable(Filter(\(s) is.null(s$matrix), plan$sources), layout)
  if (!is.null(options$fwhm)) {
    smoothing_kernel(layout$grid, options$fwhm)
    for (i in seq_along(found$own)) {
      plan$sources[[i]]$meshes <- found$own[[i]]
    }
  }
  if (!is.null(options$confounds) && !is_confound_names(options$confounds)) {
    options$confounds <- "given"
  }
  new_object(
    "neuroica_study",
    runs = plan$runs,
    timelines = plan$timelines,
    excluded = plan$excluded,
    participants = with_motion(participants, plan$runs),
    numbered = opened$numbered,
    sources = placed_sources(plan$sources, layout, hashed),
    grid = layout$grid,
    mask = layout$mask,
    rescale = rescale,
    options = options,
    earlier = plan$earlier,
    cache = if (!is.null(cache)) normalizePath(open_cache(cache), "/"),
    store = new.env(parent = emptyenv())
  )
}

# A study whose runs are chosen, with all that follows from their values.
settled <- function(study) {
  study <- with_quality(with_baselines(choose_voxels(study)))
  report_outliers(study)
  study
}

# The one way in for data.
as_study <- function(x) {
  if (inherits(x, "neuroica_study")) {
    return(current(x))
  }
  fmri_study(x, rescale = !is_matrix_like(x))
}

# The opened runs with their `timelines`, and the cleaning that was done to them
# `earlier`, by the studies that wrote them.
with_timelines <- function(opened, tr) {
  tr <- if (is.null(tr)) list(NULL) else check_tr(tr, length(opened$sources))
  read <- Map(read_timeline, opened$sources, tr)
  opened$timelines <- lapply(read, \(run) run$timeline)
  opened$runs <- list2DF(c(opened$runs, timeline_columns(opened$timelines)))
  earlier <- unique(lapply(read, \(run) c(list(), run$options)))
  if (length(earlier) > 1) {
    warn_user(c(
      "The runs were written by studies that cleaned them differently.",
      i = "They differ in {cleaning_differences(earlier[[1]], earlier[[2]])}."
    ))
  }
  opened$earlier <- if (length(earlier) == 1) earlier[[1]]
  opened
}

with_baselines <- function(study) {
  study$runs$baseline <- if (study$rescale) run_baselines(study) else NA_real_
  study
}

run_baselines <- function(study) {
  voxels <- used_voxels(study$space)
  baselines <- vapply(stored_runs(study), cpp_run_baseline, 0, voxels)
  if (anyNA(baselines) && !all(is.na(baselines))) {
    abort_input(c(
      "Some runs have a baseline and others have none, so they can't be put on
       one scale.",
      i = "With a baseline: {run_labels(study)[!is.na(baselines)]}.",
      i = "Without: {run_labels(study)[is.na(baselines)]}.",
      i = "Preprocess them alike, or set {.code rescale = FALSE}."
    ))
  }
  baselines
}

# What each run is multiplied by.
run_gains <- function(study) {
  ifelse(is.na(study$runs$baseline), 1, 100 / study$runs$baseline)
}

run_labels <- function(study) {
  vapply(study$sources, \(source) source$label, "")
}

#' @rdname fmri_study
#' @export
as.matrix.neuroica_study <- function(x, run = NULL, ...) {
  check_no_dots(...)
  x <- current(x)
  n_runs <- nrow(x$runs)
  run <- check_count(run %||% if (n_runs == 1) 1, "run", max = n_runs)
  values <- core(
    cpp_run_values,
    stored_runs(x)[[run]],
    x$space$voxels,
    run_gains(x)[run]
  )
  with_names(values, columns = voxel_names(x$space))
}
