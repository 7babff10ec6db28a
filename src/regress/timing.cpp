#include "regress/timing.h"

#include "regress/autoregression.h"

namespace neuroica {
namespace {

// Zellner's (1986) prior: a response is expected to be so many times its
// sampling variance, for a t of about 5.
constexpr double kPriorScale = 25;

// Every third coefficient of the noise serves to compare shifts.
constexpr size_t kNodeStep = 3;

// The regressors of all the shifts, side by side.
arma::mat shifted_regressors(const TimedRun& run,
                             const std::vector<double>& shifts) {
  const size_t n = run.n_conditions;
  arma::mat all(run.times.size(), n * shifts.size());
  for (size_t i = 0; i < shifts.size(); ++i) {
    std::vector<double> times = run.times;
    for (double& time : times) time -= shifts[i];
    all.cols(i * n, (i + 1) * n - 1) =
        event_regressors(run.events, n, times, false);
  }
  return all;
}

}  // namespace

arma::vec shift_evidence(Team& team, const TimedRun& run,
                         const std::vector<double>& shifts) {
  SymmetricAlgebra<double> algebra;
  Multiplier<double>& multiplier = algebra.multiplier();
  const size_t n_columns = run.series.cols;
  const auto freedom =
      static_cast<double>(run.series.rows - run.nuisance.n_cols);
  const arma::mat regressors = shifted_regressors(run, shifts);
  // The least deviances over the coefficients: without the events, and with
  // them at each shift.
  arma::vec without(n_columns, arma::fill::value(arma::datum::inf));
  arma::mat with(n_columns, shifts.size(), arma::fill::value(arma::datum::inf));
  for (size_t node = kNodeStep - 1; node < kNumCoefficients;
       node += kNodeStep) {
    team.checkpoint();
    const NoisePrecision noise(coefficient_at(node), run.gaps);
    const WeightedBasis nuisance(algebra, run.nuisance, noise);
    // W x, less what the nuisance takes.
    const auto cleared = [&](View<const double> x) {
      arma::mat result = noise.times(x);
      const arma::mat fits = -multiplier.times(view(nuisance.analysis), x);
      multiplier({view(nuisance.analysis).t(), view(fits), result.memptr(),
                  result.n_rows, true});
      return result;
    };
    const arma::mat series = cleared(run.series);
    const arma::mat weighted = cleared(view(regressors));
    arma::vec squares(n_columns);
    for (size_t i = 0; i < n_columns; ++i) {
      squares[i] =
          std::max(simd::kernels().dot(series.colptr(i), run.series.at(0, i),
                                       series.n_rows),
                   1e-300);
    }
    const arma::vec deviances = freedom * arma::log(squares) + nuisance.penalty;
    without = arma::min(without, deviances);
    const arma::mat products =
        multiplier.times(view(regressors).t(), view(series));
    for (size_t shift = 0; shift < shifts.size(); ++shift) {
      const Range own =
          Range{0, regressors.n_cols}.block(shift, run.n_conditions);
      arma::mat factor;
      algebra.product(view(regressors).col_range(own).t(),
                      view(weighted).col_range(own), factor);
      // A shift may move a condition out of the run.
      factor.diag() += 1e-8 * factor.diag().max() + 1e-30;
      if (!algebra.invert_factor(factor)) factor.zeros();
      const arma::vec explained =
          arma::sum(arma::square(multiplier.times(
                        view(factor), view(products).row_range(own))))
              .t();
      const arma::vec shares = arma::clamp(explained / squares, 0, 1);
      with.col(shift) = arma::min(
          with.col(shift),
          deviances +
              freedom * arma::log1p(-shares * kPriorScale / (1 + kPriorScale)));
    }
  }
  with.each_col() -= without;
  const arma::mat log_factors = -(with + static_cast<double>(run.n_conditions) *
                                             std::log1p(kPriorScale)) /
                                2;
  const arma::rowvec highest = arma::max(log_factors);
  return (highest +
          arma::log(arma::mean(arma::exp(log_factors.each_row() - highest))))
      .t();
}

}  // namespace neuroica
