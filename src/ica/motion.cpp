#include "ica/motion.h"

#include <numeric>

#include "base/random.h"
#include "linalg/multiply.h"

namespace neuroica {
namespace {

// Each volume is left out equally often, by folds of random orders. That needs
// fewer draws than independent ones would.
constexpr size_t kOrders = 20;
constexpr size_t kFolds = 10;

// The correlations between two sets of columns, less any few of their rows.
class Correlations {
 public:
  Correlations(Team& team, const arma::mat& a, const arma::mat& b)
      : a_(a.each_row() - arma::mean(a)),
        b_(b.each_row() - arma::mean(b)),
        a_squares_(arma::sum(arma::square(a_))),
        b_squares_(arma::sum(arma::square(b_))),
        products_(multiply(team, view(a_).t(), view(b_))) {}

  // For each column of a, the largest in size.
  arma::vec largest_without(Team& team, const arma::uvec& rows) const {
    const arma::mat a = a_.rows(rows);
    const arma::mat b = b_.rows(rows);
    const auto n = static_cast<double>(a_.n_rows - rows.n_elem);
    const arma::rowvec a_sums = arma::sum(a);
    const arma::rowvec b_sums = arma::sum(b);
    const arma::rowvec a_scales = scales(a_squares_, a, n);
    const arma::rowvec b_scales = scales(b_squares_, b, n);
    const arma::mat lost = multiply(team, view(a).t(), view(b));
    arma::vec largest(a.n_cols);
    for (size_t j = 0; j < b.n_cols; ++j) {
      for (size_t i = 0; i < a.n_cols; ++i) {
        const double product =
            products_.at(i, j) - lost.at(i, j) - a_sums[i] * b_sums[j] / n;
        largest[i] =
            std::max(largest[i], std::abs(product) * a_scales[i] * b_scales[j]);
      }
    }
    return largest;
  }

 private:
  // 1 over each column's length in the n rows that are left, or 0 if it is
  // constant there.
  static arma::rowvec scales(const arma::rowvec& whole, const arma::mat& lost,
                             double n) {
    arma::rowvec left = whole - arma::sum(arma::square(lost)) -
                        arma::square(arma::sum(lost)) / n;
    for (size_t i = 0; i < left.n_elem; ++i)
      left[i] = left[i] > 1e-9 * whole[i] ? 1 / std::sqrt(left[i]) : 0;
    return left;
  }

  arma::mat a_;
  arma::mat b_;
  arma::rowvec a_squares_;
  arma::rowvec b_squares_;
  arma::mat products_;
};

}  // namespace

arma::vec robust_correlations(Team& team, const arma::mat& courses,
                              const arma::mat& regressors) {
  const Correlations plain(team, courses, regressors);
  const Correlations squared(team, arma::square(courses),
                             arma::square(regressors));
  const size_t n = courses.n_rows;
  arma::mat sums(courses.n_cols, kOrders);
  team.for_each(kOrders, [&](size_t draw, size_t) {
    arma::uvec order(n);
    std::iota(order.begin(), order.end(), 0);
    Random(draw).shuffle(order.memptr(), n);
    for (size_t fold = 0; fold < kFolds; ++fold) {
      const Range out = Range{0, n}.part(fold, kFolds);
      const arma::uvec rows = order.subvec(out.begin, out.end - 1);
      sums.col(draw) += arma::max(plain.largest_without(team, rows),
                                  squared.largest_without(team, rows));
    }
  });
  return arma::mean(sums, 1) / double{kFolds};
}

}  // namespace neuroica
