#pragma once

// Line-searched L-BFGS, preconditioned by the Hessian that independent sources
// would give: Picard and Picard-O (Ablin, Cardoso and Gramfort 2018).

#include "ica/samples.h"

namespace neuroica {

struct Stopping {
  size_t max_iterations;
  double tolerance;  // on 1 - |cosine| between a row and its update
};

struct Rotation {
  arma::mat unmixing;
  double objective;
  size_t iterations;
  bool converged;
  bool stalled = false;  // the fixed point did, and an ascent took over
};

// These two raise the sum of |mean G(y) - E G(normal)|, whose stationary points
// are FastICA's. One keeps the rows orthonormal. The other has one row, and
// keeps it orthogonal to the rows of `found`.
Rotation ascend_orthogonal(Team& team, const Samples& samples,
                           const arma::mat& start, const Stopping& stopping);
Rotation ascend_one_unit(Team& team, const Samples& samples,
                         const arma::mat& start, const arma::mat& found,
                         const Stopping& stopping);

// Extended Infomax (Lee, Girolami and Sejnowski 1999), on samples with the
// logcosh contrast. The objective is their mean log-likelihood.
Rotation ascend_likelihood(Team& team, const Samples& samples,
                           const arma::mat& start, const Stopping& stopping);

// What is left of a row without its parts along the orthonormal rows of
// `found`.
arma::mat orthogonal_part(Team& team, const arma::mat& row,
                          const arma::mat& found);

}  // namespace neuroica
