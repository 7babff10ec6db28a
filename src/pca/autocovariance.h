#pragma once

#include <vector>

#include "base/team.h"
#include "linalg/matrix.h"

namespace neuroica {

// The stationary covariance that fits a run's volumes x volumes `gram` matrix
// best by least squares, ignoring the time courses that the orthonormal columns
// of `removed` span. `volumes` has the volumes' ascending numbers, so that lags
// count the censored ones too.
arma::mat fit_autocovariance(Team& team, const arma::mat& gram,
                             const arma::mat& removed,
                             const std::vector<int>& volumes);

}  // namespace neuroica
