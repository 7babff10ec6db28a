#pragma once

#include "base/team.h"
#include "data/data.h"

namespace neuroica {

struct Eigenpairs {
  arma::mat vectors;
  arma::vec values;
  arma::mat block;  // the vectors and a few more, from which to start again
};

// The k leading eigenpairs of the Gram matrix G, which is never formed. Each
// pair meets |G u - value u| <= tolerance value, or the precision's own limit.
// `start` is an earlier result's block, or empty.
Eigenpairs krylov_axes(Team& team, const Data& data, size_t k,
                       Precision precision, double tolerance,
                       const arma::mat& start);

}  // namespace neuroica
