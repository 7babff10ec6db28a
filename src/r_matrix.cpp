// Products, correlations and copies of R's own matrices.

#include "linalg/multiply.h"
#include "linalg/rows.h"
#include "linalg/span.h"
#include "r_convert.h"

using namespace neuroica;

// a b or a b', `plus` a matrix of that size or one row for all.
// [[Rcpp::export(rng = false)]]
Rcpp::NumericMatrix cpp_multiply(
    const Rcpp::List& engine, const Rcpp::NumericMatrix& a,
    const Rcpp::NumericMatrix& b, bool transpose_b = false,
    const Rcpp::Nullable<Rcpp::NumericMatrix>& plus = R_NilValue) {
  const View<const double> left = r::view(a);
  const View<const double> right = transpose_b ? r::view(b).t() : r::view(b);
  if (left.cols != right.rows) Rcpp::stop("Factors do not conform.");
  const Rcpp::NumericMatrix added =
      plus.isNull() ? Rcpp::NumericMatrix() : Rcpp::NumericMatrix(plus.get());
  std::optional<View<const double>> start;
  if (plus.isNotNull()) {
    const View<const double> given = r::view(added);
    start = given.rows == 1
                ? View<const double>{given.data, left.rows, given.cols, 0, 1}
                : given;
    if (start->rows != left.rows || start->cols != right.cols)
      Rcpp::stop("Terms do not conform.");
  }
  Team team = r::start(engine);
  Rcpp::NumericMatrix result = r::new_matrix(left.rows, right.cols);
  arma::mat out = r::over(result);
  multiply(team, left, right, out, start);
  return result;
}

// [[Rcpp::export(rng = false)]]
std::vector<double> cpp_column_sds(const Rcpp::List& engine,
                                   const Rcpp::NumericMatrix& x) {
  const Team team = r::start(engine);
  const View<const double> values = r::view(x);
  std::vector<double> sds(values.cols);
  for (size_t i = 0; i < values.cols; ++i) {
    const simd::Moments moments =
        simd::kernels().doubles.moments(values.at(0, i), values.rows);
    sds[i] = std::sqrt(std::max(moments.sum_squares, 0.0) /
                       static_cast<double>(values.rows - 1));
  }
  return sds;
}

// [[Rcpp::export(rng = false)]]
Rcpp::NumericMatrix cpp_correlate_rows(const Rcpp::List& engine,
                                       const Rcpp::NumericMatrix& a,
                                       const Rcpp::NumericMatrix& b) {
  Team team = r::start(engine);
  return r::to_matrix(correlate_rows(team, {r::view(a), r::view(b)}));
}

// The rank of x, and the columns of its Q whose first and last
// `wanted(rank)` gives.
// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_column_span(const Rcpp::List& engine,
                           const Rcpp::NumericMatrix& x,
                           const Rcpp::Function& wanted) {
  Team team = r::start(engine);
  const ColumnSpan span(team, arma::mat(x.begin(), x.nrow(), x.ncol()));
  const int rank = static_cast<int>(span.rank());
  const auto ends = Rcpp::as<std::vector<size_t>>(wanted(rank));
  return Rcpp::List::create(Rcpp::Named("rank") = rank,
                            Rcpp::Named("basis") = r::to_matrix(
                                span.basis(team, {ends[0] - 1, ends[1]})));
}

// A data frame's columns side by side. NULL unless all are plain numbers.
// [[Rcpp::export(rng = false)]]
SEXP cpp_bind_columns(const Rcpp::List& engine, const Rcpp::List& frame,
                      size_t n_rows, const Rcpp::List& names) {
  std::vector<Rcpp::NumericVector> converted;
  std::vector<const double*> columns;
  for (SEXP column : frame) {
    const bool is_whole = TYPEOF(column) == INTSXP;
    if ((TYPEOF(column) != REALSXP && !is_whole) ||
        Rf_isObject(column) == TRUE ||
        static_cast<size_t>(Rf_xlength(column)) != n_rows) {
      return R_NilValue;
    }
    columns.push_back(is_whole ? converted.emplace_back(column).begin()
                               : REAL(column));
  }
  Team team = r::start(engine);
  Rcpp::NumericMatrix result = r::new_matrix(n_rows, columns.size());
  result.attr("dimnames") = names;
  double* out = result.begin();
  team.for_blocks(columns.size(), ceil_div(kPageValues, n_rows),
                  [&](Range cols, size_t) {
                    for (size_t i = cols.begin; i < cols.end; ++i)
                      std::copy_n(columns[i], n_rows, out + i * n_rows);
                  });
  return result;
}

// Grid x maps, from maps x voxels.
// [[Rcpp::export(rng = false)]]
Rcpp::NumericMatrix cpp_maps_on_grid(const Rcpp::List& engine,
                                     const Rcpp::NumericMatrix& maps,
                                     const Rcpp::IntegerVector& voxels,
                                     size_t grid_size, double outside) {
  Team team = r::start(engine);
  const View<const double> from = r::view(maps);
  const Voxels places = r::as_indices(voxels);
  Rcpp::NumericMatrix result = r::new_matrix(grid_size, from.rows);
  arma::mat out = r::over(result);
  // A few maps at a time share the lines of memory that they are read from.
  team.for_blocks(from.rows, 4, [&](Range rows, size_t) {
    std::fill_n(out.colptr(rows.begin), rows.size() * grid_size, outside);
    for (size_t i = 0; i < places.size(); ++i) {
      for (size_t row = rows.begin; row < rows.end; ++row)
        out.at(places[i], row) = *from.at(row, i);
    }
  });
  return result;
}

// C x, where C holds `rate` to the power of the lag between two of the
// ascending `times`. One pass forwards and one backwards sum its two triangles.
// [[Rcpp::export(rng = false)]]
Rcpp::NumericMatrix cpp_times_decay(double rate,
                                    const std::vector<double>& times,
                                    const Rcpp::NumericMatrix& x) {
  const size_t n = times.size();
  std::vector<double> carried(n + 1);
  for (size_t i = 1; i < n; ++i)
    carried[i] = std::pow(rate, times[i] - times[i - 1]);
  Rcpp::NumericMatrix result = r::new_matrix(n, x.ncol());
  for (size_t col = 0; col < r::view(x).cols; ++col) {
    const double* in = x.begin() + col * n;
    double* out = result.begin() + col * n;
    double sum = 0;
    for (size_t i = 0; i < n; ++i) out[i] = sum = in[i] + carried[i] * sum;
    sum = 0;
    for (size_t i = n; i-- > 0;) {
      out[i] += carried[i + 1] * sum;
      sum = in[i] + carried[i + 1] * sum;
    }
  }
  return result;
}
