#pragma once

// The inner loops of the package. They are written once, in generic/, and
// compiled once for each instruction set; kernels() gives the set in use.

#include <array>
#include <cstdint>
#include <string>
#include <type_traits>
#include <vector>

#include "base/range.h"

// MinGW misaligns AVX registers that it spills, so Windows gets the baseline.
#if defined(__x86_64__) && !defined(_WIN32)
#define NEUROICA_HAS_AVX_KERNELS
#endif

namespace neuroica::simd {

// A matrix in someone else's memory.
template <typename T>
struct View {
  T* data;
  size_t rows;
  size_t cols;
  size_t row_step;
  size_t col_step;

  T* at(size_t row, size_t col) const {
    return data + row * row_step + col * col_step;
  }
  View t() const { return {data, cols, rows, col_step, row_step}; }
  View row_range(Range range) const {
    return {at(range.begin, 0), range.size(), cols, row_step, col_step};
  }
  View col_range(Range range) const { return t().row_range(range).t(); }
  View<const T> read_only() const {
    return {data, rows, cols, row_step, col_step};
  }
};

// Memory that the caller will read next. A product fetches it into the cache
// while it computes, so that the read does not wait.
class Upcoming {
 public:
  void clear() { spans_.clear(); }

  template <typename T>
  void add(const T* begin, const T* end) {
    spans_.push_back({reinterpret_cast<const char*>(begin),
                      reinterpret_cast<const char*>(end)});
  }

  // Gives up the next n bytes, or null if there are none.
  const char* take(size_t n) {
    while (!spans_.empty() && spans_.back().size() < n) spans_.pop_back();
    if (spans_.empty()) return nullptr;
    spans_.back().begin += n;
    return spans_.back().begin - n;
  }

 private:
  struct Span {
    const char* begin;
    const char* end;
    size_t size() const { return static_cast<size_t>(end - begin); }
  };
  std::vector<Span> spans_;
};

// c = a b, where c is stored by columns that start `c_step` apart.
template <typename T>
struct Product {
  View<const T> a;
  View<const T> b;
  T* c;
  size_t c_step;
  bool accumulate = false;  // add to c
  bool lower_only = false;  // what lies above c's diagonal may be skipped
  Upcoming* upcoming = nullptr;
};

// The scratch memory that a product needs, sized to stay in the L2 cache.
constexpr size_t kWorkspaceBytes = size_t{256} * 1024;

struct Moments {
  double mean;
  double sum_squares;  // about the mean; not finite if a value is not
};

// out[i] = (in[i] - centre) * weight - shift[i]. `shift` may be null.
template <typename In, typename Out>
using Standardise = void (*)(const In* in, size_t n, double centre,
                             double weight, const Out* shift, Out* out);

// The voxels of a tile fill this many vectors of floats.
constexpr size_t kStripVectors = 8;

// A row of a design, and its weight in a sum.
template <typename T>
struct Term {
  std::uint32_t row;
  T weight;
};

// The data that a shuffle gives a row of the design: where they start in a
// tile, and 1 or -1.
template <typename T>
struct Dealt {
  std::uint32_t offset;
  T sign;
};

// A linear model as one shuffle of the data meets it. Only the first two
// members depend on the shuffle, so all threads share the rest.
template <typename T>
struct ShuffledModel {
  const Dealt<T>* rows;
  const T* score_weights;  // on the data, by tested column and row, with signs

  bool has_signs;  // if not, every row's sign is 1
  size_t n_columns;
  size_t n_tested;  // the first columns
  // The sum that gives each coefficient on an orthonormal basis.
  const Term<T>* terms;
  const size_t* column_ends;
  T inverse_freedom;

  // The sandwich estimate. With no units the variance is pooled instead.
  size_t n_units;
  const size_t* unit_ends;
  const T* score_fits;  // on the coefficients, by tested column and unit
  size_t fit_step;
  // Where each run of units ends whose fits are the same, as those of a group.
  const size_t* run_ends;

  size_t scratch_rows() const {
    return n_columns + n_tested * n_units + n_tested * (n_tested + 1) / 2;
  }
};

template <typename T>
struct TypedKernels {
  void (*product)(const Product<T>& product, T* workspace);
  Moments (*moments)(const T* values, size_t n);
  Standardise<T, float> to_single;
  Standardise<T, double> to_double;
  // total[i] += values[i]
  void (*add_to)(const T* values, size_t n, double* total);
  // sums[i] += (scale * (values[i + 1] - values[i]))^2
  void (*add_squared_steps)(const T* values, size_t n, T scale, T* sums);
  // Writes the n squares, and then each value's product with the next, or 0.
  void (*lagged_products)(const T* values, size_t n, T* out);
  // t, or the root of F, for a tile whose rows hold `width` voxels. Each has
  // length 1 over the rows: exactly for a pooled variance, and else roughly.
  // `scratch` has scratch_rows() rows of that width. `inverse_errors` gets 1
  // over the standard error of each t, unless it is null.
  void (*glm_statistics)(const ShuffledModel<T>& model, const T* tile,
                         size_t width, T* scratch, T* out, T* inverse_errors);
  // Replaces correlations by their Fisher z, which stays finite at 1 and -1.
  void (*fisher_z)(T* values, size_t n);

  template <typename Out>
  Standardise<T, Out> standardise() const {
    if constexpr (std::is_same_v<Out, float>) {
      return to_single;
    } else {
      return to_double;
    }
  }
};

// G, the function whose mean measures how far a source is from Gaussian:
// log cosh u, 1 - exp(-u^2 / 2), u^3 / 3 or u^4 / 4. Each is 0 at 0.
enum class Contrast { logcosh, exp, skew, kurtosis };

// ICA works through its samples this many at a time, in the L1 cache.
constexpr size_t kSampleBlock = 96;

// One FastICA pass over n samples z, with g = G' and y = W z. The samples are
// stored by columns of `padded_k` floats, and the other matrices by columns of
// `padded_rows`, a multiple of Kernels::lanes.
struct IcaPass {
  Contrast contrast;
  size_t k;
  size_t padded_k;
  size_t padded_rows;
  const float* unmixing;  // W: k columns
  const float* samples;   // z: n columns
  size_t n;
  float* scratch;  // kSampleBlock columns
  float* sums;     // k columns for the sum of g(y) z', then one for g'(y)
};

// The number of samples in a call to contrast_sum().
constexpr size_t kContrastBlock = 384;

// One column's share of a step of Householder's tridiagonalisation; all the
// pointers start at the column's diagonal element. The column takes the update
// -(v w' + w v'), and then adds its part of the product with `next` to `image`.
struct ReflectionStep {
  double* column;
  const double* v;
  const double* w;
  const double* next;
  double* image;
  size_t n;
};

// A way between two neighbouring cells, by where the cells on it lie from the
// first of the two.
struct Detour {
  std::ptrdiff_t first;
  std::ptrdiff_t last;
};

constexpr size_t kEdgeGroup = 64;

// The edges from n cells, a multiple of kEdgeGroup, to those `step` further on.
// An edge is in the lower of their bands. It is wanted if that is from `low` to
// before `end`, and no detour runs wholly in higher bands.
struct EdgeSearch {
  const std::int8_t* bands;
  size_t n;
  std::ptrdiff_t step;
  const Detour* detours;
  size_t n_detours;
  std::int8_t low;
  std::int8_t end;
};

// Vertices of a mesh are smoothed so many at a time, for so many volumes.
constexpr size_t kPatchSize = 8;
constexpr size_t kPatchVolumes = 64;

// A neighbour of a patch, and its weight in the sum for each of its vertices.
struct PatchRow {
  std::uint32_t cell;
  std::array<float, kPatchSize> weights;
};

// The kernels on bytes take whole groups of so many.
constexpr size_t kByteGroup = 64;

struct Kernels {
  const char* name;
  size_t lanes;  // floats in a vector
  TypedKernels<float> singles;
  TypedKernels<double> doubles;
  void (*ica_pass)(const IcaPass& pass);
  // The sum of G(weight_a a[i] + weight_b b[i]) over kContrastBlock samples.
  double (*contrast_sum)(Contrast contrast, const float* a, float weight_a,
                         const float* b, float weight_b);
  void (*reflection_step)(const ReflectionStep& step);
  double (*dot)(const double* x, const double* y, size_t n);
  // y += scale x
  void (*add_scaled)(double scale, const double* x, double* y, size_t n);
  // counts[i] += values[i] >= highs[i] || values[i] <= lows[i], for whole
  // vectors
  void (*count_reaching)(const float* values, const float* highs,
                         const float* lows, size_t n, std::int32_t* counts);
  // The largest value, and the largest of the negated values.
  std::array<float, 2> (*extremes)(const float* values, size_t n);
  // Each value's band, from 1 to `top`, which are 1 / per_unit wide but for the
  // last. A negative value's has its bits inverted. Gives the largest magnitude
  // in the upper and in the lower tail.
  std::array<float, 2> (*signed_bands)(const float* values, size_t n,
                                       float per_unit, int top,
                                       std::int8_t* bands);
  // Writes the cells at which the wanted edges start, and gives their number.
  size_t (*find_edges)(const EdgeSearch& search, std::uint32_t* cells);
  // Writes a patch's weighted sums. Each cell, and each sum, has kPatchVolumes
  // values.
  void (*blur_patch)(const PatchRow* rows, size_t n_rows, const float* cells,
                     float* out);
  // Centres, weights and scales `width` series, a multiple of `lanes`, so that
  // their products are weighted correlations. Each of the n volumes has `width`
  // values in a row, and the weights sum to 1.
  void (*weigh_window)(const float* volumes, size_t width, const float* weights,
                       size_t n, float* out);
  // Rounds scale * values to the range -127 to 127.
  void (*to_bytes)(const float* values, size_t n, float scale,
                   std::int8_t* out);
  // The sum of absolute differences.
  std::uint64_t (*city_block)(const std::int8_t* a, const std::int8_t* b,
                              size_t n);
  // The lower median over n rows, in the kByteGroup columns from `first`.
  void (*byte_medians)(const std::int8_t* const* rows, size_t n, size_t first,
                       std::int8_t* medians);

  template <typename T>
  const TypedKernels<T>& of() const {
    if constexpr (std::is_same_v<T, float>) {
      return singles;
    } else {
      return doubles;
    }
  }
};

// The instruction sets that this processor has, narrowest first.
std::vector<std::string> instruction_sets();

// Makes one of them the set in use. Call it only while no worker runs.
void use_instruction_set(const std::string& name);

const Kernels& kernels();

}  // namespace neuroica::simd
