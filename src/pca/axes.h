#pragma once

#include "base/team.h"
#include "data/data.h"

namespace neuroica {

// The longest short side for which a Gram matrix is formed: 800 MB of doubles.
constexpr size_t kMaxGramSide = 10000;

struct AxesOptions {
  size_t k = 0;
  bool allow_fewer = false;     // if the rank is below k; else a RankError
  bool whole_spectrum = false;  // even where the leading part is cheaper
  Precision precision = Precision::float32;  // raised where accuracy needs it
  double tolerance = 1e-3;                   // of krylov_axes()
  arma::mat start{};                         // likewise
  // Allows a Gram matrix in single precision where double is asked for, and its
  // axes can be polished.
  bool may_be_rough = false;
};

// The singular values, and the singular vectors of the data's shorter side:
// time courses if there are more voxels than volumes, and else maps.
struct Axes {
  arma::mat vectors;      // short side x k
  arma::vec values;       // at least k singular values, largest first
  Precision precision;    // the one that proved accurate enough
  arma::mat block{};      // of krylov_axes(), if that ran
  bool is_rough = false;  // so principal_components() must polish them
};

Axes principal_axes(Team& team, const Data& data, const AxesOptions& options);

}  // namespace neuroica
