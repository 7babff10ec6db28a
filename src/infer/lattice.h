#pragma once

#include <array>

#include "infer/geometry.h"
#include "io/run.h"

namespace neuroica {

// Some voxels of a grid, each with an extent of 1. `neighbours` is 6, 18 or 26.
std::unique_ptr<Geometry> make_lattice(const std::array<int, 3>& dim,
                                       const Voxels& voxels, int neighbours,
                                       Exponents exponents);

}  // namespace neuroica
