#pragma once

// Each target's source file includes this first, then generic/table.h inside
// its own namespace. So nothing inline is shared between targets, and the
// standard library, included here, is never compiled for a wide one.

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <limits>
#include <type_traits>

#include "base/buffer.h"
#include "simd/kernels.h"

// CRAN allows no -m flags, so pragmas choose the instructions.
#define NEUROICA_PRAGMA(...) _Pragma(#__VA_ARGS__)
#ifdef __clang__
#define NEUROICA_BEGIN_TARGET(features)                                   \
  NEUROICA_PRAGMA(clang attribute push(__attribute__((target(features))), \
                                       apply_to = function))
#define NEUROICA_END_TARGET NEUROICA_PRAGMA(clang attribute pop)
#else
#define NEUROICA_BEGIN_TARGET(features) \
  NEUROICA_PRAGMA(GCC push_options) NEUROICA_PRAGMA(GCC target(features))
#define NEUROICA_END_TARGET NEUROICA_PRAGMA(GCC pop_options)
#endif

// R builds with -O2, which would leave a tile's accumulators in memory.
#define NEUROICA_UNROLL NEUROICA_PRAGMA(GCC unroll 8)
#define NEUROICA_INLINE inline __attribute__((always_inline))

namespace neuroica::simd {

// With this defined, the AVX-512 kernels keep their vector width and tiles but
// are compiled to AVX2, so that a machine without AVX-512 can test them.
#ifdef NEUROICA_EMULATE_AVX512
constexpr bool kEmulateAvx512 = true;
#else
constexpr bool kEmulateAvx512 = false;
#endif

namespace baseline {
extern const Kernels table;
}
namespace avx2 {
extern const Kernels table;
}
namespace avx512 {
extern const Kernels table;
}

}  // namespace neuroica::simd
