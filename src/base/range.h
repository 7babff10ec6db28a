#pragma once

#include <algorithm>
#include <cstddef>

namespace neuroica {

using std::size_t;

constexpr size_t ceil_div(size_t n, size_t step) {
  return (n + step - 1) / step;
}

constexpr size_t round_up(size_t n, size_t step) {
  return ceil_div(n, step) * step;
}

// The indices from `begin` up to, but not including, `end`.
struct Range {
  size_t begin;
  size_t end;

  size_t size() const { return end - begin; }
  size_t n_blocks(size_t length) const { return ceil_div(size(), length); }

  // Block number `index` when the range is cut into blocks of `length`.
  Range block(size_t index, size_t length) const {
    const size_t first = begin + index * length;
    return {first, std::min(end, first + length)};
  }

  // Part number `index` of n parts that differ in size by at most 1.
  Range part(size_t index, size_t n) const {
    return {begin + size() * index / n, begin + size() * (index + 1) / n};
  }
};

}  // namespace neuroica
