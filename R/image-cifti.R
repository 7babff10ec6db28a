# CIFTI-2: a NIfTI-2 file of one matrix, whose columns are brainordinates or
# parcels, and whose rows, times or maps, vary fastest. XML in a header
# extension describes both. Its grid has one size, and as `cifti` the columns'
# XML.

is_cifti <- function(grid) !is.null(grid$cifti)

is_cifti_header <- function(header) {
  header$is_nifti && header$intent_code %in% 3000:3099
}

cifti_code <- 32

# The grid and the repetition time.
cifti_layout <- function(path, header, dim) {
  if (!requireNamespace("xml2", quietly = TRUE)) {
    abort_file(path, "CIFTI files need the xml2 package")
  }
  refuse <- \(...) {
    abort_file(path, "its CIFTI XML is missing, corrupt or over 50 MB")
  }
  document <- tryCatch(
    xml2::read_xml(
      cifti_extension(path, header),
      options = c("NOBLANKS", "NONET")
    ),
    error = refuse,
    warning = refuse
  )
  version <- xml2::xml_attr(document, "Version")
  if (!version %in% c("2", "2.0") || length(dim) != 6 || any(dim[1:4] != 1)) {
    abort_file(path, "it is no CIFTI-2 matrix", "Convert it with wb_command.")
  }
  map <- function(dimension) {
    xml2::xml_find_first(
      document,
      sprintf(
        "Matrix/MatrixIndicesMap[@AppliesToMatrixDimension='%d']",
        dimension
      )
    )
  }
  rows <- xml2::xml_attrs(map(0))
  types <- sub(
    "CIFTI_INDEX_TYPE_",
    "",
    c(
      rows["IndicesMapToDataType"],
      xml2::xml_attr(map(1), "IndicesMapToDataType")
    )
  )
  if (
    !types[1] %in% c("SERIES", "SCALARS", "LABELS") ||
      !types[2] %in% c("BRAIN_MODELS", "PARCELS")
  ) {
    abort_file(path, "it is no CIFTI series or scalar file")
  }
  if (!lists_columns(map(1), dim[6])) {
    abort_file(path, "its XML and its header disagree on its columns")
  }
  step <- suppressWarnings(as.double(rows[c("SeriesStep", "SeriesExponent")]))
  tr <- if (rows["SeriesUnit"] %in% "SECOND") step[1] * 10^step[2]
  list(
    grid = c(
      plain_grid(dim[6]),
      cifti = as.character(map(1), options = character())
    ),
    tr = if (is_plausible_tr(tr)) signif(tr, 6) else NA_real_
  )
}

# Whether the models or parcels cover the `n` columns, each once.
lists_columns <- function(map, n) {
  models <- xml2::xml_find_all(map, "BrainModel")
  if (length(models) == 0) {
    return(length(xml2::xml_find_all(map, "Parcel")) == n)
  }
  field <- \(name) suppressWarnings(as.double(xml2::xml_attr(models, name)))
  counts <- field("IndexCount")
  sorted <- order(field("IndexOffset"))
  is_surface <- xml2::xml_attr(models, "ModelType") %in%
    "CIFTI_MODEL_TYPE_SURFACE"
  transform <- node_numbers(xml2::xml_find_first(
    map,
    "Volume/*[@MeterExponent]"
  ))
  isTRUE(all(
    c(field("IndexOffset")[sorted], n) == cumsum(c(0, counts[sorted])),
    lengths(lapply(models, node_numbers)) == counts * ifelse(is_surface, 1, 3),
    all(is_surface) || length(transform) == 16
  ))
}

# NULL if its text is not numbers.
node_numbers <- function(node) {
  tryCatch(scan(text = xml2::xml_text(node), quiet = TRUE), error = \(e) NULL)
}

# Each extension starts with its size and its code.
cifti_extension <- function(path, header) {
  bytes <- first_bytes(
    path,
    min(header$vox_offset, max_cifti_xml),
    is_gzip(path)
  )
  at <- header$sizeof_hdr + 4
  repeat {
    field <- readBin(bytes[at + 1:8], "integer", 2, endian = header$endian)
    stopifnot(field[1] > 8, at + field[1] <= length(bytes))
    if (field[2] == cifti_code) {
      content <- bytes[(at + 9):(at + field[1])]
      return(content[content != 0])
    }
    at <- at + field[1]
  }
}

# Each column's `label`, which does not depend on how voxels are stored, and for
# voxels their `x`, `y` and `z` in millimetres.
brainordinates <- function(grid) {
  map <- xml2::read_xml(charToRaw(grid$cifti))
  places <- new_table(
    label = character(grid$dim),
    x = NA_real_,
    y = NA_real_,
    z = NA_real_
  )
  if (is_parcellated(grid)) {
    places$label <- xml2::xml_attr(xml2::xml_find_all(map, "Parcel"), "Name")
  }
  for (model in xml2::xml_find_all(map, "BrainModel")) {
    fields <- xml2::xml_attrs(model)
    rows <- as.double(fields["IndexOffset"]) +
      seq_len(as.double(fields["IndexCount"]))
    name <- sub("CIFTI_STRUCTURE_", "", fields["BrainStructure"])
    if (fields["ModelType"] %in% "CIFTI_MODEL_TYPE_SURFACE") {
      places$label[rows] <- sprintf(
        "%s %.0f of %s",
        name,
        node_numbers(model),
        fields["SurfaceNumberOfVertices"]
      )
      next
    }
    transform <- xml2::xml_find_first(map, "Volume/*")
    unit <- 10^(as.double(xml2::xml_attr(transform, "MeterExponent")) + 3)
    mm <- unit *
      crossprod(
        matrix(node_numbers(transform), 4),
        rbind(matrix(node_numbers(model), 3), 1)
      )
    places[rows, c("x", "y", "z")] <- t(mm[1:3, , drop = FALSE])
    # Rounding in the file must not decide a half.
    mm <- round(mm + 1e-3, 1) + 0
    places$label[rows] <- sprintf(
      "%s %g %g %g",
      name,
      mm[1, ],
      mm[2, ],
      mm[3, ]
    )
  }
  places
}

is_parcellated <- function(grid) {
  grepl("CIFTI_INDEX_TYPE_PARCELS", grid$cifti, fixed = TRUE)
}

# The place in `other` of each of the columns of `grid`, or NA.
matching_columns <- function(grid, other) {
  match(brainordinates(grid)$label, brainordinates(other)$label)
}

other_order <- "Its columns are in another order."

cifti_difference <- function(grid, reference) {
  if (grid$cifti == reference$cifti) {
    return(NULL)
  }
  found <- matching_columns(grid, reference)
  if (anyNA(found)) {
    sprintf(
      "It has other vertices, voxels or parcels, such as %s.",
      brainordinates(grid)$label[is.na(found)][1]
    )
  } else if (!identical(found, seq_along(found))) {
    other_order
  }
}
