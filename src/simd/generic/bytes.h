#pragma once

// Distances and medians of values that are held as bytes.

#include "simd/generic/vector.h"

using UnsignedBytes = Vector<std::uint8_t, kByteLanes>;

inline void to_bytes(const float* values, size_t n, float scale,
                     std::int8_t* out) {
  const Vector<float> limit = Vector<float>{} + 127.0F;
  for (size_t i = 0; i < n; i += kLanes<float>) {
    const Vector<float> value =
        smaller(larger(load(values + i) * scale, -limit), limit);
    // Conversion rounds towards 0, so it is done on positive numbers.
    store(out + i,
          __builtin_convertvector(value + 128.5F, Vector<std::int32_t>) - 128);
  }
}

inline std::uint64_t city_block(const std::int8_t* a, const std::int8_t* b,
                                size_t n) {
  using Pairs = Vector<std::uint16_t, kByteLanes / 2>;
  // The two bytes of a pair add up to 510, so 16 bits hold 128 such sums.
  constexpr size_t kStretch = 128 * kByteLanes;
  std::uint64_t total = 0;
  for (size_t first = 0; first < n; first += kStretch) {
    Pairs wholes{};
    Pairs uppers{};
    for (size_t i = first, end = std::min(n, first + kStretch); i < end;
         i += kByteLanes) {
      const Bytes x = load_bytes(a + i);
      const Bytes y = load_bytes(b + i);
      const auto gaps =
          same_bits<Pairs>(same_bits<UnsignedBytes>(larger(x, y)) -
                           same_bits<UnsignedBytes>(smaller(x, y)));
      wholes += gaps;
      uppers += gaps >> 8;
    }
    // A whole counts its upper byte 256 times.
    total += static_cast<std::uint64_t>(sum_lanes(wholes - uppers * 255));
  }
  return total;
}

// Adds to `counts` how many of at most 255 rows lie below each of the `trials`.
NEUROICA_INLINE void count_below(const std::int8_t* const* rows, Range range,
                                 size_t first, const std::int8_t* trials,
                                 std::uint32_t* counts) {
  constexpr size_t kVectors = kByteGroup / kByteLanes;
  UnsignedBytes sums[kVectors] = {};
  for (size_t row = range.begin; row < range.end; ++row) {
    NEUROICA_UNROLL
    for (size_t i = 0; i < kVectors; ++i) {
      // A true comparison is -1.
      sums[i] -= same_bits<UnsignedBytes>(
          load_bytes(rows[row] + first + i * kByteLanes) <
          load_bytes(trials + i * kByteLanes));
    }
  }
  std::uint8_t each[kByteGroup];
  NEUROICA_UNROLL
  for (size_t i = 0; i < kVectors; ++i) {
    const UnsignedBytes sum = sums[i];
    std::memcpy(each + i * kByteLanes, &sum, kByteLanes);
  }
  for (size_t i = 0; i < kByteGroup; ++i) counts[i] += each[i];
}

// Bisects all the columns at once, a bit at a time, which needs no sorting.
inline void byte_medians(const std::int8_t* const* rows, size_t n, size_t first,
                         std::int8_t* medians) {
  const Range all{0, n};
  std::fill_n(medians, kByteGroup, std::numeric_limits<std::int8_t>::min());
  for (int step = 128; step > 0; step /= 2) {
    std::int8_t trials[kByteGroup];
    std::uint32_t counts[kByteGroup] = {};
    for (size_t i = 0; i < kByteGroup; ++i)
      trials[i] = static_cast<std::int8_t>(medians[i] + step);
    for (size_t block = 0; block < all.n_blocks(255); ++block)
      count_below(rows, all.block(block, 255), first, trials, counts);
    for (size_t i = 0; i < kByteGroup; ++i)
      medians[i] = counts[i] <= (n - 1) / 2 ? trials[i] : medians[i];
  }
}
