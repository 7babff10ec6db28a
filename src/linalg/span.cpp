#include "linalg/span.h"

#include "linalg/multiply.h"
#include "linalg/reflect.h"

namespace neuroica {
namespace {

constexpr double kTolerance = 1e-7;
// A multiple of every product tile's rows and columns.
constexpr size_t kPanelWidth = 96;

// Adds a b' x to some columns x of `matrix`, on its last a.n_rows rows.
void add_reflected(Team& team, const arma::mat& a, const arma::mat& b,
                   arma::mat& matrix, Range cols) {
  const Range rows{matrix.n_rows - a.n_rows, matrix.n_rows};
  const arma::mat across = b.t();
  std::vector<Multiplier<double>> multipliers(team.size());
  team.for_blocks(cols.size(), 2 * kPanelWidth, [&](Range own, size_t worker) {
    own = {cols.begin + own.begin, cols.begin + own.end};
    const arma::mat overlaps = multipliers[worker].times(
        view(across), view(matrix).row_range(rows).col_range(own));
    multipliers[worker]({view(a), view(overlaps),
                         matrix.colptr(own.begin) + rows.begin, matrix.n_rows,
                         true});
  });
}

}  // namespace

ColumnSpan::ColumnSpan(Team& team, arma::mat columns)
    : n_rows_(columns.n_rows) {
  const simd::Kernels& kernels = simd::kernels();
  const auto length = [&](const double* x, size_t n) {
    return std::sqrt(kernels.dot(x, x, n));
  };
  std::vector<double> least(columns.n_cols);
  for (size_t col = 0; col < columns.n_cols; ++col)
    least[col] = kTolerance * length(columns.colptr(col), n_rows_);

  const Range all{0, columns.n_cols};
  for (size_t i = 0; i < all.n_blocks(kPanelWidth) && rank_ < n_rows_; ++i) {
    const Range own = all.block(i, kPanelWidth);
    const size_t top = rank_;
    const size_t height = n_rows_ - top;
    arma::mat v(height, own.size());
    arma::mat w(height, own.size());
    for (size_t col = own.begin; col < own.end && rank_ < n_rows_; ++col) {
      team.checkpoint();
      const size_t done = rank_ - top;
      double* const x = columns.colptr(col) + top;
      for (size_t j = 0; j < done; ++j)
        reflect(kernels, v.colptr(j), x, height);
      if (length(x + done, height - done) <= least[col]) continue;
      double* const u = v.colptr(done);
      std::copy(x + done, x + height, u + done);
      make_reflector(u + done, height - done);
      kernels.add_scaled(-1, u, w.colptr(done), height);
      for (size_t j = 0; j < done; ++j) {
        kernels.add_scaled(-kernels.dot(v.colptr(j), u, height), w.colptr(j),
                           w.colptr(done), height);
      }
      ++rank_;
    }
    if (rank_ == top) continue;
    panels_.push_back(
        {top, v.head_cols(rank_ - top), w.head_cols(rank_ - top)});
    add_reflected(team, panels_.back().v, panels_.back().w, columns,
                  {own.end, all.end});
  }
}

arma::mat ColumnSpan::basis(Team& team, Range wanted) const {
  arma::mat result(n_rows_, wanted.size());
  for (size_t i = 0; i < wanted.size(); ++i) result.at(wanted.begin + i, i) = 1;
  for (auto panel = panels_.rbegin(); panel != panels_.rend(); ++panel) {
    // The columns before its top are still 0 in its rows.
    const size_t first =
        std::clamp(panel->top, wanted.begin, wanted.end) - wanted.begin;
    add_reflected(team, panel->w, panel->v, result, {first, wanted.size()});
  }
  return result;
}

}  // namespace neuroica
