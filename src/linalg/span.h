#pragma once

#include <vector>

#include "base/team.h"
#include "linalg/matrix.h"

namespace neuroica {

// The span of a matrix's columns, by Householder's QR. As in R's qr(), columns
// are taken in their order, and one is passed over if those before it leave
// under 1e-7 of its length. Unlike that, it runs on the product kernel and on
// all threads, and can be interrupted.
class ColumnSpan {
 public:
  ColumnSpan(Team& team, arma::mat columns);

  size_t rank() const { return rank_; }

  // Some columns of the square Q. The first rank() of them span the matrix's
  // columns, and the rest all that is orthogonal to those.
  arma::mat basis(Team& team, Range wanted) const;

 private:
  // Consecutive reflections as one: I + w v', on the rows from `top` down.
  struct Panel {
    size_t top;
    arma::mat v;
    arma::mat w;
  };

  size_t n_rows_;
  size_t rank_ = 0;
  std::vector<Panel> panels_;
};

}  // namespace neuroica
