#pragma once

#include <optional>

#include "base/buffer.h"
#include "base/team.h"
#include "linalg/matrix.h"

namespace neuroica {

// One thread's way to the product kernel.
template <typename T>
class Multiplier {
 public:
  void operator()(const simd::Product<T>& product) {
    simd::kernels().of<T>().product(product, workspace_.data());
  }

  arma::Mat<T> times(View<const T> a, View<const T> b) {
    arma::Mat<T> c(a.rows, b.cols, arma::fill::none);
    (*this)({a, b, c.memptr(), c.n_rows});
    return c;
  }

 private:
  Buffer<T> workspace_{simd::kWorkspaceBytes / sizeof(T)};
};

// a b, on all threads. Use this, not Armadillo's operator, which calls R's
// BLAS.
arma::mat multiply(Team& team, View<const double> a, View<const double> b);

// a x a'
arma::mat sandwich(Team& team, View<const double> a, View<const double> x);

// c = a b + start. The start may repeat a row or a column, by a step of 0.
void multiply(Team& team, View<const double> a, View<const double> b,
              arma::mat& c, std::optional<View<const double>> start = {});

}  // namespace neuroica
