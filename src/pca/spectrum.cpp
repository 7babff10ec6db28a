#include "pca/spectrum.h"

#include "data/passes.h"
#include "linalg/eigen.h"
#include "linalg/multiply.h"
#include "pca/noise_edge.h"

namespace neuroica {
namespace {

// These two bound the cost, which grows with the cube of a Gram matrix's side.
// The directions in time that a group's runs share between them.
constexpr size_t kMostDirections = 1000;
// The longest run that is whitened. A longer one has its volumes thinned.
constexpr size_t kMostWhitened = 1500;

constexpr size_t kMostReweightings = 3;
// Keeps a voxel that the components explain almost wholly from dominating.
constexpr double kLeastNoiseShare = 1e-3;

// For each run, the combinations of its volumes that are analysed, as rows.
// With none, the Gram matrix is that of the data's shorter side.
using Directions = std::vector<arma::mat>;

// Long series of few voxels have a small Gram matrix over their voxels.
bool is_over_voxels(const Data& data) {
  const std::vector<Range> runs = data.run_rows();
  return data.n_voxels() <= kMostWhitened &&
         std::any_of(runs.begin(), runs.end(),
                     [](Range rows) { return rows.size() > kMostWhitened; });
}

size_t directions_per_run(const Data& data) {
  if (data.centred_freedom() <= kMostDirections) return data.n_time();
  const size_t n_runs = data.run_rows().size();
  return n_runs == 1 ? kMostWhitened : ceil_div(kMostDirections, n_runs);
}

// Rows that pick up to `most` of n volumes, evenly spaced.
arma::mat spaced_volumes(size_t n, size_t most) {
  arma::mat rows(std::min(n, most), n);
  const double step = static_cast<double>(n - 1) /
                      static_cast<double>(std::max<size_t>(rows.n_rows - 1, 1));
  for (size_t i = 0; i < rows.n_rows; ++i) {
    const double number = std::nearbyint(1 + static_cast<double>(i) * step);
    rows.at(i, static_cast<size_t>(number) - 1) = 1;
  }
  return rows;
}

// Orthonormal combinations of white rows are white too.
arma::mat random_combinations(Team& team, arma::mat rows, size_t most,
                              Random random) {
  if (rows.n_rows <= most) return rows;
  // The rows are eigenvectors, whose signs depend on rounding. Turning each
  // towards one random series makes a seed give the same combinations on any
  // processor.
  const arma::mat series = normal_matrix(rows.n_cols, 1, random.fork(0));
  const arma::vec sides = multiply(team, view(rows), view(series));
  rows.rows(arma::find(sides < 0)) *= -1;
  const arma::mat mixing =
      orthonormal_basis(team, normal_matrix(rows.n_rows, most, random));
  return multiply(team, view(mixing).t(), view(rows));
}

Directions whitened_directions(Team& team, const Data& data,
                               const TimeAxisSource& time_axes, Random random) {
  if (is_over_voxels(data)) return {};
  const size_t most = directions_per_run(data);
  Directions directions;
  for (const Range rows : data.run_rows()) {
    const size_t run = directions.size();
    directions.push_back(
        rows.size() > kMostWhitened
            ? spaced_volumes(rows.size(), most)
            : random_combinations(team,
                                  whitening_rows(team, data, run, time_axes),
                                  most, random.fork(run + 1)));
  }
  return directions;
}

arma::mat gram_along(Team& team, Data data, const Directions& directions) {
  if (!directions.empty()) data.treat_as_wide();
  // For one run it is less work to transform the Gram matrix than the data.
  if (directions.size() == 1 && data.n_time() <= 2 * kMostWhitened) {
    const arma::mat whole = arma::symmatl(gram(team, data, Precision::float32));
    return sandwich(team, view(directions[0]), view(whole));
  }
  return gram(team, data, Precision::float32, directions);
}

arma::vec shares_of(const SymmetricEigen& eigen, const Data& data) {
  const arma::vec values = resolved(
      eigen.values(), std::min(data.centred_freedom(), data.n_voxels()));
  return values / arma::accu(values);
}

// Combinations of the directions, given as columns, as rows over all volumes.
arma::mat over_volumes(Team& team, const arma::mat& vectors,
                       const Directions& directions, size_t n_time) {
  arma::mat result(vectors.n_cols, n_time, arma::fill::none);
  Range own{0, 0};
  size_t first = 0;
  for (const arma::mat& rows : directions) {
    own = {own.end, own.end + rows.n_rows};
    result.cols(first, first + rows.n_cols - 1) =
        multiply(team, view(vectors).row_range(own).t(), view(rows));
    first += rows.n_cols;
  }
  return result;
}

// The part of each voxel's unweighted sum of squares that the first k
// components explain. `eigen` is that of the Gram matrix under the `weights`.
arma::vec explained_squares(Team& team, const Data& data,
                            const Directions& directions,
                            const arma::vec& weights,
                            const SymmetricEigen& eigen, size_t k) {
  const arma::mat vectors = eigen.vectors(team, k);
  if (directions.empty()) {
    const arma::mat squares = arma::square(vectors);
    return multiply(team, view(squares),
                    view(eigen.values()).row_range({0, k})) /
           arma::square(weights);
  }
  // The vectors are whitened and may cover only some directions. So their maps
  // are taken back to whole time courses, on which each voxel is regressed.
  const Precision precision = data.stored_precision();
  arma::mat maps(k, data.n_voxels(), arma::fill::none);
  combine_volumes(team, data, precision,
                  view(over_volumes(team, vectors, directions, data.n_time())),
                  writable(maps));
  maps.each_row() %= arma::square(weights).t();
  arma::mat courses(data.n_time(), k, arma::fill::none);
  combine_voxels(team, data, precision, view(maps), writable(courses));
  combine_volumes(team, data, precision,
                  view(orthonormal_basis(team, courses)).t(), writable(maps));
  return arma::sum(arma::square(maps)).t();
}

}  // namespace

arma::vec plain_spectrum(Team& team, const Data& data) {
  const std::vector<Range> runs = data.run_rows();
  const size_t most = directions_per_run(data);
  Data seen = data;
  Directions directions;
  if (!is_over_voxels(data)) {
    seen.treat_as_wide();
    if (std::any_of(runs.begin(), runs.end(),
                    [&](Range rows) { return rows.size() > most; })) {
      for (const Range rows : runs)
        directions.push_back(spaced_volumes(rows.size(), most));
    }
  }
  return shares_of(
      SymmetricEigen(team, gram_along(team, std::move(seen), directions)),
      data);
}

// A noisy voxel would pass for a component, so voxels are first scaled by their
// whole variance. That also shrinks the voxels of true components. So they are
// then scaled by what the components leave, for as long as that reveals more.
arma::vec whitened_spectrum(Team& team, const Data& data,
                            const TimeAxisSource& time_axes, Random random) {
  const arma::vec& squares = data.sum_squares();
  Data weighted = data;
  weighted.set_weights(1 / arma::sqrt(squares));
  const Directions directions =
      whitened_directions(team, weighted, time_axes, random);
  for (size_t round = 0, k = 0;; ++round) {
    const SymmetricEigen eigen(team, gram_along(team, weighted, directions));
    arma::vec spectrum = shares_of(eigen, data);
    const size_t found = count_above_edge(spectrum).k;
    if (found <= k || round == kMostReweightings) return spectrum;
    k = found;
    const arma::vec noise =
        squares -
        explained_squares(team, data, directions, weighted.weights(), eigen, k);
    weighted.set_weights(
        1 / arma::sqrt(arma::max(noise, kLeastNoiseShare * squares)));
  }
}

}  // namespace neuroica
