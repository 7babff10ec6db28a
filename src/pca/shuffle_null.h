#pragma once

#include "base/team.h"
#include "data/data.h"

namespace neuroica {

// Spectra as shares of the variance, largest first.
struct NullSpectra {
  arma::vec observed;
  arma::mat shuffled;  // one column for each surrogate
};

// The spectrum of the data, and of surrogates in which every voxel's series is
// shuffled on its own within each run.
NullSpectra shuffle_null(Team& team, const Data& data, size_t n_surrogates,
                         Random random);

}  // namespace neuroica
