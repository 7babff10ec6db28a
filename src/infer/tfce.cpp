#include "infer/tfce.h"

#include "infer/bands.h"

namespace neuroica {
namespace {

// The integral of h^2 from 0.
double area_below(double height) { return height * height * height / 3; }

// Lowers a threshold through one tail. Each cluster keeps the score so far of
// its best voxel, as all its voxels gain the same from then on.
class Tfce final : public Enhancer {
 public:
  Tfce(const Lattice& lattice, bool both_tails)
      : lattice_(lattice),
        n_tails_(both_tails ? 2 : 1),
        bands_(lattice),
        clusters_(lattice),
        states_(lattice.cells.size() + 1) {}

  // With many maps in a family, few pass the floor. So a tail is swept exactly
  // only if a quicker sweep, which can only overrate it, passes.
  double maximum(const float* map, size_t /*n*/, double floor) override {
    const bool follows_other_maps = floor > 0;
    bands_.deal(map);
    for (size_t tail = 0; tail < n_tails_; ++tail) {
      const Gains most = most_to_gain(tail);
      if (follows_other_maps &&
          sweep(tail, most, floor, kRoundedBands) <= floor)
        continue;
      floor = std::max(floor, sweep(tail, most, floor, 0));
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
      clusters_.clear();
      for (size_t band = Bands::kCount; band-- > 0;) {
        bands_.descend(tail, band, clusters_, [&](Point point) {
          add(point.cell, area_below(point.height), record);
          order.push_back(point.cell);
        });
      }
      for (Clusters::Name name = 1; name <= clusters_.last_name(); ++name) {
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
  using Gains = std::array<double, Bands::kCount>;
  // The crowded bands, below a height of 2.5.
  static constexpr size_t kRoundedBands = 20;

  struct State {
    double best;
    double area;  // below the height down to which `best` counts
    std::uint32_t size;
    std::uint32_t newest;  // cell

    double gain(double lower_area) const {
      return std::sqrt(static_cast<double>(size)) * (area - lower_area);
    }
  };

  // The tail's largest score. The voxels of the first `n_rounded` bands count
  // as high as their band's top, which needs no sorting. It gives `floor` as
  // soon as no voxel can pass that, and with rounding also stops once one does.
  double sweep(size_t tail, const Gains& most, double floor, size_t n_rounded) {
    const auto ignore = [](auto...) {};
    clusters_.clear();
    double best = 0;
    for (size_t band = Bands::kCount; band-- > 0;) {
      if (band < n_rounded) {
        const double area = area_below(Bands::lower_edge(band + 1));
        bands_.scan(tail, band, [&](auto cell) { add(cell, area, ignore); });
      } else {
        bands_.descend(tail, band, clusters_, [&](Point point) {
          add(point.cell, area_below(point.height), ignore);
        });
      }
      if (band != n_rounded && band != 0 && best + most[band] >= floor)
        continue;
      best = best_at(Bands::lower_edge(band));
      if (best + most[band] < floor) return floor;
      if (n_rounded > 0 && best > floor) break;
    }
    return best;
  }

  template <typename Record>
  void add(std::uint32_t cell, double area, Record record) {
    const auto lower = [&](State& state) {
      const double gain = state.gain(area);
      if (state.newest != cell) record(state.newest, gain, cell);
      state = {state.best + gain, area, state.size, cell};
    };
    states_[clusters_.last_name() + 1] = {0, area, 0, cell};
    const Clusters::Name name = clusters_.add(cell, [&](auto kept, auto ended) {
      lower(states_[kept]);
      lower(states_[ended]);
      states_[kept].best = std::max(states_[kept].best, states_[ended].best);
      states_[kept].size += std::exchange(states_[ended].size, 0);
    });
    lower(states_[name]);
    ++states_[name].size;
  }

  // A cluster that has ended has no size, and so gains no more.
  double best_at(double height) const {
    const double area = area_below(height);
    double best = 0;
    for (Clusters::Name name = 1; name <= clusters_.last_name(); ++name) {
      best = std::max(best, states_[name].best + states_[name].gain(area));
    }
    return best;
  }

  // What a voxel would gain below each band if all voxels were one cluster.
  Gains most_to_gain(size_t tail) const {
    Gains most{};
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
