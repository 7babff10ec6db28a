// Reading and writing images, and the runs that a study holds.

#include "io/decode.h"
#include "io/encode.h"
#include "io/intensity.h"
#include "r_convert.h"

using namespace neuroica;

namespace {

// `part` comes from R/image-read.R.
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

Rcpp::XPtr<Run> to_pointer(Run run) {
  return Rcpp::XPtr<Run>(new Run(std::move(run)));
}

// f(run, column) for each of the voxels.
template <typename F>
std::vector<double> for_voxels(const Run& run,
                               const Rcpp::IntegerVector& voxels, F f) {
  const std::vector<int> columns = run.columns(r::as_indices(voxels));
  std::vector<double> result(columns.size());
  std::transform(columns.begin(), columns.end(), result.begin(), f);
  return result;
}

}  // namespace

// [[Rcpp::export(rng = false)]]
std::vector<double> cpp_read_values(const Rcpp::List& engine,
                                    const Rcpp::List& part) {
  Team team = r::start(engine);
  return read_values(team, as_part(part));
}

// [[Rcpp::export(rng = false)]]
void cpp_write_image(const Rcpp::List& engine, const Rcpp::List& image,
                     const std::string& path, const std::string& name) {
  Team team = r::start(engine);
  const Rcpp::NumericMatrix volumes = image["volumes"];
  const Rcpp::RawVector header = image["header"];
  write_image(team,
              {{header.begin(), header.end()},
               r::view(volumes),
               r::as_indices(image["voxels"]), Rcpp::as<float>(image["outside"]),
               Rcpp::as<size_t>(image["grid_size"]),
               Rcpp::as<bool>(image["gzip"])},
              path, name);
}

// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_decode_runs(const Rcpp::List& engine, const Rcpp::List& runs,
                           size_t grid_size, SEXP mask, bool keep_background) {
  std::vector<RunSource> sources;
  for (const Rcpp::List parts : runs) {
    sources.emplace_back();
    for (const Rcpp::List part : parts) sources.back().push_back(as_part(part));
  }
  Selection selection{grid_size, {}, keep_background};
  if (mask != R_NilValue) selection.mask = r::as_indices(mask);
  Team team = r::start(engine);
  Rcpp::List pointers;
  for (Run& run : decode_runs(team, sources, selection)) {
    pointers.push_back(to_pointer(std::move(run)));
  }
  return pointers;
}

// [[Rcpp::export(rng = false)]]
SEXP cpp_matrix_run(const Rcpp::List& engine, const Rcpp::NumericMatrix& x,
                    const Rcpp::IntegerVector& voxels) {
  Team team = r::start(engine);
  Run run = matrix_run(team, x.begin(), x.nrow(), r::as_indices(voxels));
  run.owner = std::make_shared<Rcpp::NumericMatrix>(x);
  return to_pointer(std::move(run));
}

// A pointer does not survive saving.
// [[Rcpp::export(rng = false)]]
bool cpp_run_exists(SEXP pointer) {
  return Rcpp::XPtr<Run>(pointer).get() != nullptr;
}

// The voxels that a run holds, by what their series are like.
// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_run_voxels(SEXP pointer) {
  const Run& run = r::as_run(pointer);
  Voxels varying;
  Voxels constant;
  Voxels not_finite;
  for (size_t col = 0; col < run.voxels.size(); ++col) {
    const simd::Moments& series = run.moments[col];
    Voxels& kind = varies(series, run.origins[col], run.n_time) ? varying
                   : is_finite(series)                          ? constant
                                                                : not_finite;
    kind.push_back(run.voxels[col] + 1);
  }
  return Rcpp::List::create(Rcpp::Named("varying") = varying,
                            Rcpp::Named("constant") = constant,
                            Rcpp::Named("not_finite") = not_finite);
}

// [[Rcpp::export(rng = false)]]
std::vector<double> cpp_run_finite_counts(SEXP pointer,
                                          const Rcpp::IntegerVector& voxels) {
  const Run& run = r::as_run(pointer);
  return for_voxels(run, voxels, [&](int col) {
    double count = 0;
    for (size_t time = 0; time < run.n_time; ++time) {
      if (std::isfinite(run.value(time, col))) ++count;
    }
    return count;
  });
}

// [[Rcpp::export(rng = false)]]
std::vector<double> cpp_run_means(SEXP pointer,
                                  const Rcpp::IntegerVector& voxels) {
  const Run& run = r::as_run(pointer);
  return for_voxels(run, voxels, [&](int col) { return run.mean(col); });
}

// [[Rcpp::export(rng = false)]]
double cpp_run_baseline(SEXP pointer, const Rcpp::IntegerVector& voxels) {
  const Run& run = r::as_run(pointer);
  const auto squares = [&](int col) { return run.moments[col].sum_squares; };
  return baseline(cpp_run_means(pointer, voxels),
                  for_voxels(run, voxels, squares), run.n_time)
      .value_or(NA_REAL);
}

// [[Rcpp::export(rng = false)]]
Rcpp::NumericMatrix cpp_run_values(SEXP pointer,
                                   const Rcpp::IntegerVector& voxels,
                                   double gain) {
  const Run& run = r::as_run(pointer);
  Rcpp::NumericMatrix values = r::new_matrix(run.n_time, voxels.size());
  double* out = values.begin();
  for (const int col : run.columns(r::as_indices(voxels))) {
    for (size_t time = 0; time < run.n_time; ++time) {
      *out++ = gain * run.value(time, col);
    }
  }
  return values;
}
