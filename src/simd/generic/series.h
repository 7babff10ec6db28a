#pragma once

// Work on one voxel's series.

#include "simd/generic/vector.h"

// Sums are taken about the first value. That needs one pass, loses nothing to
// a large mean, and gives a constant series exactly 0.
template <typename T>
Moments moments(const T* values, size_t n) {
  constexpr size_t kChains = 2;
  constexpr size_t kStep = kChains * kLanes<double>;
  const double first = values[0];
  Vector<double> sums[kChains] = {};
  Vector<double> squares[kChains] = {};
  size_t i = 0;
  for (; i + kStep <= n; i += kStep) {
    NEUROICA_UNROLL
    for (size_t j = 0; j < kChains; ++j) {
      const Vector<double> step =
          load_as<double>(values + i + j * kLanes<double>) - first;
      sums[j] += step;
      squares[j] += step * step;
    }
  }
  double sum = sum_lanes(sums[0] + sums[1]);
  double square = sum_lanes(squares[0] + squares[1]);
  for (; i < n; ++i) {
    const double step = values[i] - first;
    sum += step;
    square += step * step;
  }
  const double shift = sum / static_cast<double>(n);
  return {first + shift, square - sum * shift};
}

template <typename In, typename Out>
void standardise(const In* in, size_t n, double centre, double weight,
                 const Out* shift, Out* out) {
  using Work = decltype(In{} + Out{});
  // A centre in two parts lets floats be centred as exactly as doubles.
  const auto high = static_cast<Work>(centre);
  const auto low = static_cast<Work>((centre - high) * weight);
  const auto factor = static_cast<Work>(weight);
  size_t i = 0;
  for (; i + kLanes<Work> <= n; i += kLanes<Work>) {
    const Vector<Work> value = (load_as<Work>(in + i) - high) * factor - low;
    store(out + i, shift ? value - load_as<Work>(shift + i) : value);
  }
  for (; i < n; ++i) {
    const Work value = (in[i] - high) * factor - low;
    out[i] = static_cast<Out>(shift ? value - shift[i] : value);
  }
}

template <typename T>
void add_to(const T* values, size_t n, double* total) {
  size_t i = 0;
  for (; i + kLanes<double> <= n; i += kLanes<double>) {
    store(total + i, load(total + i) + load_as<double>(values + i));
  }
  for (; i < n; ++i) total[i] += values[i];
}

template <typename T>
void add_squared_steps(const T* values, size_t n, T scale, T* sums) {
  size_t i = 0;
  for (; i + kLanes<T> <= n; i += kLanes<T>) {
    const Vector<T> step = (load(values + i + 1) - load(values + i)) * scale;
    store(sums + i, load(sums + i) + step * step);
  }
  for (; i < n; ++i) {
    const T step = (values[i + 1] - values[i]) * scale;
    sums[i] += step * step;
  }
}

template <typename T>
void lagged_products(const T* values, size_t n, T* out) {
  size_t i = 0;
  for (; i + kLanes<T> < n; i += kLanes<T>) {
    const Vector<T> own = load(values + i);
    store(out + i, own * own);
    store(out + n + i, own * load(values + i + 1));
  }
  for (; i < n; ++i) {
    out[i] = values[i] * values[i];
    out[n + i] = i + 1 < n ? values[i] * values[i + 1] : 0;
  }
}
