#pragma once

#include "connect/correlation.h"

namespace neuroica {

struct Tangent {
  arma::vec reference;  // the geometric mean's correlations, by edge
  bool converged;
};

// Fills subjects x edges with log(G^(-1/2) C G^(-1/2)), where C is a subject's
// Ledoit-Wolf correlation matrix and G the geometric mean of all (Varoquaux et
// al. 2010). No region may be missing.
Tangent embed_in_tangent_space(Team& team, const std::vector<Subject>& subjects,
                               const std::vector<int>& regions,
                               arma::mat& vectors);

}  // namespace neuroica
