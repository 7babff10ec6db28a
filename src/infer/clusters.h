#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "infer/lattice.h"

namespace neuroica {

// A union-find over voxels. Each cluster has a tag for its user, at first 0.
class Clusters {
 public:
  using Voxel = std::uint32_t;

  explicit Clusters(size_t n_voxels) : links_(n_voxels, kAlone) {}

  void clear() { std::fill(links_.begin(), links_.end(), kAlone); }

  // The voxel that stands for this one's cluster.
  Voxel root(Voxel voxel) {
    // How far it is can't be predicted, so the first steps do not branch.
    voxel = step(step(voxel));
    while (links_[voxel] >= 0) {
      const Voxel next = step(links_[voxel]);
      links_[voxel] = static_cast<std::int32_t>(next);
      voxel = next;
    }
    return voxel;
  }

  std::uint32_t tag(Voxel root) const { return ~links_[root]; }
  void set_tag(Voxel root, size_t tag) {
    links_[root] = ~static_cast<std::int32_t>(tag);
  }

  // Puts a voxel right below a root, whose tag must be set afterwards.
  void attach(Voxel voxel, Voxel root) {
    links_[voxel] = static_cast<std::int32_t>(root);
  }

 private:
  static constexpr std::int32_t kAlone = ~0;

  Voxel step(Voxel voxel) const {
    const auto link = static_cast<Voxel>(links_[voxel]);
    return link + ((voxel - link) & -(link >> 31U));
  }

  std::vector<std::int32_t> links_;  // a parent, or a root's tag inverted
};

// Tags the clusters of `members`, which are ascending, from 1. The other voxels
// keep the tag 0. Returns the number of clusters.
size_t find_clusters(const Lattice& lattice,
                     const std::vector<Clusters::Voxel>& members,
                     Clusters& clusters);

// Numbers the clusters of voxels with a `sign` of 1, and those with -1, from 1.
// Voxels with a sign of 0 get 0.
std::vector<int> label_clusters(const Lattice& lattice,
                                const std::vector<int>& signs);

}  // namespace neuroica
