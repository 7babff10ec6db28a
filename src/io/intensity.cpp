#include "io/intensity.h"

#include "base/quantile.h"

namespace neuroica {
namespace {

template <typename Property>
double quantile_of(const std::vector<Series>& voxels, Property property,
                   double rank) {
  std::vector<double> values(voxels.size());
  std::transform(voxels.begin(), voxels.end(), values.begin(),
                 std::mem_fn(property));
  return quantile(std::move(values), rank);
}

}  // namespace

std::optional<double> baseline(const std::vector<Series>& voxels) {
  if (voxels.empty()) return std::nullopt;
  const double level = quantile_of(voxels, &Series::mean, 0.5);
  if (level > 0 && level >= 5 * quantile_of(voxels, &Series::spread, 0.5))
    return level;
  return std::nullopt;
}

double background_level(const std::vector<Series>& varying, size_t n_blank) {
  if (varying.empty()) return 0;
  const double level = 0.1 * quantile_of(varying, &Series::mean, 0.98);
  std::vector<Series> bright;
  for (const Series& series : varying) {
    if (std::abs(series.mean()) >= level) bright.push_back(series);
  }
  // In an image that was masked before, the outside is blank, and the few dark
  // voxels are the rim of the brain.
  const size_t n_dark = varying.size() - bright.size();
  if (n_dark < n_blank && 4 * n_dark < varying.size()) return 0;
  return baseline(bright) ? level : 0;
}

}  // namespace neuroica
