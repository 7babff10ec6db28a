#pragma once

#include "io/run.h"
#include "linalg/matrix.h"

namespace neuroica {

struct RegionMeans {
  arma::mat means;  // time x regions, NaN where a region has no voxel
  arma::vec sizes;  // the voxels that each mean is of
};

// Over the run's voxels that are finite and vary. `regions` has each voxel of
// the grid's region, counted from 0, or -1.
RegionMeans region_means(Team& team, const Run& run,
                         const std::vector<int>& regions, size_t n_regions);

}  // namespace neuroica
