#pragma once

// Correlations within windows that slide along a run (Allen et al. 2014).

#include "connect/regions.h"
#include "linalg/multiply.h"

namespace neuroica {

struct WindowedRun {
  RegionSeries series;
  std::vector<int> volumes;  // each row's place in time, ascending from 0
  // A window's weights, and the place of the first in each window. Places that
  // the run lacks have no weight.
  std::vector<double> taper;
  std::vector<int> starts;
};

// The run's rows within one window, and their weights, which sum to 1.
struct Window {
  Window(const WindowedRun& run, size_t index);

  Range rows;
  std::vector<float> weights;
};

// Regions x time, standardised. Rows of 0 pad the regions to whole vectors.
arma::fmat standardised_volumes(const WindowedRun& run,
                                const std::vector<int>& regions);

// One thread's way from a window to the Fisher z of its edges.
class WindowCorrelator {
 public:
  explicit WindowCorrelator(size_t n_regions);

  // Followed by 0 up to a whole group of bytes, and valid until the next call.
  const float* fisher_z(const arma::fmat& volumes, const Window& window);

 private:
  size_t n_regions_;
  Multiplier<float> multiplier_;
  Buffer<float> weighted_;
  arma::fmat correlations_;
  std::vector<float> edges_;
};

}  // namespace neuroica
