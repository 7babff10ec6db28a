#pragma once

// Passes over a map of statistics.

#include "simd/generic/vector.h"

NEUROICA_INLINE Vector<float> tail_values(const float* from, bool both_tails) {
  const std::uint32_t kept = both_tails ? 0x7fffffffU : 0xffffffffU;
  return same_bits<Vector<float>>(same_bits<Vector<std::uint32_t>>(load(from)) &
                                  kept);
}

inline void count_reaching(const float* values, const float* levels, size_t n,
                           bool both_tails, std::int32_t* counts) {
  NEUROICA_UNROLL
  for (size_t i = 0; i < n; i += kLanes<float>) {
    // A comparison that holds gives -1.
    store(counts + i, load(counts + i) - (tail_values(values + i, both_tails) >=
                                          load(levels + i)));
  }
}

inline float largest(const float* values, size_t n, bool both_tails) {
  float best = -std::numeric_limits<float>::infinity();
  Vector<float> even = Vector<float>{} + best;
  Vector<float> odd = even;
  size_t i = 0;
  for (; i + 2 * kLanes<float> <= n; i += 2 * kLanes<float>) {
    even = larger(even, tail_values(values + i, both_tails));
    odd = larger(odd, tail_values(values + i + kLanes<float>, both_tails));
  }
  even = larger(even, odd);
  for (size_t j = 0; j < kLanes<float>; ++j) best = larger(best, even[j]);
  for (; i < n; ++i) {
    best = larger(best, both_tails ? std::abs(values[i]) : values[i]);
  }
  return best;
}
