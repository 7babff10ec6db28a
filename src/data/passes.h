#pragma once

// Everything that the methods ask of the data X, each in one parallel pass.
// Products run at the given precision, and their sums over the long side are
// carried in double.
//
// S stands for X or its transpose, whichever has the short side as its rows.

#include "base/team.h"
#include "data/data.h"

namespace neuroica {

// The lower triangle of S S', or of (L S) (L S)', where L has the `lefts` along
// its diagonal.
arma::mat gram(Team& team, const Data& data, Precision precision,
               const std::vector<arma::mat>& lefts = {});

// S S' vectors, without forming S S'.
arma::mat gram_times(Team& team, const Data& data, Precision precision,
                     const arma::mat& vectors);

// out = weights X: components x voxels from components x time.
template <typename Out>
void combine_volumes(Team& team, const Data& data, Precision precision,
                     View<const double> weights, View<Out> out);

// out = X weights': time x components from components x voxels.
void combine_voxels(Team& team, const Data& data, Precision precision,
                    View<const double> weights, View<double> out);

// A difference of sums of squares in single precision cannot be trusted below
// this share of the whole.
constexpr double kLeastUnexplained = 1e-6;

// What a voxel's n coordinates on orthonormal time axes leave of its sum of
// squares.
inline double unexplained(double squares, const double* coordinates, size_t n) {
  return std::max(squares - simd::kernels().dot(coordinates, coordinates, n),
                  kLeastUnexplained * squares);
}

}  // namespace neuroica
