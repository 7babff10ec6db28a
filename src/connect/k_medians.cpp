#include "connect/k_medians.h"

#include <limits>
#include <numeric>

#include "simd/kernels.h"

namespace neuroica {
namespace {

constexpr size_t kMostRounds = 100;
// The members have settled once no more than one in so many moves in a round.
constexpr size_t kSettled = 1000;

// Gives the number of points that change their centre.
size_t assign(Team& team, const Points& points, Partition& partition) {
  std::atomic<size_t> moved{0};
  team.for_blocks(points.rows.size(), 64, [&](Range block, size_t) {
    size_t own = 0;
    for (size_t i = block.begin; i < block.end; ++i) {
      const Nearest found = nearest_centre(points.rows[i], partition.centres);
      own += static_cast<size_t>(found.centre != partition.nearest[i].centre);
      partition.nearest[i] = found;
    }
    moved += own;
  });
  return moved;
}

// A centre with no members stays where it is.
void move_centres(Team& team, const Points& points, Partition& partition) {
  const size_t k = partition.centres.size();
  std::vector<std::vector<const std::int8_t*>> members(k);
  for (size_t i = 0; i < points.rows.size(); ++i)
    members[partition.nearest[i].centre].push_back(points.rows[i]);
  const size_t n_groups = points.length / simd::kByteGroup;
  team.for_blocks(k * n_groups, 4, [&](Range tasks, size_t) {
    for (size_t task = tasks.begin; task < tasks.end; ++task) {
      const auto& own = members[task / n_groups];
      const size_t first = task % n_groups * simd::kByteGroup;
      if (own.empty()) continue;
      simd::kernels().byte_medians(own.data(), own.size(), first,
                                   &partition.centres[task / n_groups][first]);
    }
  });
}

// Each next centre is a point drawn by its squared distance from those before
// (Arthur and Vassilvitskii 2007).
Centres spread_centres(const Points& points, size_t k, Random random) {
  const size_t n = points.rows.size();
  std::vector<double> chances(n, std::numeric_limits<double>::infinity());
  std::vector<double> sums(n);
  std::iota(sums.begin(), sums.end(), 1);
  Centres centres;
  while (true) {
    const auto drawn = std::lower_bound(sums.begin(), sums.end(),
                                        random.uniform() * sums.back());
    const std::int8_t* centre = points.rows[drawn - sums.begin()];
    centres.emplace_back(centre, centre + points.length);
    if (centres.size() == k) return centres;
    for (size_t i = 0; i < n; ++i) {
      const auto distance = static_cast<double>(
          simd::kernels().city_block(points.rows[i], centre, points.length));
      chances[i] = std::min(chances[i], distance * distance);
    }
    std::partial_sum(chances.begin(), chances.end(), sums.begin());
  }
}

}  // namespace

Nearest nearest_centre(const std::int8_t* point, const Centres& centres) {
  constexpr double kFar = std::numeric_limits<double>::infinity();
  Nearest best{0, kFar, kFar};
  for (size_t i = 0; i < centres.size(); ++i) {
    const auto distance = static_cast<double>(simd::kernels().city_block(
        point, centres[i].data(), centres[i].size()));
    best = distance < best.distance ? Nearest{i, distance, best.distance}
                                    : Nearest{best.centre, best.distance,
                                              std::min(best.second, distance)};
  }
  return best;
}

double Partition::mean_distance() const {
  double sum = 0;
  for (const Nearest& point : nearest) sum += point.distance;
  return sum / static_cast<double>(nearest.size());
}

double Partition::silhouette() const {
  double sum = 0;
  for (const Nearest& point : nearest)
    sum += point.second > 0 ? 1 - point.distance / point.second : 0;
  return sum / static_cast<double>(nearest.size());
}

Partition refine_centres(Team& team, const Points& points, Centres centres) {
  Partition partition{std::move(centres),
                      std::vector<Nearest>(points.rows.size())};
  assign(team, points, partition);
  for (size_t round = 0; round < kMostRounds; ++round) {
    team.checkpoint();
    move_centres(team, points, partition);
    if (assign(team, points, partition) <= points.rows.size() / kSettled) break;
  }
  return partition;
}

Partition best_partition(Team& team, const Points& points, size_t k,
                         size_t n_starts, Random random) {
  std::vector<Partition> found(n_starts);
  team.for_each(n_starts, [&](size_t start, size_t) {
    found[start] = refine_centres(
        team, points, spread_centres(points, k, random.fork(start)));
  });
  return *std::min_element(found.begin(), found.end(),
                           [](const Partition& a, const Partition& b) {
                             return a.mean_distance() < b.mean_distance();
                           });
}

}  // namespace neuroica
