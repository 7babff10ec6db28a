// Counting components.

#include "pca/autocovariance.h"
#include "pca/noise_edge.h"
#include "pca/shuffle_null.h"
#include "pca/spectrum.h"
#include "r_convert.h"

using namespace neuroica;
using Rcpp::Named;

// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_shuffle_null(const Rcpp::List& engine, const Rcpp::List& source,
                            size_t n_perm, int seed) {
  Team team = r::start(engine);
  const NullSpectra spectra =
      shuffle_null(team, r::as_data(source), n_perm, r::as_random(seed));
  return Rcpp::List::create(Named("observed") = r::to_vector(spectra.observed),
                            Named("shuffled") = r::to_matrix(spectra.shuffled));
}

// [[Rcpp::export(rng = false)]]
Rcpp::NumericVector cpp_plain_spectrum(const Rcpp::List& engine,
                                       const Rcpp::List& source) {
  Team team = r::start(engine);
  team.begin_stage("Counting components");
  return r::to_vector(plain_spectrum(team, r::as_data(source)));
}

// `time_axis(run, with_nuisance)` gives what run_time_axis() does in
// R/pca-choose-k.R. The count `k` holds only for a spectrum of the
// `least_length` or more. `null` is NA at the ranks that were not tested.
// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_count_above_edge(const Rcpp::List& engine,
                                const Rcpp::List& source,
                                const Rcpp::Function& time_axis, int seed) {
  Team team = r::start(engine);
  team.begin_stage("Counting components");
  const auto time_axes = [&](size_t run, bool with_nuisance) {
    const Rcpp::List axis = time_axis(static_cast<int>(run + 1), with_nuisance);
    return TimeAxis{Rcpp::as<std::vector<int>>(axis["volumes"]),
                    with_nuisance ? r::as_mat(axis["nuisance"]) : arma::mat()};
  };
  const arma::vec spectrum = whitened_spectrum(team, r::as_data(source),
                                               time_axes, r::as_random(seed));
  const EdgeCount count = count_above_edge(spectrum);
  std::vector<double> null(count.limits.begin(), count.limits.end());
  null.resize(spectrum.n_elem, NA_REAL);
  return Rcpp::List::create(
      Named("k") = static_cast<int>(count.k),
      Named("spectrum") = r::to_vector(spectrum), Named("null") = null,
      Named("least_length") = static_cast<int>(kLeastSpectrum));
}

// For tests.
// [[Rcpp::export(rng = false)]]
Rcpp::NumericMatrix cpp_autocovariance(const Rcpp::List& engine,
                                       const Rcpp::NumericMatrix& gram,
                                       const Rcpp::NumericMatrix& removed,
                                       const std::vector<int>& volumes) {
  Team team = r::start(engine);
  return r::to_matrix(
      fit_autocovariance(team, r::as_mat(gram), r::as_mat(removed), volumes));
}
