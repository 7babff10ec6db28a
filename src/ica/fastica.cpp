#include "ica/fastica.h"

#include <optional>

#include "linalg/eigen.h"

namespace neuroica {
namespace {

// Nearly Gaussian sources can keep a fit from converging while others sit at a
// blend, so the saddle test also runs this often.
constexpr size_t kSaddleInterval = 100;
// A smaller relative gain in the objective is rounding.
constexpr double kSmallestGain = 1e-5;

// FastICA can converge to an even blend of two sources. Rotating such a pair
// by 45 degrees raises the objective (Tichavsky, Koldovsky and Oja 2006).
// Rotates the pairs that gain, best first, and says whether there were any.
bool leave_saddles(const arma::mat& pairs, arma::mat& unmixing) {
  arma::mat gains = pairs + pairs.t();
  gains.each_col() -= (1 + kSmallestGain) * pairs.diag();
  gains.each_row() -= (1 + kSmallestGain) * pairs.diag().t();
  gains.diag().zeros();
  bool rotated = false;
  while (gains.max() > 0) {
    const size_t best = gains.index_max();
    const size_t i = std::min<size_t>(best % gains.n_rows, best / gains.n_rows);
    const size_t j = std::max<size_t>(best % gains.n_rows, best / gains.n_rows);
    const arma::rowvec a = unmixing.row(i) * std::sqrt(0.5);
    const arma::rowvec b = unmixing.row(j) * std::sqrt(0.5);
    unmixing.row(i) = a + b;
    unmixing.row(j) = a - b;
    for (const size_t used : {i, j}) {
      gains.row(used).zeros();
      gains.col(used).zeros();
    }
    rotated = true;
  }
  return rotated;
}

// Replaces the unmixing by its update and returns the largest change of a row.
double iterate(Team& team, const Samples& samples, arma::mat& unmixing) {
  arma::mat next = nearest_orthogonal(team, samples.fixed_point(unmixing));
  const double cosine = arma::abs(arma::sum(next % unmixing, 1)).min();
  unmixing = std::move(next);
  return std::max(1 - cosine, 0.0);
}

}  // namespace

Rotation fastica(Team& team, const Samples& samples, const arma::mat& start,
                 const Stopping& stopping) {
  arma::mat unmixing = nearest_orthogonal(team, start);
  std::optional<Rotation> best;
  const auto no_better = [&](double objective) {
    return best && objective <= (1 + kSmallestGain) * best->objective;
  };
  for (size_t done = 1; done <= stopping.max_iterations; ++done) {
    const bool settled = iterate(team, samples, unmixing) < stopping.tolerance;
    const bool due =
        done % kSaddleInterval == 0 && done < stopping.max_iterations;
    if (!settled && !due) continue;
    const arma::mat pairs = samples.pair_negentropy(unmixing);
    if (settled) {
      // The iteration is no ascent, so a rotation may lead back or lower.
      if (no_better(arma::trace(pairs))) return *best;
      best = {unmixing, arma::trace(pairs), done, true};
    }
    if (!leave_saddles(pairs, unmixing) && settled) return *best;
  }
  const double objective = arma::accu(samples.negentropy(unmixing));
  if (no_better(objective)) return *best;
  return {unmixing, objective, stopping.max_iterations, false};
}

}  // namespace neuroica
