#include "connect/windows.h"

namespace neuroica {

Window::Window(const WindowedRun& run, size_t index) {
  const int start = run.starts[index];
  const auto row_from = [&](int place) -> size_t {
    return std::lower_bound(run.volumes.begin(), run.volumes.end(), place) -
           run.volumes.begin();
  };
  rows = {row_from(start),
          row_from(start + static_cast<int>(run.taper.size()))};
  const auto weight = [&](size_t row) {
    return run.taper[run.volumes[row] - start];
  };
  double total = 0;
  for (size_t row = rows.begin; row < rows.end; ++row) total += weight(row);
  for (size_t row = rows.begin; row < rows.end; ++row)
    weights.push_back(static_cast<float>(weight(row) / total));
}

arma::fmat standardised_volumes(const WindowedRun& run,
                                const std::vector<int>& regions) {
  const size_t n = regions.size();
  arma::mat standardised(run.series.rows, n, arma::fill::none);
  standardise_regions(run.series, regions, writable(standardised));
  arma::fmat volumes(round_up(n, simd::kernels().lanes), run.series.rows);
  copy_scaled(view(standardised).t(), 1, writable(volumes).row_range({0, n}));
  return volumes;
}

WindowCorrelator::WindowCorrelator(size_t n_regions)
    : n_regions_(n_regions),
      edges_(round_up(count_edges(n_regions), simd::kByteGroup)) {}

const float* WindowCorrelator::fisher_z(const arma::fmat& volumes,
                                        const Window& window) {
  const simd::Kernels& kernels = simd::kernels();
  const size_t width = volumes.n_rows;
  const size_t n = window.rows.size();
  weighted_.reserve(width * n);
  kernels.weigh_window(volumes.colptr(window.rows.begin), width,
                       window.weights.data(), n, weighted_.data());
  const View<const float> weighted{weighted_.data(), width, n, 1, width};
  correlations_.set_size(width, n_regions_);
  multiplier_({weighted, weighted.row_range({0, n_regions_}).t(),
               correlations_.memptr(), width, false, true});
  pack_edges(correlations_, n_regions_, edges_.data());
  kernels.singles.fisher_z(edges_.data(), count_edges(n_regions_));
  return edges_.data();
}

}  // namespace neuroica
