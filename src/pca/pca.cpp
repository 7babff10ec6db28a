#include "pca/pca.h"

#include "base/quantile.h"
#include "data/passes.h"
#include "linalg/eigen.h"
#include "linalg/multiply.h"

namespace neuroica {
namespace {

// Negates the columns whose largest excursion is negative, and gives the signs.
arma::rowvec turn_upwards(Team& team, arma::mat& courses) {
  arma::rowvec signs(courses.n_cols);
  team.for_blocks(
      courses.n_cols, ceil_div(kPageValues, courses.n_rows),
      [&](Range cols, size_t) {
        for (size_t i = cols.begin; i < cols.end; ++i) {
          signs[i] = courses.col(i).max() >= -courses.col(i).min() ? 1 : -1;
          if (signs[i] < 0) courses.col(i) *= -1;
        }
      });
  return signs;
}

// The voxels that have a principal component mostly to themselves, which a
// leverage above a half shows. What that component explains is their own noise,
// as in a vessel. With under ten voxels for each component, ordinary ones reach
// that leverage too, so none is singled out.
arma::uvec lone_voxels(const arma::mat& orthonormal_maps) {
  if (orthonormal_maps.n_cols < 10 * orthonormal_maps.n_rows) return {};
  arma::vec leverages(orthonormal_maps.n_cols, arma::fill::none);
  for (size_t voxel = 0; voxel < leverages.n_elem; ++voxel) {
    const double* column = orthonormal_maps.colptr(voxel);
    leverages[voxel] =
        simd::kernels().dot(column, column, orthonormal_maps.n_rows);
  }
  return arma::find(leverages > 0.5);
}

// Rayleigh and Ritz's step: `rows` are the data's coordinates on rough axes,
// computed in double, and their own SVD gives the best axes within that span.
// Gives the rotation to those, by columns.
arma::mat polish(Team& team, View<const double> rows, Axes& axes) {
  const size_t k = rows.rows;
  const SymmetricEigen eigen(team, multiply(team, rows, rows.t()));
  arma::mat rotation = eigen.vectors(team, k);
  axes.vectors = multiply(team, view(axes.vectors), view(rotation));
  axes.values.head(k) = arma::sqrt(eigen.values());
  return rotation;
}

// Replaces `rows` by `left` times them.
void transform_rows(Team& team, const arma::mat& left, View<double> rows) {
  arma::mat padded = left;
  padded.resize(round_up(left.n_rows, simd::kernels().lanes / 2), left.n_cols);
  std::vector<Multiplier<double>> multipliers(team.size());
  team.for_blocks(rows.cols, 384, [&](Range cols, size_t worker) {
    const View<double> own = rows.col_range(cols);
    const arma::mat result = multipliers[worker].times(
        view(padded),
        {own.data, own.rows, own.cols, own.row_step, own.col_step});
    copy_scaled(view(result).row_range({0, own.rows}), 1, own);
  });
}

void complete_wide(Team& team, const Data& data, Axes& axes,
                   arma::mat& time_courses, arma::mat& maps) {
  const size_t k = axes.vectors.n_cols;
  arma::mat rotation;
  if (axes.is_rough) {
    combine_volumes(team, data, axes.precision, view(axes.vectors).t(),
                    writable(maps));
    rotation = polish(team, view(maps), axes);
  }
  const arma::rowvec factors =
      turn_upwards(team, axes.vectors) / axes.values.head(k).t();
  time_courses = axes.vectors.each_row() % axes.values.head(k).t();
  if (axes.is_rough) {
    transform_rows(team, (rotation.each_row() % factors).t(), writable(maps));
  } else {
    const arma::mat weights = axes.vectors.each_row() / axes.values.head(k).t();
    combine_volumes(team, data, axes.precision, view(weights).t(),
                    writable(maps));
  }
}

void complete_tall(Team& team, const Data& data, Axes& axes,
                   arma::mat& time_courses, arma::mat& maps) {
  combine_voxels(team, data, axes.precision, view(axes.vectors).t(),
                 writable(time_courses));
  if (axes.is_rough) {
    transform_rows(team, polish(team, view(time_courses).t(), axes).t(),
                   writable(time_courses).t());
  }
  maps = (axes.vectors.each_row() % turn_upwards(team, time_courses)).t();
}

}  // namespace

void principal_components(Team& team, const Data& data, Axes& axes,
                          arma::mat& time_courses, arma::mat& maps) {
  (data.is_wide() ? complete_wide : complete_tall)(team, data, axes,
                                                   time_courses, maps);
}

Components principal_components(Team& team, const Data& data,
                                const AxesOptions& options) {
  Axes axes = principal_axes(team, data, options);
  const size_t k = axes.vectors.n_cols;
  Components result{arma::mat(data.n_time(), k, arma::fill::none),
                    arma::mat(k, data.n_voxels(), arma::fill::none),
                    {},
                    std::move(axes.block)};
  principal_components(team, data, axes, result.time_courses, result.maps);
  result.values = axes.values.head(k);
  return result;
}

arma::vec residual_squares(const Data& data, const arma::mat& coordinates) {
  arma::vec residuals = data.sum_squares();
  for (size_t voxel = 0; voxel < residuals.n_elem; ++voxel) {
    residuals[voxel] = unexplained(residuals[voxel], coordinates.colptr(voxel),
                                   coordinates.n_rows);
  }
  return residuals;
}

void scale_voxels(Team& team, Data& data, Scale scale, AxesOptions& options) {
  if (scale == Scale::none) return;
  arma::vec squares = data.sum_squares();
  size_t freedom = data.centred_freedom();
  if (scale == Scale::noise) {
    // The residual variance hardly depends on the exact components, so a rough
    // PCA will do.
    AxesOptions rough = options;
    rough.tolerance = 0.05;
    rough.whole_spectrum = false;
    rough.allow_fewer = true;
    Components signal = principal_components(team, data, rough);
    // Weights on voxels change the leading time courses little.
    if (data.is_wide()) options.start = std::move(signal.block);
    const arma::uvec lone = lone_voxels(signal.maps);
    signal.maps.each_col() %= signal.values;
    squares = residual_squares(data, signal.maps);
    squares(lone) = data.sum_squares()(lone);
    // No voxel counts as under a tenth as noisy as the typical one, so that a
    // nearly constant voxel cannot dominate.
    const double typical = quantile({squares.begin(), squares.end()}, 0.5);
    squares.clamp(0.01 * typical, arma::datum::inf);
    freedom -= std::min<size_t>(freedom, signal.values.n_elem);
  }
  const arma::vec deviations =
      arma::sqrt(squares / static_cast<double>(std::max<size_t>(freedom, 1)));
  data.set_weights(1 / arma::clamp(deviations, 1e-35, arma::datum::inf));
}

}  // namespace neuroica
