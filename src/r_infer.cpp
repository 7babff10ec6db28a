// Permutation tests. The lists come from R/test-model.R and R/test-shuffles.R.

#include "infer/connectome.h"
#include "infer/graph.h"
#include "infer/lattice.h"
#include "infer/permutation_test.h"
#include "r_convert.h"

using namespace neuroica;
using r::has;
using Rcpp::as;
using Rcpp::Named;

namespace {

Model as_model(const Rcpp::List& model) {
  Model result{r::as_mat(model["basis"]),
               as<size_t>(model["n_tested"]),
               as<bool>(model["ends_constant"]),
               as<double>(model["freedom"]),
               {},
               {},
               {}};
  if (has(model, "score_weights")) {
    result.unit_ends = as<std::vector<size_t>>(model["unit_ends"]);
    result.score_weights = r::as_mat(model["score_weights"]);
  }
  if (has(model, "centred_among"))
    result.centred_among = as<std::vector<int>>(model["centred_among"]);
  return result;
}

Shuffler as_shuffler(const Rcpp::List& scheme) {
  return Shuffler(
      {r::as_choice<Move>(scheme["move"], {"permute", "flip", "mirror"}),
       r::as_indices(scheme["groups"]), r::as_indices(scheme["kinds"]),
       as<bool>(scheme["exhaustive"]),
       r::as_random(scheme["seed"]).fork(as<size_t>(scheme["stream"]))});
}

bool is_nonnegative(double x) { return std::isfinite(x) && x >= 0; }

Exponents as_exponents(const Rcpp::List& geometry) {
  Exponents exponents;
  if (has(geometry, "E")) exponents.extent = geometry["E"];
  if (has(geometry, "H")) exponents.height = geometry["H"];
  if (!is_nonnegative(exponents.extent) || !is_nonnegative(exponents.height))
    Rcpp::stop("`E` and `H` must be finite and not negative.");
  return exponents;
}

std::vector<std::array<Element, 2>> as_pairs(const Rcpp::IntegerMatrix& edges,
                                             size_t n_elements) {
  if (edges.ncol() != 2) Rcpp::stop("`edges` must have two columns.");
  std::vector<std::array<Element, 2>> pairs(edges.nrow());
  const int* next = edges.begin();
  for (size_t side = 0; side < 2; ++side) {
    for (std::array<Element, 2>& pair : pairs) {
      const int number = *next++;
      if (number < 1 || static_cast<size_t>(number) > n_elements)
        Rcpp::stop("`edges` must hold numbers from 1 to %d.", n_elements);
      pair[side] = number - 1;
    }
  }
  return pairs;
}

// A graph has `edges` and `extents`, a connectome the `ends` of its connections
// among `n_nodes`, and a lattice `dim`, `voxels` and `neighbours`. Each may
// have TFCE's exponents `E` and `H`.
std::unique_ptr<Geometry> as_geometry(const Rcpp::List& geometry,
                                      size_t n_elements) {
  if (has(geometry, "ends")) {
    const auto n_nodes = as<size_t>(geometry["n_nodes"]);
    return make_connectome(as_pairs(geometry["ends"], n_nodes), n_nodes,
                           as_exponents(geometry));
  }
  if (!has(geometry, "edges")) {
    const Rcpp::IntegerVector dim = geometry["dim"];
    return make_lattice(
        {dim[0], dim[1], dim[2]}, r::as_indices(geometry["voxels"]),
        as<int>(geometry["neighbours"]), as_exponents(geometry));
  }
  auto extents = has(geometry, "extents")
                     ? as<std::vector<double>>(geometry["extents"])
                     : std::vector<double>(n_elements, 1);
  if (extents.size() != n_elements ||
      !std::all_of(extents.begin(), extents.end(), is_nonnegative))
    Rcpp::stop("`extents` must be %d finite numbers, none negative.",
               n_elements);
  return make_graph(as_pairs(geometry["edges"], n_elements), std::move(extents),
                    as_exponents(geometry));
}

Enhancement as_enhancement(const Rcpp::List& options, size_t n_elements) {
  Enhancement result{
      r::as_choice<Method>(options["method"], {"tfce", "voxel", "cluster"}),
      as<bool>(options["both_tails"]),
      n_elements,
      {},
      as<double>(options["threshold"])};
  if (result.method != Method::voxel)
    result.geometry = as_geometry(options, n_elements);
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
  PermutationTest test(team, r::view(responses), model, scale, enhancement,
                       has(options, "pools_voxels"));
  Rcpp::List results;
  for (const Rcpp::List null : nulls) {
    arma::mat maxima = r::as_mat(null["maxima"]);
    const Tally tally =
        test.run({as_shuffler(null), as<std::vector<size_t>>(null["numbers"]),
                  writable(maxima)});
    results.push_back(Rcpp::List::create(
        Named("maxima") = r::to_matrix(maxima), Named("counts") = tally.counts,
        Named("histogram") = tally.histogram.counts()));
  }
  const Observed& observed = test.observed();
  return Rcpp::List::create(
      Named("statistics") = observed.statistics,
      Named("errors") = observed.errors, Named("testable") = observed.testable,
      Named("scores") = observed.scores, Named("bins") = observed.bins,
      Named("nulls") = results);
}

// [[Rcpp::export(rng = false)]]
std::vector<int> cpp_label_clusters(const Rcpp::List& geometry,
                                    const std::vector<int>& signs) {
  return label_clusters(*as_geometry(geometry, signs.size()), signs);
}
