#pragma once

#include "data/data.h"
#include "ica/restarts.h"
#include "pca/pca.h"

namespace neuroica {

enum class Domain { spatial, temporal };

struct IcaOptions {
  size_t k;
  Domain domain;
  Scale scale;
  RestartOptions search;
};

// Components in order of variance, with positive skew in their domain.
struct IcaResult {
  arma::mat time_courses;  // time x k, of unit standard deviation
  arma::mat maps;          // k x voxels: the data regressed on those
  arma::vec variance;      // shares of the data's
  // A map's standard error at a voxel is its error factor times the voxel's
  // noise. The noise is empty if the components leave no degree of freedom.
  arma::vec error_factors;
  arma::vec noise;
  Unmixing unmixing;  // its best rows are in the components' order
};

// Leaves `data` with the weights and the centring that the fit used.
IcaResult fit_ica(Team& team, Data& data, const IcaOptions& options);

}  // namespace neuroica
