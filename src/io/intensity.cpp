#include "io/intensity.h"

#include "base/quantile.h"

namespace neuroica {

std::optional<double> baseline(std::vector<double> means,
                               std::vector<double> sum_squares, size_t n_time) {
  if (means.empty() || n_time < 2) return std::nullopt;
  const double level = quantile(std::move(means), 0.5);
  const double spread = std::sqrt(quantile(std::move(sum_squares), 0.5) /
                                  static_cast<double>(n_time - 1));
  if (level > 0 && level >= 5 * spread) return level;
  return std::nullopt;
}

double background_level(const std::vector<double>& means,
                        const std::vector<double>& sum_squares, size_t n_time,
                        size_t n_blank) {
  if (means.empty()) return 0;
  const double level = 0.1 * quantile(means, 0.98);
  std::vector<double> bright_means;
  std::vector<double> bright_squares;
  for (size_t i = 0; i < means.size(); ++i) {
    if (std::abs(means[i]) < level) continue;
    bright_means.push_back(means[i]);
    bright_squares.push_back(sum_squares[i]);
  }
  // In an image that was masked before, the outside is blank, and the few dark
  // voxels are the rim of the brain.
  const size_t n_dark = means.size() - bright_means.size();
  if (n_dark < n_blank && 4 * n_dark < means.size()) return 0;
  return baseline(bright_means, bright_squares, n_time) ? level : 0;
}

}  // namespace neuroica
