#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <utility>

namespace neuroica {

// A SplitMix64 stream (Steele, Lea and Flood 2014). Every block of work takes
// its own with fork(), so no result depends on which thread ran the block.
class Random {
 public:
  explicit Random(std::uint64_t seed) : state_(mix(seed + kIncrement)) {}

  Random fork(std::uint64_t stream) const {
    return Random(state_ ^ mix(stream + kIncrement));
  }

  std::uint64_t bits() { return mix(state_ += kIncrement); }

  // Uniform on [0, 1).
  double uniform() { return static_cast<double>(bits() >> 11U) * 0x1p-53; }

  // Marsaglia's polar method. Points are drawn in batches, so that no rejection
  // holds up a logarithm.
  void fill_normal(double* values, std::size_t n) {
    constexpr std::size_t kBatch = 64;
    std::array<std::array<double, 3>, kBatch> points{};
    for (std::size_t done = 0; done < n;) {
      const std::size_t wanted = std::min(kBatch, (n - done + 1) / 2);
      for (std::size_t i = 0; i < wanted;) {
        const double x = 2 * uniform() - 1;
        const double y = 2 * uniform() - 1;
        const double radius = x * x + y * y;
        points[i] = {x, y, radius};
        i += static_cast<std::size_t>(radius < 1) -
             static_cast<std::size_t>(radius == 0);
      }
      for (std::size_t i = 0; i < wanted; ++i) {
        const auto [x, y, radius] = points[i];
        const double scale = std::sqrt(-2 * std::log(radius) / radius);
        values[done++] = x * scale;
        if (done < n) values[done++] = y * scale;
      }
    }
  }

  // Fisher-Yates with two positions from each draw. Scaling 32 bits to a
  // position favours none by more than n / 2^32 of its chance.
  template <typename T>
  void shuffle(T* values, std::size_t n) {
    for (; n >= 2; n -= 2) {
      const std::uint64_t draw = bits();
      std::swap(values[n - 1], values[((draw >> 32U) * n) >> 32U]);
      std::swap(values[n - 2], values[((draw & 0xffffffffU) * (n - 1)) >> 32U]);
    }
  }

 private:
  static constexpr std::uint64_t kIncrement = 0x9e3779b97f4a7c15U;

  static std::uint64_t mix(std::uint64_t z) {
    z = (z ^ (z >> 30U)) * 0xbf58476d1ce4e5b9U;
    z = (z ^ (z >> 27U)) * 0x94d049bb133111ebU;
    return z ^ (z >> 31U);
  }

  std::uint64_t state_;
};

}  // namespace neuroica
