# A timeline in the sidecar of a written run, and back. Beside BIDS's own fields
# it has "NeuroicaTimeline", with
#   FormatVersion  raised when these fields change
#   Start          the time of the scanner's first volume, in seconds
#   Scanned        how many volumes the scanner took
#   Volumes        the scanner's number of each volume in the file, from 1
#   Regressors     a list of the time courses that were projected out
#   Cosines        the `Orders` of those that were cosines, over the `Length`
#                  volumes that follow the first `Before`
#   Freedom        the degrees of freedom that are left
#   Cleaning       the options of fmri_study() that did all this

sidecar_version <- 1L

# What a header can hold of a timeline.
header_timing <- function(timeline) {
  start <- kept_times(timeline)[1]
  list(tr = timeline$tr, start = if (is.na(start)) timeline$start else start)
}

sidecar_text <- function(timeline, options) {
  json_text(timeline_fields(timeline, options), digits = 17)
}

timeline_fields <- function(timeline, options) {
  tr <- known_tr(list(timeline))
  span <- filtered_span(timeline)
  regressors <- cbind(
    timeline$earlier,
    timeline$confounds,
    removed_courses(timeline)
  )
  list(
    RepetitionTime = if (!is.na(tr)) tr,
    StartTime = if (!is.na(tr)) header_timing(timeline)$start,
    NeuroicaTimeline = list(
      FormatVersion = sidecar_version,
      Start = timeline$start,
      Scanned = timeline$n_scanned,
      Volumes = I(kept_volumes(timeline)),
      Regressors = if (length(regressors) > 0) {
        unname(t(regressors))
      } else {
        list()
      },
      Cosines = list(
        Orders = I(c(integer(), timeline$cosines)),
        Before = span$before,
        Length = span$n
      ),
      Freedom = timeline$freedom,
      Cleaning = options
    )
  )
}

# The `timeline` and the `options` in one of a source's sidecars, or NULL.
written_timeline <- function(sidecars, source) {
  path <- Find(
    \(path) !is.null(sidecars[[path]][["NeuroicaTimeline"]]),
    names(sidecars)
  )
  if (is.null(path)) {
    return(NULL)
  }
  fields <- sidecars[[path]][["NeuroicaTimeline"]]
  if (
    !is.list(fields) || !is_count(fields$FormatVersion, max = sidecar_version)
  ) {
    abort_file(path, "its timeline is of a later format", "Update the package.")
  }
  n <- source$n_volumes
  volumes <- unlist(fields$Volumes)
  if (length(volumes) != n) {
    abort_file(
      path,
      sprintf(
        "it describes %d volumes, and its image has %d",
        length(volumes),
        n
      ),
      "If the image was cut since it was written, remove the sidecar."
    )
  }
  timeline <- tryCatch(parse_timeline(fields, volumes), error = \(e) NULL) %||%
    abort_file(path, "its timeline is damaged")
  list(timeline = timeline, options = lapply(fields$Cleaning, unlist))
}

parse_timeline <- function(fields, volumes) {
  n <- length(volumes)
  stopifnot(
    is_number(fields$Start),
    vapply(volumes, is_count, NA, max = fields$Scanned),
    is_count(fields$Scanned, max = max_volumes),
    !is.unsorted(volumes, strictly = TRUE),
    lengths(fields$Regressors) == n
  )
  span <- list(before = fields$Cosines$Before, n = fields$Cosines$Length)
  earlier <- cbind(
    matrix(c(numeric(), unlist(fields$Regressors)), n),
    cosine_columns(volumes, span, unlist(fields$Cosines$Orders))
  )
  timeline <- new_timeline(
    n,
    start = fields$Start,
    n_scanned = fields$Scanned,
    scanned = volumes,
    earlier = earlier
  )
  timeline <- cleaned_timeline(timeline, timeline$kept)
  stopifnot(is_count(fields$Freedom, max = timeline$freedom))
  timeline$spent <- timeline$freedom - as.integer(fields$Freedom)
  timeline$freedom <- as.integer(fields$Freedom)
  timeline
}
