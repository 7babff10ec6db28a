#pragma once

#include "base/buffer.h"
#include "base/team.h"
#include "linalg/matrix.h"

namespace neuroica {

using simd::Contrast;

// The mean of G over a standard normal variable.
double gaussian_mean(Contrast contrast);

struct Derivatives {
  arma::mat products;  // mean(g(y) z')
  arma::vec slopes;    // mean g'(y)
};

// Whitened samples z, and the passes that ICA makes over them. An unmixing
// matrix W has one row for each source, y = W z.
class Samples {
 public:
  // `basis` has orthonormal rows, and one sample in each column.
  Samples(Team& team, View<const double> basis, Contrast contrast);

  size_t size() const { return n_; }

  Derivatives derivatives(const arma::mat& unmixing) const;

  // FastICA's update, mean(g(y) z') - diag(mean g'(y)) W (Hyvarinen 1999).
  arma::mat fixed_point(const arma::mat& unmixing) const;

  // Each source's mean G(y) - E G(normal).
  arma::vec deviations(const arma::mat& unmixing) const;

  // The square of that approximates the negentropy.
  arma::vec negentropy(const arma::mat& unmixing) const;

  // For i != j, the negentropy of one of the two sources that come from
  // rotating sources i and j by 45 degrees; the other is at (j, i). The
  // diagonal holds negentropy().
  arma::mat pair_negentropy(const arma::mat& unmixing) const;

 private:
  template <typename Visit>
  arma::mat deviations_of(const arma::mat& unmixing, size_t n_cols,
                          Visit visit) const;

  Team& team_;
  Contrast contrast_;
  size_t k_;
  size_t padded_k_;
  size_t n_;
  Buffer<float> values_;
};

}  // namespace neuroica
