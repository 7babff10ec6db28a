#include "infer/lattice.h"

#include <cstdlib>

namespace neuroica {

Lattice::Lattice(const std::array<int, 3>& dim, const Voxels& voxels,
                 int neighbours)
    : Bounds(dim, voxels, 1),
      row(static_cast<std::ptrdiff_t>(sizes[0])),
      slice(static_cast<std::ptrdiff_t>(sizes[0] * sizes[1])) {
  // Neighbours share a face, or also an edge, or also a corner.
  const int reach = neighbours == 6 ? 1 : neighbours == 18 ? 2 : 3;
  for (int i = 0; i < 13; ++i) {
    const std::array<int, 3> move{i % 3 - 1, i / 3 % 3 - 1, i / 9 - 1};
    const int axes = std::abs(move[0]) + std::abs(move[1]) + std::abs(move[2]);
    if (axes <= reach) {
      steps.push_back(move[0] + row * move[1] + slice * move[2]);
    }
  }
}

void Clusters::clear() {
  if (last_name_ > 0) std::fill(labels_.begin(), labels_.end(), 0);
  last_name_ = 0;
}

std::vector<int> label_clusters(const Lattice& lattice,
                                const std::vector<int>& signs) {
  std::vector<int> labels(signs.size());
  Clusters clusters(lattice);
  Clusters::Name taken = 0;
  for (const int sign : {1, -1}) {
    for (size_t i = 0; i < signs.size(); ++i) {
      if (signs[i] == sign) clusters.add(lattice.cells[i], [](auto, auto) {});
    }
    for (size_t i = 0; i < signs.size(); ++i) {
      if (signs[i] != sign) continue;
      labels[i] = static_cast<int>(taken + clusters.of_cell(lattice.cells[i]));
    }
    taken += clusters.last_name();
    clusters.clear();
  }
  return labels;
}

}  // namespace neuroica
