#pragma once

#include "ica/samples.h"

namespace neuroica {

struct Stopping {
  size_t max_iterations;
  double tolerance;  // on 1 - |cosine| between a row and its update
};

struct Rotation {
  arma::mat unmixing;  // orthogonal
  double objective;    // the sum of the sources' negentropies
  size_t iterations;
  bool converged;
};

// Symmetric FastICA from one start, with the saddle test.
Rotation fastica(Team& team, const Samples& samples, const arma::mat& start,
                 const Stopping& stopping);

}  // namespace neuroica
