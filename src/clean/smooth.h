#pragma once

#include <array>

#include "io/run.h"

namespace neuroica {

struct Smoothing {
  std::array<int, 3> dim;
  std::array<double, 3> sigmas;  // in voxels
};

// Replaces each voxel that varies by the Gaussian-weighted mean of those that
// do. The kernel ends at four standard deviations.
void smooth(Team& team, const Smoothing& smoothing, Run& run);

}  // namespace neuroica
