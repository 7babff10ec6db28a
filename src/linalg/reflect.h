#pragma once

// Householder's reflections.

#include <algorithm>
#include <cmath>

#include "simd/kernels.h"

namespace neuroica {

// Turns x into the u for which (I - u u') x is 0 below its first element, and
// returns that element.
inline double make_reflector(double* x, size_t n) {
  const double norm = std::sqrt(simd::kernels().dot(x, x, n));
  // Nothing to reflect, or so little that its squares underflow.
  if (norm < 1e-140) {
    std::fill_n(x, n, 0.0);
    return 0;
  }
  const double first = -std::copysign(norm, x[0]);
  const double scale = 1 / std::sqrt(norm * (norm + std::abs(x[0])));
  x[0] -= first;
  for (size_t i = 0; i < n; ++i) x[i] *= scale;
  return first;
}

// x becomes (I - u u') x.
inline void reflect(const simd::Kernels& kernels, const double* u, double* x,
                    size_t n) {
  kernels.add_scaled(-kernels.dot(u, x, n), u, x, n);
}

}  // namespace neuroica
