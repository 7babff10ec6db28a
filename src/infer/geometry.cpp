#include "infer/geometry.h"

namespace neuroica {

std::vector<int> label_clusters(const Geometry& geometry,
                                const std::vector<int>& signs) {
  std::vector<int> labels(signs.size());
  Clusters clusters(signs.size());
  size_t taken = 0;
  for (const int sign : {1, -1}) {
    std::vector<Element> members;
    for (Element i = 0; i < signs.size(); ++i) {
      if (signs[i] == sign) members.push_back(i);
    }
    const size_t count = geometry.find_clusters(members, clusters);
    for (const Element i : members)
      labels[i] = static_cast<int>(taken + clusters.tag(clusters.root(i)));
    taken += count;
  }
  return labels;
}

}  // namespace neuroica
