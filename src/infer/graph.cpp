#include "infer/graph.h"

#include <numeric>

namespace neuroica {
namespace {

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
  }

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
  std::vector<size_t> starts_;  // of each element's part of neighbours_
  std::vector<Element> neighbours_;
};

// In a connectome an element has hundreds of neighbours, nearly all in the same
// cluster. So it gets only one edge to each cluster of the higher bands, which
// saves storing and sorting the others.
class GraphEdges final : public Edges {
 public:
  explicit GraphEdges(const Graph& graph)
      : Edges(graph.size()),
        graph_(graph),
        tail_bands_(graph.size()),
        higher_(graph.size()) {}

  double extent(size_t band) const override { return extents_[band]; }

 private:
  void prepare_tail() override {
    for (std::vector<Element>& members : members_) members.clear();
    extents_ = {};
    higher_.clear();
    for (Element i = 0; i < graph_.size(); ++i) {
      const auto bits = static_cast<std::uint8_t>(element_bands()[i]);
      const size_t band = tail() == 0 ? bits : 255 - bits;
      tail_bands_[i] = band <= kTop ? band : 0;
      if (band > kTop) continue;
      members_[band].push_back(i);
      extents_[band] += graph_.extent(i);
    }
  }

  void list(Range bands) override {
    for (size_t band = bands.end; band-- > bands.begin;) {
      for (const Element element : members_[band]) list_from(element, band);
      for (const Edge& edge : in(band))
        higher_.unite(higher_.root(edge.ends[0]), higher_.root(edge.ends[1]));
    }
  }

  // A cluster's tag is the last element to get an edge to it, counted from 1.
  void list_from(Element element, size_t band) {
    graph_.for_each_neighbour(element, [&](Element neighbour) {
      if (tail_bands_[neighbour] > band) {
        const Element root = higher_.root(neighbour);
        if (higher_.tag(root) == element + 1) return;
        higher_.set_tag(root, element + 1);
        add(band, {element, neighbour});
      } else if (tail_bands_[neighbour] == band && neighbour < element) {
        add(band, {element, neighbour});
      }
    });
  }

  const Graph& graph_;
  std::vector<std::uint8_t> tail_bands_;  // 0 outside the tail
  std::array<std::vector<Element>, kTop + 1> members_;
  std::array<double, kTop + 1> extents_{};
  Clusters higher_;  // of the bands that are listed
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
