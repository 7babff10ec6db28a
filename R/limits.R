# The limits that ?"neuroica-limits" states, and the checks of what must fit.

#' Limits
#'
#' Input past a limit is refused before any work on it starts.
#'
#' | What | Limit |
#' |---|---|
#' | Voxels in a volume | 2^28, twice a whole brain at 0.35 mm |
#' | Vertices in a GIFTI file | 2^24 |
#' | Volumes in an image | 2^24 |
#' | Values in an image | 2^35, which is 137 GB as floats |
#' | A table, a sidecar or a design file | 500 MB |
#' | CIFTI's XML, and GIFTI's without its values | 50 MB |
#' | Labels in a template, and regions | 2,000 |
#' | Dynamic states | 50 |
#' | `k` of an ICA | 1,000 |
#' | `k` of a PCA | The rank; a twentieth of the shorter side if that exceeds
#' 20,000 |
#' | The shorter side, for `choose_k(noise = "white")` | 10,000 |
#' | `n_perm` | 100,000 in [choose_k()], and 1,000,000 in [group_test()] |
#' | `restarts` | 10,000 |
#' | The data's typical variation | 1e-30 to 1e30 |
#'
#' Work that cannot fit in memory or on disk gets an error with the size that it
#' needs. The memory is the machine's, or less under `ulimit -v` or in a
#' container. Neither can be told on Windows, or within some schedulers' jobs:
#' there set `options(neuroica.memory_bytes)`. Fewer runs are decoded at once
#' where memory is short.
#' @name neuroica-limits
NULL

max_grid_size <- 2^28
max_vertices <- 2^24
max_volumes <- 2^24
max_values <- 2^35
# fMRIPrep's confounds for 5,000 volumes take about 100 MB.
max_table_bytes <- 5e8
# The densest standard mesh needs 3 MB.
max_xml_bytes <- 5e7
max_labels <- 2000
# Published atlases go up to 300.
max_ica_k <- 1000

byte_limit <- function(option, default) {
  value <- getOption(option)
  if (is.null(value)) {
    default
  } else {
    check_number(value, paste0("options(", option, ")"))
  }
}

memory_limit <- function() byte_limit("neuroica.memory_bytes", session$memory)

abort_memory <- function(bytes, what = "This step") {
  abort_limit(c(
    "{what} needs at least {format_bytes(bytes)} of memory, which is more than
     is left of {format_bytes(memory_limit())}.",
    i = "Use a mask, fewer components or a larger machine. See
         {.topic neuroica-limits}."
  ))
}

require_memory <- function(bytes, what) {
  if (bytes > memory_limit()) abort_memory(bytes, what)
}

require_space <- function(bytes, folder) {
  free <- cpp_free_space(enc2native(folder))
  if (bytes > free) {
    abort_limit(c(
      "At least {format_bytes(bytes)} must be stored in {.file {folder}}, which
       has {format_bytes(free)} free.",
      i = "Give {.fn fmri_study} a {.arg cache} on a disk with room."
    ))
  }
}

require_size <- function(path, limit) {
  size <- file.size(path)
  if (size > limit) {
    abort_file(
      path,
      abort = abort_limit,
      reason = sprintf(
        "it has %s, and the limit is %s",
        format_bytes(size),
        format_bytes(limit)
      )
    )
  }
}
