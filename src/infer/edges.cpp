#include "infer/edges.h"

#include <algorithm>
#include <cstring>
#include <utility>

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

// A detour reaches at most three slices from its cell.
Edges::Edges(const Lattice& lattice)
    : lattice_(lattice),
      padding_(3 * lattice.sizes[0] * lattice.sizes[1] + simd::kEdgeGroup),
      voxel_bands_(lattice.cells.size()),
      padded_bands_(round_up(lattice.n_cells() + 2 * padding_, 8)) {}

void Edges::take_map(const float* map) {
  map_ = map;
  tail_ = 0;
  const size_t n = voxel_bands_.size();
  peaks_ =
      simd::kernels().signed_bands(map, n, kPerUnit, kTop, voxel_bands_.data());

  // With several counters for a band, one's update need not wait for the last.
  constexpr size_t kWays = 4;
  std::array<std::array<std::uint32_t, 256>, kWays> counts{};
  const std::int8_t* from = voxel_bands_.data();
  const std::uint32_t* cells = lattice_.cells.data();
  std::int8_t* to = lattice_bands();
  const auto place = [&](size_t i, size_t way) {
    const std::int8_t band = from[i];
    to[cells[i]] = band;
    ++counts[way][static_cast<std::uint8_t>(band)];
  };
  for (size_t i = 0; i + kWays <= n; i += kWays) {
#pragma GCC unroll 4
    for (size_t way = 0; way < kWays; ++way) place(i + way, way);
  }
  for (size_t i = n / kWays * kWays; i < n; ++i) place(i, 0);
  counts_ = {};
  for (const auto& way : counts) {
    for (size_t band = 1; band <= kTop; ++band) {
      counts_[0][band] += way[band];
      counts_[1][band] += way[255 - band];
    }
  }
}

// Cells without a voxel turn between 0 and -1, so they are in no tail.
void Edges::begin_tail(size_t tail) {
  listed_ = kTop + 1;
  if (std::exchange(tail_, tail) == tail) return;
  std::int8_t* const end = padded_bands_.data() + padded_bands_.size();
  for (std::int8_t* at = padded_bands_.data(); at != end; at += 8) {
    std::uint64_t bands = 0;
    std::memcpy(&bands, at, 8);
    bands = ~bands;
    std::memcpy(at, &bands, 8);
  }
}

void Edges::list_down_to(size_t band) {
  constexpr size_t kBlock = 32 * simd::kEdgeGroup;
  for (size_t i = band; i < listed_; ++i) bands_[i].clear();
  std::array<std::uint32_t, kBlock + 1> found;
  const Range all{0, round_up(lattice_.n_cells(), simd::kEdgeGroup)};
  for (size_t index = 0; index < all.n_blocks(kBlock); ++index) {
    const Range block = all.block(index, kBlock);
    const std::int8_t* bands = lattice_bands() + block.begin;
    const std::uint32_t* voxels = &lattice_.voxel_at[block.begin];
    for (const auto& [step, detours] : lattice_.directions) {
      const size_t n = simd::kernels().find_edges(
          {bands, block.size(), step, detours.data(), detours.size(),
           static_cast<std::int8_t>(band), static_cast<std::int8_t>(listed_)},
          found.data());
      for (size_t i = 0; i < n; ++i) {
        const std::uint32_t at = found[i];
        const std::array<std::uint32_t, 2> ends{voxels[at], voxels[at + step]};
        const float a = std::abs(map_[ends[0]]);
        const float b = std::abs(map_[ends[1]]);
        bands_[std::min(bands[at], bands[at + step])].emplace_back() = {
            a < b ? a : b, a > b ? a : b, ends};
      }
    }
  }
  listed_ = band;
}

// The first 16 bits in which the heights differ nearly always suffice.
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

}  // namespace neuroica
