#include "infer/graph.h"

#include <cstring>
#include <numeric>

namespace neuroica {
namespace {

// One bit of a mask stands for each of an element's neighbours.
using NeighbourMask = std::uint32_t;
constexpr size_t kMaskBits = 32;

class Graph final : public Geometry {
 public:
  Graph(size_t size, const std::vector<std::array<Element, 2>>& pairs,
        std::vector<double> extents, Exponents exponents)
      : Geometry(size, std::move(extents), exponents),
        starts_(size + 1),
        neighbours_(2 * pairs.size()) {
    for (const auto& [a, b] : pairs) {
      ++starts_[a];
      ++starts_[b];
    }
    // Each list is filled from its end, which leaves its start behind.
    std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
    for (const auto& [a, b] : pairs) {
      neighbours_[--starts_[a]] = b;
      neighbours_[--starts_[b]] = a;
    }
    for (Element i = 0; i < size; ++i)
      follows_.push_back(degree(i) < kMaskBits ? order_as_ring(i) : 0);
  }

  const Element* neighbours(Element element) const {
    return neighbours_.data() + starts_[element];
  }
  size_t degree(Element element) const {
    return starts_[element + 1] - starts_[element];
  }
  // The neighbours that touch the one before them, where the last is before the
  // first. Known only for an element whose neighbours fit the mask.
  NeighbourMask follows(Element element) const { return follows_[element]; }

  template <typename Visit>
  void for_each_neighbour(Element element, Visit visit) const {
    for (size_t i = starts_[element], end = starts_[element + 1]; i < end; ++i)
      visit(neighbours_[i]);
  }

  std::unique_ptr<Edges> make_edges() const override;

  size_t find_clusters(const std::vector<Element>& members,
                       Clusters& clusters) const override {
    return clusters.find(members, [this](Element element, auto visit) {
      for_each_neighbour(element, visit);
    });
  }

 private:
  bool touch(Element a, Element b) const {
    const Element* end = neighbours(a) + degree(a);
    return std::find(neighbours(a), end, b) != end;
  }

  // On a mesh, an element's neighbours lie in a ring around it.
  NeighbourMask order_as_ring(Element element) {
    Element* const ring = neighbours_.data() + starts_[element];
    const size_t n = degree(element);
    NeighbourMask follows = 0;
    for (size_t i = 1; i < n; ++i) {
      Element* const next = std::find_if(
          ring + i, ring + n,
          [&](Element other) { return touch(ring[i - 1], other); });
      if (next == ring + n) continue;
      std::swap(ring[i], *next);
      follows |= NeighbourMask{1} << i;
    }
    return n > 2 && touch(ring[n - 1], ring[0]) ? follows | 1U : follows;
  }

  std::vector<size_t> starts_;  // of each element's part of neighbours_
  std::vector<Element> neighbours_;
  std::vector<NeighbourMask> follows_;
};

// Higher neighbours that follow each other on the ring are already connected,
// so an element needs one edge for each run of them: on a smooth map, one in
// all.
class GraphEdges final : public ScannedEdges {
 public:
  explicit GraphEdges(const Graph& graph)
      : ScannedEdges(graph.size()), graph_(graph) {}

 private:
  void prepare_map() override {
    sum_extents<double>(
        [&](size_t i, std::int8_t /*band*/) { return graph_.extent(i); });
  }

  void list(Range bands) override {
    const std::vector<Element>& found = elements_in(bands);
    for (size_t i = 0, n = found.size(); i < n; ++i) {
      __builtin_prefetch(graph_.neighbours(found[std::min(i + 12, n - 1)]));
      list_from(found[i]);
    }
  }

  void list_from(Element element) {
    const Element* ring = graph_.neighbours(element);
    const size_t n = graph_.degree(element);
    if (n == 0) return;
    // A zero with a minus sign lies in the upper tail, and ranks in the lower.
    const std::int64_t own = std::max<std::int64_t>(rank(element), element);
    if (n >= kMaskBits) {
      graph_.for_each_neighbour(element, [&](Element other) {
        if (rank(other) > own) add(band_of(element), {element, other});
      });
      return;
    }
    const auto higher_among = [&](size_t count) {
      NeighbourMask mask = 0;
#pragma GCC unroll 6
      for (size_t i = 0; i < count; ++i)
        mask |= static_cast<NeighbourMask>(rank(ring[i]) > own) << i;
      return mask;
    };
    // All but twelve vertices of a standard mesh have six neighbours.
    const NeighbourMask higher = n == 6 ? higher_among(6) : higher_among(n);
    const NeighbourMask after_higher = (higher << 1U) | (higher >> (n - 1));
    NeighbourMask firsts = higher & ~(after_higher & graph_.follows(element));
    // A whole ring is a run with no first.
    if (firsts == 0) firsts = higher & 1U;
    for (; firsts != 0; firsts &= firsts - 1)
      add(band_of(element), {element, ring[__builtin_ctz(firsts)]});
  }

  // In the order of height, with no ties, and negative in the other tail.
  std::int64_t rank(Element element) const {
    std::uint32_t bits = 0;
    std::memcpy(&bits, map() + element, sizeof bits);
    bits ^= static_cast<std::uint32_t>(tail()) << 31U;
    return static_cast<std::int64_t>(std::uint64_t{bits} << 32U | element);
  }

  const Graph& graph_;
};

std::unique_ptr<Edges> Graph::make_edges() const {
  return std::make_unique<GraphEdges>(*this);
}

}  // namespace

std::unique_ptr<Geometry> make_graph(
    const std::vector<std::array<Element, 2>>& pairs,
    std::vector<double> extents, Exponents exponents) {
  const size_t size = extents.size();
  return std::make_unique<Graph>(size, pairs, std::move(extents), exponents);
}

}  // namespace neuroica
