#pragma once

// How much a run's windows vary, beside surrogates that are stationary.

#include "connect/windows.h"

namespace neuroica {

// A surrogate gives each frequency one random phase for all regions, which
// keeps the cross-spectrum (Prichard and Theiler 1994). Gaps are first bridged
// by straight lines. It is then censored as the run was, and cleared of the
// run's orthonormal `nuisance`.
//
// The result has a row for the run and then for each surrogate. Its columns are
// the variance of an edge's Fisher z over the windows, as a mean over edges,
// and the variance that the series' own autocorrelation leads one to expect.
arma::mat window_variances(Team& team, const WindowedRun& run,
                           const std::vector<int>& regions,
                           View<const double> nuisance, size_t n_surrogates,
                           Random random);

}  // namespace neuroica
