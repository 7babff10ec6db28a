#include "regress/subject_maps.h"

#include "data/passes.h"
#include "linalg/multiply.h"

namespace neuroica {

void add_run_maps(Team& team, const Data& run, View<const double> solver,
                  View<const double> root, bool is_first, View<float> maps,
                  arma::vec& residuals) {
  constexpr size_t kBlock = 480;
  const size_t k = maps.rows;
  Buffer<float> spare(is_first ? 0 : k * maps.cols);
  const View<float> share =
      is_first ? maps : View<float>{spare.data(), k, maps.cols, 1, k};
  combine_volumes(team, run, run.stored_precision(), solver, share);

  // Whole vectors are the fastest.
  arma::mat padded(round_up(k, simd::kernels().lanes), k);
  copy_scaled(root, 1, writable(padded).row_range({0, k}));
  std::vector<Multiplier<double>> multipliers(team.size());
  team.for_blocks(maps.cols, kBlock, [&](Range voxels, size_t worker) {
    arma::mat own(k, voxels.size(), arma::fill::none);
    arma::mat fitted(padded.n_rows, voxels.size(), arma::fill::none);
    copy_scaled(share.col_range(voxels), 1, writable(own));
    multipliers[worker](
        {view(padded), view(own), fitted.memptr(), fitted.n_rows});
    for (size_t i = 0, voxel = voxels.begin; i < voxels.size(); ++i, ++voxel) {
      residuals[voxel] += unexplained(run.sum_squares()[voxel],
                                      fitted.colptr(i), fitted.n_rows);
      for (size_t row = 0; !is_first && row < k; ++row) {
        *maps.at(row, voxel) += *share.at(row, voxel);
      }
    }
  });
}

}  // namespace neuroica
