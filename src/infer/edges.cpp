#include "infer/edges.h"

#include <algorithm>
#include <cstring>
#include <numeric>

namespace neuroica {
namespace {

// Positive floats are in the order of their bits.
std::uint32_t bits_of(float value) {
  std::uint32_t bits = 0;
  std::memcpy(&bits, &value, sizeof bits);
  return bits;
}

// Highest first, by a radix sort on the bits in which the heights differ.
void sort_by_height(std::vector<Edge>& edges, std::vector<Edge>& spare) {
  const size_t n = edges.size();
  if (n < 48) {
    return std::sort(edges.begin(), edges.end(),
                     [](Edge a, Edge b) { return a.height > b.height; });
  }
  std::uint32_t differing = 0;
  for (const Edge& edge : edges)
    differing |= bits_of(edge.height) ^ bits_of(edges[0].height);
  size_t n_bits = 1;
  while ((differing >> n_bits) != 0) ++n_bits;
  const size_t digit_bits =
      ceil_div(n_bits, ceil_div(n_bits, n < 512 ? 8 : 11));
  const size_t n_digits = size_t{1} << digit_bits;
  if (spare.size() < n) spare.resize(n);
  Edge* from = edges.data();
  Edge* to = spare.data();
  std::array<std::uint32_t, 2049> next;
  for (size_t shift = 0; shift < n_bits; shift += digit_bits) {
    const auto digit = [&](const Edge& edge) {
      return (~bits_of(edge.height) >> shift) & (n_digits - 1);
    };
    std::fill_n(next.begin(), n_digits + 1, 0);
    for (size_t i = 0; i < n; ++i) ++next[digit(from[i]) + 1];
    std::partial_sum(next.data(), next.data() + n_digits, next.data());
    for (size_t i = 0; i < n; ++i) to[next[digit(from[i])]++] = from[i];
    std::swap(from, to);
  }
  if (from != edges.data()) std::copy_n(from, n, edges.data());
}

}  // namespace

// A detour reaches at most three slices from its cell.
Edges::Edges(const Lattice& lattice)
    : lattice_(lattice),
      padding_(3 * lattice.sizes[0] * lattice.sizes[1] + simd::kEdgeGroup),
      voxel_bands_(lattice.cells.size()),
      padded_bands_(round_up(lattice.n_cells() + 2 * padding_, 8)) {}

void Edges::take_upper_tail(const float* map) {
  map_ = map;
  tail_ = 0;
  listed_ = kTop + 1;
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
void Edges::take_lower_tail() {
  tail_ = 1;
  listed_ = kTop + 1;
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
        bands_[std::min(bands[at], bands[at + step])].emplace_back().voxels = {
            voxels[at], voxels[at + step]};
      }
    }
  }
  listed_ = band;
}

void Edges::sort(size_t band) {
  for (Edge& edge : bands_[band]) edge.height = height(edge.voxels);
  sort_by_height(bands_[band], spare_);
}

}  // namespace neuroica
