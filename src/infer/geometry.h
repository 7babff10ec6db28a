#pragma once

// Where a map's values lie, as TFCE and cluster finding need to know it. An
// element is whatever holds one value: a voxel, a vertex or a connection.

#include <memory>
#include <utility>
#include <vector>

#include "infer/clusters.h"
#include "infer/edges.h"

namespace neuroica {

// TFCE integrates extent^E height^H. Neither exponent is negative. The defaults
// are Smith and Nichols's (2009) for volumes.
struct Exponents {
  double extent = 0.5;
  double height = 2;
};

// Which elements touch, and how much each adds to a cluster. All threads share
// one. Each virtual call covers a whole map, so none is in an inner loop.
class Geometry {
 public:
  virtual ~Geometry() = default;

  size_t size() const { return size_; }
  const Exponents& exponents() const { return exponents_; }
  // If so, a cluster's extent is its number of elements.
  bool is_unweighted() const { return extents_.empty(); }
  double extent(Element element) const {
    return is_unweighted() ? 1 : extents_[element];
  }

  // One thread's source of edges for TFCE, which must not outlive the geometry.
  virtual std::unique_ptr<Edges> make_edges() const = 0;

  // Clusters::find() with this geometry's neighbours.
  virtual size_t find_clusters(const std::vector<Element>& members,
                               Clusters& clusters) const = 0;

 protected:
  // `extents` has one for each element, or none if all are 1.
  Geometry(size_t size, std::vector<double> extents, Exponents exponents)
      : size_(size), extents_(std::move(extents)), exponents_(exponents) {}

 private:
  size_t size_;
  std::vector<double> extents_;
  Exponents exponents_;
};

// Numbers the clusters of elements with a `sign` of 1, and then those with -1,
// from 1 and in the order of their first elements. A sign of 0 gets 0.
std::vector<int> label_clusters(const Geometry& geometry,
                                const std::vector<int>& signs);

}  // namespace neuroica
