#include "ica/fastica.h"

#include <optional>

#include "linalg/eigen.h"

namespace neuroica {
namespace {

// The fixed point has stalled when its change has not halved for this long, as
// happens where sources are nearly Gaussian.
constexpr size_t kPatience = 12;
// Infomax starts from this rough a FastICA fit.
constexpr Stopping kWarmUp{40, 1e-3};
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

Stopping after(const Stopping& stopping, size_t done) {
  return {stopping.max_iterations - done, stopping.tolerance};
}

// Repeats `update` until it settles, and lets `ascend` take over if it stalls.
// A tolerance of 0 asks for the plain iteration. Leaves the objective unset.
template <typename Update, typename Ascend>
Rotation converge(Rotation fit, const Stopping& stopping, Update update,
                  Ascend ascend) {
  double mark = 2;
  size_t marked = fit.iterations;
  fit.converged = false;
  while (!fit.stalled && !fit.converged &&
         fit.iterations < stopping.max_iterations) {
    arma::mat next = update(fit.unmixing);
    const double change =
        std::max(1 - arma::abs(arma::sum(next % fit.unmixing, 1)).min(), 0.0);
    fit.unmixing = std::move(next);
    ++fit.iterations;
    if (change < mark / 2) {
      mark = change;
      marked = fit.iterations;
    }
    fit.converged = change < stopping.tolerance;
    fit.stalled = stopping.tolerance > 0 && !fit.converged &&
                  fit.iterations - marked >= kPatience;
  }
  if (!fit.stalled) return fit;
  Rotation result = ascend(fit.unmixing, after(stopping, fit.iterations));
  result.iterations += fit.iterations;
  return result;
}

Rotation symmetric(Team& team, const Samples& samples, Rotation fit,
                   const Stopping& stopping) {
  fit.unmixing = nearest_orthogonal(team, fit.unmixing);
  std::optional<Rotation> best;
  while (true) {
    fit = converge(
        fit, stopping,
        [&](const arma::mat& w) {
          return nearest_orthogonal(team, samples.fixed_point(w));
        },
        [&](const arma::mat& w, const Stopping& rest) {
          return ascend_orthogonal(team, samples, w, rest);
        });
    fit.objective = arma::accu(samples.negentropy(fit.unmixing));
    // The iteration is no ascent, so a rotation may lead back or lower.
    if (best && (!fit.converged ||
                 fit.objective <= (1 + kSmallestGain) * best->objective)) {
      return *best;
    }
    if (!fit.converged) return fit;
    best = fit;
    if (!leave_saddles(samples.pair_negentropy(fit.unmixing), fit.unmixing))
      return *best;
  }
}

// One source after another. The iterations are those of the slowest.
Rotation deflation(Team& team, const Samples& samples, const Rotation& start,
                   const Stopping& stopping) {
  Rotation fit{arma::mat(0, start.unmixing.n_cols), 0, 0, true};
  const auto new_unit = [&](const arma::mat& row) -> arma::mat {
    const arma::mat rest = orthogonal_part(team, row, fit.unmixing);
    return rest / (row_lengths(rest)[0] + 1e-300);
  };
  for (size_t i = 0; i < start.unmixing.n_rows; ++i) {
    const Rotation unit = converge(
        {new_unit(start.unmixing.row(i)), 0, start.iterations, false}, stopping,
        [&](const arma::mat& w) { return new_unit(samples.fixed_point(w)); },
        [&](const arma::mat& w, const Stopping& rest) {
          return ascend_one_unit(team, samples, w, fit.unmixing, rest);
        });
    fit.unmixing.insert_rows(i, new_unit(unit.unmixing));
    fit.iterations = std::max(fit.iterations, unit.iterations);
    fit.converged = fit.converged && unit.converged;
  }
  fit.objective = arma::accu(samples.negentropy(fit.unmixing));
  return fit;
}

}  // namespace

Rotation search(Team& team, const Samples& samples, Algorithm algorithm,
                const arma::mat& start, const Stopping& stopping) {
  Rotation fit{start, 0, 0, false};
  if (algorithm == Algorithm::infomax)
    fit.unmixing = symmetric(team, samples, fit, kWarmUp).unmixing;
  return refine(team, samples, algorithm, fit, stopping);
}

Rotation refine(Team& team, const Samples& samples, Algorithm algorithm,
                const Rotation& fit, const Stopping& stopping) {
  if (algorithm == Algorithm::fastica)
    return symmetric(team, samples, fit, stopping);
  if (algorithm == Algorithm::deflation)
    return deflation(team, samples, fit, stopping);
  Rotation result = ascend_likelihood(team, samples, fit.unmixing,
                                      after(stopping, fit.iterations));
  result.iterations += fit.iterations;
  return result;
}

}  // namespace neuroica
