#pragma once

// FastICA's contrasts and the two passes that apply them.

#include "simd/generic/maths.h"
#include "simd/generic/product.h"

// Each contrast gives g(u), adds g'(u) to `slope`, and sums G(u) in add().

struct LogCosh {
  static NEUROICA_INLINE Floats g(Floats u, Floats& slope) {
    const Floats t = tanh(u);
    slope += 1.0F - t * t;
    return t;
  }
  // log cosh u = |u| + log((1 + exp(-2 |u|)) / 2). The logarithms are summed
  // as one product; its factors are at least 1/2, so a block cannot underflow.
  NEUROICA_INLINE void add(Floats u) {
    sum += magnitude(u);
    factors *= decay(magnitude(u), 2.0F) * 0.5F + 0.5F;
  }
  NEUROICA_INLINE double total() const {
    double all = 1;
    for (size_t i = 0; i < kLanes<float>; ++i) all *= factors[i];
    return sum_lanes(sum) + std::log(all);
  }
  static_assert(kContrastBlock / kLanes<float> < 126);
  Floats sum;
  Floats factors;
};

struct Gauss {
  static NEUROICA_INLINE Floats g(Floats u, Floats& slope) {
    const Floats e = decay(u * u, 0.5F);
    slope += (1.0F - u * u) * e;
    return u * e;
  }
  NEUROICA_INLINE void add(Floats u) { sum += 1.0F - decay(u * u, 0.5F); }
  NEUROICA_INLINE double total() const { return sum_lanes(sum); }
  Floats sum;
};

struct Skew {
  static NEUROICA_INLINE Floats g(Floats u, Floats& slope) {
    slope += u * 2.0F;
    return u * u;
  }
  NEUROICA_INLINE void add(Floats u) { sum += u * u * u; }
  NEUROICA_INLINE double total() const { return sum_lanes(sum) / 3; }
  Floats sum;
};

struct Kurtosis {
  static NEUROICA_INLINE Floats g(Floats u, Floats& slope) {
    slope += u * u * 3.0F;
    return u * u * u;
  }
  NEUROICA_INLINE void add(Floats u) { sum += (u * u) * (u * u); }
  NEUROICA_INLINE double total() const { return sum_lanes(sum) / 4; }
  Floats sum;
};

// Replaces the n columns of `sources` by g of them, and adds g' to `slopes`.
template <typename G>
void apply_g(float* sources, size_t padded_k, size_t n, float* slopes) {
  for (size_t row = 0; row < padded_k; row += kLanes<float>) {
    Floats slope{};
    for (size_t sample = 0; sample < n; ++sample) {
      float* at = sources + sample * padded_k + row;
      store(at, G::g(load(at), slope));
    }
    store(slopes + row, load(slopes + row) + slope);
  }
}

// Projection, nonlinearity and accumulation, a block of samples at a time.
template <typename G>
void ica_pass_with(const IcaPass& p) {
  const size_t step = p.padded_rows;
  const View<const float> samples{p.samples, p.k, p.n, 1, p.padded_k};
  const View<const float> unmixing{p.unmixing, step, p.k, 1, step};
  std::fill_n(p.sums, step * (p.k + 1), 0.0F);
  const Range all{0, p.n};
  for (size_t block = 0; block < all.n_blocks(kSampleBlock); ++block) {
    const View<const float> z =
        samples.col_range(all.block(block, kSampleBlock));
    const View<const float> sources{p.scratch, step, z.cols, 1, step};
    multiply_in_place<float>({unmixing, z, p.scratch, step});
    apply_g<G>(p.scratch, step, z.cols, p.sums + step * p.k);
    multiply_in_place<float>({sources, z.t(), p.sums, step, true});
  }
}

inline void ica_pass(const IcaPass& pass) {
  switch (pass.contrast) {
    case Contrast::logcosh:
      return ica_pass_with<LogCosh>(pass);
    case Contrast::exp:
      return ica_pass_with<Gauss>(pass);
    case Contrast::skew:
      return ica_pass_with<Skew>(pass);
    case Contrast::kurtosis:
      return ica_pass_with<Kurtosis>(pass);
  }
}

template <typename G>
NEUROICA_INLINE double sum_with(G sums, const float* a, float weight_a,
                                const float* b, float weight_b) {
  for (size_t i = 0; i < kContrastBlock; i += kLanes<float>) {
    sums.add(load(a + i) * weight_a + load(b + i) * weight_b);
  }
  return sums.total();
}

inline double contrast_sum(Contrast contrast, const float* a, float weight_a,
                           const float* b, float weight_b) {
  switch (contrast) {
    case Contrast::exp:
      return sum_with(Gauss{}, a, weight_a, b, weight_b);
    case Contrast::skew:
      return sum_with(Skew{}, a, weight_a, b, weight_b);
    case Contrast::kurtosis:
      return sum_with(Kurtosis{}, a, weight_a, b, weight_b);
    case Contrast::logcosh:
      break;
  }
  return sum_with(LogCosh{Floats{}, Floats{} + 1.0F}, a, weight_a, b, weight_b);
}
