#include "ica/ica.h"

#include "base/quantile.h"
#include "data/passes.h"
#include "ica/sharpen.h"
#include "linalg/multiply.h"

namespace neuroica {
namespace {

// 1 or -1 for each row, whichever makes its skew positive once each column is
// divided by its `spread`.
arma::vec skew_signs(View<const double> rows, const arma::vec& spreads) {
  arma::vec means(rows.rows);
  arma::vec cubes(rows.rows);
  for (size_t col = 0; col < rows.cols; ++col) {
    const double scale = 1 / spreads[col];
    for (size_t i = 0; i < rows.rows; ++i) means[i] += *rows.at(i, col) * scale;
  }
  means /= static_cast<double>(rows.cols);
  for (size_t col = 0; col < rows.cols; ++col) {
    const double scale = 1 / spreads[col];
    for (size_t i = 0; i < rows.rows; ++i) {
      const double deviation = *rows.at(i, col) * scale - means[i];
      cubes[i] += deviation * deviation * deviation;
    }
  }
  return cubes.transform([](double cube) { return cube < 0 ? -1.0 : 1.0; });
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
  // With the means back, a map is near 0 wherever its source is absent.
  const arma::vec offsets =
      multiply(team, view(reduced.axes).t(), view(volume_means));
  team.for_blocks(data.n_voxels(), 4096, [&](Range voxels, size_t) {
    for (size_t voxel = voxels.begin; voxel < voxels.end; ++voxel) {
      double* column = reduced.coordinates.colptr(voxel);
      const double scale = 1 / data.weights()[voxel];
      for (size_t i = 0; i < offsets.n_elem; ++i) {
        column[i] = (column[i] * pca.values[i] + offsets[i]) * scale;
      }
    }
  });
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
  Transform result{rotation, arma::inv(rotation).t()};
  if (domain == Domain::spatial) {
    std::swap(result.mixing, result.unmixing);
    result.mixing.each_row() %= values.t();
    result.unmixing.each_row() /= values.t();
  }
  const arma::vec deviations =
      row_lengths(result.mixing) / std::sqrt(static_cast<double>(n_time - 1));
  result.mixing.each_col() /= deviations;
  result.unmixing.each_col() %= deviations;
  return result;
}

// Fills in the components, by falling variance.
void assemble(Team& team, const Data& data, const Reduced& reduced,
              Transform found, IcaResult& result) {
  const arma::mat scatter =
      multiply(team, view(reduced.coordinates), view(reduced.coordinates).t());
  const arma::vec squares = arma::sum(
      multiply(team, view(found.unmixing), view(scatter)) % found.unmixing, 1);
  const arma::uvec order = arma::stable_sort_index(squares, "descend");
  for (arma::mat* rows :
       {&found.mixing, &found.unmixing, &result.unmixing.best.unmixing}) {
    *rows = rows->rows(order).eval();
  }
  // Overlapping components' variances do not add up, so their shares are scaled
  // to what they explain together.
  const double explained =
      std::min(1.0, arma::trace(scatter) / arma::accu(data.sum_squares()));
  result.variance = squares(order) * (explained / arma::accu(squares));
  result.error_factors = row_lengths(found.unmixing);

  result.maps = multiply(team, view(found.unmixing), view(reduced.coordinates));
  result.time_courses =
      multiply(team, view(reduced.axes), view(found.mixing).t());
}

// Turns each component so that its skew is positive. A map's skew is that of
// its z values: the raw weights' is ruled by the noisiest voxels, such as the
// eyes. Data with no noise have only their rounding to divide by.
void orient(const Data& data, const arma::vec& residuals, Domain domain,
            IcaResult& result) {
  const arma::vec shares = residuals / data.sum_squares();
  const bool has_noise =
      !result.noise.is_empty() &&
      quantile({shares.begin(), shares.end()}, 0.5) > 2 * kLeastUnexplained;
  const arma::vec signs =
      domain == Domain::temporal
          ? skew_signs(view(result.time_courses).t(), arma::ones(data.n_time()))
          : skew_signs(view(result.maps),
                       has_noise ? result.noise : arma::ones(data.n_voxels()));
  result.maps.each_col() %= signs;
  result.time_courses.each_row() %= signs.t();
}

}  // namespace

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

IcaResult fit_ica(Team& team, Data& data, const IcaOptions& options) {
  team.begin_stage("Reducing the data");
  AxesOptions leading{options.k};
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
  arma::mat& rows = result.unmixing.best.unmixing;
  if (options.sharpens) {
    const arma::mat unmixing = rows.each_row() / values.t();
    arma::mat maps = multiply(team, view(unmixing), view(reduced.coordinates));
    maps.each_row() %= data.weights().t();
    rows = multiply(team, view(sharpening(team, maps)), view(rows));
  }
  rows.each_col() /= row_lengths(rows);
  assemble(team, data, reduced,
           transform(rows, values, options.domain, data.n_time()), result);

  const arma::vec residuals = residual_squares(data, reduced.coordinates);
  if (data.time_freedom() > options.k) {
    const auto freedom = static_cast<double>(data.time_freedom() - options.k);
    result.noise = arma::sqrt(residuals / freedom);
  }
  orient(data, residuals, options.domain, result);
  return result;
}

}  // namespace neuroica
