#pragma once

#include "base/team.h"
#include "linalg/matrix.h"

namespace neuroica {

// The eigendecomposition of a Gram matrix, from its lower triangle.
//
// LAPACK solves the tridiagonal problem. The reduction to it and the way back
// are ours: on R's reference BLAS they would take longer than the Gram matrix
// that they serve, and could not be interrupted.
class SymmetricEigen {
 public:
  SymmetricEigen(Team& team, arma::mat matrix);

  // All the eigenvalues, largest first.
  const arma::vec& values() const { return values_; }

  // The eigenvectors of the first k, as columns.
  arma::mat vectors(Team& team, size_t k) const;

 private:
  void tridiagonalise(Team& team);

  arma::mat reflectors_;  // column j, below the diagonal: u in I - u u'
  arma::vec diagonal_;
  arma::vec off_diagonal_;
  double scale_ = 1;  // what the matrix was divided by
  arma::vec values_;
};

// The inverse of a positive definite matrix's symmetric square root.
arma::mat inverse_sqrt(Team& team, const SymmetricEigen& eigen);

// The orthogonal matrix nearest to a square one: (m m')^(-1/2) m.
arma::mat nearest_orthogonal(Team& team, const arma::mat& m);

// Orthonormal columns with the span of m's, which must be no more than its
// rows.
arma::mat orthonormal_basis(Team& team, arma::mat m);

// The left singular vectors and the singular values, by Armadillo.
struct LeftSvd {
  arma::mat vectors;
  arma::vec values;
};
LeftSvd left_svd(const arma::mat& m);

}  // namespace neuroica
