#pragma once

// Stage 2 of dual regression.

#include "base/team.h"
#include "data/data.h"

namespace neuroica {

// Adds one run's share, `solver` times its data, to a subject's k x voxels
// `maps`, and what that fit leaves of each voxel's sum of squares to
// `residuals`. `root` times a voxel's share is as long as its fitted series.
void add_run_maps(Team& team, const Data& run, View<const double> solver,
                  View<const double> root, bool is_first, View<float> maps,
                  arma::vec& residuals);

}  // namespace neuroica
