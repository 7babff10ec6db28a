// The runs that a study holds.

#include "base/quantile.h"
#include "clean/prepare.h"
#include "io/intensity.h"
#include "io/quality.h"
#include "io/run_file.h"
#include "r_convert.h"

using namespace neuroica;
using r::has;
using Rcpp::as;

namespace {

// `recipe` comes from R/study-store.R.
RunRecipe as_recipe(
    const Rcpp::List& recipe,
    const std::vector<std::shared_ptr<const Smoothing>>& smoothings) {
  RunRecipe result{};
  RunSource& source = result.source;
  if (has(recipe, "surfaces")) {
    for (const Rcpp::List surface : as<Rcpp::List>(recipe["surfaces"])) {
      source.surfaces.push_back({r::as_parts(surface["parts"]),
                                 as<size_t>(surface["n_vertices"]),
                                 as<bool>(surface["is_series_major"])});
    }
  } else {
    source.parts = r::as_parts(recipe["parts"]);
  }
  source.grid_size = as<size_t>(recipe["grid_size"]);
  source.n_volumes = as<size_t>(recipe["n_volumes"]);
  source.kept = r::as_indices(recipe["kept"]);
  if (has(recipe, "series_voxels"))
    source.series_voxels = r::as_indices(recipe["series_voxels"]);
  if (has(recipe, "mask")) source.mask = r::as_indices(recipe["mask"]);
  for (const Rcpp::List step : as<Rcpp::List>(recipe["projections"])) {
    const auto singles = [&](const char* name) {
      return arma::conv_to<arma::fmat>::from(r::as_mat(step[name]));
    };
    result.cleanings.push_back({singles("basis"), singles("analysis"),
                                as<bool>(step["keeps"]),
                                as<size_t>(step["freedom"])});
  }
  if (has(recipe, "smoothing"))
    result.smoothing = smoothings[as<size_t>(recipe["smoothing"]) - 1];
  if (has(recipe, "parent")) result.parent = &r::as_run(recipe["parent"]);
  if (has(recipe, "path")) result.path = as<std::string>(recipe["path"]);
  result.only_measures = has(recipe, "only_measures");
  return result;
}

Rcpp::XPtr<Run> to_pointer(Run run) {
  return Rcpp::XPtr<Run>(new Run(std::move(run)));
}

}  // namespace

// A recipe's `smoothing` is the number of one of the `kernels`. A run that went
// to a file comes back as NULL.
// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_prepare_runs(const Rcpp::List& engine, const Rcpp::List& recipes,
                            const Rcpp::List& kernels) {
  std::vector<std::shared_ptr<const Smoothing>> smoothings;
  for (const Rcpp::List kernel : kernels)
    smoothings.push_back(std::make_shared<Smoothing>(r::as_smoothing(kernel)));
  std::vector<RunRecipe> converted;
  for (const Rcpp::List recipe : recipes)
    converted.push_back(as_recipe(recipe, smoothings));
  Team team = r::start(engine);
  std::vector<Run> runs = prepare_runs(team, converted);
  Rcpp::List pointers(recipes.size());
  for (R_xlen_t i = 0; i < pointers.size(); ++i) {
    if (converted[i].path.empty()) pointers[i] = to_pointer(std::move(runs[i]));
  }
  return pointers;
}

// [[Rcpp::export(rng = false)]]
std::vector<int> cpp_compact_order(const Rcpp::NumericMatrix& points) {
  std::vector<int> order;
  for (const std::uint32_t i : compact_order(r::as_points(points), 1))
    order.push_back(static_cast<int>(i + 1));
  return order;
}

// [[Rcpp::export(rng = false)]]
SEXP cpp_open_run(const std::string& path) {
  return to_pointer(open_run(path));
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
bool cpp_pointer_exists(SEXP pointer) {
  return TYPEOF(pointer) == EXTPTRSXP && R_ExternalPtrAddr(pointer) != nullptr;
}

// The voxels that a run holds, by what their series are like.
// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_run_voxels(SEXP pointer) {
  const Run& run = r::as_run(pointer);
  const Columns all = run.columns({0, run.n_columns}, false);
  Voxels varying;
  Voxels not_finite;
  for (size_t col = 0; col < run.n_columns; ++col) {
    const Series& series = all.series[col];
    if (series.varies(run.n_time)) varying.push_back(series.voxel + 1);
    if (!series.is_finite()) not_finite.push_back(series.voxel + 1);
  }
  return Rcpp::List::create(Rcpp::Named("varying") = varying,
                            Rcpp::Named("not_finite") = not_finite);
}

// [[Rcpp::export(rng = false)]]
std::vector<double> cpp_run_means(SEXP pointer,
                                  const Rcpp::IntegerVector& voxels) {
  std::vector<double> means(voxels.size());
  r::as_run(pointer).for_each_series(
      r::as_indices(voxels), [&](size_t i, size_t, const Series& series) {
        means[i] = series.mean();
      });
  return means;
}

// [[Rcpp::export(rng = false)]]
double cpp_run_baseline(SEXP pointer, const Rcpp::IntegerVector& voxels) {
  std::vector<Series> own(voxels.size());
  r::as_run(pointer).for_each_series(
      r::as_indices(voxels),
      [&](size_t i, size_t, const Series& series) { own[i] = series; });
  return baseline(own).value_or(NA_REAL);
}

// [[Rcpp::export(rng = false)]]
Rcpp::NumericMatrix cpp_run_values(const Rcpp::List& engine, SEXP pointer,
                                   const Rcpp::IntegerVector& voxels,
                                   double gain) {
  const Team team = r::start(engine);
  const Run& run = r::as_run(pointer);
  Rcpp::NumericMatrix values = r::new_matrix(run.n_time, voxels.size());
  const Columns all = run.columns({0, run.n_columns});
  double* out = values.begin();
  run.for_each_series(r::as_indices(voxels), [&](size_t, size_t col,
                                                 const Series& series) {
    for (size_t at = col * run.n_time; at < (col + 1) * run.n_time; ++at) {
      *out++ =
          gain * (series.origin +
                  (all.doubles != nullptr ? all.doubles[at] : all.singles[at]));
    }
  });
  return values;
}

// The median voxel's standard deviation, over the run's degrees of freedom.
// [[Rcpp::export(rng = false)]]
double cpp_run_noise(SEXP pointer, const Rcpp::IntegerVector& voxels) {
  const Run& run = r::as_run(pointer);
  std::vector<double> squares(voxels.size());
  run.for_each_series(r::as_indices(voxels),
                      [&](size_t i, size_t, const Series& series) {
                        squares[i] = series.moments.sum_squares;
                      });
  return std::sqrt(quantile(std::move(squares), 0.5) /
                   static_cast<double>(run.freedom));
}

// NULL for a run that was stored before quality was.
// [[Rcpp::export(rng = false)]]
SEXP cpp_run_quality(const Rcpp::List& engine, SEXP pointer) {
  Team team = r::start(engine);
  const Run& run = r::as_run(pointer);
  const std::optional<Quality> quality =
      run.doubles != nullptr ? measure_quality(team, run) : run.quality;
  if (!quality) return R_NilValue;
  return Rcpp::List::create(Rcpp::Named("tsnr") = quality->tsnr,
                            Rcpp::Named("dvars") = quality->dvars);
}
