# A subject's maps are components x used voxels in single precision: the bits of
# an integer matrix, or past a size the path of a file in the study's cache. The
# file has the same bits, little-endian, one whole map after another. A result
# with `error_factors` has one more row: the length of each voxel's residuals.

# NULL for memory.
maps_folder <- function(study, n_units, k) {
  bytes <- 4 * (k + 1) * n_units * length(study$space$used)
  if (bytes <= min(byte_limit("neuroica.maps_bytes", 4e9), memory_limit())) {
    return(NULL)
  }
  folder <- find_cache(study$cache) %||%
    abort_limit(c(
      "The subjects' maps need {format_bytes(bytes)}.",
      i = "Give {.fn fmri_study} a {.arg cache} to keep them on disk, or raise
           {.code options(neuroica.maps_bytes)}."
    ))
  require_space(bytes, folder)
  folder
}

keep_maps <- function(packed, folder) {
  if (is.null(folder)) {
    return(packed)
  }
  draft <- draft_paths(folder)
  on.exit(unlink(draft, expand = FALSE))
  write_bytes(writeBin(c(t(packed)), raw(), endian = "little"), draft, folder)
  publish(draft, file.path(folder, paste0(rlang::hash_file(draft), ".maps")))
}

# A file of maps is named by its checksum.
maps_file <- function(x, unit) {
  path <- x$maps[[unit]]
  find_file(path, sub("\\.maps$", "", basename(path))) %||%
    abort_input(c(
      "The maps of {.val {x$subjects$subject[unit]}} are no longer in
       {.file {path}}: it is {if (file.exists(path)) 'damaged' else 'gone'}.",
      i = "Restore the cache, or make the maps again."
    ))
}

# Some consecutive rows of a subject's file, still packed.
read_packed <- function(x, unit, rows) {
  maps <- maps_file(x, unit)
  n_voxels <- length(x$space$used)
  con <- file(maps, "rb")
  on.exit(close(con))
  seek(con, 4 * (rows[1] - 1) * n_voxels)
  values <- readBin(con, "integer", length(rows) * n_voxels, endian = "little")
  matrix(values, length(rows), byrow = TRUE)
}

n_stored_rows <- function(x) x$k + !is.null(x$error_factors)

subject_maps <- function(x, unit, rows = seq_len(x$k)) {
  maps <- x$maps[[unit]]
  core(
    cpp_unpack_singles,
    if (is.character(maps)) {
      read_packed(x, unit, rows)
    } else {
      maps[rows, , drop = FALSE]
    }
  )
}

# Subjects x used voxels.
component_maps <- function(x, component, units = seq_along(x$maps)) {
  maps <- x$maps[units]
  on_disk <- vapply(maps, is.character, NA)
  maps[on_disk] <- lapply(units[on_disk], read_packed, x = x, rows = component)
  core(cpp_gather_rows, maps, ifelse(on_disk, 1L, component))
}

# For each subject, whose runs pool their residuals. 0 where none were kept.
residual_freedom <- function(x) {
  freedom <- rowsum(x$runs$freedom - x$k, subject_units(x$runs)$of_run)
  c(freedom) * !is.null(x$error_factors)
}

# Each estimate's t, as the z of the same tail probability.
subject_z <- function(x, unit) {
  freedom <- residual_freedom(x)[unit]
  noise <- c(subject_maps(x, unit, x$k + 1)) / sqrt(freedom)
  t <- subject_maps(x, unit) / outer(x$error_factors[unit, ], noise)
  # A spline is as exact as single precision, in a quarter of the time.
  knots <- sinh(seq(0, asinh(max(abs(t), 1)), length.out = 500))
  z <- -stats::qnorm(stats::pt(-knots, freedom, log.p = TRUE), log.p = TRUE)
  sign(t) * stats::splinefun(knots, z)(abs(t))
}
