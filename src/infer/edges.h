#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <vector>

#include "infer/lattice.h"

namespace neuroica {

// Two voxels that touch. Their clusters are one below the lower's height.
struct Edge {
  float height;
  float summit;  // the higher voxel's
  std::array<std::uint32_t, 2> voxels;
};

// The edges within one tail of a map, in bands of height. Bands are listed only
// as far down as they are needed, and without the edges that a detour over
// higher voxels makes idle. That leaves little more than one for each voxel.
class Edges {
 public:
  // Bands count from 1. The top one has no upper end.
  static constexpr size_t kTop = 64;
  static constexpr float kPerUnit = 16;

  static double lower_end(size_t band) {
    return static_cast<double>(band - 1) / kPerUnit;
  }

  explicit Edges(const Lattice& lattice);

  void take_map(const float* map);
  // Of the upper tail, 0, or the lower.
  float peak(size_t tail) const { return peaks_[tail]; }
  // No band is listed yet.
  void begin_tail(size_t tail);

  float peak() const { return peaks_[tail_]; }
  size_t n_voxels(size_t band) const { return counts_[tail_][band]; }

  bool is_listed(size_t band) const { return band >= listed_; }
  void list_down_to(size_t band);

  const std::vector<Edge>& in(size_t band) const { return bands_[band]; }
  // Puts a band's highest edge first.
  void sort(size_t band);

 private:
  std::int8_t* lattice_bands() { return padded_bands_.data() + padding_; }

  const Lattice& lattice_;
  size_t padding_;
  const float* map_ = nullptr;
  size_t tail_ = 0;
  size_t listed_ = 0;
  std::array<float, 2> peaks_{};
  std::array<std::array<size_t, kTop + 1>, 2> counts_{};
  std::vector<std::int8_t> voxel_bands_;
  std::vector<std::int8_t> padded_bands_;  // below 1 outside the tail
  std::array<std::vector<Edge>, kTop + 1> bands_;
  std::vector<Edge> spare_;
};

}  // namespace neuroica
