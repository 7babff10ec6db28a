// Regression and correlation: the steps of dual regression and of matching.

#include <cstring>

#include "data/passes.h"
#include "linalg/multiply.h"
#include "linalg/rows.h"
#include "r_convert.h"

using namespace neuroica;

// a b, or a b'.
// [[Rcpp::export(rng = false)]]
Rcpp::NumericMatrix cpp_multiply(const Rcpp::List& engine,
                                 const Rcpp::NumericMatrix& a,
                                 const Rcpp::NumericMatrix& b,
                                 bool transpose_b = false) {
  Team team = r::start(engine);
  const View<const double> right = transpose_b ? r::view(b).t() : r::view(b);
  if (r::view(a).cols != right.rows) Rcpp::stop("Factors do not conform.");
  return r::to_matrix(multiply(team, r::view(a), right));
}

// [[Rcpp::export(rng = false)]]
Rcpp::NumericMatrix cpp_correlate_rows(const Rcpp::List& engine,
                                       const Rcpp::NumericMatrix& a,
                                       const Rcpp::NumericMatrix& b) {
  Team team = r::start(engine);
  return r::to_matrix(correlate_rows(team, r::as_mat(a), r::as_mat(b)));
}

// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_least_squares(const Rcpp::List& engine,
                             const Rcpp::NumericMatrix& regressors,
                             bool intercept) {
  Team team = r::start(engine);
  const LeastSquares fit =
      least_squares(team, r::as_mat(regressors), intercept);
  const Rcpp::IntegerVector collinear(fit.collinear.begin(),
                                      fit.collinear.end());
  return Rcpp::List::create(
      Rcpp::Named("solver") = r::to_matrix(fit.solver),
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

// The maps solver X in single precision. R has no such type, so they travel as
// the bits of integers, which saveRDS() carries between platforms.
// [[Rcpp::export(rng = false)]]
Rcpp::IntegerMatrix cpp_combine_volumes(const Rcpp::List& engine,
                                        const Rcpp::List& source,
                                        const Rcpp::NumericMatrix& solver) {
  Team team = r::start(engine);
  team.begin_stage("Finding maps");
  const Data data = r::as_data(source);
  const auto k = static_cast<size_t>(solver.nrow());
  Rcpp::IntegerMatrix packed =
      Rcpp::no_init(solver.nrow(), static_cast<int>(data.n_voxels()));
  combine_volumes(team, data, data.stored_precision(), r::view(solver),
                  View<float>{reinterpret_cast<float*>(packed.begin()), k,
                              data.n_voxels(), 1, k});
  return packed;
}

// [[Rcpp::export(rng = false)]]
Rcpp::IntegerMatrix cpp_pack_singles(const Rcpp::NumericMatrix& values) {
  Rcpp::IntegerMatrix packed = Rcpp::no_init(values.nrow(), values.ncol());
  std::copy(values.begin(), values.end(),
            reinterpret_cast<float*>(packed.begin()));
  return packed;
}

// [[Rcpp::export(rng = false)]]
Rcpp::NumericMatrix cpp_unpack_singles(const Rcpp::IntegerMatrix& packed) {
  Rcpp::NumericMatrix values = r::new_matrix(packed.nrow(), packed.ncol());
  std::transform(packed.begin(), packed.end(), values.begin(), [](int bits) {
    float single = 0;
    std::memcpy(&single, &bits, sizeof single);
    return single;
  });
  return values;
}
