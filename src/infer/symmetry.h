#pragma once

#include "infer/statistic.h"

namespace neuroica {

// For the first `n_flips` shuffles of the reduced model's residuals, in rows:
// the sum over voxels of the sample skewness, and the sum of its square.
arma::mat flipped_skewness(Team& team, View<const double> responses,
                           const Model& model, const Shuffler& flips,
                           size_t n_flips);

}  // namespace neuroica
