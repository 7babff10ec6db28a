#include "linalg/multiply.h"

namespace neuroica {
namespace {

constexpr size_t kTaskRows = 256;
constexpr size_t kTaskCols = 384;
constexpr size_t kTaskDepth = 4096;

// A small result of long factors has work to share only along their length.
void add_by_depth(Team& team, View<const double> a, View<const double> b,
                  arma::mat& c) {
  const Range inner{0, a.cols};
  std::vector<Multiplier<double>> multipliers(team.size());
  std::vector<arma::mat> partials(team.size());
  team.reduce(
      inner.n_blocks(kTaskDepth),
      [&](size_t task, size_t worker) {
        const Range own = inner.block(task, kTaskDepth);
        partials[worker].set_size(c.n_rows, c.n_cols);
        multipliers[worker]({a.col_range(own), b.row_range(own),
                             partials[worker].memptr(), c.n_rows});
      },
      [&](size_t worker) { c += partials[worker]; });
}

}  // namespace

void multiply(Team& team, View<const double> a, View<const double> b,
              arma::mat& c, std::optional<View<const double>> start) {
  const bool is_small = a.rows <= kTaskRows && b.cols <= kTaskCols;
  if (a.cols == 0 || (is_small && a.cols > kTaskDepth)) {
    c.zeros();
    if (start) copy_scaled(*start, 1, writable(c));
    return add_by_depth(team, a, b, c);
  }
  const Range rows{0, a.rows};
  const Range cols{0, b.cols};
  // Where there are few rows and columns, shorter tasks leave some for each
  // thread.
  const size_t height = a.rows > 64 * kTaskRows  ? 8 * kTaskRows
                        : b.cols > 8 * kTaskCols ? kTaskRows
                                                 : kTaskRows / 2;
  const size_t n_row_blocks = rows.n_blocks(height);
  std::vector<Multiplier<double>> multipliers(team.size());
  team.for_each(n_row_blocks * cols.n_blocks(kTaskCols),
                [&](size_t task, size_t worker) {
                  const Range i = rows.block(task % n_row_blocks, height);
                  const Range j = cols.block(task / n_row_blocks, kTaskCols);
                  if (start)
                    copy_scaled(start->row_range(i).col_range(j), 1,
                                writable(c).row_range(i).col_range(j));
                  multipliers[worker]({a.row_range(i), b.col_range(j),
                                       c.colptr(j.begin) + i.begin, c.n_rows,
                                       start.has_value()});
                });
}

arma::mat multiply(Team& team, View<const double> a, View<const double> b) {
  arma::mat c(a.rows, b.cols, arma::fill::none);
  multiply(team, a, b, c);
  return c;
}

arma::mat sandwich(Team& team, View<const double> a, View<const double> x) {
  return multiply(team, view(multiply(team, a, x)), a.t());
}

}  // namespace neuroica
