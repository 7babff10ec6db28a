#include "pca/autocovariance.h"

#include <array>

#include "linalg/eigen.h"
#include "linalg/multiply.h"

namespace neuroica {
namespace {

// The autocovariance is a sum of shapes: one for each short lag, which leaves
// those free, and exponential decays, which carry slow noise to long lags with
// few parameters. With every lag free the fit would follow the components too.
// These numbers are not derived: they were set with noise_edge.cpp's margins,
// and the simulations in bench/components.R test them together.
constexpr size_t kMostFreeLags = 12;
// Keeps a short or heavily cleaned run from being overfitted.
constexpr size_t kDimensionsPerFreeLag = 6;
// For each volume of lag: time constants of about 4, 12 and 50 volumes.
constexpr std::array<double, 3> kDecays{0.8, 0.92, 0.98};

// Lags from 0 x shapes.
arma::mat lag_shapes(size_t n_lags, size_t dimensions) {
  const size_t n_free =
      1 + std::min(kMostFreeLags, dimensions / kDimensionsPerFreeLag);
  arma::mat shapes(n_lags, n_free + kDecays.size(), arma::fill::eye);
  for (size_t i = 0; i < kDecays.size(); ++i) {
    for (size_t lag = 0; lag < n_lags; ++lag)
      shapes.at(lag, n_free + i) =
          std::pow(kDecays[i], static_cast<double>(lag));
  }
  return shapes;
}

// Between functions of the lag and matrices over pairs of volumes.
class Lags {
 public:
  explicit Lags(const std::vector<int>& volumes) : volumes_(volumes) {}

  size_t size() const { return volumes_.back() - volumes_.front() + 1; }

  arma::mat matrix(const arma::vec& by_lag) const {
    arma::mat result(volumes_.size(), volumes_.size(), arma::fill::none);
    for_each_pair([&](size_t pair, size_t lag) { result[pair] = by_lag[lag]; });
    return result;
  }

  arma::vec sums(const arma::mat& matrix) const {
    arma::vec result(size());
    for_each_pair(
        [&](size_t pair, size_t lag) { result[lag] += matrix[pair]; });
    return result;
  }

  arma::vec counts() const {
    arma::vec result(size());
    for_each_pair([&](size_t, size_t lag) { ++result[lag]; });
    return result;
  }

 private:
  template <typename Visit>
  void for_each_pair(Visit visit) const {
    size_t pair = 0;
    for (const int a : volumes_) {
      for (const int b : volumes_) visit(pair++, std::abs(a - b));
    }
  }

  const std::vector<int>& volumes_;
};

// The inner products of the shapes' matrices, after P = I - N N' has projected
// out the removed columns N. For two such matrices A and B that is
// tr(P A P B) = <A, B> - 2 <A N, B N> + <N' A N, N' B N>.
arma::mat shape_products(Team& team, const arma::mat& shapes, const Lags& lags,
                         const arma::mat& removed) {
  arma::mat once(removed.n_elem, shapes.n_cols, arma::fill::none);
  arma::mat twice(removed.n_cols * removed.n_cols, shapes.n_cols,
                  arma::fill::none);
  for (size_t i = 0; i < shapes.n_cols; ++i) {
    const arma::mat image =
        multiply(team, view(lags.matrix(shapes.col(i))), view(removed));
    once.col(i) = arma::vectorise(image);
    twice.col(i) =
        arma::vectorise(multiply(team, view(removed).t(), view(image)));
  }
  const arma::mat counted = shapes.each_col() % lags.counts();
  return multiply(team, view(shapes).t(), view(counted)) -
         2 * multiply(team, view(once).t(), view(once)) +
         multiply(team, view(twice).t(), view(twice));
}

// P x P, for a symmetric x.
arma::mat project_out(Team& team, const arma::mat& removed, arma::mat x) {
  for (int side = 0; side < 2; ++side) {
    const arma::mat overlap = multiply(team, view(removed).t(), view(x));
    x -= multiply(team, view(removed), view(overlap));
    arma::inplace_trans(x);
  }
  return x;
}

// A band-pass leaves some sums of shapes undetermined, so this is the solution
// of least length.
arma::vec solve_normal_equations(Team& team, const arma::mat& products,
                                 const arma::mat& target) {
  constexpr double kUndetermined = 1e-9;
  const SymmetricEigen eigen(team, products);
  const arma::vec& values = eigen.values();
  const size_t rank = arma::accu(values > kUndetermined * values[0]);
  const arma::mat axes = eigen.vectors(team, rank);
  const arma::mat along =
      multiply(team, view(axes).t(), view(target)) / values.head(rank);
  return multiply(team, view(axes), view(along));
}

}  // namespace

arma::mat fit_autocovariance(Team& team, const arma::mat& gram,
                             const arma::mat& removed,
                             const std::vector<int>& volumes) {
  const Lags lags(volumes);
  const arma::mat shapes =
      lag_shapes(lags.size(), gram.n_rows - removed.n_cols);
  const arma::vec observed = lags.sums(project_out(team, removed, gram));
  const arma::vec weights =
      solve_normal_equations(team, shape_products(team, shapes, lags, removed),
                             multiply(team, view(shapes).t(), view(observed)));
  return lags.matrix(multiply(team, view(shapes), view(weights)));
}

}  // namespace neuroica
