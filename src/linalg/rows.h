#pragma once

// Correlation and regression for sets of maps or time courses, held as rows.

#include <vector>

#include "base/team.h"
#include "linalg/matrix.h"

namespace neuroica {

// Each row of the sets, one set below another, against each. A constant row
// gives NaN.
arma::mat correlate_rows(Team& team, std::vector<View<const double>> sets);

// Fills the `solver`, which times a response gives each regressor's
// coefficient. Or gives the regressors that are constant or depend on each
// other.
std::vector<size_t> least_squares(Team& team, View<const double> regressors,
                                  bool intercept, arma::mat& solver);

}  // namespace neuroica
