#pragma once

#include "base/team.h"
#include "data/data.h"

namespace neuroica {

struct Eigenpairs {
  arma::mat vectors;
  arma::vec values;
};

// The k leading eigenpairs of the Gram matrix G, which is never formed. Each
// pair meets |G u - value u| <= tolerance value, or the precision's own limit.
Eigenpairs krylov_axes(Team& team, const Data& data, size_t k,
                       Precision precision, double tolerance);

}  // namespace neuroica
