#include "linalg/rows.h"

#include "linalg/eigen.h"
#include "linalg/multiply.h"

namespace neuroica {
namespace {

constexpr size_t kTaskCols = 1024;

struct Worker {
  Multiplier<double> multiplier;
  arma::mat block;
  arma::mat sums;
};

// Some sets of rows, one below another, less their means if `centre`. They are
// taken a block of columns at a time, so long rows are never copied whole.
class Rows {
 public:
  Rows(Team& team, std::vector<View<const double>> sets, bool centre)
      : team_(team),
        sets_(std::move(sets)),
        all_{0, sets_[0].cols},
        workers_(team.size()) {
    const double weight = centre ? 1 / static_cast<double>(all_.size()) : 0;
    for (const View<const double>& set : sets_) {
      means_ = arma::join_cols(
          means_, multiply(team, set, {&weight, set.cols, 1, 0, 0}));
    }
  }

  // The products of the rows at unit length, and the `factors` that make them
  // so. A row with nothing left but the rounding of its mean has the factor 0.
  arma::mat cosines(arma::vec& factors) {
    const size_t n = means_.n_elem;
    arma::mat total(padded_size(), n);
    team_.reduce(
        all_.n_blocks(kTaskCols),
        [&](size_t task, size_t index) {
          Worker& worker = workers_[index];
          const View<const double> block =
              load(all_.block(task, kTaskCols), worker.block);
          worker.sums.zeros(block.rows, n);
          worker.multiplier({block, block.row_range({0, n}).t(),
                             worker.sums.memptr(), block.rows, false, true});
        },
        [&](size_t index) { total += workers_[index].sums; });
    total = arma::symmatl(total.head_rows(n));
    factors = arma::sqrt(total.diag());
    const double rounding = 1e-10 * std::sqrt(static_cast<double>(all_.size()));
    for (size_t i = 0; i < n; ++i) {
      factors[i] =
          factors[i] > rounding * std::abs(means_[i]) ? 1 / factors[i] : 0;
    }
    for (size_t j = 0; j < n; ++j) total.col(j) %= factors * factors[j];
    return total;
  }

  // out = weights times the rows
  void combine(const arma::mat& weights, arma::mat& out) {
    team_.for_blocks(all_.size(), kTaskCols, [&](Range cols, size_t index) {
      Worker& worker = workers_[index];
      worker.multiplier(
          {view(weights),
           load(cols, worker.block).row_range({0, weights.n_cols}),
           out.colptr(cols.begin), out.n_rows});
    });
  }

 private:
  // Rows of zeros fill a block up to whole vectors.
  size_t padded_size() const {
    return round_up(means_.n_elem, simd::kernels().lanes / 2);
  }

  View<const double> load(Range cols, arma::mat& block) const {
    if (block.n_cols < cols.size()) block.zeros(padded_size(), cols.size());
    const auto subtract = simd::kernels().doubles.to_double;
    size_t row = 0;
    for (const View<const double>& set : sets_) {
      const bool is_transposed = set.row_step != 1;
      if (is_transposed) {
        copy_scaled(set.col_range(cols), 1,
                    writable(block)
                        .row_range({row, row + set.rows})
                        .col_range({0, cols.size()}));
      }
      for (size_t col = 0; col < cols.size(); ++col) {
        double* out = &block.at(row, col);
        subtract(is_transposed ? out : set.at(0, cols.begin + col), set.rows, 0,
                 1, &means_[row], out);
      }
      row += set.rows;
    }
    return view(block).col_range({0, cols.size()});
  }

  Team& team_;
  std::vector<View<const double>> sets_;
  Range all_;
  std::vector<Worker> workers_;
  arma::vec means_;
};

}  // namespace

arma::mat correlate_rows(Team& team, std::vector<View<const double>> sets) {
  arma::vec factors;
  arma::mat r =
      arma::clamp(Rows(team, std::move(sets), true).cosines(factors), -1, 1);
  const arma::uvec constant = arma::find(factors == 0);
  r.rows(constant).fill(arma::datum::nan);
  r.cols(constant).fill(arma::datum::nan);
  return r;
}

std::vector<size_t> least_squares(Team& team, View<const double> regressors,
                                  bool intercept, arma::mat& solver) {
  // Past this condition number of the normal equations, data in single
  // precision leave the coefficients fewer than three digits.
  constexpr double kSingular = 1e-9;
  Rows rows(team, {regressors}, intercept);
  arma::vec factors;
  const SymmetricEigen eigen(team, rows.cosines(factors));
  const arma::vec& values = eigen.values();

  const arma::uvec null = arma::find(values <= kSingular * values[0]);
  if (!null.is_empty()) {
    const arma::vec share =
        row_lengths(eigen.vectors(team, values.n_elem).cols(null));
    const arma::uvec collinear = arma::find(share > 1e-3);
    return {collinear.begin(), collinear.end()};
  }
  arma::mat root = inverse_sqrt(team, eigen);
  for (size_t j = 0; j < root.n_cols; ++j) root.col(j) %= factors;
  rows.combine(multiply(team, view(root), view(root).t()), solver);
  return {};
}

}  // namespace neuroica
