#pragma once

// What the r_*.cpp files share: R's objects as the core's, and back. R has
// checked every argument before it gets here.

#include <Rcpp.h>

#include "base/team.h"
#include "clean/smooth.h"
#include "data/data.h"
#include "io/value_stream.h"

namespace neuroica::r {

// Selects the instruction set, and makes a team that shows progress through R
// and stops at Ctrl-C. `engine` comes from core() in R/engine.R.
Team start(const Rcpp::List& engine);

// `data` comes from study_data() in R/study-store.R.
Data as_data(const Rcpp::List& data);

// `parts` come from R/image-read.R, or from R/image-gifti.R, where one stands
// for an array at each of its offsets.
std::vector<ImagePart> as_parts(const Rcpp::List& parts);

const Run& as_run(SEXP pointer);

std::vector<Point> as_points(const Rcpp::NumericMatrix& rows);

// `structures` come from smoothing_kernel() in R/space.R.
Smoothing as_smoothing(const Rcpp::List& structures);

inline bool has(const Rcpp::List& list, const char* name) {
  return list.containsElementNamed(name) && Rf_isNull(list[name]) == FALSE;
}

// R counts from 1.
Voxels as_indices(const Rcpp::IntegerVector& voxels);

// The place of a string among the choices, as a value of that enum.
template <typename Enum>
Enum as_choice(const std::string& choice,
               std::initializer_list<const char*> choices) {
  const auto* found = std::find(choices.begin(), choices.end(), choice);
  if (found == choices.end()) Rcpp::stop("Unknown choice: " + choice);
  return static_cast<Enum>(found - choices.begin());
}

simd::Contrast as_contrast(const std::string& name);

inline Random as_random(int seed) {
  return Random(static_cast<std::uint64_t>(seed));
}

inline View<const double> view(const Rcpp::NumericMatrix& x) {
  const auto rows = static_cast<size_t>(x.nrow());
  return {x.begin(), rows, static_cast<size_t>(x.ncol()), 1, rows};
}

// Of a list's element. A conversion would make a copy that the view outlives.
inline View<const double> view_of(SEXP matrix) {
  if (TYPEOF(matrix) != REALSXP) Rcpp::stop("A matrix must hold doubles.");
  return view(matrix);
}

inline arma::mat as_mat(const Rcpp::NumericMatrix& x) {
  return {x.begin(), view(x).rows, view(x).cols};
}

// An R matrix that is not cleared, for the core to fill through over().
template <int Type = REALSXP>
Rcpp::Matrix<Type> new_matrix(size_t rows, size_t cols) {
  const size_t bytes =
      rows * cols * (Type == REALSXP ? sizeof(double) : sizeof(int));
  require_memory(static_cast<double>(bytes));
  // R reports a failure by a jump, which would skip the team's destructor.
  Rcpp::Matrix<Type> matrix = Rcpp::unwindProtect([&] {
    return Rf_allocMatrix(Type, static_cast<int>(rows), static_cast<int>(cols));
  });
  prefer_large_pages(matrix.begin(), bytes);
  return matrix;
}

inline arma::mat over(Rcpp::NumericMatrix& x) {
  return {x.begin(), view(x).rows, view(x).cols, false, true};
}

inline Rcpp::NumericMatrix to_matrix(const arma::mat& x) {
  Rcpp::NumericMatrix result = new_matrix(x.n_rows, x.n_cols);
  std::copy(x.begin(), x.end(), result.begin());
  return result;
}

inline Rcpp::NumericVector to_vector(const arma::vec& x) {
  return {x.begin(), x.end()};
}

}  // namespace neuroica::r
