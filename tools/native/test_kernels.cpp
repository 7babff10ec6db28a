// The kernels against plain loops, for processors that R does not run on here.
// tools/cross.R builds and runs it. The tests in R go further.

#include <algorithm>
#include <cmath>
#include <cstdio>

#include "base/buffer.h"
#include "base/random.h"
#include "simd/kernels.h"

namespace {

using namespace neuroica;
using namespace neuroica::simd;

int n_passed = 0;
int n_failed = 0;

// Keeps the largest difference, and passes if that is within the tolerance.
class Check {
 public:
  Check(const char* name, double tolerance)
      : name_(name), tolerance_(tolerance) {}
  ~Check() {
    ++(ok_ ? n_passed : n_failed);
    if (!ok_) std::printf("FAILED: %s on %s\n", name_, kernels().name);
  }
  void operator()(double actual, double expected) {
    ok_ = ok_ &&
          std::abs(actual - expected) <= tolerance_ * (1 + std::abs(expected));
  }

 private:
  const char* name_;
  double tolerance_;
  bool ok_ = true;
};

template <typename T>
std::vector<T> normals(size_t n) {
  static Random random(1);
  std::vector<double> values(n);
  random.fill_normal(values.data(), n);
  return {values.begin(), values.end()};
}

template <typename T>
void test_product(size_t m, size_t depth, size_t n, bool transposed,
                  double tolerance) {
  const std::vector<T> left = normals<T>(m * depth);
  const std::vector<T> right = normals<T>(depth * n);
  const View<const T> a{left.data(), m, depth, transposed ? depth : 1,
                        transposed ? 1 : m};
  const View<const T> b{right.data(), depth, n, 1, depth};
  std::vector<T> c(m * n, 1);
  Buffer<T> workspace(kWorkspaceBytes / sizeof(T));
  kernels().of<T>().product({a, b, c.data(), m, true}, workspace.data());
  Check check("product", tolerance);
  for (size_t i = 0; i < m * n; ++i) {
    double sum = 1;
    for (size_t l = 0; l < depth; ++l)
      sum += double{*a.at(i % m, l)} * *b.at(l, i / m);
    check(c[i], sum);
  }
}

template <typename T>
void test_series(size_t n, double tolerance) {
  const std::vector<T> x = normals<T>(n);
  double mean = 0;
  double squares = 0;
  for (const T value : x) mean += value / static_cast<double>(n);
  for (const T value : x) squares += (value - mean) * (value - mean);
  Check check("series", tolerance);
  const Moments moments = kernels().of<T>().moments(x.data(), n);
  check(moments.mean, mean);
  check(moments.sum_squares, squares);
  std::vector<double> out(n);
  kernels().of<T>().to_double(x.data(), n, 0.5, 3, nullptr, out.data());
  kernels().of<T>().add_to(x.data(), n, out.data());
  for (size_t i = 0; i < n; ++i) check(out[i], 4.0 * x[i] - 1.5);
}

template <typename T>
void test_correlation(size_t n, double tolerance) {
  std::vector<T> r = normals<T>(n);
  for (T& value : r) value = std::tanh(value);
  std::vector<T> z = r;
  std::vector<T> products(2 * n);
  kernels().of<T>().fisher_z(z.data(), n);
  kernels().of<T>().lagged_products(r.data(), n, products.data());
  Check check("correlation", tolerance);
  for (size_t i = 0; i < n; ++i) {
    check(z[i], std::atanh(double{r[i]}));
    check(products[i], r[i] * r[i]);
    check(products[n + i], i + 1 < n ? r[i] * r[i + 1] : 0);
  }
}

// More rows and columns than one round of narrow sums can hold.
void test_bytes() {
  constexpr size_t kRows = 300;
  constexpr size_t kLength = 70 * kByteGroup;
  const std::vector<float> values = normals<float>(kRows * kLength);
  std::vector<std::int8_t> bytes(values.size());
  kernels().to_bytes(values.data(), values.size(), 100, bytes.data());
  std::vector<const std::int8_t*> rows(kRows);
  for (size_t i = 0; i < kRows; ++i) rows[i] = &bytes[i * kLength];
  Check check("bytes", 0);
  double distance = 0;
  for (size_t i = 0; i < kLength; ++i) {
    check(std::abs(bytes[i] - std::clamp(100.0 * values[i], -127.0, 127.0)) <
                  0.501
              ? 1
              : 0,
          1);
    distance += std::abs(rows[0][i] - rows[1][i]);
  }
  check(static_cast<double>(kernels().city_block(rows[0], rows[1], kLength)),
        distance);
  std::array<std::int8_t, kByteGroup> medians{};
  kernels().byte_medians(rows.data(), kRows, kByteGroup, medians.data());
  for (size_t col = 0; col < kByteGroup; ++col) {
    std::vector<std::int8_t> column(kRows);
    for (size_t i = 0; i < kRows; ++i) column[i] = rows[i][kByteGroup + col];
    std::sort(column.begin(), column.end());
    check(medians[col], column[(kRows - 1) / 2]);
  }
}

// The one-sample t of unit-length columns, with either variance.
template <typename T>
void test_glm(bool robust, double tolerance) {
  constexpr size_t kRows = 9;
  const size_t width = kStripVectors * kernels().lanes;
  std::vector<T> tile = normals<T>(kRows * width);
  std::vector<double> expected(width);
  for (size_t voxel = 0; voxel < width; ++voxel) {
    double sum = 0;
    double squares = 0;
    for (size_t at = voxel; at < tile.size(); at += width) {
      sum += tile[at];
      squares += tile[at] * tile[at];
    }
    expected[voxel] = sum / 3 / std::sqrt((squares - sum * sum / kRows) / 8);
    for (size_t at = voxel; at < tile.size(); at += width)
      tile[at] /= static_cast<T>(std::sqrt(squares));
  }
  std::vector<Term<T>> terms;
  std::vector<Dealt<T>> rows;
  std::vector<size_t> ends;
  for (std::uint32_t row = 0; row < kRows; ++row) {
    rows.push_back({static_cast<std::uint32_t>(row * width), 1});
    terms.push_back({row, T{1} / 3});
    ends.push_back(row + 1);
  }
  const std::vector<T> scores(kRows, 1 / std::sqrt(T{8}));
  const std::vector<T> fits(kRows, -scores[0] / 3);
  const ShuffledModel<T> model{rows.data(),
                               scores.data(),
                               false,
                               1,
                               1,
                               terms.data(),
                               &ends.back(),
                               T{1} / 8,
                               robust ? kRows : 0,
                               ends.data(),
                               fits.data(),
                               1,
                               &ends.back()};
  std::vector<T> scratch(model.scratch_rows() * width);
  std::vector<T> t(width);
  kernels().of<T>().glm_statistics(model, tile.data(), width, scratch.data(),
                                   t.data(), nullptr);
  Check check("glm", tolerance);
  for (size_t voxel = 0; voxel < width; ++voxel)
    check(t[voxel], expected[voxel]);
}

void test_ica() {
  const size_t k = kernels().lanes;
  const size_t n = kContrastBlock;
  const std::vector<float> w = normals<float>(k * k);
  const std::vector<float> z = normals<float>(k * n);
  std::vector<float> scratch(k * kSampleBlock);
  std::vector<float> sums(k * (k + 1));
  kernels().ica_pass({Contrast::logcosh, k, k, k, w.data(), z.data(), n,
                      scratch.data(), sums.data()});
  std::vector<double> expected(sums.size());
  double log_cosh = 0;
  for (size_t sample = 0; sample < n; ++sample) {
    log_cosh += std::log(std::cosh(2.0 * z[sample]));
    for (size_t i = 0; i < k; ++i) {
      double y = 0;
      for (size_t j = 0; j < k; ++j) y += w[i + j * k] * z[j + sample * k];
      for (size_t j = 0; j < k; ++j)
        expected[i + j * k] += std::tanh(y) * z[j + sample * k];
      expected[i + k * k] += 1 - std::pow(std::tanh(y), 2);
    }
  }
  Check check("ica", 1e-4);
  for (size_t i = 0; i < sums.size(); ++i) check(sums[i], expected[i]);
  check(kernels().contrast_sum(Contrast::logcosh, z.data(), 1.5, z.data(), 0.5),
        log_cosh);
}

void test_reductions() {
  constexpr size_t kSize = 64;
  const std::vector<float> x = normals<float>(kSize);
  const std::vector<float> highs(kSize, 1);
  const std::vector<float> lows(kSize, -1);
  std::vector<std::int32_t> counts(kSize);
  kernels().count_reaching(x.data(), highs.data(), lows.data(), kSize,
                           counts.data());
  const std::vector<double> a = normals<double>(kSize);
  std::vector<double> b(kSize, 1);
  kernels().add_scaled(2, a.data(), b.data(), kSize - 1);
  Check check("reductions", 1e-12);
  float largest = 0;
  double dot = 0;
  for (size_t i = 0; i + 1 < kSize; ++i) {
    check(counts[i], std::abs(x[i]) >= 1 ? 1 : 0);
    largest = std::max(largest, -x[i]);
    dot += a[i] * (1 + 2 * a[i]);
  }
  check(kernels().extremes(x.data(), kSize - 1)[1], largest);
  check(kernels().dot(a.data(), b.data(), kSize - 1), dot);
}

void test_edges() {
  constexpr size_t kCells = 2 * kEdgeGroup;
  const std::vector<float> x = normals<float>(kCells + 9);
  std::vector<std::int8_t> bands(x.size());
  const auto peaks =
      kernels().signed_bands(x.data(), x.size(), 4, 8, bands.data());
  Check check("edges", 1e-12);
  check(peaks[0], *std::max_element(x.begin(), x.end()));
  check(peaks[1], -*std::min_element(x.begin(), x.end()));
  for (size_t i = 0; i < x.size(); ++i) {
    const double band = 1 + std::min(std::floor(4.0 * std::abs(x[i])), 7.0);
    check(bands[i], x[i] < 0 ? -1 - band : band);
  }
  const Detour detour{1, 8};
  std::vector<std::uint32_t> cells(kCells + 1);
  const size_t n = kernels().find_edges(
      {bands.data(), kCells, 7, &detour, 1, 1, 5}, cells.data());
  size_t wanted = 0;
  for (std::uint32_t i = 0; i < kCells; ++i) {
    const std::int8_t own = std::min(bands[i], bands[i + 7]);
    if (own >= 1 && own < 5 && std::min(bands[i + 1], bands[i + 8]) <= own)
      check(cells[wanted++], i);
  }
  check(static_cast<double>(n), static_cast<double>(wanted));
}

// With v = w = 0 a step only adds its column's part of the symmetric product.
void test_reflection() {
  constexpr size_t kSize = 23;
  std::vector<double> column = normals<double>(kSize);
  const std::vector<double> next = normals<double>(kSize);
  const std::vector<double> none(kSize);
  std::vector<double> image(kSize);
  kernels().reflection_step({column.data(), none.data(), none.data(),
                             next.data(), image.data(), kSize});
  Check check("reflection", 1e-12);
  check(image[0], kernels().dot(column.data(), next.data(), kSize));
  for (size_t i = 1; i < kSize; ++i) check(image[i], column[i] * next[0]);
}

template <typename T>
void test_typed(double tolerance) {
  for (const size_t m : {1, 7, 32, 77}) {
    for (const size_t depth : {1, 30, 300}) {
      test_product<T>(m, depth, 13, false, tolerance);
      test_product<T>(m, depth, 1, true, tolerance);
    }
    test_series<T>(m, tolerance);
    test_correlation<T>(m, tolerance);
  }
  test_glm<T>(false, tolerance);
  test_glm<T>(true, tolerance);
}

}  // namespace

int main() {
  for (const std::string& set : instruction_sets()) {
    use_instruction_set(set);
    test_typed<float>(1e-4);
    test_typed<double>(1e-12);
    test_ica();
    test_reductions();
    test_edges();
    test_bytes();
    test_reflection();
  }
  std::printf("%d kernel checks hold, %d do not\n", n_passed, n_failed);
  return n_failed == 0 ? 0 : 1;
}
