#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "base/range.h"

namespace neuroica {

// A place in a map, counted from 0.
using Element = std::uint32_t;

// A union-find over a map's elements. Each cluster carries a number, its tag,
// whose meaning is the caller's. At first all elements are alone, with tag 0.
class Clusters {
 public:
  explicit Clusters(size_t n_elements) : links_(n_elements, kAlone) {}

  void clear() { std::fill(links_.begin(), links_.end(), kAlone); }

  // The element that stands for this one's cluster.
  Element root(Element element) {
    // Most paths are short, but the processor cannot predict how short. So the
    // first two steps are always taken, without a branch.
    element = step(step(element));
    while (links_[element] >= 0) {
      const Element next = step(links_[element]);
      links_[element] = static_cast<std::int32_t>(next);
      element = next;
    }
    return element;
  }

  std::uint32_t tag(Element root) const { return ~links_[root]; }
  void set_tag(Element root, size_t tag) {
    links_[root] = ~static_cast<std::int32_t>(tag);
  }

  // Makes `root` the element's parent. Attaching a root to itself overwrites
  // its tag, which must then be set again.
  void attach(Element element, Element root) {
    links_[element] = static_cast<std::int32_t>(root);
  }

  // Joins the clusters of two roots, and gives the root of both: the earlier.
  Element unite(Element a, Element b) {
    if (a != b) attach(std::max(a, b), std::min(a, b));
    return std::min(a, b);
  }

  // Starts afresh, tags the clusters of the ascending `members` from 1, and
  // gives their number. Other elements keep tag 0. neighbours(element, visit)
  // must visit at least those of the element's neighbours that come before it.
  template <typename Neighbours>
  size_t find(const std::vector<Element>& members, Neighbours neighbours) {
    clear();
    for (const Element element : members) {
      Element own = element;
      neighbours(element, [&](Element neighbour) {
        const Element other = root(neighbour);
        if (other != own && tag(other) != 0) own = unite(own, other);
      });
      set_tag(own, 1);
    }
    size_t count = 0;
    for (const Element element : members) {
      if (root(element) == element) set_tag(element, ++count);
    }
    return count;
  }

 private:
  static constexpr std::int32_t kAlone = ~0;

  // The parent, or the element itself if it is a root.
  Element step(Element element) const {
    const auto link = static_cast<Element>(links_[element]);
    return link + ((element - link) & -(link >> 31U));
  }

  std::vector<std::int32_t> links_;  // a parent, or a root's tag inverted
};

}  // namespace neuroica
