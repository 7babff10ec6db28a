#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

namespace neuroica {

// R's default quantile of values that are not empty.
inline double quantile(std::vector<double> values, double rank) {
  const double position = rank * static_cast<double>(values.size() - 1);
  const auto below = values.begin() + static_cast<std::ptrdiff_t>(position);
  std::nth_element(values.begin(), below, values.end());
  const double fraction = position - std::floor(position);
  if (fraction == 0) return *below;
  const double above = *std::min_element(below + 1, values.end());
  return *below + fraction * (above - *below);
}

}  // namespace neuroica
