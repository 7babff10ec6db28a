#include "ica/guided.h"

#include "ica/ica.h"
#include "linalg/multiply.h"

namespace neuroica {
namespace {

// The objective is a (2 / pi) atan(c J) + (1 - a) r, of a source's negentropy J
// and its correlation r with the reference. c makes the two parts start equal.
constexpr double kIndependence = 0.8;
constexpr size_t kMaxIterations = 200;
constexpr double kTolerance = 1e-8;

arma::mat unit_rows(arma::mat rows) {
  rows.each_col() /= row_lengths(rows) + 1e-300;
  return rows;
}

// The objective's fixed point, with FastICA's Newton step for J. A row whose
// objective falls goes back, and takes shorter steps from then on.
arma::mat guided_unmixing(const Samples& samples,
                          const arma::mat& correlations) {
  const double quarter_turn = arma::datum::pi / 2;
  arma::mat unmixing = unit_rows(correlations);
  arma::vec deviations = samples.deviations(unmixing);
  const arma::vec c =
      arma::tan(quarter_turn *
                arma::clamp(row_lengths(correlations), 0, 0.999)) /
      (arma::square(deviations) + 1e-300);
  const auto objective = [&](const arma::mat& rows,
                             const arma::vec& own) -> arma::vec {
    return kIndependence / quarter_turn * arma::atan(c % arma::square(own)) +
           (1 - kIndependence) * arma::sum(rows % correlations, 1);
  };
  arma::vec steps(unmixing.n_rows, arma::fill::ones);
  for (size_t i = 0; i < kMaxIterations; ++i) {
    const arma::vec slopes = kIndependence / quarter_turn * 2 * c % deviations /
                             (1 + arma::square(c % arma::square(deviations)));
    const arma::mat pull = samples.fixed_point(unmixing);
    const arma::mat target =
        (pull.each_col() % slopes) + (1 - kIndependence) * correlations;
    // The part along the row is the step's curvature, which must be positive.
    const arma::vec along = arma::sum(target % unmixing, 1);
    arma::mat step = target - (unmixing.each_col() % along);
    step.each_col() %= steps / (arma::abs(along) + 1e-300);
    const arma::mat next = unit_rows(unmixing + step);
    if (arma::sum(next % unmixing, 1).min() > 1 - kTolerance) break;
    const arma::vec next_deviations = samples.deviations(next);
    const arma::vec gains =
        objective(next, next_deviations) - objective(unmixing, deviations);
    const arma::uvec rose = arma::find(gains > 0);
    unmixing.rows(rose) = next.rows(rose);
    deviations(rose) = next_deviations(rose);
    steps(arma::find(gains <= 0)) /= 2;
  }
  return unmixing;
}

}  // namespace

arma::mat guided_sources(Team& team, Data& data, arma::mat references,
                         size_t n_dims) {
  centre_samples(team, data, Domain::spatial);
  const arma::mat basis = principal_components(team, data, {n_dims, true}).maps;
  references.each_col() -= arma::mean(references, 1);
  const arma::vec lengths = row_lengths(references);
  arma::mat correlations = multiply(team, view(references), view(basis).t());
  correlations.each_col() /= lengths;
  arma::mat unmixing = guided_unmixing(
      Samples(team, view(basis), Contrast::logcosh), correlations);
  unmixing.each_col() %= lengths / arma::sum(unmixing % correlations, 1);
  return multiply(team, view(unmixing), view(basis));
}

}  // namespace neuroica
