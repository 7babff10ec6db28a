#include "infer/tfce.h"

#include <cstring>
#include <numeric>

namespace neuroica {
namespace {

struct Point {
  float height;
  std::uint32_t cell;
};

// Positive floats are in the order of their bits.
std::uint32_t bits_of(float value) {
  std::uint32_t bits = 0;
  std::memcpy(&bits, &value, sizeof bits);
  return bits;
}

// The integral of h^2 from 0.
double area_below(double height) { return height * height * height / 3; }

// A map's voxels by tail and in bands of height. A band is sorted only when the
// sweep reaches it.
class Bands {
 public:
  static constexpr size_t kCount = 32;
  static constexpr float kPerUnit = 8;

  // A band holds the heights from this up to the next band's, or without end.
  static double lower_edge(size_t band) {
    return static_cast<double>(band) / kPerUnit;
  }

  explicit Bands(const Lattice& lattice)
      : cells_(lattice.cells),
        slots_(cells_.size()),
        points_(cells_.size()),
        spare_(cells_.size()) {}

  void deal(const float* map) {
    std::array<std::uint32_t, 2 * kCount + 1> next{};
    const size_t n = cells_.size();
    for (size_t i = 0; i < n; ++i) {
      const float band =
          std::min(std::abs(map[i]) * kPerUnit, float{kCount - 1});
      const auto slot = static_cast<std::uint16_t>(
          static_cast<int>(band) + kCount * (bits_of(map[i]) >> 31U));
      slots_[i] = slot;
      ++next[slot + 1];
    }
    std::partial_sum(next.begin(), next.end(), next.begin());
    starts_ = next;
    for (size_t i = 0; i < n; ++i) {
      points_[next[slots_[i]]++] = {std::abs(map[i]), cells_[i]};
    }
  }

  size_t size_from(size_t tail, size_t band) const {
    return starts_[(tail + 1) * kCount] - starts_[tail * kCount + band];
  }

  // Calls visit(point) for a band's points, highest first.
  template <typename Visit>
  void descend(size_t tail, size_t band, const Clusters& clusters,
               Visit visit) {
    constexpr size_t kAhead = 8;
    const size_t slot = tail * kCount + band;
    const size_t n = starts_[slot + 1] - starts_[slot];
    const Point* sorted = sort(points_.data() + starts_[slot], n);
    for (size_t i = n; i-- > 0;) {
      if (i >= kAhead) clusters.prefetch(sorted[i - kAhead].cell);
      visit(sorted[i]);
    }
  }

 private:
  // A radix sort on the bits in which the heights differ.
  const Point* sort(Point* from, size_t n) {
    if (n < 48) {
      std::sort(from, from + n,
                [](Point a, Point b) { return a.height < b.height; });
      return from;
    }
    std::uint32_t differing = 0;
    for (size_t i = 0; i < n; ++i) {
      differing |= bits_of(from[i].height) ^ bits_of(from[0].height);
    }
    size_t n_bits = 1;
    while ((differing >> n_bits) != 0) ++n_bits;
    const size_t digit_bits =
        ceil_div(n_bits, ceil_div(n_bits, n < 512 ? 8 : 11));
    const size_t n_digits = size_t{1} << digit_bits;
    Point* to = spare_.data();
    for (size_t shift = 0; shift < n_bits; shift += digit_bits) {
      const auto digit = [&](Point point) {
        return (bits_of(point.height) >> shift) & (n_digits - 1);
      };
      std::fill_n(next_.begin(), n_digits + 1, 0);
      for (size_t i = 0; i < n; ++i) ++next_[digit(from[i]) + 1];
      std::partial_sum(next_.data(), next_.data() + n_digits, next_.data());
      for (size_t i = 0; i < n; ++i) to[next_[digit(from[i])]++] = from[i];
      std::swap(from, to);
    }
    return from;
  }

  const std::vector<std::uint32_t>& cells_;
  std::vector<std::uint16_t> slots_;
  std::vector<Point> points_;
  std::vector<Point> spare_;
  std::array<std::uint32_t, 2 * kCount + 1> starts_{};
  std::array<std::uint32_t, 2049> next_{};
};

// Lowers a threshold through one tail. Each cluster keeps the score so far of
// its best voxel, as all its voxels gain the same from then on.
class Tfce final : public Enhancer {
 public:
  Tfce(const Lattice& lattice, bool both_tails)
      : lattice_(lattice),
        n_tails_(both_tails ? 2 : 1),
        bands_(lattice),
        clusters_(lattice) {}

  // Stops as soon as no voxel can still pass the floor. With many maps in a
  // family, most stop long before the crowded bands near 0.
  double maximum(const float* map, size_t /*n*/, double floor) override {
    bands_.deal(map);
    for (size_t tail = 0; tail < n_tails_; ++tail) {
      const std::array<double, Bands::kCount> most = most_to_gain(tail);
      start();
      for (size_t band = Bands::kCount; band-- > 0;) {
        bands_.descend(tail, band, clusters_,
                       [&](Point point) { add(point, [](auto...) {}); });
        if (band == 0) {
          floor = std::max(floor, best_at(0));
        } else if (most[band] < floor &&
                   best_at(Bands::lower_edge(band)) + most[band] < floor) {
          break;
        }
      }
    }
    return floor;
  }

  // A voxel scores what its cluster gained until the next voxel joined it, plus
  // that voxel's score.
  std::vector<double> scores(const float* map) override {
    std::vector<double> gains(lattice_.n_cells());
    std::vector<std::uint32_t> successors(
        lattice_.n_cells());  // cell 0 is margin
    std::vector<std::uint32_t> order;
    const auto record = [&](std::uint32_t cell, double gain,
                            std::uint32_t successor) {
      gains[cell] = gain;
      successors[cell] = successor;
    };
    bands_.deal(map);
    for (size_t tail = 0; tail < n_tails_; ++tail) {
      start();
      for (size_t band = Bands::kCount; band-- > 0;) {
        bands_.descend(tail, band, clusters_, [&](Point point) {
          add(point, record);
          order.push_back(point.cell);
        });
      }
      for (Clusters::Name name = 1; name < states_.size(); ++name) {
        if (clusters_.is_current(name))
          record(states_[name].newest, states_[name].gain(0), 0);
      }
    }
    for (auto cell = order.rbegin(); cell != order.rend(); ++cell) {
      gains[*cell] += gains[successors[*cell]];
    }
    std::vector<double> result(lattice_.cells.size());
    for (size_t i = 0; i < result.size(); ++i)
      result[i] = gains[lattice_.cells[i]];
    return result;
  }

 private:
  struct State {
    double best;
    double area;  // below the height down to which `best` counts
    std::uint32_t size;
    std::uint32_t newest;  // cell

    double gain(double lower_area) const {
      return std::sqrt(static_cast<double>(size)) * (area - lower_area);
    }
  };

  void start() {
    clusters_.clear();
    states_.resize(1);
  }

  template <typename Record>
  void add(Point point, Record record) {
    const double area = area_below(point.height);
    const auto lower = [&](State& state) {
      const double gain = state.gain(area);
      if (state.newest != point.cell) record(state.newest, gain, point.cell);
      state = {state.best + gain, area, state.size, point.cell};
    };
    const Clusters::Name name =
        clusters_.add(point.cell, [&](auto kept, auto ended) {
          lower(states_[kept]);
          lower(states_[ended]);
          states_[kept].best =
              std::max(states_[kept].best, states_[ended].best);
          states_[kept].size += states_[ended].size;
        });
    if (name == states_.size()) states_.push_back({0, area, 0, point.cell});
    lower(states_[name]);
    ++states_[name].size;
  }

  double best_at(double height) const {
    const double area = area_below(height);
    double best = 0;
    for (Clusters::Name name = 1; name < states_.size(); ++name) {
      if (!clusters_.is_current(name)) continue;
      best = std::max(best, states_[name].best + states_[name].gain(area));
    }
    return best;
  }

  // What a voxel would gain below each band if all voxels were one cluster.
  std::array<double, Bands::kCount> most_to_gain(size_t tail) const {
    std::array<double, Bands::kCount> most{};
    for (size_t band = 1; band < Bands::kCount; ++band) {
      const auto extent = static_cast<double>(bands_.size_from(tail, band - 1));
      most[band] =
          most[band - 1] +
          std::sqrt(extent) * (area_below(Bands::lower_edge(band)) -
                               area_below(Bands::lower_edge(band - 1)));
    }
    return most;
  }

  const Lattice& lattice_;
  size_t n_tails_;
  Bands bands_;
  Clusters clusters_;
  std::vector<State> states_;  // by name
};

}  // namespace

std::unique_ptr<Enhancer> make_tfce(const Lattice& lattice, bool both_tails) {
  return std::make_unique<Tfce>(lattice, both_tails);
}

}  // namespace neuroica
