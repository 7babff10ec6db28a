#pragma once

#include <vector>

#include "ica/fastica.h"

namespace neuroica {

struct RestartOptions {
  Algorithm algorithm;
  Contrast contrast;
  size_t restarts;
  Stopping stopping;
  Random random;
};

struct Unmixing {
  Rotation best;
  // Fits to halves of the samples, two for each split, as unit rows that apply
  // to all the samples. How well the two agree is a component's stability.
  std::vector<arma::mat> halves;
};

// The best of several starts. `basis` has orthonormal, centred rows, and one
// sample in each column.
Unmixing unmix(Team& team, View<const double> basis,
               const RestartOptions& options);

}  // namespace neuroica
