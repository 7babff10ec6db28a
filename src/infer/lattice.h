#pragma once

// Which voxels touch, and the clusters that they form.

#include <array>
#include <cstdint>
#include <vector>

#include "io/bounds.h"

namespace neuroica {

// The voxels' bounding box, with a margin so that every voxel has all its
// neighbours' cells.
struct Lattice : Bounds {
  // `neighbours` is 6, 18 or 26.
  Lattice(const std::array<int, 3>& dim, const Voxels& voxels, int neighbours);

  std::vector<std::ptrdiff_t>
      steps;  // to half a cell's neighbours; the others lie opposite
  std::ptrdiff_t row;
  std::ptrdiff_t slice;
};

// Clusters that grow as cells are added: a union-find whose smaller side is
// renamed at each merge, so that a find is one lookup. Names count from 1.
class Clusters {
 public:
  using Name = std::uint32_t;

  explicit Clusters(const Lattice& lattice)
      : lattice_(lattice),
        labels_(lattice.n_cells()),
        roots_(lattice.cells.size() + 1),
        rings_(roots_.size()) {}

  void clear();
  Name last_name() const { return last_name_; }
  Name of_cell(std::uint32_t cell) const { return roots_[labels_[cell]]; }
  bool is_current(Name name) const { return roots_[name] == name; }

  void prefetch(std::uint32_t cell) const {
    const Name* here = &labels_[cell];
    __builtin_prefetch(here);
    __builtin_prefetch(here - lattice_.row);
    __builtin_prefetch(here + lattice_.row);
    __builtin_prefetch(here - lattice_.slice);
    __builtin_prefetch(here + lattice_.slice);
  }

  // Gives the cell's cluster. Calls merge(kept, ended) for each two it joins.
  template <typename Merge>
  Name add(std::uint32_t cell, Merge merge) {
    switch (lattice_.steps.size()) {
      case 3:
        return add_among<3>(cell, merge);
      case 9:
        return add_among<9>(cell, merge);
      default:
        return add_among<13>(cell, merge);
    }
  }

 private:
  // The next name in a ring of one cluster's names, and the size of that ring.
  struct Ring {
    Name next;
    Name size;
  };

  // What a cell touches is as good as random, so it is found without branches.
  template <size_t Steps, typename Merge>
  Name add_among(std::uint32_t cell, Merge merge) {
    const Name* here = &labels_[cell];
    std::array<Name, 2 * Steps> names;
#pragma GCC unroll 13
    for (size_t i = 0; i < Steps; ++i) {
      names[2 * i] = roots_[here[lattice_.steps[i]]];
      names[2 * i + 1] = roots_[here[-lattice_.steps[i]]];
    }
    const auto highest_below = [&](Name limit) {
      Name highest = 0;
#pragma GCC unroll 26
      for (const Name name : names)
        highest = std::max(highest, name & -Name{name < limit});
      return highest;
    };
    const Name first = highest_below(~Name{0});
    Name own = first == 0 ? begin_cluster() : first;
    for (Name other = highest_below(first); other != 0;
         other = highest_below(other)) {
      const Name kept = join(own, other);
      merge(kept, own ^ other ^ kept);
      own = kept;
    }
    return labels_[cell] = own;
  }

  Name begin_cluster() {
    const Name name = ++last_name_;
    rings_[name] = {name, 1};
    return roots_[name] = name;
  }

  Name join(Name a, Name b) {
    const Name kept = rings_[a].size < rings_[b].size ? b : a;
    const Name ended = a ^ b ^ kept;
    roots_[ended] = kept;
    for (Name name = rings_[ended].next; name != ended;
         name = rings_[name].next)
      roots_[name] = kept;
    std::swap(rings_[kept].next, rings_[ended].next);
    rings_[kept].size += rings_[ended].size;
    return kept;
  }

  const Lattice& lattice_;
  std::vector<Name> labels_;  // each cell's cluster when it was added, or 0
  std::vector<Name> roots_;   // each name's cluster now
  std::vector<Ring> rings_;
  Name last_name_ = 0;
};

// Numbers the clusters of voxels with a `sign` of 1, and those with -1, from 1.
// Voxels with a sign of 0 get 0.
std::vector<int> label_clusters(const Lattice& lattice,
                                const std::vector<int>& signs);

}  // namespace neuroica
