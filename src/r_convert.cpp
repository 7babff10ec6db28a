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

ImagePart as_part(const Rcpp::List& part) {
  ImagePart result;
  result.n_values = Rcpp::as<size_t>(part["n_values"]);
  if (part.containsElementNamed("values")) {
    result.memory = REAL(part["values"]);
    return result;
  }
  result.path = Rcpp::as<std::string>(part["path"]);
  result.gzip = part["gzip"];
  result.offset = Rcpp::as<size_t>(part["offset"]);
  result.datatype = part["datatype"];
  result.swap_bytes = part["swap_bytes"];
  result.slope = part["slope"];
  result.intercept = part["intercept"];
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

}  // namespace neuroica::r
