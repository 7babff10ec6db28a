#pragma once

#include <cmath>
#include <limits>
#include <memory>
#include <vector>

#include "base/buffer.h"
#include "base/team.h"
#include "simd/kernels.h"

namespace neuroica {

// Positions on a grid, ascending and counted from 0.
using Voxels = std::vector<int>;

// One run in memory: a column for each voxel, holding its series.
struct Run {
  size_t n_time = 0;
  Voxels voxels;

  // Decoded images own their floats. A caller's matrix is read where it lies,
  // and `owner` keeps it alive.
  Buffer<float> singles;
  const double* doubles = nullptr;
  std::shared_ptr<const void> owner;

  // For each column: what was subtracted to make its values fit floats, and
  // the moments of what is stored.
  std::vector<double> origins;
  std::vector<simd::Moments> moments;

  // The relative precision of the values at their source.
  double epsilon = std::numeric_limits<double>::epsilon();

  double mean(size_t col) const { return origins[col] + moments[col].mean; }
  double value(size_t time, size_t col) const {
    const size_t at = col * n_time + time;
    return origins[col] + (doubles ? doubles[at] : singles.data()[at]);
  }

  // The columns of voxels, all of which the run must hold.
  std::vector<int> columns(const Voxels& wanted) const;
};

inline bool is_finite(const simd::Moments& series) {
  return std::isfinite(series.sum_squares);
}

// Whether a series is finite and varies by more than the rounding of a double.
bool varies(const simd::Moments& series, double origin, size_t n_time);

// A run over a time x voxels matrix.
Run matrix_run(Team& team, const double* values, size_t n_time, Voxels voxels);

}  // namespace neuroica
