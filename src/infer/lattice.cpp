#include "infer/lattice.h"

#include <algorithm>
#include <cstdlib>

namespace neuroica {
namespace {

using Move = std::array<int, 3>;

int n_axes(const Move& move) {
  return std::abs(move[0]) + std::abs(move[1]) + std::abs(move[2]);
}

Move difference(const Move& a, const Move& b) {
  return {a[0] - b[0], a[1] - b[1], a[2] - b[2]};
}

// Neighbours share a face, or also an edge, or also a corner: in that order.
std::vector<Move> forward_moves(int neighbours) {
  std::vector<Move> moves;
  for (int i = 14; i < 27; ++i)
    moves.push_back({i % 3 - 1, i / 3 % 3 - 1, i / 9 - 1});
  std::stable_sort(
      moves.begin(), moves.end(),
      [](const Move& a, const Move& b) { return n_axes(a) < n_axes(b); });
  moves.resize(neighbours / 2);
  return moves;
}

}  // namespace

Lattice::Lattice(const std::array<int, 3>& dim, const Voxels& voxels,
                 int neighbours)
    : Bounds(dim, voxels, 1), voxel_at(n_cells(), kOutside) {
  for (std::uint32_t i = 0; i < cells.size(); ++i) voxel_at[cells[i]] = i;

  const auto row = static_cast<std::ptrdiff_t>(sizes[0]);
  const auto slice = static_cast<std::ptrdiff_t>(sizes[0] * sizes[1]);
  const auto offset = [&](const Move& move) {
    return move[0] + row * move[1] + slice * move[2];
  };
  std::vector<Move> earlier;
  for (const Move& move : forward_moves(neighbours)) {
    Direction direction{offset(move), {}};
    for (const Move& side : earlier) {
      // Round a triangle, or round a parallelogram.
      const Move rest = difference(move, side);
      if (std::find(earlier.begin(), earlier.end(), rest) != earlier.end()) {
        direction.detours.push_back({offset(side), offset(side)});
      } else if (n_axes(side) == 1) {
        direction.detours.push_back(
            {offset(side), offset(side) + direction.step});
      }
    }
    directions.push_back(direction);
    earlier.insert(earlier.end(), {move, difference({}, move)});
  }
}

}  // namespace neuroica
