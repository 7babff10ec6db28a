#pragma once

// The inner loops of connect/.

#include "simd/generic/vector.h"

// atanh r is half the logarithm of a / b, with a = 1 + r and b = 1 - r. A power
// of two, read off their exponents, brings b within a factor of 1.5 of a. What
// is left is the atanh of (a - b) / (a + b), whose series converges fast.
template <typename T>
NEUROICA_INLINE Vector<T> inverse_tanh(Vector<T> r) {
  using Word = std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>;
  using Words = Vector<Word>;
  constexpr Word kMantissa = std::numeric_limits<T>::digits - 1;
  constexpr Word kUnit = Word{1} << kMantissa;
  constexpr Word kOffset = 64;  // keeps the power positive
  constexpr size_t kTerms = sizeof(T) == 4 ? 5 : 11;
  const Vector<T> least = Vector<T>{} + std::numeric_limits<T>::epsilon();
  const Vector<T> a = larger(least, 1 + r);
  const Vector<T> b = larger(least, 1 - r);
  const Words power = (same_bits<Words>(a) - same_bits<Words>(b) +
                       kOffset * kUnit + kUnit / 2) >>
                      kMantissa;
  const auto near = same_bits<Vector<T>>(same_bits<Words>(b) +
                                         ((power - kOffset) << kMantissa));
  const Vector<T> s = (a - near) / (a + near);
  const Vector<T> square = s * s;
  Vector<T> series{};
  NEUROICA_PRAGMA(GCC unroll 11)
  for (size_t i = 0; i < kTerms; ++i)
    series = series * square + 1 / static_cast<T>(2 * (kTerms - i) - 1);
  // A whole number in the lowest bits of 2^kMantissa is added to it.
  const Vector<T> exponent =
      same_bits<Vector<T>>(power | same_bits<Word>(T{kUnit})) -
      T{kUnit + kOffset};
  return s * series +
         exponent * static_cast<T>(0.34657359027997265);  // ln 2 / 2
}

template <typename T>
void fisher_z(T* values, size_t n) {
  size_t i = 0;
  for (; i + kLanes<T> <= n; i += kLanes<T>)
    store(values + i, inverse_tanh<T>(load(values + i)));
  T rest[kLanes<T>] = {};
  std::copy(values + i, values + n, rest);
  store(rest, inverse_tanh<T>(load(rest)));
  std::copy_n(rest, n - i, values + i);
}

inline void weigh_window(const float* volumes, size_t width,
                         const float* weights, size_t n, float* out) {
  for (size_t first = 0; first < width; first += kLanes<float>) {
    Vector<float> mean{};
    for (size_t t = 0; t < n; ++t)
      mean += load(volumes + t * width + first) * weights[t];
    Vector<float> variance{};
    for (size_t t = 0; t < n; ++t) {
      const Vector<float> value =
          (load(volumes + t * width + first) - mean) * std::sqrt(weights[t]);
      store(out + t * width + first, value);
      variance += value * value;
    }
    // The series have unit variance over the run. Below this one is constant
    // within the window, and correlates with nothing.
    constexpr float kLeast = 1e-10F;
    Vector<float> scale{};
    for (size_t i = 0; i < kLanes<float>; ++i)
      scale[i] = variance[i] > kLeast ? 1 / std::sqrt(variance[i]) : 0;
    for (size_t t = 0; t < n; ++t)
      store(out + t * width + first, load(out + t * width + first) * scale);
  }
}
