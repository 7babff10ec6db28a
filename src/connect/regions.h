#pragma once

// Region series, and the order of the edges between regions: a matrix's lower
// triangle, by columns.

#include <vector>

#include "linalg/matrix.h"

namespace neuroica {

// One run's time x regions, stored by columns. A missing region holds NaN.
using RegionSeries = View<const double>;

inline size_t count_edges(size_t n_regions) {
  return n_regions * (n_regions - 1) / 2;
}

// The edges among the first n regions of a matrix.
template <typename From, typename To>
void pack_edges(const arma::Mat<From>& matrix, size_t n, To* edges) {
  for (size_t col = 0; col + 1 < n; ++col)
    edges = std::copy_n(matrix.colptr(col) + col + 1, n - col - 1, edges);
}

// Writes the chosen regions, with mean 0 and variance 1 over the n volumes, to
// the columns of `out`. A missing one is 0.
inline void standardise_regions(RegionSeries series,
                                const std::vector<int>& regions,
                                View<double> out) {
  const simd::TypedKernels<double>& kernels = simd::kernels().doubles;
  const size_t n = series.rows;
  for (size_t i = 0; i < regions.size(); ++i) {
    const double* values = series.at(0, regions[i]);
    const simd::Moments moments = kernels.moments(values, n);
    if (moments.sum_squares > 0) {
      kernels.to_double(values, n, moments.mean,
                        std::sqrt(static_cast<double>(n) / moments.sum_squares),
                        nullptr, out.at(0, i));
    } else {
      std::fill_n(out.at(0, i), n, 0.0);
    }
  }
}

}  // namespace neuroica
