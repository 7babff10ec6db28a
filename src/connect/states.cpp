#include "connect/states.h"

#include "connect/k_medians.h"

namespace neuroica {
namespace {

// A Fisher z is held as a byte, in steps of 0.02 up to a correlation of 0.988.
// A window's own sampling error is about ten such steps.
constexpr float kStepsPerZ = 50;

constexpr size_t kStarts = 10;
// With fewer exemplars than this for each state, the starts use all windows.
constexpr size_t kLeastExemplars = 20;

class WindowStore {
 public:
  WindowStore(Team& team, const std::vector<WindowedRun>& runs,
              const StateSearch& search)
      : team_(team),
        runs_(runs),
        regions_(search.regions),
        n_edges_(count_edges(regions_.size())),
        length_(round_up(n_edges_, simd::kByteGroup)),
        firsts_(1) {
    double bytes = 0;
    for (const WindowedRun& run : runs)
      bytes += static_cast<double>(run.starts.size() * length_);
    stride_ = static_cast<size_t>(std::ceil(bytes / search.most_bytes));
    for (const WindowedRun& run : runs)
      firsts_.push_back(firsts_.back() + ceil_div(run.starts.size(), stride_));
    values_.reserve(firsts_.back() * length_);
    spreads_.resize(firsts_.back());
    for_each_window(stride_, [&](size_t run, size_t i, const float* z, size_t) {
      const size_t place = firsts_[run] + i / stride_;
      simd::kernels().to_bytes(z, length_, kStepsPerZ,
                               values_.data() + place * length_);
      spreads_[place] =
          simd::kernels().singles.moments(z, n_edges_).sum_squares;
    });
  }

  Points all() const {
    Points points{{}, length_};
    for (size_t i = 0; i < spreads_.size(); ++i) points.rows.push_back(at(i));
    return points;
  }

  // The windows whose edges vary more than those of the windows beside them.
  Points exemplars() const {
    Points points{{}, length_};
    for (size_t run = 0; run < runs_.size(); ++run) {
      for (size_t i = firsts_[run], end = firsts_[run + 1]; i < end; ++i) {
        if ((i == firsts_[run] || spreads_[i] > spreads_[i - 1]) &&
            (i + 1 == end || spreads_[i] >= spreads_[i + 1]))
          points.rows.push_back(at(i));
      }
    }
    return points;
  }

  // Of every window, from a partition of all() that are stored.
  std::vector<std::vector<int>> sequences(const Partition& partition) const {
    std::vector<std::vector<int>> states(runs_.size());
    for (size_t run = 0; run < runs_.size(); ++run) {
      states[run].resize(runs_[run].starts.size());
      for (size_t i = 0; stride_ == 1 && i < states[run].size(); ++i)
        states[run][i] =
            static_cast<int>(partition.nearest[firsts_[run] + i].centre);
    }
    if (stride_ == 1) return states;
    std::vector bytes(team_.size(), std::vector<std::int8_t>(length_));
    for_each_window(1, [&](size_t run, size_t i, const float* z,
                           size_t worker) {
      simd::kernels().to_bytes(z, length_, kStepsPerZ, bytes[worker].data());
      states[run][i] = static_cast<int>(
          nearest_centre(bytes[worker].data(), partition.centres).centre);
    });
    return states;
  }

  arma::mat means(const Partition& partition) const {
    constexpr size_t kBlock = 8 * simd::kByteGroup;
    const size_t k = partition.centres.size();
    arma::rowvec sizes(k);
    for (const Nearest& point : partition.nearest) ++sizes[point.centre];
    arma::mat sums(length_, k);
    team_.for_blocks(length_, kBlock, [&](Range edges, size_t) {
      std::vector<std::array<std::int32_t, kBlock>> own(k);
      for (size_t i = 0; i < spreads_.size(); ++i) {
        auto& total = own[partition.nearest[i].centre];
        // A copy of a fixed size lets the compiler add vectors.
        std::array<std::int8_t, kBlock> values{};
        std::copy_n(at(i) + edges.begin, edges.size(), values.begin());
        for (size_t j = 0; j < kBlock; ++j) total[j] += values[j];
      }
      for (size_t state = 0; state < k; ++state)
        std::copy_n(own[state].begin(), edges.size(),
                    &sums(edges.begin, state));
    });
    sums.each_row() /= sizes * kStepsPerZ;
    return sums.head_rows(n_edges_);
  }

 private:
  const std::int8_t* at(size_t i) const { return values_.data() + i * length_; }

  // Calls visit(run, window, z, worker) for every `stride`-th window of each
  // run.
  template <typename Visit>
  void for_each_window(size_t stride, Visit visit) const {
    team_.begin_stage("Correlating windows", runs_.size());
    team_.for_each(runs_.size(), [&](size_t index, size_t worker) {
      const WindowedRun& run = runs_[index];
      const arma::fmat volumes = standardised_volumes(run, regions_);
      WindowCorrelator correlator(regions_.size());
      for (size_t i = 0; i < run.starts.size(); i += stride) {
        team_.checkpoint();
        visit(index, i, correlator.fisher_z(volumes, Window(run, i)), worker);
      }
      team_.advance();
    });
  }

  Team& team_;
  const std::vector<WindowedRun>& runs_;
  const std::vector<int>& regions_;
  size_t n_edges_;
  size_t length_;
  size_t stride_;
  std::vector<size_t> firsts_;  // each run's first stored window, and the end
  Buffer<std::int8_t> values_;
  std::vector<double> spreads_;
};

}  // namespace

States find_states(Team& team, const std::vector<WindowedRun>& runs,
                   const StateSearch& search) {
  const WindowStore store(team, runs, search);
  const Points all = store.all();
  const Points exemplars = store.exemplars();
  const auto n_edges = static_cast<double>(count_edges(search.regions.size()));
  team.begin_stage("Finding states");
  States states;
  Partition best;
  for (const size_t k : search.counts) {
    const bool has_enough = exemplars.rows.size() >= kLeastExemplars * k;
    Partition start = best_partition(team, has_enough ? exemplars : all, k,
                                     kStarts, search.random.fork(k));
    Partition found = refine_centres(team, all, std::move(start.centres));
    states.silhouettes.push_back(found.silhouette());
    states.distances.push_back(found.mean_distance() / n_edges / kStepsPerZ);
    if (best.centres.empty() || found.silhouette() > best.silhouette())
      best = std::move(found);
  }
  states.sequences = store.sequences(best);
  states.means = store.means(best);
  return states;
}

}  // namespace neuroica
