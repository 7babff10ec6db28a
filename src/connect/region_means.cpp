#include "connect/region_means.h"

namespace neuroica {

RegionMeans region_means(Team& team, const Run& run,
                         const std::vector<int>& regions, size_t n_regions) {
  // A block of a run's file stays in the cache between reading and adding.
  const size_t length = ceil_div(size_t{1} << 16U, run.n_time);
  const size_t n = run.n_time;
  const simd::Kernels& kernels = simd::kernels();
  RegionMeans result{arma::zeros(n, n_regions), arma::zeros(n_regions)};
  arma::vec origins(n_regions);
  const Range all{0, run.n_columns};
  for (size_t index = 0; index < all.n_blocks(length); ++index) {
    team.checkpoint();
    const Range block = all.block(index, length);
    const Columns columns = run.columns(block);
    for (size_t i = 0; i < block.size(); ++i) {
      const Series& series = columns.series[i];
      const int region = regions[series.voxel];
      if (region < 0 || !series.varies(n)) continue;
      double* sums = result.means.colptr(region);
      if (columns.doubles != nullptr) {
        kernels.doubles.add_to(columns.doubles + i * n, n, sums);
      } else {
        kernels.singles.add_to(columns.singles + i * n, n, sums);
      }
      origins[region] += series.origin;
      ++result.sizes[region];
    }
  }
  result.means.each_row() += origins.t();
  result.means.each_row() /= result.sizes.t();
  return result;
}

}  // namespace neuroica
