#pragma once

// Which voxels touch.

#include <array>
#include <cstdint>
#include <vector>

#include "io/bounds.h"

namespace neuroica {

// The way from a cell to one of its neighbours.
struct Direction {
  std::ptrdiff_t step;
  // Other short ways there, which begin and end in earlier directions.
  std::vector<simd::Detour> detours;
};

// The voxels' bounding box, with a margin so that every voxel has all its
// neighbours' cells.
struct Lattice : Bounds {
  static constexpr std::uint32_t kOutside = ~std::uint32_t{0};

  // `neighbours` is 6, 18 or 26.
  Lattice(const std::array<int, 3>& dim, const Voxels& voxels, int neighbours);

  // To the half of a cell's neighbours that come after it.
  std::vector<Direction> directions;
  std::vector<std::uint32_t> voxel_at;  // each cell, or kOutside
};

}  // namespace neuroica
