#pragma once

// Counts the eigenvalues that stand above the upper edge of the noise's.

#include "linalg/matrix.h"

namespace neuroica {

// The fewest eigenvalues from which an edge is extrapolated. A quadratic is
// fitted to their upper half, and four points leave it one degree of freedom.
constexpr size_t kLeastBulk = 8;
// The shortest spectrum of which half can be tested.
constexpr size_t kLeastSpectrum = 2 * kLeastBulk;

struct EdgeCount {
  size_t k;
  // What each rank had to exceed. Only the leading ranks, at most half, are
  // tested.
  arma::vec limits;
};

// `spectrum` is positive and descending, from noise that is white in time.
EdgeCount count_above_edge(const arma::vec& spectrum);

// The leading eigenvalues of a single-precision Gram matrix, at most `most`,
// without those that cannot be told from 0.
arma::vec resolved(const arma::vec& eigenvalues,
                   size_t most = std::numeric_limits<size_t>::max());

}  // namespace neuroica
