#include "pca/whitening.h"

#include "data/passes.h"
#include "linalg/eigen.h"
#include "linalg/multiply.h"
#include "pca/autocovariance.h"
#include "pca/noise_edge.h"

namespace neuroica {
namespace {

constexpr size_t kMostRounds = 5;
// A fit that components have distorted need not be positive definite. No
// direction's variance counts as less than this share of the mean.
constexpr double kLeastVariance = 0.01;

// The time courses that a run can still hold, and those that it cannot. Both
// have orthonormal columns.
struct Span {
  arma::vec values;  // the eigenvalues of `inside`
  arma::mat inside;
  arma::mat outside;
};

Span span_of(Team& team, const arma::mat& matrix, size_t freedom) {
  const SymmetricEigen eigen(team, matrix);
  const arma::vec values = resolved(eigen.values(), freedom);
  const arma::mat vectors = eigen.vectors(team, matrix.n_rows);
  return {values, vectors.head_cols(values.n_elem),
          vectors.tail_cols(vectors.n_cols - values.n_elem)};
}

arma::mat residual_projector(Team& team, const arma::mat& nuisance) {
  const arma::mat basis = orthonormal_basis(team, nuisance);
  return arma::eye(basis.n_rows, basis.n_rows) -
         multiply(team, view(basis), view(basis).t());
}

// The noise can be fitted only without the components, and those can be counted
// only in whitened noise. So the two take turns until the count settles.
arma::mat whiten(Team& team, const arma::mat& gram, const Span& span,
                 const std::vector<int>& volumes) {
  arma::mat signal = span.inside.head_cols(count_above_edge(span.values).k);
  for (size_t round = 1;; ++round) {
    const arma::mat covariance = fit_autocovariance(
        team, gram, arma::join_rows(span.outside, signal), volumes);
    const SymmetricEigen noise(
        team, sandwich(team, view(span.inside).t(), view(covariance)));
    const arma::vec sizes = arma::abs(noise.values());
    const double least = kLeastVariance * arma::mean(sizes);
    const arma::vec deviations =
        arma::sqrt(arma::clamp(noise.values(), least, arma::datum::inf));
    const arma::mat axes = multiply(
        team, view(span.inside), view(noise.vectors(team, deviations.n_elem)));
    arma::mat rows = (axes.each_row() / deviations.t()).t();
    if (round == kMostRounds) return rows;

    const SymmetricEigen white(team, sandwich(team, view(rows), view(gram)));
    const size_t k = count_above_edge(resolved(white.values())).k;
    if (k == signal.n_cols) return rows;
    // The components' time courses, with the whitening undone.
    const arma::mat coloured = white.vectors(team, k).each_col() % deviations;
    signal =
        orthonormal_basis(team, multiply(team, view(axes), view(coloured)));
  }
}

}  // namespace

arma::mat whitening_rows(Team& team, const Data& data, size_t run,
                         const TimeAxisSource& time_axes) {
  Data own = data.only_run(run);
  own.treat_as_wide();
  const arma::mat products = arma::symmatl(gram(team, own, Precision::float32));
  // With enough voxels the data show what was removed from them, even by other
  // software. With few, a direction may be empty only for lack of voxels.
  const bool has_few_voxels = own.n_voxels() < 2 * own.n_time();
  const TimeAxis axis = time_axes(run, has_few_voxels);
  const Span span = span_of(
      team, has_few_voxels ? residual_projector(team, axis.nuisance) : products,
      own.centred_freedom());
  // Too short a spectrum has no edge to find, and is only scaled.
  if (span.values.n_elem < kLeastSpectrum)
    return span.inside.t() / std::sqrt(arma::mean(products.diag()));
  return whiten(team, products, span, axis.volumes);
}

}  // namespace neuroica
