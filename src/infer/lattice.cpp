#include "infer/lattice.h"

#include <cstdlib>
#include <utility>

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
  for (const std::uint32_t cell : added_) labels_[cell] = 0;
  added_.clear();
  roots_.assign(1, 0);
  next_.assign(1, 0);
  counts_.assign(1, 0);
}

Clusters::Name Clusters::begin_cluster() {
  const Name name = last_name() + 1;
  roots_.push_back(name);
  next_.push_back(name);
  counts_.push_back(1);
  return name;
}

Clusters::Name Clusters::join(Name a, Name b) {
  if (counts_[a] < counts_[b]) std::swap(a, b);
  for (Name name = b; roots_[name] != a; name = next_[name]) roots_[name] = a;
  std::swap(next_[a], next_[b]);
  counts_[a] += counts_[b];
  return a;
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
