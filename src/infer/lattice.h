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
      : lattice_(lattice), labels_(lattice.n_cells()) {
    clear();
  }

  void clear();
  Name last_name() const { return static_cast<Name>(roots_.size() - 1); }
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
    const Name* here = &labels_[cell];
    Name highest = 0;
    Name below_lowest = kNone;  // 0, an empty cell, wraps around to kNone
    const auto look = [&](std::ptrdiff_t step) {
      const Name name = roots_[here[step]];
      highest = std::max(highest, name);
      below_lowest = std::min(below_lowest, name - 1);
    };
    for (const std::ptrdiff_t step : lattice_.steps) {
      look(step);
      look(-step);
    }
    Name own = highest;
    if (highest == 0) {
      own = begin_cluster();
    } else if (below_lowest + 1 != highest) {
      for (size_t i = 0; i < 2 * lattice_.steps.size(); ++i) {
        const std::ptrdiff_t step = lattice_.steps[i / 2];
        const Name other = roots_[here[i % 2 == 0 ? step : -step]];
        if (other == 0 || other == own) continue;
        const Name kept = join(own, other);
        merge(kept, kept == own ? other : own);
        own = kept;
      }
    }
    added_.push_back(cell);
    return labels_[cell] = own;
  }

 private:
  static constexpr Name kNone = ~Name{0};

  Name begin_cluster();
  Name join(Name a, Name b);

  const Lattice& lattice_;
  std::vector<Name> labels_;  // each cell's cluster when it was added, or 0
  std::vector<std::uint32_t> added_;
  // For each name: its cluster's name now, the next name in a ring of that
  // cluster's names, and the size of that ring.
  std::vector<Name> roots_;
  std::vector<Name> next_;
  std::vector<Name> counts_;
};

// Numbers the clusters of voxels with a `sign` of 1, and those with -1, from 1.
// Voxels with a sign of 0 get 0.
std::vector<int> label_clusters(const Lattice& lattice,
                                const std::vector<int>& signs);

}  // namespace neuroica
