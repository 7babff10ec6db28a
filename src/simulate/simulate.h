#pragma once

#include "base/team.h"
#include "linalg/matrix.h"

namespace neuroica {

// baseline + time_courses maps + white noise of standard deviation `noise`.
arma::mat simulate_run(Team& team, View<const double> time_courses,
                       View<const double> maps, double baseline, double noise,
                       Random random);

}  // namespace neuroica
