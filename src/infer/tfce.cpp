#include "infer/tfce.h"

#include <limits>

// The integral of h^H from 0 to a height is here called the height's level, and
// a cluster's extent^E its rate. While a cluster stays as it is, each of its
// elements gains the rate times the fall in the threshold's level.

namespace neuroica {
namespace {

// Two clusters becoming one. Merges are numbered from 1, and number 0 stands
// for any element that is still alone.
struct Merge {
  std::uint32_t size;                  // the number of elements
  std::array<std::uint32_t, 2> parts;  // each side's last merge
  std::uint32_t edge;                  // its place in its band
};

// A cluster's best score as the threshold falls, if it merges no more.
struct Growth {
  double last;  // at a threshold of 0
  double rate;

  double at(double level) const { return last - rate * level; }
};

// Tfce is compiled for two ways to measure clusters. This is the usual case,
// extents of 1 with E = 0.5 and H = 2, which needs no data about the elements:
// of those that are alone, the highest has the best score.
class CountedMeasure {
 public:
  static bool suits(const Geometry& geometry) {
    return geometry.is_unweighted() && geometry.exponents().extent == 0.5 &&
           geometry.exponents().height == 2;
  }

  // About the share of a sweep's room that is left when it ends.
  static constexpr double kRoomLeft = 0.55;

  explicit CountedMeasure(const Geometry& /*geometry*/) {}

  static double level(double height) {
    return height * height * height * (1.0 / 3);
  }
  static double rate(double extent) { return std::sqrt(extent); }
  static double own_rate(Element /*element*/) { return 1; }
  static double least_rate() { return 1; }

  void begin_tail(const Edges& edges) { peak_ = level(edges.peak()); }

  // The best score at a level that any element, or either end of an edge, would
  // have on its own.
  double best_alone(double at) const { return peak_ - at; }
  static double best_alone(const Edge& edge, double at) {
    return level(edge.summit) - at;
  }

  // The extent of the cluster that merge `number` makes. Called in their order.
  static double merged_extent(size_t /*number*/, const Merge& merge,
                              const Edge& /*edge*/) {
    return merge.size;
  }

 private:
  double peak_ = 0;
};

// The same for any extents and exponents. A large element may now outscore a
// higher one.
class WeightedMeasure {
 public:
  static constexpr double kRoomLeft = 0.3;

  explicit WeightedMeasure(const Geometry& geometry)
      : geometry_(geometry),
        exponents_(geometry.exponents()),
        level_factor_(1 / (exponents_.height + 1)),
        rates_(geometry.size()),
        extents_(geometry.size() + 1) {
    for (size_t n = 0; geometry.is_unweighted() && n <= geometry.size(); ++n)
      rates_by_size_.push_back(
          power(static_cast<double>(n), exponents_.extent));
    for (Element i = 0; i < rates_.size(); ++i) {
      rates_[i] = rate(geometry.extent(i));
      least_rate_ = std::min(least_rate_, rates_[i]);
      most_rate_ = std::max(most_rate_, rates_[i]);
    }
  }

  double level(double height) const {
    return power(height, exponents_.height + 1) * level_factor_;
  }
  double rate(double extent) const {
    return rates_by_size_.empty() ? power(extent, exponents_.extent)
                                  : rates_by_size_[static_cast<size_t>(extent)];
  }
  double own_rate(Element element) const { return rates_[element]; }
  double least_rate() const { return least_rate_; }

  void begin_tail(const Edges& edges) { edges_ = &edges; }

  // Above level 0 the score only decides whether to go on, and a bound serves.
  double best_alone(double at) const {
    if (at > 0) return most_rate_ * (level(edges_->peak()) - at);
    double best = 0;
    for (Element i = 0; i < rates_.size(); ++i)
      best = std::max(best, rates_[i] * level(edges_->height(i)));
    return best;
  }
  double best_alone(const Edge& edge, double at) const {
    return rates_[edge.ends[1]] * (level(edge.summit) - at);
  }

  double merged_extent(size_t number, const Merge& merge, const Edge& edge) {
    const auto extent = [&](size_t side) {
      // Merge 0 has no extent. A branch here could not be predicted.
      const auto is_alone = static_cast<double>(merge.parts[side] == 0);
      return extents_[merge.parts[side]] +
             is_alone * geometry_.extent(edge.ends[side]);
    };
    return extents_[number] = extent(0) + extent(1);
  }

 private:
  // std::pow() is slow, and the usual exponents do not need it.
  static double power(double x, double exponent) {
    if (exponent == 3) return x * x * x;
    if (exponent == 4) return (x * x) * (x * x);
    if (exponent == 1) return x;
    return exponent == 0.5 ? std::sqrt(x) : std::pow(x, exponent);
  }

  const Geometry& geometry_;
  Exponents exponents_;
  double level_factor_;
  const Edges* edges_ = nullptr;
  std::vector<double> rates_;          // by element
  std::vector<double> extents_;        // by merge
  std::vector<double> rates_by_size_;  // if extents are counts
  double most_rate_ = 0;
  double least_rate_ = std::numeric_limits<double>::infinity();
};

// Sweeps a threshold down through each tail, joining clusters along the edges
// that it passes, as Kruskal's algorithm does.
template <typename Measure>
class Tfce final : public Enhancer {
 public:
  Tfce(const Geometry& geometry, bool both_tails)
      : n_elements_(geometry.size()),
        both_tails_(both_tails),
        measure_(geometry),
        edges_(geometry.make_edges()),
        clusters_(n_elements_),
        merges_(n_elements_ + 1, {1, {}, {}}),
        growths_(n_elements_ + 1) {}

  // A maximum so far is a floor. Where few tails pass theirs, a tail is first
  // screened by a quicker sweep that can only overrate it, and is swept exactly
  // only if that passes. Where over one in ten do, screening costs more than it
  // saves. The result is the same either way.
  void raise(const float* map, size_t /*n*/, TailMaxima maxima) override {
    for_each_tail(map, [&](size_t tail) {
      double& floor = *maxima[tail];
      const bool screens = 10 * n_passed_ < n_tails_++ && floor > 0;
      if (screens && sweep(floor, true) <= floor) return;
      const double best = sweep(floor, false);
      n_passed_ += static_cast<size_t>(best > floor);
      floor = std::max(floor, best);
    });
  }

  std::vector<double> scores(const float* map) override {
    std::vector<double> result(n_elements_);
    for (Element i = 0; i < n_elements_; ++i) {
      if (both_tails_ || map[i] > 0)
        result[i] = measure_.own_rate(i) * measure_.level(std::abs(map[i]));
    }
    for_each_tail(map, [&](size_t /*tail*/) { add_cluster_gains(result); });
    return result;
  }

 private:
  using ByBand = std::array<double, Edges::kTop + 1>;

  template <typename Visit>
  void for_each_tail(const float* map, Visit visit) {
    edges_->take_map(map);
    // The tail with the higher peak more likely holds the maximum. Taking it
    // first raises the floor, so that the other's sweep ends sooner.
    const size_t first =
        both_tails_ && edges_->peak(1) > edges_->peak(0) ? 1 : 0;
    begin_tail(first);
    visit(first);
    if (!both_tails_) return;
    begin_tail(1 - first);
    visit(1 - first);
  }

  void begin_tail(size_t tail) {
    edges_->begin_tail(tail);
    measure_.begin_tail(*edges_);
  }

  // The tail's largest score, or `floor` as soon as no element can pass that.
  // When `screening`, an edge counts as high as its band's top, which needs no
  // sorting, and the sweep also stops once an element does pass.
  double sweep(double floor, bool screening) {
    const ByBand most = most_to_gain();
    begin_sweep();
    double best = best_at(Edges::lower_end(Edges::kTop));
    for (size_t band = Edges::kTop; band > 0; --band) {
      if (!edges_->is_listed(band)) {
        best = best_at(Edges::lower_end(std::min(band + 1, Edges::kTop)));
        edges_->list_down_to(likely_end(most, band, floor - best));
      }
      descend(band, screening && band < Edges::kTop);
      // `best` only rises, so it is brought up to date only when its old value
      // would end the sweep.
      if (band > 1 && best + most[band] >= floor) continue;
      best = best_at(Edges::lower_end(band));
      if (best + most[band] < floor) return floor;
      if (screening && best > floor) break;
    }
    return best;
  }

  // Adds what elements gain by being in clusters, over what they would score
  // alone. It is summed upwards from the last merge. Subtracting running totals
  // instead would let one huge statistic round its neighbours' scores away.
  void add_cluster_gains(std::vector<double>& scores) {
    begin_sweep();
    edges_->list_down_to(1);
    std::vector<const Edge*> edges(1);
    for (size_t band = Edges::kTop; band > 0; --band) {
      descend(band, false);
      for (size_t i = edges.size(); i <= n_merges_; ++i)
        edges.push_back(&edges_->in(band)[merges_[i].edge]);
    }
    // Gains are carried as those over an element of the least extent.
    const double least = measure_.least_rate();
    std::vector<double> later_gains(n_merges_ + 1);
    std::vector<double> end_levels(n_merges_ + 1);
    for (size_t i = n_merges_; i > 0; --i) {
      const Merge& merge = merges_[i];
      const double level = measure_.level(edges[i]->height);
      const double gain =
          later_gains[i] + (growths_[i].rate - least) * (level - end_levels[i]);
      for (size_t side = 0; side < 2; ++side) {
        const Element end = edges[i]->ends[side];
        if (merge.parts[side] == 0)
          scores[end] += gain - (measure_.own_rate(end) - least) * level;
        later_gains[merge.parts[side]] = gain;
        end_levels[merge.parts[side]] = level;
      }
    }
  }

  void begin_sweep() {
    clusters_.clear();
    n_merges_ = 0;
  }

  // Takes the threshold through a band. Its merges are scored in a second loop,
  // so that the union-find's lookups need not wait for the arithmetic.
  void descend(size_t band, bool rounded_up) {
    if (!rounded_up) edges_->sort(band);
    const std::vector<Edge>& edges = edges_->in(band);
    const size_t first = n_merges_ + 1;
    join(edges);
    const auto top =
        static_cast<float>(rounded_up ? Edges::lower_end(band + 1) : 0);
    for (size_t i = first; i <= n_merges_; ++i) {
      const Merge& merge = merges_[i];
      const Edge& edge = edges[merge.edge];
      const double level = measure_.level(std::max(edge.height, top));
      const double best = std::max(std::max(growths_[merge.parts[0]].at(level),
                                            growths_[merge.parts[1]].at(level)),
                                   measure_.best_alone(edge, level));
      const double rate = measure_.rate(measure_.merged_extent(i, merge, edge));
      growths_[i] = {best + rate * level, rate};
    }
  }

  // A cluster's tag is its last merge.
  __attribute__((noinline)) void join(const std::vector<Edge>& edges) {
    size_t n_merges = n_merges_;
    Merge* const merges = merges_.data();
    for (std::uint32_t i = 0, n = edges.size(); i < n; ++i) {
      const Edge edge = edges[i];
      const Element a = clusters_.root(edge.ends[0]);
      const Element b = clusters_.root(edge.ends[1]);
      if (a == b) continue;
      const std::uint32_t size_a = merges[clusters_.tag(a)].size;
      const std::uint32_t size_b = merges[clusters_.tag(b)].size;
      merges[++n_merges] = {
          size_a + size_b, {clusters_.tag(a), clusters_.tag(b)}, i};
      // The larger side keeps its root, so that paths stay short. It is chosen
      // by a mask, as a comparison would compile to an unpredictable branch.
      const Element kept = a ^ ((a ^ b) & -((size_a - size_b) >> 31U));
      clusters_.attach(a ^ b ^ kept, kept);
      clusters_.attach(edge.ends[0], kept);
      clusters_.attach(edge.ends[1], kept);
      clusters_.set_tag(kept, n_merges);
    }
    n_merges_ = n_merges;
  }

  // The best score so far, with the threshold at this height. Clusters that
  // have since merged need not be left out: their successors score more. Two
  // running maxima keep one comparison from waiting for the last.
  __attribute__((noinline)) double best_at(double height) const {
    const double level = measure_.level(height);
    double even = std::max(measure_.best_alone(level), 0.0);
    double odd = growths_[n_merges_].at(level);
    for (size_t i = 0; i < n_merges_; i += 2) {
      even = std::max(even, growths_[i].at(level));
      odd = std::max(odd, growths_[i + 1].at(level));
    }
    return std::max(even, odd);
  }

  // A bound on what any element can still gain below each band: its gain if all
  // the elements above each threshold were one cluster.
  ByBand most_to_gain() const {
    ByBand extents{};
    double extent = 0;
    for (size_t band = Edges::kTop; band > 0; --band)
      extents[band] = extent += edges_->extent(band);
    ByBand most{};
    for (size_t band = 1; band < Edges::kTop; ++band) {
      most[band + 1] =
          most[band] + measure_.rate(extents[band]) *
                           (measure_.level(Edges::lower_end(band + 1)) -
                            measure_.level(Edges::lower_end(band)));
    }
    return most;
  }

  // A guess at the band where a sweep will end whose best score is `room` below
  // the floor. It affects only speed. Each listing of a lattice's edges passes
  // over all its cells, so the guess errs on the low side.
  static size_t likely_end(const ByBand& most, size_t band, double room) {
    while (band > 1 && most[band] > Measure::kRoomLeft * room) --band;
    return band;
  }

  size_t n_elements_;
  bool both_tails_;
  Measure measure_;
  std::unique_ptr<Edges> edges_;
  Clusters clusters_;
  std::vector<Merge> merges_;
  std::vector<Growth> growths_;  // by merge
  size_t n_merges_ = 0;
  size_t n_tails_ = 0;   // that raise() has seen
  size_t n_passed_ = 0;  // those that raised their maximum
};

}  // namespace

std::unique_ptr<Enhancer> make_tfce(const Geometry& geometry, bool both_tails) {
  if (CountedMeasure::suits(geometry))
    return std::make_unique<Tfce<CountedMeasure>>(geometry, both_tails);
  return std::make_unique<Tfce<WeightedMeasure>>(geometry, both_tails);
}

}  // namespace neuroica
