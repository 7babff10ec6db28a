#pragma once

#include "base/team.h"
#include "linalg/matrix.h"

namespace neuroica {

// baseline + time_courses maps + white noise of standard deviation `noise`.
void simulate_run(Team& team, View<const double> time_courses,
                  View<const double> maps, double baseline, double noise,
                  Random random, arma::mat& run);

}  // namespace neuroica
