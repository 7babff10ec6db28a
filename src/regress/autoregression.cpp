#include "regress/autoregression.h"

#include "base/errors.h"

namespace neuroica {

double coefficient_at(size_t node) {
  constexpr std::array<double, 3> kHighest{0.93, 0.96, 0.98};
  constexpr size_t kEven = kNumCoefficients - kHighest.size();
  return node < kEven ? (static_cast<double>(node) - 8) / 20
                      : kHighest[node - kEven];
}

// A row's innovation is itself less a share of the last, by the gap to that.
NoisePrecision::NoisePrecision(double coefficient, const std::vector<int>& gaps)
    : diagonal(gaps.size() + 1), beside(gaps.size() + 1) {
  diagonal[0] = 1;
  const double usual = std::log1p(-coefficient * coefficient);
  for (size_t i = 0; i < gaps.size(); ++i) {
    const bool follows = gaps[i] == 1;
    const double carried =
        follows ? coefficient : std::pow(coefficient, gaps[i]);
    const double variance = 1 - carried * carried;
    diagonal[i] += carried * carried / variance;
    diagonal[i + 1] = 1 / variance;
    beside[i] = -carried / variance;
    log_determinant += follows ? usual : std::log(variance);
  }
}

arma::mat NoisePrecision::times(View<const double> x) const {
  const size_t n = x.rows;
  arma::mat result(n, x.cols, arma::fill::none);
  for (size_t col = 0; col < x.cols; ++col) {
    const double* in = x.at(0, col);
    double* out = result.colptr(col);
    double from_last = 0;
    for (size_t i = 0; i + 1 < n; ++i) {
      out[i] = from_last + diagonal[i] * in[i] + beside[i] * in[i + 1];
      from_last = beside[i] * in[i];
    }
    out[n - 1] = from_last + diagonal[n - 1] * in[n - 1];
  }
  return result;
}

WeightedBasis::WeightedBasis(SymmetricAlgebra<double>& algebra,
                             const arma::mat& basis,
                             const NoisePrecision& noise) {
  const arma::mat weighted = noise.times(view(basis));
  algebra.product(view(basis).t(), view(weighted), factor);
  if (!algebra.invert_factor(factor))
    throw InputError("A task's design is not of full rank.");
  analysis = algebra.multiplier().times(view(factor), view(weighted).t());
  penalty = noise.log_determinant;
  for (size_t i = 0; i < factor.n_rows; ++i)
    penalty -= 2 * std::log(factor.at(i, i));
}

}  // namespace neuroica
