#pragma once

#include "base/buffer.h"
#include "base/team.h"
#include "linalg/matrix.h"

namespace neuroica {

using simd::Contrast;

// Whitened samples z, and the passes that ICA makes over them. An unmixing
// matrix W has one row for each source, y = W z.
class Samples {
 public:
  // `basis` has orthonormal rows, and one sample in each column.
  Samples(Team& team, View<const double> basis, Contrast contrast);

  // FastICA's update, mean(g(y) z') - diag(mean g'(y)) W (Hyvarinen 1999).
  arma::mat fixed_point(const arma::mat& unmixing) const;

  // Each source's negentropy, approximated as (mean G(y) - E G(normal))^2.
  arma::vec negentropy(const arma::mat& unmixing) const;

  // For i != j, the negentropy of one of the two sources that come from
  // rotating sources i and j by 45 degrees; the other is at (j, i). The
  // diagonal holds negentropy().
  arma::mat pair_negentropy(const arma::mat& unmixing) const;

 private:
  template <typename Visit>
  arma::mat negentropy_of(const arma::mat& unmixing, size_t n_cols,
                          Visit visit) const;

  Team& team_;
  Contrast contrast_;
  size_t k_;
  size_t padded_k_;
  size_t n_;
  Buffer<float> values_;
};

}  // namespace neuroica
