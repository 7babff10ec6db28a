#pragma once

// A linear model's t or F statistic under one shuffle, for a tile of voxels.
// Voxels lie along the vectors, so the model's coefficients are scalars.

#include "simd/generic/vector.h"

// One number for each voxel of a tile, in registers.
template <typename T, size_t N = kStripVectors>
struct Strip {
  static constexpr size_t kWidth = N * kLanes<T>;

  NEUROICA_INLINE void set(T weight, const T* row) {
    NEUROICA_UNROLL
    for (size_t i = 0; i < N; ++i)
      parts[i] = load(row + i * kLanes<T>) * weight;
  }
  NEUROICA_INLINE void add(T weight, const T* row) {
    NEUROICA_UNROLL
    for (size_t i = 0; i < N; ++i) {
      parts[i] += load(row + i * kLanes<T>) * weight;
    }
  }
  NEUROICA_INLINE void add_product(const T* a, const T* b) {
    NEUROICA_UNROLL
    for (size_t i = 0; i < N; ++i) {
      parts[i] += load(a + i * kLanes<T>) * load(b + i * kLanes<T>);
    }
  }
  NEUROICA_INLINE void add_square(const Strip& other) {
    NEUROICA_UNROLL
    for (size_t i = 0; i < N; ++i) parts[i] += other.parts[i] * other.parts[i];
  }
  NEUROICA_INLINE void save(T* row) const {
    NEUROICA_UNROLL
    for (size_t i = 0; i < N; ++i) {
      store(row + i * kLanes<T>, parts[i]);
    }
  }

  Vector<T> parts[N] = {};
};

NEUROICA_INLINE Vector<float> newton_step(Vector<float> x, Vector<float> root) {
  return root * (1.5F - (x * 0.5F) * root * root);
}

// The vector types have no square root, so floats take Newton's steps: one from
// AVX's estimate, or three from a guess that halves the exponent.
template <typename T>
NEUROICA_INLINE Vector<T> inverse_sqrt(Vector<T> x) {
  if constexpr (std::is_same_v<T, float>) {
#ifdef NEUROICA_HAS_AVX_KERNELS
    if constexpr (kLanes<T> == 8) {
      return newton_step(x, __builtin_ia32_rsqrtps256(x));
    }
#ifndef NEUROICA_EMULATE_AVX512
    if constexpr (kLanes<T> == 16) {
      return newton_step(x, __builtin_ia32_rsqrt14ps512_mask(x, x, 0xffff));
    }
#endif
#endif
    const auto bits = same_bits<Vector<std::uint32_t>>(x);
    auto root = same_bits<Vector<T>>(0x5f3759dfU - (bits >> 1U));
    NEUROICA_UNROLL
    for (size_t i = 0; i < 3; ++i) root = newton_step(x, root);
    return root;
  } else {
    for (size_t i = 0; i < kLanes<T>; ++i) x[i] = 1 / std::sqrt(x[i]);
    return x;
  }
}

// The rows of a tile's scratch memory.
template <typename T>
struct GlmRows {
  GlmRows(const ShuffledModel<T>& model, T* scratch)
      : coefficients(scratch),
        scores(coefficients + model.n_columns * Strip<T>::kWidth),
        covariance(scores + model.n_tested * model.n_units * Strip<T>::kWidth) {
  }

  T* coefficient(size_t j) const { return coefficients + j * Strip<T>::kWidth; }
  T* lower(size_t a, size_t b) const {
    return covariance + (a * (a + 1) / 2 + b) * Strip<T>::kWidth;
  }

  T* coefficients;
  T* scores;
  T* covariance;
};

// Two coefficients whose `terms` have all n rows. Loads bound the sum of one,
// and here each serves two.
template <typename T, bool HasSigns>
NEUROICA_INLINE void project_pair(const Dealt<T>* rows, const Term<T>* terms,
                                  size_t n, const T* tile, T* out) {
  using Part = Strip<T, kRegisters / 4>;
  for (size_t at = 0; at < Strip<T>::kWidth; at += Part::kWidth) {
    Part first;
    Part second;
    for (size_t row = 0; row < n; ++row) {
      const T sign = HasSigns ? rows[row].sign : 1;
      const T first_weight = terms[row].weight * sign;
      const T second_weight = terms[n + row].weight * sign;
      const T* values = tile + at + rows[row].offset;
      NEUROICA_UNROLL
      for (size_t i = 0; i < kRegisters / 4; ++i) {
        const Vector<T> value = load(values + i * kLanes<T>);
        first.parts[i] += value * first_weight;
        second.parts[i] += value * second_weight;
      }
    }
    first.save(out + at);
    second.save(out + Strip<T>::kWidth + at);
  }
}

// The hot loops are not inlined, so that their pointers stay in registers.
template <typename T, bool HasSigns>
__attribute__((noinline)) void project(const ShuffledModel<T>& m, const T* tile,
                                       T* coefficients) {
  const Term<T>* term = m.terms;
  for (size_t j = 0; j < m.n_columns; ++j) {
    const Term<T>* end = m.terms + m.column_ends[j];
    T* const out = coefficients + j * Strip<T>::kWidth;
    // A column's terms are in the order of their rows.
    const size_t n = end - term;
    if (j + 1 < m.n_columns && m.column_ends[j + 1] == m.column_ends[j] + n &&
        term[n - 1].row == n - 1 && end[n - 1].row == n - 1) {
      project_pair<T, HasSigns>(m.rows, term, n, tile, out);
      term += 2 * n;
      ++j;
      continue;
    }
    Strip<T> sum;
    do {
      const Dealt<T>& row = m.rows[term->row];
      sum.add(HasSigns ? term->weight * row.sign : term->weight,
              tile + row.offset);
    } while (++term != end);
    sum.save(out);
  }
}

// The data have unit length, so the residuals have what the fit leaves of 1.
template <typename T>
NEUROICA_INLINE void pooled_standardise(const ShuffledModel<T>& m,
                                        const GlmRows<T>& rows, T* z) {
  const Vector<T> least = Vector<T>{} + 4 * std::numeric_limits<T>::epsilon();
  Strip<T> factors;
  size_t j = 0;
  do {
    factors.add_product(rows.coefficient(j), rows.coefficient(j));
  } while (++j < m.n_columns);
  NEUROICA_UNROLL
  for (Vector<T>& part : factors.parts) {
    part = inverse_sqrt<T>(larger(1 - part, least) * m.inverse_freedom);
  }
  factors.save(rows.lower(0, 0));
  for (size_t a = 0; a < m.n_tested; ++a) {
    NEUROICA_UNROLL
    for (size_t i = 0; i < kStripVectors; ++i) {
      const size_t at = a * Strip<T>::kWidth + i * kLanes<T>;
      store(z + at, load(rows.coefficients + at) * factors.parts[i]);
    }
  }
}

// A unit's score is its weighted sum of residuals.
template <typename T>
__attribute__((noinline)) void unit_scores(const ShuffledModel<T>& model,
                                           size_t tested, const T* tile,
                                           const T* coefficients, T* out) {
  constexpr size_t kWidth = Strip<T>::kWidth;
  // Copies, which the stores cannot alias.
  const ShuffledModel<T> m = model;
  const T* weights = m.score_weights + tested * m.unit_ends[m.n_units - 1];
  const T* fit = m.score_fits + tested * m.n_units * m.fit_step;
  size_t row = 0;
  for (size_t unit = 0; unit < m.n_units; ++unit, fit += m.fit_step) {
    Strip<T> score;
    do {
      score.add(weights[row], tile + m.rows[row].offset);
    } while (++row < m.unit_ends[unit]);
    size_t j = 0;
    do {
      score.add(fit[j], coefficients + j * kWidth);
    } while (++j < m.n_columns);
    score.save(out + unit * kWidth);
  }
}

// The usual case, of one tested column and a row in each unit. A few vectors of
// every coefficient stay in registers, and no score is stored.
template <typename T, size_t Columns>
__attribute__((noinline)) void row_variance(const ShuffledModel<T>& m,
                                            const T* tile,
                                            const T* coefficients, T* out) {
  constexpr size_t kVectors = Columns <= 2 && kRegisters == 32 ? 8
                              : 4 * Columns + 8 <= kRegisters  ? 4
                                                               : 2;
  using Part = Strip<T, kVectors>;
  for (size_t at = 0; at < Strip<T>::kWidth; at += Part::kWidth) {
    Part sum;
    const size_t* run_end = m.run_ends;
    for (size_t row = 0; row < m.n_units; ++run_end) {
      const T* fit = m.score_fits + row * m.fit_step;
      Part fitted;
      fitted.set(fit[0], coefficients + at);
      NEUROICA_UNROLL
      for (size_t j = 1; j < Columns; ++j)
        fitted.add(fit[j], coefficients + j * Strip<T>::kWidth + at);
      do {
        Part score = fitted;
        score.add(m.score_weights[row], tile + at + m.rows[row].offset);
        sum.add_square(score);
      } while (++row < *run_end);
    }
    sum.save(out + at);
  }
}

// False if the model is not of that kind, or has too many columns.
template <typename T, size_t Columns = 6>
NEUROICA_INLINE bool try_row_variance(const ShuffledModel<T>& m, const T* tile,
                                      const GlmRows<T>& rows) {
  if (m.n_columns == Columns && m.n_tested == 1 &&
      m.unit_ends[m.n_units - 1] == m.n_units) {
    row_variance<T, Columns>(m, tile, rows.coefficients, rows.lower(0, 0));
    return true;
  }
  if constexpr (Columns > 1)
    return try_row_variance<T, Columns - 1>(m, tile, rows);
  return false;
}

// The scores' products add up to the sandwich estimate of the tested
// coefficients' covariance.
template <typename T>
NEUROICA_INLINE void sandwich(const ShuffledModel<T>& m, const T* tile,
                              const GlmRows<T>& rows) {
  constexpr size_t kWidth = Strip<T>::kWidth;
  for (size_t a = 0; a < m.n_tested; ++a) {
    T* own = rows.scores + a * m.n_units * kWidth;
    unit_scores(m, a, tile, rows.coefficients, own);
    for (size_t b = 0; b <= a; ++b) {
      const T* other = rows.scores + b * m.n_units * kWidth;
      Strip<T> sum;
      for (size_t at = 0; at < m.n_units * kWidth; at += kWidth) {
        if (b == a) {
          sum.add_product(own + at, own + at);
        } else {
          sum.add_product(own + at, other + at);
        }
      }
      sum.save(rows.lower(a, b));
    }
  }
}

// Divides the tested coefficients by their covariance's Cholesky factor, whose
// diagonal is kept inverted. A pivot is held above its own rounding.
template <typename T>
NEUROICA_INLINE void robust_standardise(size_t n_tested, const GlmRows<T>& rows,
                                        T* out) {
  constexpr T kEpsilon = std::numeric_limits<T>::epsilon();
  for (size_t a = 0; a < n_tested; ++a) {
    for (size_t at = 0; at < Strip<T>::kWidth; at += kLanes<T>) {
      Vector<T> pivot = load(rows.lower(a, a) + at);
      const Vector<T> least = (pivot * 4 + 1000 * kEpsilon) * kEpsilon;
      Vector<T> z = load(rows.coefficient(a) + at);
      for (size_t b = 0; b < a; ++b) {
        Vector<T> entry = load(rows.lower(a, b) + at);
        for (size_t c = 0; c < b; ++c) {
          entry -= load(rows.lower(a, c) + at) * load(rows.lower(b, c) + at);
        }
        entry *= load(rows.lower(b, b) + at);
        store(rows.lower(a, b) + at, entry);
        pivot -= entry * entry;
        z -= entry * load(out + b * Strip<T>::kWidth + at);
      }
      const Vector<T> inverse = inverse_sqrt<T>(larger(pivot, least));
      store(rows.lower(a, a) + at, inverse);
      store(out + a * Strip<T>::kWidth + at, z * inverse);
    }
  }
}

template <typename T>
void root_mean_square(const T* rows, size_t n, T* out) {
  const Vector<T> least = Vector<T>{} + T{1e-30F};
  Strip<T> sum;
  for (size_t a = 0; a < n; ++a) {
    sum.add_product(rows + a * Strip<T>::kWidth, rows + a * Strip<T>::kWidth);
  }
  NEUROICA_UNROLL
  for (Vector<T>& part : sum.parts) {
    part /= static_cast<T>(n);
    part *= inverse_sqrt<T>(larger(part, least));
  }
  sum.save(out);
}

template <typename T>
void glm_statistics(const ShuffledModel<T>& m, const T* tile, size_t width,
                    T* scratch, T* out, T* inverse_errors) {
  const GlmRows<T> rows(m, scratch);
  for (size_t at = 0; at < width; at += Strip<T>::kWidth) {
    // One standardised coefficient is t already.
    T* z = m.n_tested == 1 ? out + at : rows.coefficients;
    (m.has_signs ? project<T, true> : project<T, false>)(m, tile + at,
                                                         rows.coefficients);
    if (m.n_units == 0) {
      pooled_standardise(m, rows, z);
    } else {
      if (!try_row_variance(m, tile + at, rows)) sandwich(m, tile + at, rows);
      robust_standardise(m.n_tested, rows, z);
    }
    if (m.n_tested > 1) root_mean_square(z, m.n_tested, out + at);
    if (inverse_errors != nullptr) {
      std::memcpy(inverse_errors + at, rows.lower(0, 0),
                  sizeof(T) * Strip<T>::kWidth);
    }
  }
}
