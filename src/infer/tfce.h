#pragma once

#include "infer/enhancer.h"

namespace neuroica {

// Threshold-free cluster enhancement (Smith and Nichols 2009): the integral of
// sqrt(extent) h^2 over the heights h below a voxel. A cluster's extent changes
// only at a voxel's height, so the integral is an exact sum.
std::unique_ptr<Enhancer> make_tfce(const Lattice& lattice, bool both_tails);

}  // namespace neuroica
