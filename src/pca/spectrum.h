#pragma once

// The spectra from which components are counted, as shares of the variance and
// largest first. A large group's are those of 1,000 directions in time.

#include "pca/whitening.h"

namespace neuroica {

// Of the data as they are.
arma::vec plain_spectrum(Team& team, const Data& data);

// With each run's noise made white in time, and each voxel's of one variance.
// `data` must not be weighted.
arma::vec whitened_spectrum(Team& team, const Data& data,
                            const TimeAxisSource& time_axes, Random random);

}  // namespace neuroica
