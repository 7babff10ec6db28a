#pragma once

#include <array>
#include <cmath>
#include <cstdint>
#include <vector>

#include "infer/clusters.h"

namespace neuroica {

// Two elements that touch. A falling threshold joins their clusters when it
// reaches the lower of the two. A height is a statistic's magnitude.
struct Edge {
  float height;                 // the lower element's
  float summit;                 // the higher element's
  std::array<Element, 2> ends;  // in that order, if their extents may differ
};

// The edges within one tail of a map, grouped into bands of height. Each kind
// of Geometry lists them in its own way.
//
// Most sweeps stop early, so bands are listed only as far down as is asked for.
// An edge may be left out if higher edges already connect its ends, as it can
// then join nothing.
class Edges {
 public:
  // Bands count from 1. The top one, from a statistic of about 4, has no upper
  // end: few elements of a shuffled map lie there.
  static constexpr size_t kTop = 64;
  static constexpr float kBandsPerHeight = 16;

  static double lower_end(size_t band) {
    return static_cast<double>(band - 1) / kBandsPerHeight;
  }

  virtual ~Edges() = default;

  // The map must stay as it is while its edges are in use.
  void take_map(const float* map);
  // The greatest height in the upper tail, 0, or in the lower, 1.
  float peak(size_t tail) const { return peaks_[tail]; }
  // Selects the tail that the rest refer to. None of its bands is listed yet.
  void begin_tail(size_t tail);

  float peak() const { return peaks_[tail_]; }
  // 0 for an element of the other tail.
  float height(Element element) const {
    return std::max(tail_ == 0 ? map_[element] : -map_[element], 0.0F);
  }
  // The summed extent of the band's elements.
  double extent(size_t band) const { return extents_[tail_][band]; }

  bool is_listed(size_t band) const { return band >= listed_; }
  void list_down_to(size_t band);

  const std::vector<Edge>& in(size_t band) const { return bands_[band]; }
  // Puts a band's highest edge first.
  void sort(size_t band);

 protected:
  explicit Edges(size_t n_elements) : element_bands_(n_elements) {}

  const float* map() const { return map_; }
  size_t tail() const { return tail_; }
  // In the lower tail a band has its bits inverted, and so is negative.
  const std::vector<std::int8_t>& element_bands() const {
    return element_bands_;
  }

  // Swaps the tails of bands, whose number is a multiple of 8.
  static void invert_bands(std::vector<std::int8_t>& bands);

  // Sums extent(element, band) within each band.
  template <typename Sum, typename Extent>
  void sum_extents(Extent extent) {
    // With several sums for a band, one's update need not wait for the last.
    constexpr size_t kWays = 4;
    std::array<std::array<Sum, 256>, kWays> sums{};
    const size_t n = element_bands_.size();
    const std::int8_t* bands = element_bands_.data();
    const auto add_one = [&](size_t i, size_t way) {
      const std::int8_t band = bands[i];
      sums[way][static_cast<std::uint8_t>(band)] += extent(i, band);
    };
    for (size_t i = 0; i + kWays <= n; i += kWays) {
#pragma GCC unroll 4
      for (size_t way = 0; way < kWays; ++way) add_one(i + way, way);
    }
    for (size_t i = n / kWays * kWays; i < n; ++i) add_one(i, 0);
    extents_ = {};
    for (const auto& way : sums) {
      for (size_t band = 1; band <= kTop; ++band) {
        extents_[0][band] += way[band];
        extents_[1][band] += way[255 - band];
      }
    }
  }

  // `band` is that of the lower end.
  void add(size_t band, std::array<Element, 2> ends) {
    const float a = std::abs(map_[ends[0]]);
    const float b = std::abs(map_[ends[1]]);
    bands_[band].emplace_back() = {a < b ? a : b, a > b ? a : b, ends};
  }

 private:
  // Called once element_bands() are known, and must call sum_extents().
  virtual void prepare_map() = 0;
  // Called once tail() is known.
  virtual void prepare_tail() {}
  // Adds the edges of these bands, which lie right below those listed so far.
  virtual void list(Range bands) = 0;

  const float* map_ = nullptr;
  size_t tail_ = 0;
  size_t listed_ = 0;  // the lowest band that is listed
  std::array<float, 2> peaks_{};
  std::array<std::array<double, kTop + 1>, 2> extents_{};
  std::vector<std::int8_t> element_bands_;
  std::array<std::vector<Edge>, kTop + 1> bands_;
  std::vector<Edge> spare_;
};

// For a geometry that lists each element's edges when the element's band is
// reached.
class ScannedEdges : public Edges {
 protected:
  explicit ScannedEdges(size_t n_elements);

  // The tail's elements in these bands, ascending. Valid until the next call.
  const std::vector<Element>& elements_in(Range bands);
  size_t band_of(Element element) const {
    return static_cast<std::uint8_t>(tail_bands_[element]);
  }

 private:
  void prepare_tail() final;

  std::vector<std::int8_t> tail_bands_;  // not above 0 outside the tail
  std::vector<Element> found_;
};

}  // namespace neuroica
