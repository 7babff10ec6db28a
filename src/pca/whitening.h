#pragma once

// Makes one run's noise white in time, without mistaking components for noise.

#include <functional>
#include <vector>

#include "base/team.h"
#include "data/data.h"

namespace neuroica {

// What cleaning did to a run's time axis.
struct TimeAxis {
  std::vector<int> volumes;  // the numbers of those that were kept, ascending
  arma::mat nuisance;        // volumes x regressors that were projected out
};

// Called on the calling thread. The nuisance is costly and seldom needed, so it
// may be left empty unless it is asked for.
using TimeAxisSource = std::function<TimeAxis(size_t run, bool with_nuisance)>;

// Combinations of a run's volumes, as rows, whose noise is uncorrelated and of
// equal variance. There is one for each degree of freedom that the run shows.
// The voxels are weighted as in `data`.
arma::mat whitening_rows(Team& team, const Data& data, size_t run,
                         const TimeAxisSource& time_axes);

}  // namespace neuroica
