# The header of a CIFTI-2 file that we write.

# `kind` is "scalar" or "tseries".
image_suffix_for <- function(grid, kind = "scalar") {
  if (!is_cifti(grid)) {
    ".nii.gz"
  } else {
    paste0(if (is_parcellated(grid)) ".p" else ".d", kind, ".nii")
  }
}

cifti_intents <- list(
  .dscalar.nii = c(ConnDenseScalar = 3006),
  .pscalar.nii = c(ConnParcelScalr = 3008),
  .dtseries.nii = c(ConnDenseSeries = 3002),
  .ptseries.nii = c(ConnParcelSries = 3004)
)

# The bytes before the values of a file of maps with these names, or with a `tr`
# of as many times.
cifti_header_bytes <- function(grid, names, tr = NULL) {
  document <- xml2::xml_new_root("CIFTI", Version = "2")
  parent <- xml2::xml_add_child(document, "Matrix")
  rows <- xml2::xml_add_child(parent, "MatrixIndicesMap")
  xml2::xml_attrs(rows) <- c(
    AppliesToMatrixDimension = "0",
    row_attributes(length(names), tr)
  )
  for (name in if (is.null(tr)) gsub("[[:cntrl:]]", " ", enc2utf8(names))) {
    map <- xml2::xml_add_child(rows, "NamedMap")
    xml2::xml_set_text(xml2::xml_add_child(map, "MapName"), name)
  }
  xml2::xml_add_child(parent, xml2::read_xml(charToRaw(grid$cifti)))
  xml <- charToRaw(enc2utf8(as.character(document)))
  size <- 16 * ceiling((length(xml) + 8) / 16)
  intent <- cifti_intents[[image_suffix_for(
    grid,
    if (is.null(tr)) "scalar" else "tseries"
  )]]
  float_header_bytes(
    list(
      pixdim = rep(1, 8),
      intent_code = intent,
      intent_name = utf8ToInt(names(intent))
    ),
    c(1, 1, 1, 1, length(names), grid$dim),
    c(
      writeBin(as.integer(c(size, cifti_code)), raw(), endian = "little"),
      xml,
      raw(size - 8 - length(xml))
    )
  )
}

row_attributes <- function(n, tr) {
  if (is.null(tr)) {
    return(c(IndicesMapToDataType = "CIFTI_INDEX_TYPE_SCALARS"))
  }
  c(
    IndicesMapToDataType = "CIFTI_INDEX_TYPE_SERIES",
    NumberOfSeriesPoints = n,
    SeriesExponent = 0,
    SeriesStart = 0,
    SeriesStep = if (is.na(tr)) 1 else tr,
    SeriesUnit = "SECOND"
  )
}
