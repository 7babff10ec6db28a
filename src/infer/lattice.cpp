#include "infer/lattice.h"

#include <algorithm>
#include <cstdlib>
#include <cstring>

#include "io/bounds.h"

namespace neuroica {
namespace {

using Move = std::array<int, 3>;

int n_axes(const Move& move) {
  return std::abs(move[0]) + std::abs(move[1]) + std::abs(move[2]);
}

Move difference(const Move& a, const Move& b) {
  return {a[0] - b[0], a[1] - b[1], a[2] - b[2]};
}

// The moves to the half of a cell's neighbours that come after it in memory:
// first to those that share a face, then an edge, then a corner.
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

// The way from a cell to one of its neighbours.
struct Direction {
  std::ptrdiff_t step;
  // Paths to the same neighbour through one or two other cells. If those are
  // high enough, the path joins the two and the direct edge is not needed. A
  // path begins and ends in earlier directions, so that two edges are never
  // both left out on account of each other.
  std::vector<simd::Detour> detours;
};

std::vector<Direction> forward_directions(const Bounds& box, int neighbours) {
  const auto row = static_cast<std::ptrdiff_t>(box.sizes[0]);
  const auto slice = static_cast<std::ptrdiff_t>(box.sizes[0] * box.sizes[1]);
  const auto offset = [&](const Move& move) {
    return move[0] + row * move[1] + slice * move[2];
  };
  std::vector<Direction> directions;
  std::vector<Move> earlier;
  for (const Move& move : forward_moves(neighbours)) {
    Direction direction{offset(move), {}};
    for (const Move& side : earlier) {
      // The other two sides of a triangle, or three of a parallelogram.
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
  return directions;
}

// The voxels in their bounding box, where a neighbour is a fixed step away. A
// margin gives every voxel all its neighbours' cells.
struct Lattice final : Geometry {
  static constexpr Element kOutside = ~Element{0};

  Lattice(const std::array<int, 3>& dim, const Voxels& voxels, int neighbours,
          Exponents exponents)
      : Geometry(voxels.size(), {}, exponents),
        box(dim, voxels, 1),
        directions(forward_directions(box, neighbours)),
        voxel_at(box.n_cells(), kOutside) {
    for (Element i = 0; i < size(); ++i) voxel_at[box.cells[i]] = i;
    for (Element i = 1; i <= size(); ++i) {
      if (i == size() || box.cells[i] != box.cells[i - 1] + 1)
        line_ends.push_back(i);
    }
  }

  std::unique_ptr<Edges> make_edges() const override;

  size_t find_clusters(const std::vector<Element>& members,
                       Clusters& clusters) const override {
    return clusters.find(members, [this](Element voxel, auto visit) {
      for (const Direction& direction : directions) {
        const Element before = voxel_at[box.cells[voxel] - direction.step];
        if (before != kOutside) visit(before);
      }
    });
  }

  Bounds box;
  std::vector<Direction> directions;
  std::vector<Element> voxel_at;   // each cell, or kOutside
  std::vector<Element> line_ends;  // of voxels whose cells follow each other
};

// Lays the voxels' bands out in the box, a byte for each cell, so that vector
// instructions compare many neighbours at once. Leaving out the edges that have
// a detour keeps little more than one for each voxel.
class LatticeEdges final : public Edges {
 public:
  // A detour reaches at most three slices from its cell.
  explicit LatticeEdges(const Lattice& lattice)
      : Edges(lattice.size()),
        lattice_(lattice),
        padding_(3 * lattice.box.sizes[0] * lattice.box.sizes[1] +
                 simd::kEdgeGroup),
        padded_bands_(round_up(lattice.box.n_cells() + 2 * padding_, 8)) {}

 private:
  std::int8_t* cell_bands() { return padded_bands_.data() + padding_; }

  void prepare_map() override {
    Element begin = 0;
    for (const Element end : lattice_.line_ends) {
      std::memcpy(cell_bands() + lattice_.box.cells[begin],
                  &element_bands()[begin], end - begin);
      begin = end;
    }
    sum_extents<std::uint32_t>([](size_t, std::int8_t) { return 1; });
    positive_tail_ = 0;
  }

  // Cells without a voxel alternate between 0 and -1, so they are in neither
  // tail.
  void prepare_tail() override {
    if (std::exchange(positive_tail_, tail()) != tail())
      invert_bands(padded_bands_);
  }

  void list(Range wanted) override {
    constexpr size_t kBlock = 32 * simd::kEdgeGroup;
    std::array<std::uint32_t, kBlock + 1> found;
    const Range all{0, round_up(lattice_.box.n_cells(), simd::kEdgeGroup)};
    for (size_t index = 0; index < all.n_blocks(kBlock); ++index) {
      const Range block = all.block(index, kBlock);
      const std::int8_t* bands = cell_bands() + block.begin;
      const Element* voxels = &lattice_.voxel_at[block.begin];
      for (const auto& [step, detours] : lattice_.directions) {
        const size_t n = simd::kernels().find_edges(
            {bands, block.size(), step, detours.data(), detours.size(),
             static_cast<std::int8_t>(wanted.begin),
             static_cast<std::int8_t>(wanted.end)},
            found.data());
        for (size_t i = 0; i < n; ++i) {
          const std::uint32_t at = found[i];
          add(static_cast<std::uint8_t>(std::min(bands[at], bands[at + step])),
              {voxels[at], voxels[at + step]});
        }
      }
    }
  }

  const Lattice& lattice_;
  size_t padding_;
  std::vector<std::int8_t> padded_bands_;
  size_t positive_tail_ = 0;  // the one whose bands are above 0 there
};

std::unique_ptr<Edges> Lattice::make_edges() const {
  return std::make_unique<LatticeEdges>(*this);
}

}  // namespace

std::unique_ptr<Geometry> make_lattice(const std::array<int, 3>& dim,
                                       const Voxels& voxels, int neighbours,
                                       Exponents exponents) {
  return std::make_unique<Lattice>(dim, voxels, neighbours, exponents);
}

}  // namespace neuroica
