#pragma once

// What voxels' means say about a run: its baseline and its background.

#include <optional>
#include <vector>

#include "base/range.h"

namespace neuroica {

// The median voxel mean, if it is at least five times the median standard
// deviation. A smaller mean may be signal, not a scanner's baseline.
std::optional<double> baseline(std::vector<double> means,
                               std::vector<double> sum_squares, size_t n_time);

// The size of mean below which a varying voxel is background, or 0 if the run
// has none. `n_blank` counts the voxels of the grid that do not vary.
double background_level(const std::vector<double>& means,
                        const std::vector<double>& sum_squares, size_t n_time,
                        size_t n_blank);

}  // namespace neuroica
