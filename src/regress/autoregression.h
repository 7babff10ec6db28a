#pragma once

// Generalised least squares with first-order autoregressive noise, for one
// design and each of a grid of coefficients.

#include <array>
#include <vector>

#include "linalg/symmetric.h"

namespace neuroica {

// From -0.4 to 0.9 in steps of 0.05, and then 0.93, 0.96 and 0.98.
constexpr size_t kNumCoefficients = 30;
double coefficient_at(size_t node);

// W, the inverse of the noise's correlation matrix. It is tridiagonal even
// where volumes are missing.
struct NoisePrecision {
  // `gaps` are the steps between the rows, in volumes.
  NoisePrecision(double coefficient, const std::vector<int>& gaps);

  arma::mat times(View<const double> x) const;

  arma::vec diagonal;
  arma::vec beside;            // between a row and the next, and 0 for the last
  double log_determinant = 0;  // of the correlation matrix
};

// The fit of an orthonormal `basis` Q under that noise.
struct WeightedBasis {
  WeightedBasis(SymmetricAlgebra<double>& algebra, const arma::mat& basis,
                const NoisePrecision& noise);

  arma::mat factor;  // F, with F' F the inverse of Q' W Q
  // F Q' W. The squares of its product with y are what the fit takes from y' W
  // y.
  arma::mat analysis;
  // The restricted deviance, less its term in the residuals' sum of squares.
  double penalty;
};

}  // namespace neuroica
