#include "io/run.h"

#include <utility>

#include "base/errors.h"

namespace neuroica {

std::vector<int> Run::columns(const Voxels& wanted) const {
  std::vector<int> result(wanted.size());
  size_t col = 0;
  for (size_t i = 0; i < wanted.size(); ++i) {
    while (col < voxels.size() && voxels[col] < wanted[i]) ++col;
    if (col == voxels.size() || voxels[col] != wanted[i]) {
      throw InputError("A run lacks voxels of its study.");
    }
    result[i] = static_cast<int>(col);
  }
  return result;
}

bool varies(const simd::Moments& series, double origin, size_t n_time) {
  const double rounding =
      2 * std::numeric_limits<double>::epsilon() * (origin + series.mean);
  return is_finite(series) &&
         series.sum_squares > static_cast<double>(n_time) * rounding * rounding;
}

Run matrix_run(Team& team, const double* values, size_t n_time, Voxels voxels) {
  const size_t n_voxels = voxels.size();
  constexpr size_t kTaskValues = size_t{1} << 18U;
  Run run;
  run.n_time = n_time;
  run.doubles = values;
  run.voxels = std::move(voxels);
  run.origins.resize(n_voxels);
  run.moments.resize(n_voxels);
  const auto moments = simd::kernels().doubles.moments;
  team.for_blocks(n_voxels, ceil_div(kTaskValues, n_time),
                  [&](Range cols, size_t) {
                    for (size_t col = cols.begin; col < cols.end; ++col) {
                      run.moments[col] = moments(values + col * n_time, n_time);
                    }
                  });
  return run;
}

}  // namespace neuroica
