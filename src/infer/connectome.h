#pragma once

#include <array>

#include "infer/geometry.h"

namespace neuroica {

// Connections, each with its two `ends` among the nodes. Two touch if they
// share a node (Zalesky et al. 2010). As a graph, 400 nodes would have 32
// million such pairs, so none is stored.
std::unique_ptr<Geometry> make_connectome(
    std::vector<std::array<Element, 2>> ends, size_t n_nodes,
    Exponents exponents);

}  // namespace neuroica
