#include "infer/symmetry.h"

namespace neuroica {
namespace {

struct Worker {
  Residuals residuals;
  Multiplier<double> multiplier;
  arma::mat sums;
};

// The residuals have length 1, so their mean square is 1 / n under any flip of
// signs. Only the first and third moments need computing.
void add_skewness(const arma::mat& values, const arma::mat& signs,
                  Worker& worker) {
  const auto n = static_cast<double>(signs.n_rows);
  const arma::mat powers =
      arma::join_cols(values, arma::square(values) % values) / n;
  arma::mat means(powers.n_rows, signs.n_cols, arma::fill::none);
  worker.multiplier({view(powers), view(signs), means.memptr(), means.n_rows});
  for (size_t flip = 0; flip < signs.n_cols; ++flip) {
    double sum = 0;
    double squares = 0;
    for (size_t voxel = 0; voxel < values.n_rows; ++voxel) {
      const double mean = means.at(voxel, flip);
      const double variance = std::max(1 / n - mean * mean, 1e-12);
      const double third = means.at(values.n_rows + voxel, flip) -
                           mean * (3 / n - 2 * mean * mean);
      const double skewness = third / (variance * std::sqrt(variance));
      sum += skewness;
      squares += skewness * skewness;
    }
    worker.sums.at(flip, 0) += sum;
    worker.sums.at(flip, 1) += squares;
  }
}

}  // namespace

arma::mat flipped_skewness(Team& team, View<const double> responses,
                           const Model& model, const Shuffler& flips,
                           size_t n_flips) {
  constexpr size_t kTaskVoxels = 1024;
  arma::mat signs(responses.rows, n_flips);
  for (size_t i = 0; i < n_flips; ++i)
    signs.col(i) = arma::vec(flips.draw(i).sign);
  const Range voxels{0, responses.cols};
  std::vector<Worker> workers(team.size());
  arma::mat total(n_flips, 2);
  team.begin_stage("Testing the symmetry");
  team.reduce(
      voxels.n_blocks(kTaskVoxels),
      [&](size_t task, size_t index) {
        Worker& worker = workers[index];
        worker.sums.zeros(n_flips, 2);
        const Range block = voxels.block(task, kTaskVoxels);
        for (size_t tile = 0; tile < block.n_blocks(tile_width()); ++tile) {
          worker.residuals.fit(
              model, responses.col_range(block.block(tile, tile_width())));
          add_skewness(worker.residuals.reduced(), signs, worker);
        }
      },
      [&](size_t index) { total += workers[index].sums; });
  return total;
}

}  // namespace neuroica
