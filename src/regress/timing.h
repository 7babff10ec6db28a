#pragma once

// How well a run's series follow its events when those are shifted in time.

#include "base/team.h"
#include "regress/response.h"

namespace neuroica {

struct TimedRun {
  View<const double> series;  // time x columns
  arma::mat nuisance;         // orthonormal
  std::vector<int> gaps;      // between the rows, in volumes
  std::vector<double> times;
  std::vector<Event> events;
  size_t n_conditions;
};

// For each shift of the onsets, the logarithm of the Bayes factor for a
// response in one of the columns, against none. As a mean over the columns it
// is not inflated by their number, nor by their correlation.
arma::vec shift_evidence(Team& team, const TimedRun& run,
                         const std::vector<double>& shifts);

}  // namespace neuroica
