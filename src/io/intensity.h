#pragma once

// What voxels' means say about a run: its baseline and its background.

#include <optional>
#include <vector>

#include "io/run.h"

namespace neuroica {

// The median voxel mean, if it is at least five times the median standard
// deviation. A smaller mean may be signal, not a scanner's baseline.
std::optional<double> baseline(const std::vector<Series>& voxels);

// The size of mean below which a varying voxel is background, or 0 if the run
// has none. `n_blank` counts the voxels of the grid that do not vary.
double background_level(const std::vector<Series>& varying, size_t n_blank);

}  // namespace neuroica
