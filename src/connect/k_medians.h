#pragma once

// k-means by city-block distance, whose centres are medians.

#include <cstdint>
#include <vector>

#include "base/random.h"
#include "base/team.h"

namespace neuroica {

// Each has `length` bytes, a whole number of the kernels' groups.
struct Points {
  std::vector<const std::int8_t*> rows;
  size_t length;
};

using Centres = std::vector<std::vector<std::int8_t>>;

struct Nearest {
  size_t centre;
  double distance;
  double second;  // the distance to the next nearest centre
};

Nearest nearest_centre(const std::int8_t* point, const Centres& centres);

struct Partition {
  Centres centres;
  std::vector<Nearest> nearest;  // for each point

  double mean_distance() const;
  // The mean of 1 - distance / second: Rousseeuw's (1987) silhouette, with
  // centres in place of their members.
  double silhouette() const;
};

// Moves the centres to their members' medians until the members settle.
Partition refine_centres(Team& team, const Points& points, Centres centres);

// The best of several random starts.
Partition best_partition(Team& team, const Points& points, size_t k,
                         size_t n_starts, Random random);

}  // namespace neuroica
