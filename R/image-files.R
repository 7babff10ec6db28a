# From a path to the files of an image, and what can be checked without
# decoding them.

image_suffix <- "\\.(nii|hdr|img|((func|shape|label|time)\\.)?gii)(\\.gz)?$"

nifti_suffix <- "\\.nii(\\.gz)?$"

gifti_suffix <- "\\.gii(\\.gz)?$"

is_gifti_path <- function(x) {
  is.character(x) && length(x) > 0 && all(has_suffix(x, gifti_suffix))
}

without_suffix <- function(path) {
  at <- regexpr(paste0(image_suffix, "|", series_suffix), fold_case(path))
  ifelse(at > 0, substr(path, 1, at - 1), path)
}

is_gzip <- function(path) {
  # A bare .img starts with a voxel, which may look like gzip's two bytes.
  !has_suffix(path, "\\.img$") &&
    identical(first_bytes(path, 2), as.raw(c(0x1f, 0x8b)))
}

# The file of that type beside `path`, in either case, and by preference
# compressed as `path` is. NA if there is none.
companion <- function(path, type) {
  zips <- c("", ".gz", ".GZ")
  if (has_suffix(path, "\\.gz$")) {
    zips <- rev(zips)
  }
  suffixes <- outer(
    paste0(".", c(type, chartr("a-z", "A-Z", type))),
    zips,
    paste0
  )
  candidates <- paste0(without_suffix(path), suffixes)
  candidates[file.exists(candidates)][1]
}

image_files <- function(path) {
  path <- require_file(absolute_path(path))
  if (!has_suffix(path, "\\.(hdr|img)(\\.gz)?$")) {
    return(list(header = path, values = path))
  }
  is_header <- has_suffix(path, "\\.hdr(\\.gz)?$")
  type <- if (is_header) "img" else "hdr"
  other <- companion(path, type)
  if (is.na(other)) {
    abort_file(path, paste0("there is no .", type, " file beside it"))
  }
  require_file(other)
  if (is_header) {
    list(header = path, values = other)
  } else {
    list(header = other, values = path)
  }
}

read_header <- function(path) {
  bytes <- tryCatch(
    first_bytes(path, 540, is_gzip(path)),
    warning = function(w) raw(),
    error = function(e) raw()
  )
  parse_header(bytes) %||%
    abort_file(path, "it is truncated, corrupt, or no NIfTI or Analyze image")
}

# Deflate compresses by at most 1032 to 1, so a header that claims more than
# that is refused before anything is allocated.
require_bytes <- function(path, n) {
  size <- file.size(path)
  if (n > size * if (is_gzip(path)) 1032 else 1) {
    abort_file(
      path,
      sprintf(
        "it is truncated or corrupt. Its header needs %.0f bytes, not %.0f",
        n,
        size
      )
    )
  }
}
