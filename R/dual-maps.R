# A subject's maps are components x used voxels in single precision: the bits of
# an integer matrix, or past a size the path of a file in the study's cache. The
# file has the same bits, little-endian, one whole map after another.

# NULL for memory.
maps_folder <- function(study, n_units, k) {
  bytes <- 4 * k * n_units * length(study$space$used)
  if (bytes <= byte_limit("neuroica.maps_bytes", 4e9)) {
    return(NULL)
  }
  study$cache %||%
    abort_input(c(
      "The subjects' maps need {signif(bytes / 1e9, 2)} GB.",
      i = "Give {.fn fmri_study} a {.arg cache} to keep them on disk, or raise
           {.code options(neuroica.maps_bytes)}."
    ))
}

keep_maps <- function(packed, folder) {
  if (is.null(folder)) {
    return(packed)
  }
  draft <- draft_paths(folder)
  on.exit(unlink(draft, expand = FALSE))
  try(
    suppressWarnings(writeBin(c(t(packed)), draft, endian = "little")),
    silent = TRUE
  )
  if (!isTRUE(file.size(draft) == 4 * length(packed))) {
    abort_input("Can't write subject maps in {.file {folder}}. Is it full?")
  }
  publish(draft, file.path(folder, paste0(rlang::hash_file(draft), ".maps")))
}

# Some consecutive components of one subject, still packed.
packed_maps <- function(x, unit, components) {
  maps <- x$maps[[unit]]
  if (!is.character(maps)) {
    return(maps[components, , drop = FALSE])
  }
  n_voxels <- length(x$space$used)
  if (!isTRUE(file.size(maps) == 4 * x$k * n_voxels)) {
    abort_input(c(
      "The maps of {.val {x$subjects$subject[unit]}} are no longer in
       {.file {maps}}.",
      i = "Restore the cache, or call {.fn dual_regression} again."
    ))
  }
  con <- file(maps, "rb")
  on.exit(close(con))
  seek(con, 4 * (components[1] - 1) * n_voxels)
  values <- readBin(
    con,
    "integer",
    length(components) * n_voxels,
    endian = "little"
  )
  matrix(values, length(components), byrow = TRUE)
}

subject_maps <- function(x, unit) {
  cpp_unpack_singles(packed_maps(x, unit, seq_len(x$k)))
}

# Subjects x used voxels.
component_maps <- function(x, component, units = seq_along(x$maps)) {
  cpp_unpack_singles(do.call(
    rbind,
    lapply(units, packed_maps, x = x, components = component)
  ))
}
