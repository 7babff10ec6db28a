#include "ica/ica.h"

#include "data/passes.h"
#include "linalg/multiply.h"

namespace neuroica {
namespace {

// Spatial ICA's samples are the voxels, so each volume loses its mean. Returns
// the means. A lone voxel is its own component, and would vanish.
arma::vec centre_samples(Team& team, Data& data, Domain domain) {
  arma::vec means(data.n_time());
  if (domain == Domain::temporal || data.n_voxels() == 1) return means;
  const double weight = 1 / static_cast<double>(data.n_voxels());
  // The mean may dwarf what it leaves, so this pass is in double.
  combine_voxels(team, data, Precision::float64,
                 {&weight, 1, data.n_voxels(), 0, 0}, writable(means));
  data.centre_volumes(means);
  return means;
}

// Each row's third central moment.
arma::vec third_moments(View<const double> rows) {
  arma::vec means(rows.rows);
  arma::vec cubes(rows.rows);
  for (size_t col = 0; col < rows.cols; ++col) {
    for (size_t i = 0; i < rows.rows; ++i) means[i] += *rows.at(i, col);
  }
  means /= static_cast<double>(rows.cols);
  for (size_t col = 0; col < rows.cols; ++col) {
    for (size_t i = 0; i < rows.rows; ++i) {
      const double deviation = *rows.at(i, col) - means[i];
      cubes[i] += deviation * deviation * deviation;
    }
  }
  return cubes;
}

// The data on the time axes U that the PCA found.
struct Reduced {
  arma::mat axes;         // U: time x k, orthonormal
  arma::mat coordinates;  // U' X, without the weights or the volumes' centring
};

Reduced reduce(Team& team, const Data& data, Components pca,
               const arma::vec& volume_means) {
  Reduced reduced{std::move(pca.time_courses), std::move(pca.maps)};
  reduced.axes.each_row() /= pca.values.t();
  reduced.coordinates.each_col() %= pca.values;
  // With the means back, a map is near 0 wherever its source is absent.
  reduced.coordinates.each_col() +=
      multiply(team, view(reduced.axes).t(), view(volume_means));
  reduced.coordinates.each_row() /= data.weights().t();
  return reduced;
}

// Time courses are U mixing' and maps are unmixing U' X, where unmixing is the
// inverse of mixing'. One row of each belongs to a component.
struct Transform {
  arma::mat mixing;
  arma::mat unmixing;
};

Transform transform(const arma::mat& rotation, const arma::vec& values,
                    Domain domain, size_t n_time) {
  Transform result{rotation, rotation};
  if (domain == Domain::spatial) {
    result.mixing.each_row() %= values.t();
    result.unmixing.each_row() /= values.t();
  }
  const arma::vec deviations =
      arma::sqrt(arma::sum(arma::square(result.mixing), 1) /
                 static_cast<double>(n_time - 1));
  result.mixing.each_col() /= deviations;
  result.unmixing.each_col() %= deviations;
  return result;
}

// The rotation's rows by falling variance, each turned to positive skew.
// Overlapping components' variances do not add up, so `variance` is only in
// proportion to their shares.
void put_in_order(Team& team, const Reduced& reduced, const Transform& found,
                  Domain domain, IcaResult& result) {
  const arma::mat maps =
      multiply(team, view(found.unmixing), view(reduced.coordinates));
  const arma::mat time_courses =
      multiply(team, view(reduced.axes), view(found.mixing).t());
  arma::vec signs = third_moments(
      domain == Domain::spatial ? view(maps) : view(time_courses).t());
  signs.transform([](double skew) { return skew < 0 ? -1.0 : 1.0; });
  const arma::vec squares = arma::sum(arma::square(maps), 1);
  const arma::uvec order = arma::stable_sort_index(squares, "descend");
  signs = signs(order).eval();

  result.maps = maps.rows(order);
  result.maps.each_col() %= signs;
  result.time_courses = time_courses.cols(order);
  result.time_courses.each_row() %= signs.t();
  result.variance = squares(order) / arma::accu(squares);
  result.error_factors =
      arma::sqrt(arma::sum(arma::square(found.unmixing.rows(order)), 1));
  arma::mat& rotation = result.unmixing.best.unmixing;
  rotation = rotation.rows(order).eval();
}

}  // namespace

IcaResult fit_ica(Team& team, Data& data, const IcaOptions& options) {
  team.begin_stage("Reducing the data");
  const AxesOptions leading{options.k};
  if (options.k >= 1 && options.k <= data.max_rank()) {
    scale_voxels(team, data, options.scale, leading);
  }
  const arma::vec volume_means = centre_samples(team, data, options.domain);
  Components pca = principal_components(team, data, leading);
  const arma::vec values = pca.values;

  IcaResult result;
  if (options.domain == Domain::spatial) {
    result.unmixing = unmix(team, view(pca.maps), options.search);
  }
  const Reduced reduced = reduce(team, data, std::move(pca), volume_means);
  if (options.domain == Domain::temporal) {
    result.unmixing = unmix(team, view(reduced.axes).t(), options.search);
  }
  put_in_order(team, reduced,
               transform(result.unmixing.best.unmixing, values, options.domain,
                         data.n_time()),
               options.domain, result);

  result.variance *= std::min(1.0, arma::accu(arma::square(reduced.coordinates)) /
                     arma::accu(data.sum_squares()));
  if (data.time_freedom() > options.k) {
    const auto freedom = static_cast<double>(data.time_freedom() - options.k);
    result.noise = arma::sqrt(residual_squares(data, reduced.coordinates) / freedom);
  }
  return result;
}

}  // namespace neuroica
