#include "infer/clusters.h"

namespace neuroica {

size_t find_clusters(const Lattice& lattice,
                     const std::vector<Clusters::Voxel>& members,
                     Clusters& clusters) {
  clusters.clear();
  for (const Clusters::Voxel voxel : members) {
    Clusters::Voxel own = voxel;
    for (const Direction& direction : lattice.directions) {
      const Clusters::Voxel before =
          lattice.voxel_at[lattice.cells[voxel] - direction.step];
      if (before == Lattice::kOutside) continue;
      const Clusters::Voxel other = clusters.root(before);
      if (other == own || clusters.tag(other) == 0) continue;
      clusters.attach(std::max(own, other), std::min(own, other));
      own = std::min(own, other);
    }
    clusters.set_tag(own, 1);
  }
  size_t count = 0;
  for (const Clusters::Voxel voxel : members) {
    if (clusters.root(voxel) == voxel) clusters.set_tag(voxel, ++count);
  }
  return count;
}

std::vector<int> label_clusters(const Lattice& lattice,
                                const std::vector<int>& signs) {
  std::vector<int> labels(signs.size());
  Clusters clusters(signs.size());
  size_t taken = 0;
  for (const int sign : {1, -1}) {
    std::vector<Clusters::Voxel> members;
    for (Clusters::Voxel i = 0; i < signs.size(); ++i) {
      if (signs[i] == sign) members.push_back(i);
    }
    const size_t count = find_clusters(lattice, members, clusters);
    for (const Clusters::Voxel i : members)
      labels[i] = static_cast<int>(taken + clusters.tag(clusters.root(i)));
    taken += count;
  }
  return labels;
}

}  // namespace neuroica
