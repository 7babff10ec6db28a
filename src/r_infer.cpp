// Permutation tests. The lists come from R/test-model.R and R/test-shuffles.R.

#include "infer/clusters.h"
#include "infer/permutation_test.h"
#include "infer/symmetry.h"
#include "r_convert.h"

using namespace neuroica;
using Rcpp::as;
using Rcpp::Named;

namespace {

Model as_model(const Rcpp::List& model) {
  Model result{r::as_mat(model["basis"]),
               as<size_t>(model["n_tested"]),
               as<bool>(model["ends_constant"]),
               as<double>(model["freedom"]),
               {},
               {}};
  if (model.containsElementNamed("score_weights")) {
    result.unit_ends = as<std::vector<size_t>>(model["unit_ends"]);
    result.score_weights = r::as_mat(model["score_weights"]);
  }
  return result;
}

Shuffler as_shuffler(const Rcpp::List& scheme) {
  return Shuffler(
      {r::as_choice<Move>(scheme["move"], {"permute", "flip", "resample"}),
       r::as_indices(scheme["groups"]), r::as_indices(scheme["kinds"]),
       as<bool>(scheme["exhaustive"]),
       r::as_random(scheme["seed"]).fork(as<size_t>(scheme["stream"]))});
}

Lattice as_lattice(const Rcpp::List& geometry) {
  const Rcpp::IntegerVector dim = geometry["dim"];
  return {{dim[0], dim[1], dim[2]},
          r::as_indices(geometry["voxels"]),
          as<int>(geometry["neighbours"])};
}

Enhancement as_enhancement(const Rcpp::List& options, size_t n_voxels) {
  Enhancement result{
      r::as_choice<Method>(options["method"], {"tfce", "voxel", "cluster"}),
      as<bool>(options["both_tails"]),
      n_voxels,
      {},
      as<double>(options["threshold"])};
  if (result.method != Method::voxel) result.lattice = as_lattice(options);
  return result;
}

}  // namespace

// Each null is a shuffle scheme, with the `numbers` of the shuffles to make and
// the family's `maxima` in them so far.
// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_test_map(const Rcpp::List& engine,
                        const Rcpp::NumericMatrix& responses,
                        const Rcpp::List& contrast, const Rcpp::List& options,
                        const Rcpp::List& nulls) {
  Team team = r::start(engine);
  const Model model = as_model(contrast);
  const CommonScale scale{as<std::vector<float>>(contrast["knots"]),
                          as<float>(contrast["knot_step"])};
  const Enhancement enhancement = as_enhancement(options, responses.ncol());
  PermutationTest test(team, r::view(responses), model, scale, enhancement);
  Rcpp::List results;
  for (const Rcpp::List null : nulls) {
    auto maxima = as<std::vector<double>>(null["maxima"]);
    const std::vector<std::int32_t> counts =
        test.run(as_shuffler(null), as<std::vector<size_t>>(null["numbers"]),
                 maxima.data());
    results.push_back(
        Rcpp::List::create(Named("maxima") = maxima, Named("counts") = counts));
  }
  const Observed& observed = test.observed();
  return Rcpp::List::create(Named("statistics") = observed.statistics,
                            Named("testable") = observed.testable,
                            Named("scores") = observed.scores,
                            Named("nulls") = results);
}

// [[Rcpp::export(rng = false)]]
Rcpp::NumericMatrix cpp_flipped_skewness(const Rcpp::List& engine,
                                         const Rcpp::NumericMatrix& responses,
                                         const Rcpp::List& contrast,
                                         const Rcpp::List& flips,
                                         size_t n_flips) {
  Team team = r::start(engine);
  return r::to_matrix(flipped_skewness(team, r::view(responses),
                                       as_model(contrast), as_shuffler(flips),
                                       n_flips));
}

// [[Rcpp::export(rng = false)]]
std::vector<int> cpp_label_clusters(const Rcpp::List& geometry,
                                    const std::vector<int>& signs) {
  return label_clusters(as_lattice(geometry), signs);
}
