#include "simulate/simulate.h"

#include "linalg/multiply.h"

namespace neuroica {

void simulate_run(Team& team, View<const double> time_courses,
                  View<const double> maps, double baseline, double noise,
                  Random random, arma::mat& run) {
  multiply(team, time_courses, maps, run);
  team.for_blocks(run.n_elem, size_t{1} << 16U, [&](Range block, size_t) {
    const arma::mat draws =
        normal_matrix(block.size(), 1, random.fork(block.begin));
    for (size_t i = block.begin; i < block.end; ++i) {
      run[i] += baseline + noise * draws[i - block.begin];
    }
  });
}

}  // namespace neuroica
