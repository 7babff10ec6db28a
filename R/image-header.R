# The binary headers of NIfTI-1, NIfTI-2 and Analyze 7.5. They are read here
# because RNifti's niftiHeader() returns big-endian fields unswapped.

header_fields <- function(...) {
  lapply(list(...), function(field) {
    field <- stats::setNames(field, c("offset", "type", "n"))
    c(field, size = as.integer(substring(field$type, 2)))
  })
}

# Analyze has NIfTI-1's layout up to the orientation, and the last five fields.
layout_1 <- header_fields(
  sizeof_hdr = list(0, "i4", 1),
  dim = list(40, "i2", 8),
  intent_code = list(68, "i2", 1),
  datatype = list(70, "i2", 1),
  bitpix = list(72, "i2", 1),
  pixdim = list(76, "f4", 8),
  vox_offset = list(108, "f4", 1),
  scl_slope = list(112, "f4", 1),
  scl_inter = list(116, "f4", 1),
  xyzt_units = list(123, "i1", 1),
  toffset = list(136, "f4", 1),
  qform_code = list(252, "i2", 1),
  sform_code = list(254, "i2", 1),
  quatern = list(256, "f4", 3),
  qoffset = list(268, "f4", 3),
  srow = list(280, "f4", 12),
  magic = list(344, "i1", 4),
  cal_max = list(124, "f4", 1),
  cal_min = list(128, "f4", 1),
  glmax = list(140, "i4", 1),
  glmin = list(144, "i4", 1),
  spm_origin = list(253, "i2", 3)
)

layout_2 <- header_fields(
  sizeof_hdr = list(0, "i4", 1),
  magic = list(4, "i1", 8),
  datatype = list(12, "i2", 1),
  bitpix = list(14, "i2", 1),
  dim = list(16, "i8", 8),
  pixdim = list(104, "f8", 8),
  vox_offset = list(168, "i8", 1),
  scl_slope = list(176, "f8", 1),
  scl_inter = list(184, "f8", 1),
  toffset = list(216, "f8", 1),
  qform_code = list(344, "i4", 1),
  sform_code = list(348, "i4", 1),
  quatern = list(352, "f8", 3),
  qoffset = list(376, "f8", 3),
  srow = list(400, "f8", 12),
  xyzt_units = list(500, "i4", 1),
  intent_code = list(504, "i4", 1),
  intent_name = list(508, "i1", 16)
)

header_layouts <- list(layout_1, layout_2)
header_sizes <- c(348L, 540L)

# R has no 8-byte integers, so those are put together from their bytes.
byte_weights <- 256^(0:7)

read_field <- function(field, bytes, endian) {
  size <- field$size
  bytes <- bytes[field$offset + seq_len(size * field$n)]
  if (field$type == "i8") {
    weights <- if (endian == "little") byte_weights else rev(byte_weights)
    return(colSums(matrix(as.integer(bytes), size) * weights))
  }
  what <- if (startsWith(field$type, "f")) "double" else "integer"
  as.double(readBin(bytes, what, field$n, size, endian = endian))
}

field_bytes <- function(field, value) {
  if (field$type == "i8") {
    return(as.raw(outer(byte_weights, value, function(w, v) v %/% w %% 256)))
  }
  convert <- if (startsWith(field$type, "f")) as.double else as.integer
  writeBin(convert(value), raw(), field$size, endian = "little")
}

# The fields, with `endian` and `is_nifti`; NULL if the bytes are no header.
parse_header <- function(bytes) {
  for (endian in c("little", "big")) {
    size <- read_field(layout_1$sizeof_hdr, bytes, endian)
    if (size %in% header_sizes && length(bytes) >= size) {
      layout <- header_layouts[[match(size, header_sizes)]]
      header <- lapply(layout, read_field, bytes, endian)
      magic <- intToUtf8(pmax(header$magic[1:3], 1))
      header$is_nifti <- grepl("^n[+i][12]$", magic)
      header$endian <- endian
      # NIfTI-2's magic ends in bytes that a transfer as text would change.
      if (
        size == 540 &&
          any(header$magic[5:8] != c(13, 10, 26, 10)) &&
          any(header$magic[5:8] != 0)
      ) {
        return(NULL)
      }
      return(if (header$is_nifti || size == 348) header)
    }
  }
  NULL
}

# The header of a single little-endian file of floats, up to its first value.
# NIfTI-2 is used only for a dimension that NIfTI-1 cannot hold, and for CIFTI,
# whose `extension` follows the header.
float_header_bytes <- function(fields, dim, extension = raw()) {
  version <- if (max(dim) > 32767 || length(extension) > 0) 2L else 1L
  size <- header_sizes[version]
  layout <- header_layouts[[version]]
  magic <- c(utf8ToInt(paste0("n+", version)), 0, 13, 10, 26, 10)
  fields <- c(
    fields,
    list(
      sizeof_hdr = size,
      magic = magic[seq_len(layout$magic$n)],
      dim = c(length(dim), dim, rep(1, 7 - length(dim))),
      datatype = 16,
      bitpix = 32,
      vox_offset = size + 4 + length(extension),
      scl_slope = 1
    )
  )
  bytes <- c(raw(size), as.raw(c(length(extension) > 0, 0, 0, 0)), extension)
  for (name in names(fields)) {
    value <- field_bytes(layout[[name]], fields[[name]])
    bytes[layout[[name]]$offset + seq_along(value)] <- value
  }
  bytes
}

# NIfTI's fields that hold one number each where the layouts above hold several.
grouped_fields <- list(
  quatern = paste0("quatern_", c("b", "c", "d")),
  qoffset = paste0("qoffset_", c("x", "y", "z")),
  srow = paste0("srow_", c("x", "y", "z"))
)

# RNifti keeps an image's header behind a pointer, which saveRDS() loses. So our
# images carry their fields too. RNifti drops that attribute when it changes the
# orientation, and shows a change of the voxels' sizes in two attributes.
with_spare_header <- function(image, fields) {
  if (!is.null(fields)) {
    attr(image, "neuroica_header") <- list(
      fields = fields,
      sizes = stated_sizes(image)
    )
  }
  image
}

stated_sizes <- function(image) attributes(image)[c("pixdim", "pixunits")]

header_from_rnifti <- function(image, label) {
  pointer <- attr(image, ".nifti_image_ptr")
  if (!is.null(pointer) && !cpp_pointer_exists(pointer)) {
    spare <- attr(image, "neuroica_header")
    if (!identical(spare$sizes, stated_sizes(image))) {
      abort_input(c(
        "Can't use {label}: it is a {.cls niftiImage} that was saved and loaded,
         which loses its orientation.",
        i = "Give the path of its NIfTI file."
      ))
    }
    return(c(spare$fields, toffset = 0, is_nifti = TRUE))
  }
  # RNifti crashes on the header of an image with a side of over 32,767.
  if (max(dim(image)) > 32767) {
    small <- array(0, pmin(dim(image), 2))
    image <- `attributes<-`(
      small,
      replace(attributes(as.array(image)), "dim", list(dim(small)))
    )
  }
  header <- unclass(RNifti::niftiHeader(image))
  grouped <- lapply(grouped_fields, \(f) unlist(header[f], use.names = FALSE))
  c(header, grouped, is_nifti = TRUE)
}

header_for_rnifti <- function(fields) {
  for (group in names(grouped_fields)) {
    values <- fields[[group]]
    parts <- split(values, rep(1:3, each = length(values) / 3))
    fields[grouped_fields[[group]]] <- parts
    fields[[group]] <- NULL
  }
  fields
}
