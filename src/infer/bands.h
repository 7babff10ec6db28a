#pragma once

#include <cstring>
#include <numeric>
#include <utility>

#include "infer/lattice.h"

namespace neuroica {

struct Point {
  float height;
  std::uint32_t cell;
};

// Positive floats are in the order of their bits.
inline std::uint32_t bits_of(float value) {
  std::uint32_t bits = 0;
  std::memcpy(&bits, &value, sizeof bits);
  return bits;
}

// A map's voxels by tail and in bands of height. A band is sorted only when the
// sweep reaches it.
class Bands {
 public:
  static constexpr size_t kCount = 32;
  static constexpr float kPerUnit = 8;

  // A band holds the heights from this up to the next band's, or without end.
  static double lower_edge(size_t band) {
    return static_cast<double>(band) / kPerUnit;
  }

  explicit Bands(const Lattice& lattice)
      : cells_(lattice.cells),
        slots_(cells_.size()),
        voxels_(cells_.size()),
        points_(cells_.size()),
        spare_(cells_.size()) {}

  // The map's quarters are dealt side by side, so that one counter's update
  // need not wait for the last.
  void deal(const float* map) {
    constexpr size_t kWays = 4;
    map_ = map;
    simd::kernels().band_slots(map, cells_.size(), kPerUnit, kCount,
                               slots_.data());
    const std::uint8_t* slots = slots_.data();
    const auto for_each_voxel = [n = cells_.size()](auto visit) {
      for (size_t i = 0; i < n / kWays; ++i) {
#pragma GCC unroll 4
        for (size_t way = 0; way < kWays; ++way)
          visit(way, way * (n / kWays) + i);
      }
      for (size_t i = n / kWays * kWays; i < n; ++i) visit(kWays - 1, i);
    };
    std::array<std::array<std::uint32_t, 2 * kCount>, kWays> next{};
    for_each_voxel([&](size_t way, size_t i) { ++next[way][slots[i]]; });
    std::uint32_t total = 0;
    for (size_t slot = 0; slot < 2 * kCount; ++slot) {
      for (auto& way : next) total += std::exchange(way[slot], total);
      starts_[slot + 1] = total;
    }
    std::uint32_t* voxels = voxels_.data();
    for_each_voxel([&](size_t way, size_t i) {
      voxels[next[way][slots[i]]++] = static_cast<std::uint32_t>(i);
    });
  }

  size_t size_from(size_t tail, size_t band) const {
    return starts_[(tail + 1) * kCount] - starts_[tail * kCount + band];
  }

  // Calls visit(point) for a band's points, highest first.
  template <typename Visit>
  void descend(size_t tail, size_t band, const Clusters& clusters,
               Visit visit) {
    constexpr size_t kAhead = 8;
    const size_t slot = tail * kCount + band;
    const size_t n = starts_[slot + 1] - starts_[slot];
    for (size_t i = 0; i < n; ++i) {
      const std::uint32_t voxel = voxels_[starts_[slot] + i];
      points_[i] = {std::abs(map_[voxel]), cells_[voxel]};
    }
    const Point* sorted = sort(points_.data(), n);
    for (size_t i = n; i-- > 0;) {
      if (i >= kAhead) clusters.prefetch(sorted[i - kAhead].cell);
      visit(sorted[i]);
    }
  }

  // Calls visit(cell) for a band's points, in the lattice's order.
  template <typename Visit>
  void scan(size_t tail, size_t band, Visit visit) const {
    const size_t slot = tail * kCount + band;
    for (size_t i = starts_[slot]; i < starts_[slot + 1]; ++i)
      visit(cells_[voxels_[i]]);
  }

 private:
  // A radix sort on the bits in which the heights differ.
  const Point* sort(Point* from, size_t n) {
    if (n < 48) {
      std::sort(from, from + n,
                [](Point a, Point b) { return a.height < b.height; });
      return from;
    }
    std::uint32_t differing = 0;
    for (size_t i = 0; i < n; ++i) {
      differing |= bits_of(from[i].height) ^ bits_of(from[0].height);
    }
    size_t n_bits = 1;
    while ((differing >> n_bits) != 0) ++n_bits;
    const size_t digit_bits =
        ceil_div(n_bits, ceil_div(n_bits, n < 512 ? 8 : 11));
    const size_t n_digits = size_t{1} << digit_bits;
    Point* to = spare_.data();
    for (size_t shift = 0; shift < n_bits; shift += digit_bits) {
      const auto digit = [&](Point point) {
        return (bits_of(point.height) >> shift) & (n_digits - 1);
      };
      std::fill_n(next_.begin(), n_digits + 1, 0);
      for (size_t i = 0; i < n; ++i) ++next_[digit(from[i]) + 1];
      std::partial_sum(next_.data(), next_.data() + n_digits, next_.data());
      for (size_t i = 0; i < n; ++i) to[next_[digit(from[i])]++] = from[i];
      std::swap(from, to);
    }
    return from;
  }

  const std::vector<std::uint32_t>& cells_;
  const float* map_ = nullptr;
  std::vector<std::uint8_t> slots_;    // each voxel's tail and band
  std::vector<std::uint32_t> voxels_;  // by slot
  std::vector<Point> points_;
  std::vector<Point> spare_;
  std::array<std::uint32_t, 2 * kCount + 1> starts_{};
  std::array<std::uint32_t, 2049> next_{};
};

}  // namespace neuroica
