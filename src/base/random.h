#pragma once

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

  // Marsaglia's polar method, which gives its values in pairs.
  double normal() {
    if (std::exchange(has_spare_, false)) return spare_;
    while (true) {
      const double x = 2 * uniform() - 1;
      const double y = 2 * uniform() - 1;
      const double radius = x * x + y * y;
      if (radius >= 1 || radius == 0) continue;
      const double scale = std::sqrt(-2 * std::log(radius) / radius);
      spare_ = y * scale;
      has_spare_ = true;
      return x * scale;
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
  double spare_ = 0;
  bool has_spare_ = false;
};

}  // namespace neuroica
