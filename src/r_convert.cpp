#include "r_convert.h"

namespace neuroica::r {

Team start(const Rcpp::List& engine) {
  simd::use_instruction_set(Rcpp::as<std::string>(engine["instruction_set"]));
  set_memory_limit(Rcpp::as<double>(engine["memory"]));
  const Rcpp::Function report = engine["report"];
  return {Rcpp::as<size_t>(engine["threads"]),
          [report](const std::string& stage, size_t done, size_t total) {
            Rcpp::checkUserInterrupt();
            report(stage, done, total);
          }};
}

Data as_data(const Rcpp::List& data) {
  std::vector<const Run*> runs;
  for (SEXP run : Rcpp::as<Rcpp::List>(data["runs"])) {
    runs.push_back(&as_run(run));
  }
  return {runs, Rcpp::as<std::vector<double>>(data["gains"]),
          as_indices(data["voxels"]), Rcpp::as<bool>(data["centred"])};
}

std::vector<ImagePart> as_parts(const Rcpp::List& parts) {
  std::vector<ImagePart> result;
  for (const Rcpp::List given : parts) {
    ImagePart part;
    part.n_values = Rcpp::as<size_t>(given["n_values"]);
    if (has(given, "values")) {
      part.memory = REAL(given["values"]);
      result.push_back(part);
      continue;
    }
    part.path = Rcpp::as<std::string>(given["path"]);
    part.gzip = given["gzip"];
    part.datatype = given["datatype"];
    part.swap_bytes = given["swap_bytes"];
    part.slope = given["slope"];
    part.intercept = given["intercept"];
    const auto offsets = Rcpp::as<std::vector<size_t>>(given["offset"]);
    std::vector<size_t> lengths(offsets.size());
    if (has(given, "encoding")) {
      part.encoding = as_choice<Encoding>(
          given["encoding"],
          {"ExternalFileBinary", "ASCII", "Base64Binary", "GZipBase64Binary"});
      lengths = Rcpp::as<std::vector<size_t>>(given["n_characters"]);
    }
    for (size_t i = 0; i < offsets.size(); ++i) {
      part.offset = offsets[i];
      part.n_characters = lengths[i];
      result.push_back(part);
    }
  }
  return result;
}

const Run& as_run(SEXP pointer) {
  return *Rcpp::XPtr<Run>(pointer).checked_get();
}

Voxels as_indices(const Rcpp::IntegerVector& voxels) {
  Voxels result(voxels.begin(), voxels.end());
  for (int& voxel : result) --voxel;
  return result;
}

simd::Contrast as_contrast(const std::string& name) {
  return as_choice<simd::Contrast>(name,
                                   {"logcosh", "exp", "skew", "kurtosis"});
}

std::vector<Point> as_points(const Rcpp::NumericMatrix& rows) {
  std::vector<Point> points(rows.nrow());
  for (int i = 0; i < rows.nrow(); ++i)
    points[i] = {rows(i, 0), rows(i, 1), rows(i, 2)};
  return points;
}

namespace {

// `mesh` comes from R/mesh.R.
Mesh as_mesh(const Rcpp::List& mesh) {
  const Rcpp::IntegerMatrix rows = mesh["faces"];
  std::vector<std::array<Vertex, 3>> faces(rows.nrow());
  for (int i = 0; i < rows.nrow(); ++i) {
    for (int j = 0; j < 3; ++j) faces[i][j] = rows(i, j) - 1;
  }
  return {as_points(mesh["points"]), std::move(faces),
          Rcpp::as<std::vector<double>>(mesh["areas"])};
}

}  // namespace

Smoothing as_smoothing(const Rcpp::List& structures) {
  Smoothing smoothing;
  for (const Rcpp::List given : structures) {
    Structure& structure = smoothing.emplace_back();
    if (has(given, "places")) {
      structure.first = Rcpp::as<int>(given["first"]) - 1;
      structure.places = as_indices(given["places"]);
    }
    if (has(given, "mesh")) {
      structure.mesh = as_mesh(given["mesh"]);
      structure.sigmas.fill(given["sigma"]);
    } else {
      const Rcpp::IntegerVector dim = given["dim"];
      const Rcpp::NumericVector sigmas = given["sigmas"];
      structure.dim = {dim[0], dim[1], dim[2]};
      structure.sigmas = {sigmas[0], sigmas[1], sigmas[2]};
    }
  }
  return smoothing;
}

}  // namespace neuroica::r
