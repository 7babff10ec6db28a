#pragma once

// Armadillo, configured in Makevars, and its bridge to the kernels' views.

#include "base/memory.h"
#define ARMA_ALIEN_MEM_ALLOC_FUNCTION neuroica::allocate
#define ARMA_ALIEN_MEM_FREE_FUNCTION neuroica::release
#include <armadillo>

#include "base/random.h"
#include "simd/kernels.h"

namespace neuroica {

using simd::View;

template <typename T>
View<const T> view(const arma::Mat<T>& matrix) {
  return {matrix.memptr(), matrix.n_rows, matrix.n_cols, 1, matrix.n_rows};
}

template <typename T>
View<T> writable(arma::Mat<T>& matrix) {
  return {matrix.memptr(), matrix.n_rows, matrix.n_cols, 1, matrix.n_rows};
}

// Copies between views of any types and steps, multiplying by `scale`.
template <typename From, typename To>
void copy_scaled(View<From> from, double scale, View<To> to) {
  if (to.row_step > to.col_step) {
    from = from.t();
    to = to.t();
  }
  const auto vectorised = simd::kernels()
                              .of<std::remove_const_t<From>>()
                              .template standardise<To>();
  for (size_t col = 0; col < to.cols; ++col) {
    if (from.row_step == 1 && to.row_step == 1 && to.rows >= 8) {
      vectorised(from.at(0, col), to.rows, 0, scale, nullptr, to.at(0, col));
      continue;
    }
    if (from.row_step == 0 && to.row_step == 1) {
      std::fill_n(to.at(0, col), to.rows,
                  static_cast<To>(*from.at(0, col) * scale));
      continue;
    }
    for (size_t row = 0; row < to.rows; ++row) {
      *to.at(row, col) = static_cast<To>(*from.at(row, col) * scale);
    }
  }
}

inline arma::vec row_lengths(const arma::mat& rows) {
  return arma::sqrt(arma::sum(arma::square(rows), 1));
}

inline arma::mat normal_matrix(size_t rows, size_t cols, Random random) {
  arma::mat matrix(rows, cols, arma::fill::none);
  random.fill_normal(matrix.memptr(), matrix.n_elem);
  return matrix;
}

}  // namespace neuroica
