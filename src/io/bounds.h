#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#include "io/run.h"

namespace neuroica {

// The smallest box around some voxels of a grid, widened by a margin.
struct Bounds {
  Bounds(const std::array<int, 3>& dim, const Voxels& voxels, int margin) {
    const auto position = [&](int voxel) {
      return std::array<int, 3>{voxel % dim[0], voxel / dim[0] % dim[1],
                                voxel / dim[0] / dim[1]};
    };
    std::array<int, 3> low = dim;
    std::array<int, 3> high{};
    for (const int voxel : voxels) {
      const std::array<int, 3> at = position(voxel);
      for (size_t axis = 0; axis < 3; ++axis) {
        low[axis] = std::min(low[axis], at[axis] - margin);
        high[axis] = std::max(high[axis], at[axis] + margin);
      }
    }
    for (size_t axis = 0; axis < 3; ++axis)
      sizes[axis] = high[axis] - low[axis] + 1;
    cells.reserve(voxels.size());
    for (const int voxel : voxels) {
      const std::array<int, 3> at = position(voxel);
      cells.push_back(at[0] - low[0] +
                      sizes[0] *
                          (at[1] - low[1] + sizes[1] * (at[2] - low[2])));
    }
  }

  size_t n_cells() const { return sizes[0] * sizes[1] * sizes[2]; }

  std::array<size_t, 3> sizes{};
  std::vector<std::uint32_t> cells;  // each voxel's place in the box
};

}  // namespace neuroica
