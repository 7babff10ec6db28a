#include "linalg/rows.h"

#include "linalg/eigen.h"
#include "linalg/multiply.h"

namespace neuroica {
namespace {

// Scales rows to unit length and returns the factors. A row with nothing left
// but the rounding of its mean gets the factor 0.
arma::vec normalise_rows(arma::mat& rows, bool centre) {
  arma::vec means(rows.n_rows, arma::fill::zeros);
  if (centre) {
    means = arma::mean(rows, 1);
    rows.each_col() -= means;
  }
  const double rounding = 1e-10 * std::sqrt(static_cast<double>(rows.n_cols));
  arma::vec factors = row_lengths(rows);
  for (size_t i = 0; i < rows.n_rows; ++i) {
    const bool varies = factors[i] > rounding * std::abs(means[i]);
    factors[i] = varies ? 1 / factors[i] : 0;
  }
  rows.each_col() %= factors;
  return factors;
}

}  // namespace

arma::mat correlate_rows(Team& team, arma::mat a, arma::mat b) {
  const arma::uvec constant_a = arma::find(normalise_rows(a, true) == 0);
  const arma::uvec constant_b = arma::find(normalise_rows(b, true) == 0);
  arma::mat r = arma::clamp(multiply(team, view(a), view(b).t()), -1, 1);
  r.rows(constant_a).fill(arma::datum::nan);
  r.cols(constant_b).fill(arma::datum::nan);
  return r;
}

LeastSquares least_squares(Team& team, arma::mat regressors, bool intercept) {
  // Past this condition number of the normal equations, data in single
  // precision leave the coefficients fewer than three digits.
  constexpr double kSingular = 1e-9;
  const arma::vec factors = normalise_rows(regressors, intercept);
  const SymmetricEigen eigen(
      team, multiply(team, view(regressors), view(regressors).t()));
  const arma::vec& values = eigen.values();

  LeastSquares result;
  const arma::uvec null = arma::find(values <= kSingular * values[0]);
  if (!null.is_empty()) {
    const arma::vec share =
        row_lengths(eigen.vectors(team, values.n_elem).cols(null));
    for (size_t i = 0; i < share.n_elem; ++i) {
      if (share[i] > 1e-3) result.collinear.push_back(i);
    }
    return result;
  }
  const arma::mat root = inverse_sqrt(team, eigen);
  arma::mat inverse = multiply(team, view(root), view(root));
  inverse.each_col() %= factors;
  result.solver = multiply(team, view(inverse), view(regressors));
  return result;
}

}  // namespace neuroica
