#pragma once

// Vector exp and tanh in single precision, to within 4e-7.

#include "simd/generic/vector.h"

using Floats = Vector<float>;
using FloatBits = Vector<std::uint32_t>;

constexpr float kLog2E = 1.44269504F;
constexpr std::uint32_t kSignBit = 0x80000000U;

NEUROICA_INLINE Floats magnitude(Floats x) {
  return same_bits<Floats>(same_bits<FloatBits>(x) & ~kSignBit);
}

// exp(-rate x) for x >= 0. The result is at least 2^-60, which keeps later
// products clear of the slow subnormal numbers.
NEUROICA_INLINE Floats decay(Floats x, float rate) {
  const Floats lowest = Floats{} - 60.0F;
  Floats power = x * (-rate * kLog2E);
  power = power > lowest ? power : lowest;
  // Adding 1.5 * 2^23 rounds to a whole number, left in the lowest bits.
  const Floats shifted = power + 0x1.8p23F;
  const Floats f = power - (shifted - 0x1.8p23F);
  // The minimax polynomial for 2^f on [-1/2, 1/2] that is exact at 0.
  Floats p = f * 0.00132647271F + 0.00967151265F;
  p = p * f + 0.0555073374F;
  p = p * f + 0.240222421F;
  p = p * f + 0.693146978F;
  p = p * f + 1.0F;
  return same_bits<Floats>(same_bits<FloatBits>(p) +
                           (same_bits<FloatBits>(shifted) << 23U));
}

NEUROICA_INLINE Floats tanh(Floats x) {
  const Floats e = decay(magnitude(x), 2.0F);
  const Floats size = (1.0F - e) / (1.0F + e);
  return same_bits<Floats>(same_bits<FloatBits>(size) |
                           (same_bits<FloatBits>(x) & kSignBit));
}
