#include "infer/edges.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "simd/kernels.h"

namespace neuroica {
namespace {

// Positive floats are in the order of their bits.
std::uint32_t bits_of(float value) {
  std::uint32_t bits = 0;
  std::memcpy(&bits, &value, sizeof bits);
  return bits;
}

// A stable radix sort, highest first, on 16 bits of the heights.
void sort_by_bits(size_t shift, std::vector<Edge>& edges,
                  std::vector<Edge>& spare) {
  const auto digit = [&](const Edge& edge, size_t place) {
    return (~bits_of(edge.height) >> shift >> (8 * place)) & 0xffU;
  };
  std::array<std::array<std::uint32_t, 256>, 2> next{};
  for (const Edge& edge : edges) {
    ++next[0][digit(edge, 0)];
    ++next[1][digit(edge, 1)];
  }
  std::array<std::uint32_t, 2> totals{};
  for (size_t i = 0; i < 256; ++i) {
    totals[0] += std::exchange(next[0][i], totals[0]);
    totals[1] += std::exchange(next[1][i], totals[1]);
  }
  if (spare.size() < edges.size()) spare.resize(edges.size());
  for (const Edge& edge : edges) spare[next[0][digit(edge, 0)]++] = edge;
  for (size_t i = 0, n = edges.size(); i < n; ++i)
    edges[next[1][digit(spare[i], 1)]++] = spare[i];
}

// Gives up, with false, if the edges were not nearly in order.
bool sort_by_insertion(std::vector<Edge>& edges) {
  for (size_t i = 1, swaps = 0, n = edges.size(); i < n; ++i) {
    for (size_t j = i; j > 0 && edges[j - 1].height < edges[j].height;
         --j, ++swaps)
      std::swap(edges[j - 1], edges[j]);
    if (swaps > 4 * n + 128) return false;
  }
  return true;
}

}  // namespace

void Edges::take_map(const float* map) {
  map_ = map;
  peaks_ = simd::kernels().signed_bands(
      map, element_bands_.size(), kBandsPerHeight, kTop, element_bands_.data());
  prepare_map();
}

void Edges::invert_bands(std::vector<std::int8_t>& bands) {
  std::int8_t* const end = bands.data() + bands.size();
  for (std::int8_t* at = bands.data(); at != end; at += 8) {
    std::uint64_t word = 0;
    std::memcpy(&word, at, 8);
    word = ~word;
    std::memcpy(at, &word, 8);
  }
}

void Edges::begin_tail(size_t tail) {
  tail_ = tail;
  listed_ = kTop + 1;
  prepare_tail();
}

void Edges::list_down_to(size_t band) {
  for (size_t i = band; i < listed_; ++i) bands_[i].clear();
  list({band, listed_});
  listed_ = band;
}

// A radix sort on the first 16 bits in which the heights differ leaves them
// nearly in order, and insertion finishes that. Where it would take long, as
// beside one huge height, all 32 bits are sorted.
void Edges::sort(size_t band) {
  std::vector<Edge>& edges = bands_[band];
  if (edges.size() > 16) {
    std::uint32_t differing = 0;
    for (const Edge& edge : edges)
      differing |= bits_of(edge.height) ^ bits_of(edges[0].height);
    size_t shift = 0;
    while ((differing >> shift) > 0xffffU) ++shift;
    sort_by_bits(shift, edges, spare_);
  }
  if (sort_by_insertion(edges)) return;
  sort_by_bits(0, edges, spare_);
  sort_by_bits(16, edges, spare_);
}

ScannedEdges::ScannedEdges(size_t n_elements)
    : Edges(n_elements), tail_bands_(round_up(n_elements, simd::kEdgeGroup)) {}

void ScannedEdges::prepare_tail() {
  std::fill(std::copy(element_bands().begin(), element_bands().end(),
                      tail_bands_.begin()),
            tail_bands_.end(), 0);
  if (tail() == 1) invert_bands(tail_bands_);
}

// An element is found as an edge from itself to itself.
const std::vector<Element>& ScannedEdges::elements_in(Range bands) {
  constexpr size_t kBlock = 32 * simd::kEdgeGroup;
  std::array<Element, kBlock + 1> places;
  const Range all{0, tail_bands_.size()};
  found_.clear();
  for (size_t index = 0; index < all.n_blocks(kBlock); ++index) {
    const Range block = all.block(index, kBlock);
    const size_t n = simd::kernels().find_edges(
        {&tail_bands_[block.begin], block.size(), 0, nullptr, 0,
         static_cast<std::int8_t>(bands.begin),
         static_cast<std::int8_t>(bands.end)},
        places.data());
    for (size_t i = 0; i < n; ++i) places[i] += block.begin;
    found_.insert(found_.end(), places.data(), places.data() + n);
  }
  return found_;
}

}  // namespace neuroica
