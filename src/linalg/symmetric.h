#pragma once

// Functions of a symmetric matrix on one thread, for work that has a matrix for
// each subject. They are made of products, and call no LAPACK.

#include "linalg/multiply.h"

namespace neuroica {

template <typename T>
class SymmetricAlgebra {
 public:
  using Matrix = arma::Mat<T>;

  // c = a b, or c += a b, where the product is known to be symmetric.
  void product(View<const T> a, View<const T> b, Matrix& c,
               bool accumulate = false);

  // x becomes w x w, for a symmetric w.
  void sandwich(const Matrix& w, Matrix& x);

  // These work in place. They give false, and leave rubbish, unless x is
  // positive definite by more than its rounding.
  bool invert(Matrix& x);
  // To the inverse of its lower Cholesky factor.
  bool invert_factor(Matrix& x) {
    spare_.set_size(x.n_rows, x.n_rows);
    return invert_factor(x, {0, x.n_rows});
  }
  // The error is at most `tolerance` in each eigenvalue, besides rounding.
  bool take_logarithm(Matrix& x, double tolerance);

  Multiplier<T>& multiplier() { return multiplier_; }

 private:
  bool invert_factor(Matrix& x, Range part);
  void sum_chebyshev(std::vector<double> coefficients, Matrix& x);

  Multiplier<T> multiplier_;
  Matrix spare_;
  Matrix ratio_;
  Matrix twice_;
  Matrix polynomials_;
  Matrix groups_;
};

}  // namespace neuroica
