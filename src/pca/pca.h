#pragma once

#include "pca/axes.h"

namespace neuroica {

// Completes the SVD X = U S V' into matrices of the right size, which the
// caller may have laid over memory of its own: U S as time x k, and V' as
// k x voxels. Each time course's largest excursion is positive. Rough
// axes are polished.
void principal_components(Team& team, const Data& data, Axes& axes,
                          arma::mat& time_courses, arma::mat& maps);

struct Components {
  arma::mat time_courses;
  arma::mat maps;
  arma::vec values;  // the k singular values
  arma::mat block;   // that of their Axes
};

Components principal_components(Team& team, const Data& data,
                                const AxesOptions& options);

// Each voxel's residual sum of squares. `coordinates` has a column for each
// voxel: its unweighted series' projections on orthonormal time courses.
arma::vec residual_squares(const Data& data, const arma::mat& coordinates);

enum class Scale { none, sd, noise };

// Weights the voxels. For Scale::noise, `options` says how many components are
// signal. They get a `start` for the PCA that follows.
void scale_voxels(Team& team, Data& data, Scale scale, AxesOptions& options);

}  // namespace neuroica
