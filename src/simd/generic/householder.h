#pragma once

// The inner loops of linalg/eigen.cpp.

#include "simd/generic/vector.h"

inline double dot(const double* x, const double* y, size_t n) {
  constexpr size_t kStep = kLanes<double>;
  Vector<double> even{};
  Vector<double> odd{};
  size_t i = 0;
  for (; i + 2 * kStep <= n; i += 2 * kStep) {
    even += load(x + i) * load(y + i);
    odd += load(x + i + kStep) * load(y + i + kStep);
  }
  double sum = sum_lanes(even + odd);
  for (; i < n; ++i) sum += x[i] * y[i];
  return sum;
}

inline void add_scaled(double scale, const double* x, double* y, size_t n) {
  size_t i = 0;
  for (; i + kLanes<double> <= n; i += kLanes<double>) {
    store(y + i, load(y + i) + load(x + i) * scale);
  }
  for (; i < n; ++i) y[i] += x[i] * scale;
}

inline void reflection_step(const ReflectionStep& step) {
  const auto [column, v, w, next, image, n] = step;
  const double v0 = v[0];
  const double w0 = w[0];
  const double next0 = next[0];
  column[0] -= 2 * v0 * w0;
  // The lower triangle stands for the upper one too, so each element below
  // the diagonal adds to two elements of the image.
  double mirrored = column[0] * next0;
  Vector<double> sums{};
  size_t i = 1;
  for (; i + kLanes<double> <= n; i += kLanes<double>) {
    const Vector<double> a =
        load(column + i) - load(v + i) * w0 - load(w + i) * v0;
    store(column + i, a);
    store(image + i, load(image + i) + a * next0);
    sums += a * load(next + i);
  }
  for (; i < n; ++i) {
    column[i] -= v[i] * w0 + w[i] * v0;
    image[i] += column[i] * next0;
    mirrored += column[i] * next[i];
  }
  image[0] += mirrored + sum_lanes(sums);
}
