// The steps of dual regression.

#include "data/passes.h"
#include "linalg/rows.h"
#include "r_convert.h"
#include "regress/subject_maps.h"

using namespace neuroica;

namespace {

// R has no single precision, so subject maps travel as the bits of integers,
// which saveRDS() carries between platforms.
View<float> singles(Rcpp::IntegerMatrix packed) {
  const auto rows = static_cast<size_t>(packed.nrow());
  return {reinterpret_cast<float*>(packed.begin()), rows,
          static_cast<size_t>(packed.ncol()), 1, rows};
}

}  // namespace

// The regressors are the rows of `x`, or else its columns.
// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_least_squares(const Rcpp::List& engine,
                             const Rcpp::NumericMatrix& x, bool in_rows,
                             bool intercept) {
  Team team = r::start(engine);
  const View<const double> regressors = in_rows ? r::view(x) : r::view(x).t();
  Rcpp::NumericMatrix solver = r::new_matrix(regressors.rows, regressors.cols);
  arma::mat out = r::over(solver);
  const std::vector<size_t> faulty =
      least_squares(team, regressors, intercept, out);
  const Rcpp::IntegerVector collinear(faulty.begin(), faulty.end());
  return Rcpp::List::create(
      Rcpp::Named("solver") = solver,
      Rcpp::Named("collinear") = Rcpp::IntegerVector(collinear + 1));
}

// The time courses X solver'.
// [[Rcpp::export(rng = false)]]
Rcpp::NumericMatrix cpp_combine_voxels(const Rcpp::List& engine,
                                       const Rcpp::List& source,
                                       const Rcpp::NumericMatrix& solver) {
  Team team = r::start(engine);
  team.begin_stage("Finding time courses");
  const Data data = r::as_data(source);
  Rcpp::NumericMatrix result = r::new_matrix(data.n_time(), solver.nrow());
  arma::mat out = r::over(result);
  combine_voxels(team, data, data.stored_precision(), r::view(solver),
                 writable(out));
  return result;
}

// A subject's maps, and in one more row the length of each voxel's residuals.
// Each of the `runs` has its `data`, `solver` and `root`.
// [[Rcpp::export(rng = false)]]
Rcpp::IntegerMatrix cpp_subject_maps(const Rcpp::List& engine,
                                     const Rcpp::List& runs, size_t k,
                                     size_t n_voxels) {
  Team team = r::start(engine);
  team.begin_stage("Finding maps");
  Rcpp::IntegerMatrix packed = r::new_matrix<INTSXP>(k + 1, n_voxels);
  const View<float> rows = singles(packed);
  arma::vec residuals(n_voxels);
  for (R_xlen_t i = 0; i < runs.size(); ++i) {
    const Rcpp::List run = runs[i];
    add_run_maps(team, r::as_data(run["data"]), r::view(run["solver"]),
                 r::view(run["root"]), i == 0, rows.row_range({0, k}),
                 residuals);
  }
  copy_scaled(view(arma::sqrt(residuals).eval()).t(), 1,
              rows.row_range({k, k + 1}));
  return packed;
}

// One row of each of the subjects' packed maps.
// [[Rcpp::export(rng = false)]]
Rcpp::NumericMatrix cpp_gather_rows(const Rcpp::List& engine,
                                    const Rcpp::List& subjects,
                                    const std::vector<int>& rows) {
  Team team = r::start(engine);
  std::vector<View<float>> maps;
  for (const Rcpp::IntegerMatrix packed : subjects)
    maps.push_back(singles(packed));
  Rcpp::NumericMatrix result = r::new_matrix(maps.size(), maps[0].cols);
  arma::mat out = r::over(result);
  team.for_blocks(out.n_cols, 2048, [&](Range voxels, size_t) {
    for (size_t i = 0; i < maps.size(); ++i) {
      for (size_t voxel = voxels.begin; voxel < voxels.end; ++voxel)
        out.at(i, voxel) = *maps[i].at(rows[i] - 1, voxel);
    }
  });
  return result;
}

// [[Rcpp::export(rng = false)]]
Rcpp::IntegerMatrix cpp_pack_singles(const Rcpp::List& engine,
                                     const Rcpp::NumericMatrix& values) {
  const Team team = r::start(engine);
  Rcpp::IntegerMatrix packed =
      r::new_matrix<INTSXP>(values.nrow(), values.ncol());
  std::copy(values.begin(), values.end(), singles(packed).data);
  return packed;
}

// [[Rcpp::export(rng = false)]]
Rcpp::NumericMatrix cpp_unpack_singles(const Rcpp::List& engine,
                                       const Rcpp::IntegerMatrix& packed) {
  const Team team = r::start(engine);
  Rcpp::NumericMatrix values = r::new_matrix(packed.nrow(), packed.ncol());
  std::copy_n(singles(packed).data, packed.size(), values.begin());
  return values;
}
