// Region means, connectivity and its states. The lists come from
// R/connectivity.R and R/dynamics.R.

#include "connect/region_means.h"
#include "connect/states.h"
#include "connect/stationarity.h"
#include "connect/tangent.h"
#include "r_convert.h"

using namespace neuroica;
using Rcpp::as;
using Rcpp::Named;

namespace {

std::vector<Subject> as_subjects(const Rcpp::List& subjects) {
  std::vector<Subject> result;
  for (const Rcpp::List given : subjects) {
    Subject& subject = result.emplace_back();
    for (SEXP run : as<Rcpp::List>(given["runs"]))
      subject.runs.push_back(r::view_of(run));
    subject.weights = as<std::vector<double>>(given["weights"]);
  }
  return result;
}

std::vector<WindowedRun> as_windowed_runs(const Rcpp::List& runs) {
  std::vector<WindowedRun> result;
  for (const Rcpp::List run : runs) {
    result.push_back({r::view_of(run["series"]),
                      as<std::vector<int>>(run["volumes"]),
                      as<std::vector<double>>(run["taper"]),
                      as<std::vector<int>>(run["starts"])});
  }
  return result;
}

}  // namespace

// `regions` has each voxel of the grid's region, from 1, or 0.
// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_region_means(const Rcpp::List& engine,
                            const Rcpp::List& pointers,
                            const Rcpp::IntegerVector& regions,
                            size_t n_regions) {
  std::vector<const Run*> runs;
  for (SEXP pointer : pointers) runs.push_back(&r::as_run(pointer));
  const std::vector<int> indices = r::as_indices(regions);
  std::vector<RegionMeans> found(runs.size());
  Team team = r::start(engine);
  team.for_each(runs.size(), [&](size_t i, size_t) {
    found[i] = region_means(team, *runs[i], indices, n_regions);
  });
  Rcpp::List results;
  for (const RegionMeans& run : found) {
    results.push_back(
        Rcpp::List::create(Named("means") = r::to_matrix(run.means),
                           Named("sizes") = r::to_vector(run.sizes)));
  }
  return results;
}

// Fisher z, which with a `ridge` that is not NA is of partial correlations.
// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_correlate_subjects(const Rcpp::List& engine,
                                  const Rcpp::List& subjects,
                                  const Rcpp::IntegerVector& regions,
                                  double ridge) {
  Team team = r::start(engine);
  Rcpp::NumericMatrix z =
      r::new_matrix(subjects.size(), count_edges(regions.size()));
  arma::mat out = r::over(z);
  const arma::vec mean_r = correlate_subjects(
      team, as_subjects(subjects), r::as_indices(regions),
      std::isnan(ridge) ? std::nullopt : std::optional(ridge), out);
  return Rcpp::List::create(Named("z") = z,
                            Named("mean_r") = r::to_vector(mean_r));
}

// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_tangent_space(const Rcpp::List& engine,
                             const Rcpp::List& subjects,
                             const Rcpp::IntegerVector& regions) {
  Team team = r::start(engine);
  Rcpp::NumericMatrix z =
      r::new_matrix(subjects.size(), count_edges(regions.size()));
  arma::mat out = r::over(z);
  const Tangent tangent = embed_in_tangent_space(team, as_subjects(subjects),
                                                 r::as_indices(regions), out);
  return Rcpp::List::create(Named("z") = z,
                            Named("mean_r") = r::to_vector(tangent.reference),
                            Named("converged") = tangent.converged);
}

// [[Rcpp::export(rng = false)]]
double cpp_shrinkage(const Rcpp::List& engine, const Rcpp::NumericMatrix& run,
                     const Rcpp::IntegerVector& regions) {
  const Team team = r::start(engine);
  Correlator correlator;
  correlator.correlate({r::view(run)}, r::as_indices(regions));
  return correlator.shrinkage();
}

// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_find_states(const Rcpp::List& engine, const Rcpp::List& runs,
                           const Rcpp::IntegerVector& regions,
                           const std::vector<size_t>& counts, double most_bytes,
                           int seed) {
  Team team = r::start(engine);
  const States states = find_states(
      team, as_windowed_runs(runs),
      {r::as_indices(regions), counts, most_bytes, r::as_random(seed)});
  return Rcpp::List::create(Named("silhouettes") = states.silhouettes,
                            Named("distances") = states.distances,
                            Named("sequences") = states.sequences,
                            Named("means") = r::to_matrix(states.means));
}

// Each run also has its `nuisance`, and a `number` for its random stream.
// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_window_variances(const Rcpp::List& engine,
                                const Rcpp::List& runs,
                                const Rcpp::IntegerVector& regions,
                                size_t n_surrogates, int seed) {
  const std::vector<WindowedRun> windowed = as_windowed_runs(runs);
  const std::vector<int> indices = r::as_indices(regions);
  std::vector<View<const double>> nuisances;
  std::vector<Random> streams;
  for (const Rcpp::List run : runs) {
    nuisances.push_back(r::view_of(run["nuisance"]));
    streams.push_back(
        r::as_random(seed).fork(0).fork(as<size_t>(run["number"])));
  }
  std::vector<arma::mat> found(windowed.size());
  Team team = r::start(engine);
  team.for_each(windowed.size(), [&](size_t i, size_t) {
    found[i] = window_variances(team, windowed[i], indices, nuisances[i],
                                n_surrogates, streams[i]);
  });
  Rcpp::List results;
  for (const arma::mat& run : found) results.push_back(r::to_matrix(run));
  return results;
}

// The share of `n_draws` sums, each of one random value from every column, that
// reach the sum of the first row, which counts as one of them.
// [[Rcpp::export(rng = false)]]
double cpp_share_reaching(const Rcpp::NumericMatrix& values, int n_draws,
                          int seed) {
  const View<const double> x = r::view(values);
  Random random = r::as_random(seed);
  int count = 1;
  for (int draw = 1; draw < n_draws; ++draw) {
    double excess = 0;
    for (size_t col = 0; col < x.cols; ++col)
      excess += *x.at(random.bits() % x.rows, col) - *x.at(0, col);
    count += static_cast<int>(excess >= 0);
  }
  return static_cast<double>(count) / n_draws;
}
