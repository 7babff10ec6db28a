#pragma once

// The matrix product, blocked as in Goto and van de Geijn (2008). A tile of c
// stays in registers while vectors of a meet single elements of b. So only a
// is ever packed, and b is read where it lies, whatever its steps.

#include "simd/generic/vector.h"

constexpr size_t kTileCols = 6;
constexpr size_t kTileVectors = kRegisters / 8;
constexpr size_t kMaxDepth = 256;
// About what memory can deliver in the time that a tile spends on a row of b.
constexpr size_t kFetchStep = kCacheLine / 4;

template <typename T>
constexpr size_t kTileRows = kTileVectors* kLanes<T>;

// The product for one tile, which reads and writes whole vectors.
template <typename T>
struct Tile {
  const T* a;
  size_t a_step;
  View<const T> b;
  T* c;
  size_t c_step;
  size_t rows;
  bool accumulate;
  const char* ahead;  // to fetch from, kFetchStep bytes for each row of b
};

// Takes one column of a and one row of b, and steps to the next.
template <typename T, size_t Vectors, size_t Cols>
NEUROICA_INLINE void add_outer_product(const Tile<T>& tile, const T*& a,
                                       const T*& b,
                                       Vector<T> (&sums)[Cols][Vectors]) {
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

template <typename T, size_t Vectors, size_t Cols>
__attribute__((noinline)) void multiply_tile(const Tile<T>& tile) {
  Vector<T> sums[Cols][Vectors] = {};
  const T* a = tile.a;
  const T* b = tile.b.data;
  const char* ahead = tile.ahead;
  size_t depth = tile.b.rows;
  for (; depth >= 4; depth -= 4, ahead += 4 * kFetchStep) {
    __builtin_prefetch(ahead, 0, 3);
    NEUROICA_UNROLL
    for (size_t i = 0; i < 4; ++i) add_outer_product(tile, a, b, sums);
  }
  for (; depth > 0; --depth) add_outer_product(tile, a, b, sums);
  // Copies, which the stores cannot alias.
  T* const c = tile.c;
  const size_t c_step = tile.c_step;
  const bool accumulate = tile.accumulate;
  NEUROICA_UNROLL
  for (size_t j = 0; j < Cols; ++j) {
    NEUROICA_UNROLL
    for (size_t i = 0; i < Vectors; ++i) {
      T* to = c + j * c_step + i * kLanes<T>;
      store(to, accumulate ? sums[j][i] + load(to) : sums[j][i]);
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
    if (tile.b.cols < Cols)
      return multiply_any_tile<T, Vectors, Cols - 1>(tile);
  }
  multiply_tile<T, Vectors, Cols>(tile);
}

// A tile whose last vector overhangs c is made elsewhere and copied.
template <typename T>
void multiply_ragged_tile(const Tile<T>& tile) {
  T sums[kTileCols * kTileRows<T>];
  multiply_any_tile<T>({tile.a, tile.a_step, tile.b, sums, kTileRows<T>,
                        tile.rows, false, tile.ahead});
  for (size_t j = 0; j < tile.b.cols; ++j) {
    T* to = tile.c + j * tile.c_step;
    const T* from = sums + j * kTileRows<T>;
    for (size_t i = 0; i < tile.rows; ++i) {
      to[i] = tile.accumulate ? to[i] + from[i] : from[i];
    }
  }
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
    Tile<T> tile{nullptr,  a.col_step, p.b.col_range(cols), nullptr,
                 p.c_step, 0,          p.accumulate,        nullptr};
    const size_t diagonal = p.lower_only ? col / kLanes<T> * kLanes<T> : 0;
    for (size_t row = std::max(diagonal, a.rows.begin); row < a.rows.end;
         row += tile.rows) {
      const size_t panel = (row - a.rows.begin) / kTileRows<T>;
      const size_t within = (row - a.rows.begin) % kTileRows<T>;
      tile.a = a.data + panel * a.panel_step + within;
      tile.c = p.c + col * p.c_step + row;
      // Unpacked panels join up, so a tile may span two.
      const size_t room =
          kTileRows<T> - (a.panel_step == kTileRows<T> ? 0 : within);
      tile.rows = std::min(room, a.rows.end - row);
      tile.ahead =
          p.upcoming ? p.upcoming->take(p.b.rows * kFetchStep) : nullptr;
      if (!tile.ahead) tile.ahead = reinterpret_cast<const char*>(tile.a);
      if (tile.rows % kLanes<T> == 0) {
        multiply_any_tile(tile);
      } else {
        multiply_ragged_tile(tile);
      }
    }
  }
}

// For an a that is stored by columns of whole vectors.
template <typename T>
void multiply_in_place(const Product<T>& p) {
  multiply_panels({p.a.data, {0, p.a.rows}, kTileRows<T>, p.a.col_step}, p);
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

// Packing gains nothing where a is small enough to stay in the cache, and its
// columns start on whole vectors. Returns how many rows can be read in place.
template <typename T>
size_t rows_in_place(View<const T> a) {
  const bool suits = a.row_step == 1 && a.col_step % kLanes<T> == 0 &&
                     a.col_step * a.cols * sizeof(T) <= kWorkspaceBytes;
  return suits ? a.rows / kLanes<T> * kLanes<T> : 0;
}

template <typename T>
void multiply_slice(const Product<T>& p, T* workspace) {
  const Range to_pack{rows_in_place(p.a), p.a.rows};
  if (to_pack.begin > 0) {
    Product<T> top = p;
    top.a.rows = to_pack.begin;
    multiply_in_place(top);
  }
  const size_t panel_bytes = sizeof(T) * p.a.cols * kTileRows<T>;
  const size_t height = kWorkspaceBytes / panel_bytes * kTileRows<T>;
  for (size_t block = 0; block < to_pack.n_blocks(height); ++block) {
    multiply_panels(pack(p.a, to_pack.block(block, height), workspace), p);
  }
}

template <typename T>
void product(const Product<T>& whole, T* workspace) {
  const Range inner{0, whole.a.cols};
  const size_t depth = ceil_div(inner.size(), inner.n_blocks(kMaxDepth));
  for (size_t slice = 0; slice < inner.n_blocks(depth); ++slice) {
    Product<T> part = whole;
    part.a = whole.a.col_range(inner.block(slice, depth));
    part.b = whole.b.row_range(inner.block(slice, depth));
    part.accumulate = whole.accumulate || slice > 0;
    multiply_slice(part, workspace);
  }
}
