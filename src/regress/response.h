#pragma once

// The haemodynamic response, and the regressors that events make of it.

#include <vector>

#include "linalg/matrix.h"

namespace neuroica {

struct Event {
  double onset;     // in seconds
  double duration;  // 0 adds one response, and a longer one adds one a second
  double weight;
  size_t condition;
};

// Times x conditions, for ascending times. With `as_slope` it is the
// derivative.
arma::mat event_regressors(const std::vector<Event>& events,
                           size_t n_conditions,
                           const std::vector<double>& times, bool as_slope);

}  // namespace neuroica
