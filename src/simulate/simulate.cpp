#include "simulate/simulate.h"

#include "linalg/multiply.h"

namespace neuroica {

void simulate_run(Team& team, View<const double> time_courses,
                  View<const double> maps, double baseline, double noise,
                  Random random, arma::mat& run) {
  multiply(team, time_courses, maps, run);
  team.for_blocks(run.n_elem, size_t{1} << 16U, [&](Range block, size_t) {
    Random stream = random.fork(block.begin);
    for (size_t i = block.begin; i < block.end; ++i) {
      run[i] += baseline + noise * stream.normal();
    }
  });
}

}  // namespace neuroica
