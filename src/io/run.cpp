#include "io/run.h"

#include "base/errors.h"
#include "io/run_file.h"

namespace neuroica {

bool Series::varies(size_t n_time) const {
  const double rounding = 2 * std::numeric_limits<double>::epsilon() * mean();
  return is_finite() && moments.sum_squares >
                            static_cast<double>(n_time) * rounding * rounding;
}

Columns Run::columns(Range range, bool with_values) const {
  if (!path.empty()) return read_columns(*this, range, with_values);
  const size_t at = range.begin * n_time;
  return {series.data() + range.begin,
          doubles != nullptr ? nullptr : singles.data() + at,
          doubles != nullptr ? doubles + at : nullptr,
          {},
          {}};
}

void Run::fail_lacking() {
  throw InputError("A run lacks voxels of its study.");
}

Run matrix_run(Team& team, const double* values, size_t n_time,
               const Voxels& voxels) {
  Run run;
  run.n_time = n_time;
  run.n_columns = voxels.size();
  run.freedom = n_time - 1;
  run.doubles = values;
  run.series.resize(voxels.size());
  team.for_blocks(
      voxels.size(), ceil_div(kPageValues, n_time), [&](Range cols, size_t) {
        for (size_t col = cols.begin; col < cols.end; ++col) {
          run.series[col] =
              describe_series(voxels[col], 0, values + col * n_time, n_time);
        }
      });
  return run;
}

}  // namespace neuroica
