#pragma once

// The matrix product, blocked as in Goto and van de Geijn (2008). A tile of c
// stays in registers while vectors of a meet single elements of b. So only a
// is packed, and b is read where it lies, whatever its steps.

#include "simd/generic/vector.h"

constexpr size_t kTileCols = 6;
constexpr size_t kTileVectors = kRegisters / 8;
constexpr size_t kMaxDepth = 256;

template <typename T>
constexpr size_t kTileRows = kTileVectors* kLanes<T>;

// The product for one tile. `a` must be readable in whole vectors.
template <typename T>
struct Tile {
  const T* a;
  size_t a_step;
  View<const T> b;
  T* c;
  size_t c_step;
  size_t rows;
  bool accumulate;
};

template <typename T>
NEUROICA_INLINE void store_sum(Vector<T> sum, size_t rows, bool accumulate,
                               T* c) {
  if (rows >= kLanes<T>) {
    store(c, accumulate ? sum + load(c) : sum);
    return;
  }
  T lanes[kLanes<T>];
  store(lanes, sum);
  for (size_t i = 0; i < rows; ++i) {
    c[i] = accumulate ? c[i] + lanes[i] : lanes[i];
  }
}

template <typename T, size_t Vectors, size_t Cols>
__attribute__((noinline)) void multiply_tile(const Tile<T>& tile) {
  Vector<T> sums[Cols][Vectors] = {};
  const T* a = tile.a;
  const T* b = tile.b.data;
  for (size_t depth = tile.b.rows; depth > 0; --depth) {
    Vector<T> column[Vectors];
    NEUROICA_UNROLL
    for (size_t i = 0; i < Vectors; ++i) column[i] = load(a + i * kLanes<T>);
    NEUROICA_UNROLL
    for (size_t j = 0; j < Cols; ++j) {
      const T factor = b[j * tile.b.col_step];
      NEUROICA_UNROLL
      for (size_t i = 0; i < Vectors; ++i) sums[j][i] += column[i] * factor;
    }
    a += tile.a_step;
    b += tile.b.row_step;
  }
  const Tile<T> to = tile;  // a copy that the stores cannot alias
  NEUROICA_UNROLL
  for (size_t j = 0; j < Cols; ++j) {
    NEUROICA_UNROLL
    for (size_t i = 0; i < Vectors; ++i) {
      const size_t row = i * kLanes<T>;
      store_sum(sums[j][i], i + 1 < Vectors ? kLanes<T> : to.rows - row,
                to.accumulate, to.c + j * to.c_step + row);
    }
  }
}

// Picks the smallest compiled tile that covers this one.
template <typename T, size_t Vectors = kTileVectors, size_t Cols = kTileCols>
NEUROICA_INLINE void multiply_any_tile(const Tile<T>& tile) {
  if constexpr (Vectors > 1 && Cols == kTileCols) {
    if (tile.rows <= (Vectors - 1) * kLanes<T>) {
      return multiply_any_tile<T, Vectors - 1, Cols>(tile);
    }
  }
  if constexpr (Cols > 1) {
    if (tile.b.cols < Cols) return multiply_any_tile<T, Vectors, Cols - 1>(tile);
  }
  multiply_tile<T, Vectors, Cols>(tile);
}

// The left factor, as panels of kTileRows rows that hold whole vectors.
template <typename T>
struct Panels {
  const T* data;
  Range rows;         // of c
  size_t panel_step;  // from one panel to the next
  size_t col_step;    // from one column of a panel to the next
};

template <typename T>
void multiply_panels(const Panels<T>& a, const Product<T>& p) {
  for (size_t col = 0; col < p.b.cols; col += kTileCols) {
    const Range cols{col, std::min(col + kTileCols, p.b.cols)};
    Tile<T> tile{nullptr, a.col_step,  p.b.col_range(cols), nullptr, p.c_step,
                 0,       p.accumulate};
    const size_t diagonal = p.lower_only ? col / kLanes<T> * kLanes<T> : 0;
    for (size_t row = std::max(diagonal, a.rows.begin); row < a.rows.end;
         row += tile.rows) {
      const size_t panel = (row - a.rows.begin) / kTileRows<T>;
      const size_t within = (row - a.rows.begin) % kTileRows<T>;
      tile.a = a.data + panel * a.panel_step + within;
      tile.c = p.c + col * p.c_step + row;
      tile.rows = std::min(kTileRows<T> - within, a.rows.end - row);
      multiply_any_tile(tile);
    }
  }
}

template <typename T>
void pack_panel(View<const T> a, T* panel) {
  if (a.row_step == 1 && a.rows == kTileRows<T>) {
    for (size_t col = 0; col < a.cols; ++col) {
      NEUROICA_UNROLL
      for (size_t row = 0; row < kTileRows<T>; row += kLanes<T>) {
        store(panel + col * kTileRows<T> + row,
              load(a.data + col * a.col_step + row));
      }
    }
    return;
  }
  if (a.rows < kTileRows<T>) std::fill_n(panel, a.cols * kTileRows<T>, T{0});
  for (size_t col = 0; col < a.cols; ++col) {
    NEUROICA_UNROLL
    for (size_t row = 0; row < a.rows; ++row) {
      panel[col * kTileRows<T> + row] = *a.at(row, col);
    }
  }
}

template <typename T>
Panels<T> pack(View<const T> a, Range rows, T* workspace) {
  const size_t panel_step = a.cols * kTileRows<T>;
  for (size_t panel = 0; panel < rows.n_blocks(kTileRows<T>); ++panel) {
    pack_panel(a.row_range(rows.block(panel, kTileRows<T>)),
               workspace + panel * panel_step);
  }
  return {workspace, rows, panel_step, kTileRows<T>};
}

template <typename T>
void product(const Product<T>& whole, T* workspace) {
  const Range rows{0, whole.a.rows};
  const Range inner{0, whole.a.cols};
  const size_t depth = ceil_div(inner.size(), inner.n_blocks(kMaxDepth));
  const size_t height =
      kWorkspaceBytes / (sizeof(T) * depth * kTileRows<T>)*kTileRows<T>;
  for (size_t slice = 0; slice < inner.n_blocks(depth); ++slice) {
    Product<T> part = whole;
    part.a = whole.a.col_range(inner.block(slice, depth));
    part.b = whole.b.row_range(inner.block(slice, depth));
    part.accumulate = whole.accumulate || slice > 0;
    for (size_t block = 0; block < rows.n_blocks(height); ++block) {
      multiply_panels(pack(part.a, rows.block(block, height), workspace), part);
    }
  }
}
