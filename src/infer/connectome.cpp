#include "infer/connectome.h"

#include <limits>

namespace neuroica {
namespace {

constexpr Element kNone = std::numeric_limits<Element>::max();

using Ends = std::vector<std::array<Element, 2>>;

// At any threshold, the connections of a node that pass it include the node's
// highest. So each connection needs an edge only to the highest at either end.
class ConnectomeEdges final : public ScannedEdges {
 public:
  ConnectomeEdges(const Ends& ends, size_t n_nodes)
      : ScannedEdges(ends.size()), ends_(ends), highest_(n_nodes) {}

 private:
  struct Highest {
    float height = -1;
    Element connection = kNone;
  };

  void prepare_map() override {
    sum_extents<std::uint32_t>([](size_t, std::int8_t) { return 1U; });
  }

  void list(Range bands) override {
    if (bands.end > kTop)
      std::fill(highest_.begin(), highest_.end(), Highest{});
    const std::vector<Element>& found = elements_in(bands);
    for (const Element connection : found) {
      for (const Element node : ends_[connection]) {
        if (height(connection) > highest_[node].height)
          highest_[node] = {height(connection), connection};
      }
    }
    for (const Element connection : found) {
      for (const Element node : ends_[connection]) {
        const Element other = highest_[node].connection;
        if (other != connection) add(band_of(connection), {connection, other});
      }
    }
  }

  const Ends& ends_;
  std::vector<Highest> highest_;  // by node, of the bands that are listed
};

class Connectome final : public Geometry {
 public:
  Connectome(Ends ends, size_t n_nodes, Exponents exponents)
      : Geometry(ends.size(), {}, exponents),
        ends_(std::move(ends)),
        n_nodes_(n_nodes) {}

  std::unique_ptr<Edges> make_edges() const override {
    return std::make_unique<ConnectomeEdges>(ends_, n_nodes_);
  }

  // A node's earlier members are already one cluster, so one stands for all.
  size_t find_clusters(const std::vector<Element>& members,
                       Clusters& clusters) const override {
    std::vector<Element> latest(n_nodes_, kNone);
    return clusters.find(members, [&](Element connection, auto visit) {
      for (const Element node : ends_[connection]) {
        const Element other = std::exchange(latest[node], connection);
        if (other != kNone) visit(other);
      }
    });
  }

 private:
  Ends ends_;
  size_t n_nodes_;
};

}  // namespace

std::unique_ptr<Geometry> make_connectome(Ends ends, size_t n_nodes,
                                          Exponents exponents) {
  return std::make_unique<Connectome>(std::move(ends), n_nodes, exponents);
}

}  // namespace neuroica
