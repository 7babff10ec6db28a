#pragma once

// The states that recur among all the runs' windows (Allen et al. 2014).

#include "connect/windows.h"

namespace neuroica {

struct StateSearch {
  std::vector<int> regions;
  std::vector<size_t> counts;  // the numbers of states to try
  // Neighbouring windows are nearly the same. Where all would take more memory
  // than this, evenly spaced ones find the states, and then all are assigned.
  double most_bytes;
  Random random;
};

struct States {
  // For each count. The one with the best silhouette is kept.
  std::vector<double> silhouettes;
  std::vector<double> distances;  // from a window to its centre, for each edge

  std::vector<std::vector<int>>
      sequences;    // each run's windows' states, from 0
  arma::mat means;  // edges x states, as Fisher z
};

States find_states(Team& team, const std::vector<WindowedRun>& runs,
                   const StateSearch& search);

}  // namespace neuroica
