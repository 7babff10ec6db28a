#include "linalg/multiply.h"

namespace neuroica {

arma::mat multiply(Team& team, View<const double> a, View<const double> b) {
  if (a.cols == 0) return arma::zeros(a.rows, b.cols);
  constexpr size_t kTaskRows = 128;
  constexpr size_t kTaskCols = 384;
  const Range rows{0, a.rows};
  const Range cols{0, b.cols};
  const size_t n_row_blocks = rows.n_blocks(kTaskRows);
  arma::mat c(a.rows, b.cols, arma::fill::none);
  std::vector<Multiplier<double>> multipliers(team.size());
  team.for_each(n_row_blocks * cols.n_blocks(kTaskCols),
                [&](size_t task, size_t worker) {
                  const Range i = rows.block(task % n_row_blocks, kTaskRows);
                  const Range j = cols.block(task / n_row_blocks, kTaskCols);
                  multipliers[worker]({a.row_range(i), b.col_range(j),
                                       c.colptr(j.begin) + i.begin, c.n_rows});
                });
  return c;
}

}  // namespace neuroica
