#pragma once

// TFCE's passes over a map's bands of height, a byte for each voxel.

#include "simd/generic/tails.h"

constexpr size_t kBandStep = 4 * kLanes<float>;

struct Peaks {
  Vector<float> upper;
  Vector<float> lower;
};

NEUROICA_INLINE void band_step(const float* values, float per_unit, int top,
                               std::int8_t* bands, Peaks& peaks) {
  using Ints = Vector<std::int32_t>;
  const Vector<float> last = Vector<float>{} + static_cast<float>(top - 1);
  std::int32_t wide[kBandStep];
  NEUROICA_UNROLL
  for (size_t i = 0; i < kBandStep; i += kLanes<float>) {
    const Vector<float> value = load(values + i);
    const Vector<float> place = magnitudes(values + i) * per_unit;
    store(wide + i, (__builtin_convertvector(smaller(place, last), Ints) + 1) ^
                        (value < 0));
    peaks = {larger(peaks.upper, value), larger(peaks.lower, -value)};
  }
  for (size_t i = 0; i < kBandStep; ++i)
    bands[i] = static_cast<std::int8_t>(wide[i]);
}

inline std::array<float, 2> signed_bands(const float* values, size_t n,
                                         float per_unit, int top,
                                         std::int8_t* bands) {
  Peaks peaks{};
  size_t i = 0;
  for (; i + kBandStep <= n; i += kBandStep)
    band_step(values + i, per_unit, top, bands + i, peaks);
  float rest[kBandStep] = {};
  std::int8_t last_bands[kBandStep];
  std::copy(values + i, values + n, rest);
  band_step(rest, per_unit, top, last_bands, peaks);
  std::copy_n(last_bands, n - i, bands + i);

  std::array<float, 2> result{};
  for (size_t j = 0; j < kLanes<float>; ++j) {
    result = {larger(result[0], peaks.upper[j]),
              larger(result[1], peaks.lower[j])};
  }
  return result;
}

NEUROICA_INLINE Bytes lower_of(const std::int8_t* at, std::ptrdiff_t a,
                               std::ptrdiff_t b) {
  return smaller(load_bytes(at + a), load_bytes(at + b));
}

// A bit for each lane of a comparison.
template <typename V>
NEUROICA_INLINE std::uint64_t lane_bits(V holds) {
#ifdef NEUROICA_HAS_AVX_KERNELS
  if constexpr (sizeof(V) == 32) {
    return static_cast<std::uint32_t>(
        __builtin_ia32_pmovmskb256(same_bits<Vector<char, sizeof(V)>>(holds)));
  }
#endif
  // Each byte keeps a bit of its own, and a product adds up a word's eight.
  constexpr std::uint8_t kBits[8] = {1, 2, 4, 8, 16, 32, 64, 128};
  const auto words = same_bits<Vector<std::uint64_t, kByteLanes / 8>>(holds);
  std::uint64_t own = 0;
  std::memcpy(&own, kBits, 8);
  std::uint64_t bits = 0;
  NEUROICA_UNROLL
  for (size_t i = 0; i < kByteLanes / 8; ++i)
    bits |= ((words[i] & own) * 0x0101010101010101U >> 56U) << (8 * i);
  return bits;
}

// A bit for each of a group's cells whose edge is wanted.
NEUROICA_INLINE std::uint64_t wanted_edges(const EdgeSearch& s,
                                           const std::int8_t* at) {
  constexpr size_t kParts = kEdgeGroup / kByteLanes;
  // An edge is wanted unless its band is below this.
  Bytes least[kParts];
  NEUROICA_UNROLL
  for (Bytes& part : least) part = Bytes{} + s.low;
  for (size_t j = 0; j < s.n_detours; ++j) {
    NEUROICA_UNROLL
    for (size_t i = 0; i < kParts; ++i) {
      least[i] = larger(
          least[i],
          lower_of(at + i * kByteLanes, s.detours[j].first, s.detours[j].last));
    }
  }
  std::uint64_t bits = 0;
  NEUROICA_UNROLL
  for (size_t i = 0; i < kParts; ++i) {
    const Bytes own = lower_of(at + i * kByteLanes, 0, s.step);
    bits |= lane_bits((own >= least[i]) & (own < s.end)) << (i * kByteLanes);
  }
  return bits;
}

NEUROICA_INLINE bool any_edge_reaches(const EdgeSearch& s,
                                      const std::int8_t* at) {
  Bytes highest = lower_of(at, 0, s.step);
  NEUROICA_UNROLL
  for (size_t i = kByteLanes; i < kEdgeGroup; i += kByteLanes)
    highest = larger(highest, lower_of(at + i, 0, s.step));
  return lane_bits(highest >= s.low) != 0;
}

inline size_t find_edges(const EdgeSearch& search, std::uint32_t* cells) {
  constexpr size_t kStretch = 32;
  const EdgeSearch s = search;
  size_t count = 0;
  for (size_t begin = 0; begin < s.n; begin += kStretch * kEdgeGroup) {
    // Most groups lie outside the brain or below the bands. Which do can't be
    // predicted, so the others are picked out without a branch.
    std::uint32_t groups[kStretch];
    size_t n_groups = 0;
    const size_t end = std::min(s.n, begin + kStretch * kEdgeGroup);
    for (size_t first = begin; first < end; first += kEdgeGroup) {
      groups[n_groups] = static_cast<std::uint32_t>(first);
      n_groups += any_edge_reaches(s, s.bands + first) ? 1 : 0;
    }
    std::uint64_t masks[kStretch];
    for (size_t group = 0; group < n_groups; ++group)
      masks[group] = wanted_edges(s, s.bands + groups[group]);
    for (size_t group = 0; group < n_groups; ++group) {
      // Nor can their number of edges, so several are taken for each branch.
      std::uint64_t bits = masks[group];
      do {
        NEUROICA_UNROLL
        for (size_t i = 0; i < 4; ++i, bits &= bits - 1) {
          cells[count] =
              groups[group] + __builtin_ctzll(bits | std::uint64_t{1} << 63U);
          count += bits != 0 ? 1 : 0;
        }
      } while (bits != 0);
    }
  }
  return count;
}
