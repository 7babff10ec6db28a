// PCA and ICA.

#include "ica/guided.h"
#include "ica/ica.h"
#include "ica/mixture.h"
#include "ica/motion.h"
#include "pca/pca.h"
#include "r_convert.h"

using namespace neuroica;
using Rcpp::Named;

namespace {

Scale as_scale(const std::string& name) {
  return r::as_choice<Scale>(name, {"none", "sd", "noise"});
}

IcaOptions as_ica_options(const Rcpp::List& options, size_t k) {
  const auto text = [&](const char* name) {
    return Rcpp::as<std::string>(options[name]);
  };
  const auto count = [&](const char* name) {
    return Rcpp::as<size_t>(options[name]);
  };
  return {
      k,
      r::as_choice<Domain>(text("domain"), {"spatial", "temporal"}),
      as_scale(text("scale")),
      {r::as_choice<Algorithm>(text("method"),
                               {"fastica", "deflation", "infomax"}),
       r::as_contrast(text("contrast")),
       count("restarts"),
       {count("max_iter"), Rcpp::as<double>(options["tol"])},
       r::as_random(options["seed"]),
       r::has(options, "order") ? r::as_indices(options["order"]) : Voxels{}},
      r::has(options, "sharpen")};
}

}  // namespace

// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_fit_pca(const Rcpp::List& engine, const Rcpp::List& source,
                       size_t k, bool allow_fewer, const std::string& scale) {
  Team team = r::start(engine);
  team.begin_stage("Finding principal components");
  Data data = r::as_data(source);
  AxesOptions options{k, allow_fewer, data.run_rows().size() == 1,
                      data.stored_precision()};
  options.may_be_rough = true;
  scale_voxels(team, data, as_scale(scale), options);
  Axes axes = principal_axes(team, data, options);

  const size_t found = axes.vectors.n_cols;
  Rcpp::NumericMatrix time_courses = r::new_matrix(data.n_time(), found);
  Rcpp::NumericMatrix maps = r::new_matrix(found, data.n_voxels());
  arma::mat time_courses_out = r::over(time_courses);
  arma::mat maps_out = r::over(maps);
  principal_components(team, data, axes, time_courses_out, maps_out);
  if (scale != "none") maps_out.each_row() /= data.weights().t();
  return Rcpp::List::create(
      Named("time_courses") = time_courses, Named("maps") = maps,
      Named("singular_values") = r::to_vector(axes.values),
      Named("total_squares") = data.total_squares(),
      Named("weights") = r::to_vector(data.weights()));
}

// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_fit_ica(const Rcpp::List& engine, const Rcpp::List& source,
                       const Rcpp::List& options, size_t k) {
  Team team = r::start(engine);
  Data data = r::as_data(source);
  const IcaResult fit = fit_ica(team, data, as_ica_options(options, k));
  const Rotation& best = fit.unmixing.best;
  Rcpp::List halves;
  for (const arma::mat& half : fit.unmixing.halves) {
    halves.push_back(r::to_matrix(half));
  }
  return Rcpp::List::create(
      Named("time_courses") = r::to_matrix(fit.time_courses),
      Named("maps") = r::to_matrix(fit.maps),
      Named("variance") = r::to_vector(fit.variance),
      Named("error_factors") = r::to_vector(fit.error_factors),
      Named("noise") = r::to_vector(fit.noise),
      Named("weights") = r::to_vector(data.weights()),
      Named("rotation") = r::to_matrix(best.unmixing), Named("halves") = halves,
      Named("objective") = best.objective,
      Named("iterations") = static_cast<int>(best.iterations),
      Named("converged") = best.converged);
}

// [[Rcpp::export(rng = false)]]
Rcpp::NumericMatrix cpp_guided_sources(const Rcpp::List& engine,
                                       const Rcpp::List& source,
                                       const Rcpp::NumericMatrix& references,
                                       size_t k) {
  Team team = r::start(engine);
  team.begin_stage("Unmixing");
  Data data = r::as_data(source);
  return r::to_matrix(guided_sources(team, data, r::as_mat(references), k));
}

// Named columns, with a row for each map: its number of voxels, and if that is
// `least` or more its mixture. An exact 0 is a voxel that was left out.
// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_fit_mixtures(const Rcpp::List& engine,
                            const Rcpp::NumericMatrix& maps, double probability,
                            size_t least) {
  Team team = r::start(engine);
  const View<const double> rows = r::view(maps);
  std::vector<int> n_voxels(rows.rows);
  std::vector<Mixture> fits(rows.rows);
  team.for_each(rows.rows, [&](size_t i, size_t) {
    std::vector<double> values;
    values.reserve(rows.cols);
    for (size_t col = 0; col < rows.cols; ++col) {
      if (*rows.at(i, col) != 0) values.push_back(*rows.at(i, col));
    }
    n_voxels[i] = static_cast<int>(values.size());
    if (values.size() >= least) fits[i] = fit_mixture(values, probability);
  });
  const auto column = [&](double Mixture::*field) {
    std::vector<double> values(fits.size());
    for (size_t i = 0; i < fits.size(); ++i) values[i] = fits[i].*field;
    return values;
  };
  return Rcpp::List::create(Named("n_voxels") = n_voxels,
                            Named("mean") = column(&Mixture::mean),
                            Named("sd") = column(&Mixture::sd),
                            Named("positive") = column(&Mixture::positive),
                            Named("negative") = column(&Mixture::negative),
                            Named("upper") = column(&Mixture::upper),
                            Named("lower") = column(&Mixture::lower));
}

// [[Rcpp::export(rng = false)]]
Rcpp::NumericVector cpp_robust_correlations(
    const Rcpp::List& engine, const Rcpp::NumericMatrix& courses,
    const Rcpp::NumericMatrix& regressors) {
  Team team = r::start(engine);
  return r::to_vector(
      robust_correlations(team, r::as_mat(courses), r::as_mat(regressors)));
}
