// Random numbers for simulate_study(), which leave R's generator alone.

#include "r_convert.h"
#include "simulate/simulate.h"

using namespace neuroica;

// [[Rcpp::export(rng = false)]]
Rcpp::NumericMatrix cpp_normal_matrix(size_t rows, size_t cols, int seed,
                                      size_t stream) {
  return r::to_matrix(
      normal_matrix(rows, cols, r::as_random(seed).fork(stream)));
}

// [[Rcpp::export(rng = false)]]
Rcpp::NumericMatrix cpp_simulate_run(const Rcpp::List& engine,
                                     const Rcpp::NumericMatrix& time_courses,
                                     const Rcpp::NumericMatrix& maps,
                                     double baseline, double noise, int seed,
                                     size_t stream) {
  Team team = r::start(engine);
  team.begin_stage("Simulating");
  Rcpp::NumericMatrix run = r::new_matrix(time_courses.nrow(), maps.ncol());
  arma::mat out = r::over(run);
  simulate_run(team, r::view(time_courses), r::view(maps), baseline, noise,
               r::as_random(seed).fork(stream), out);
  return run;
}
