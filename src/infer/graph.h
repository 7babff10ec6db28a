#pragma once

#include <array>

#include "infer/geometry.h"

namespace neuroica {

// Elements with the given extents, none negative, of which the `pairs` touch.
// A pair may come in either order or repeatedly, and an element may be in none.
std::unique_ptr<Geometry> make_graph(
    const std::vector<std::array<Element, 2>>& pairs,
    std::vector<double> extents, Exponents exponents);

}  // namespace neuroica
