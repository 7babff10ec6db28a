#pragma once

// Correlation and regression for sets of maps or time courses, held as rows.

#include <vector>

#include "base/team.h"
#include "linalg/matrix.h"

namespace neuroica {

// Each row of a against each row of b. A constant row gives NaN.
arma::mat correlate_rows(Team& team, arma::mat a, arma::mat b);

struct LeastSquares {
  // Times a response, gives the coefficient of each regressor.
  arma::mat solver;
  // The regressors that are constant or depend on each other. If there are
  // any, there is no solver.
  std::vector<size_t> collinear;
};

LeastSquares least_squares(Team& team, arma::mat regressors, bool intercept);

}  // namespace neuroica
