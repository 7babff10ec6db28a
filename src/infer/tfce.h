#pragma once

#include "infer/enhancer.h"

namespace neuroica {

// Threshold-free cluster enhancement (Smith and Nichols 2009). An element's
// score is the integral of extent^E h^H over the thresholds h below it, where
// the extent is its cluster's at h. That changes only at an element's height,
// so the integral is an exact sum and needs no step size.
std::unique_ptr<Enhancer> make_tfce(const Geometry& geometry, bool both_tails);

}  // namespace neuroica
