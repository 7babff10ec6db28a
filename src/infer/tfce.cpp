#include "infer/tfce.h"

#include "infer/clusters.h"
#include "infer/edges.h"

namespace neuroica {
namespace {

// The integral of h^2 from 0.
double area_below(double height) {
  return height * height * height * (1.0 / 3);
}

// Merges are numbered from 1. Number 0 stands for any voxel that is alone.
struct Merge {
  std::uint32_t size;
  std::array<std::uint32_t, 2> parts;  // each side's last merge
  std::uint32_t edge;                  // its place in its band
};

// After a merge all a cluster's voxels gain the same: the root of its size for
// each unit of area that the threshold passes.
struct Growth {
  double last;  // its best voxel's score at 0, if it grows no more
  double rate;

  double at(double area) const { return last - rate * area; }
};

// Lowers a threshold through each tail, joining clusters along edges as
// Kruskal's algorithm does.
class Tfce final : public Enhancer {
 public:
  Tfce(const Lattice& lattice, bool both_tails)
      : n_voxels_(lattice.cells.size()),
        both_tails_(both_tails),
        edges_(lattice),
        clusters_(n_voxels_),
        merges_(n_voxels_ + 1, {1, {}, {}}),
        growths_(n_voxels_ + 1) {}

  // With many maps in a family, few pass the floor. So a tail is swept exactly
  // only if a quicker sweep, which can only overrate it, passes.
  double maximum(const float* map, size_t /*n*/, double floor) override {
    const bool follows_other_maps = floor > 0;
    for_each_tail(map, [&] {
      if (follows_other_maps && sweep(floor, true) <= floor) return;
      floor = std::max(floor, sweep(floor, false));
    });
    return floor;
  }

  std::vector<double> scores(const float* map) override {
    std::vector<double> result(n_voxels_);
    for (size_t i = 0; i < n_voxels_; ++i) {
      if (both_tails_ || map[i] > 0) result[i] = area_below(std::abs(map[i]));
    }
    for_each_tail(map, [&] { add_cluster_gains(result); });
    return result;
  }

 private:
  using Gains = std::array<double, Edges::kTop + 1>;

  template <typename Visit>
  void for_each_tail(const float* map, Visit visit) {
    edges_.take_map(map);
    // The higher peak more likely wins, and then the other tail ends sooner.
    const size_t first = both_tails_ && edges_.peak(1) > edges_.peak(0) ? 1 : 0;
    edges_.begin_tail(first);
    visit();
    if (!both_tails_) return;
    edges_.begin_tail(1 - first);
    visit();
  }

  // The tail's largest score, or `floor` as soon as no voxel can pass that.
  // If `rounded`, an edge counts as high as its band's top, which needs no
  // sorting, and the sweep also stops once a voxel does pass.
  double sweep(double floor, bool rounded) {
    const Gains most = most_to_gain();
    begin_sweep();
    double best = best_at(Edges::lower_end(Edges::kTop));
    for (size_t band = Edges::kTop; band > 0; --band) {
      if (!edges_.is_listed(band)) {
        best = best_at(Edges::lower_end(std::min(band + 1, Edges::kTop)));
        edges_.list_down_to(likely_end(most, band, floor - best));
      }
      descend(band, rounded && band < Edges::kTop);
      if (band > 1 && best + most[band] >= floor) continue;
      best = best_at(Edges::lower_end(band));
      if (best + most[band] < floor) return floor;
      if (rounded && best > floor) break;
    }
    return best;
  }

  // Adds what voxels gain beyond their own area: a sum over the merges that
  // follow. It has no differences of scores, so a huge voxel spoils no other.
  void add_cluster_gains(std::vector<double>& scores) {
    begin_sweep();
    edges_.list_down_to(1);
    std::vector<const Edge*> edges(1);
    for (size_t band = Edges::kTop; band > 0; --band) {
      descend(band, false);
      for (size_t i = edges.size(); i <= n_merges_; ++i)
        edges.push_back(&edges_.in(band)[merges_[i].edge]);
    }
    std::vector<double> later_gains(n_merges_ + 1);
    std::vector<double> end_areas(n_merges_ + 1);
    for (size_t i = n_merges_; i > 0; --i) {
      const Merge& merge = merges_[i];
      const double area = area_below(edges[i]->height);
      const double gain =
          later_gains[i] + (growths_[i].rate - 1) * (area - end_areas[i]);
      for (size_t side = 0; side < 2; ++side) {
        if (merge.parts[side] == 0) scores[edges[i]->voxels[side]] += gain;
        later_gains[merge.parts[side]] = gain;
        end_areas[merge.parts[side]] = area;
      }
    }
  }

  void begin_sweep() {
    clusters_.clear();
    n_merges_ = 0;
  }

  // The scores follow in a loop of their own, where they hold up no lookup.
  void descend(size_t band, bool rounded) {
    if (!rounded) edges_.sort(band);
    const size_t first = n_merges_ + 1;
    join(edges_.in(band));
    const auto top =
        static_cast<float>(rounded ? Edges::lower_end(band + 1) : 0);
    for (size_t i = first; i <= n_merges_; ++i) {
      const Merge& merge = merges_[i];
      const Edge& edge = edges_.in(band)[merge.edge];
      const double area = area_below(std::max(edge.height, top));
      const double best = std::max(std::max(growths_[merge.parts[0]].at(area),
                                            growths_[merge.parts[1]].at(area)),
                                   area_below(edge.summit) - area);
      const double rate = std::sqrt(static_cast<double>(merge.size));
      growths_[i] = {best + rate * area, rate};
    }
  }

  // A cluster's tag is its last merge.
  __attribute__((noinline)) void join(const std::vector<Edge>& edges) {
    size_t n_merges = n_merges_;
    Merge* const merges = merges_.data();
    for (std::uint32_t i = 0, n = edges.size(); i < n; ++i) {
      const Edge edge = edges[i];
      const Clusters::Voxel a = clusters_.root(edge.voxels[0]);
      const Clusters::Voxel b = clusters_.root(edge.voxels[1]);
      if (a == b) continue;
      const std::uint32_t size_a = merges[clusters_.tag(a)].size;
      const std::uint32_t size_b = merges[clusters_.tag(b)].size;
      merges[++n_merges] = {
          size_a + size_b, {clusters_.tag(a), clusters_.tag(b)}, i};
      // The larger side keeps its root. A comparison would become a branch.
      const Clusters::Voxel kept = a ^ ((a ^ b) & -((size_a - size_b) >> 31U));
      clusters_.attach(a ^ b ^ kept, kept);
      clusters_.attach(edge.voxels[0], kept);
      clusters_.attach(edge.voxels[1], kept);
      clusters_.set_tag(kept, n_merges);
    }
    n_merges_ = n_merges;
  }

  // A growth that a later merge has overtaken gives less than that one.
  __attribute__((noinline)) double best_at(double height) const {
    const double area = area_below(height);
    double even = std::max(area_below(edges_.peak()) - area, 0.0);
    double odd = growths_[n_merges_].at(area);
    for (size_t i = 0; i < n_merges_; i += 2) {
      even = std::max(even, growths_[i].at(area));
      odd = std::max(odd, growths_[i + 1].at(area));
    }
    return std::max(even, odd);
  }

  // What a voxel would gain below each band if all voxels were one cluster.
  Gains most_to_gain() const {
    Gains extents{};
    double extent = 0;
    for (size_t band = Edges::kTop; band > 0; --band)
      extents[band] = extent += static_cast<double>(edges_.n_voxels(band));
    Gains most{};
    for (size_t band = 1; band < Edges::kTop; ++band) {
      most[band + 1] =
          most[band] +
          std::sqrt(extents[band]) * (area_below(Edges::lower_end(band + 1)) -
                                      area_below(Edges::lower_end(band)));
    }
    return most;
  }

  // A guess at the band that will end a sweep which is `room` below its floor.
  // Each listing passes over the whole lattice, so it errs on the low side.
  static size_t likely_end(const Gains& most, size_t band, double room) {
    while (band > 1 && most[band] > 0.55 * room) --band;
    return band;
  }

  size_t n_voxels_;
  bool both_tails_;
  Edges edges_;
  Clusters clusters_;
  std::vector<Merge> merges_;
  std::vector<Growth> growths_;  // by merge
  size_t n_merges_ = 0;
};

}  // namespace

std::unique_ptr<Enhancer> make_tfce(const Lattice& lattice, bool both_tails) {
  return std::make_unique<Tfce>(lattice, both_tails);
}

}  // namespace neuroica
