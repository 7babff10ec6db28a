#include "linalg/symmetric.h"

namespace neuroica {
namespace {

// A divide-and-conquer step ends at blocks of this side.
constexpr size_t kLeaf = 16;

template <typename T>
View<T> block_of(arma::Mat<T>& x, Range rows, Range cols) {
  return writable(x).row_range(rows).col_range(cols);
}

// Column i of `stack` as a square matrix of side n.
template <typename T>
arma::Mat<T> square_in(arma::Mat<T>& stack, size_t i, size_t n) {
  return {stack.colptr(i), n, n, false, true};
}

template <typename T>
void scale_into(const arma::Mat<T>& from, double scale, arma::Mat<T>& to) {
  to.set_size(from.n_rows, from.n_cols);
  copy_scaled(view(from), scale, writable(to));
}

// An upper bound on a symmetric matrix's eigenvalues.
template <typename T>
double frobenius_norm(const arma::Mat<T>& x) {
  const simd::Moments moments =
      simd::kernels().of<T>().moments(x.memptr(), x.n_elem);
  return std::sqrt(moments.sum_squares +
                   static_cast<double>(x.n_elem) * moments.mean * moments.mean);
}

// A small block's lower triangle becomes the inverse of its Cholesky factor.
template <typename T>
bool invert_leaf(View<T> x) {
  const size_t n = x.rows;
  // Elimination on x turns an identity beside it into that inverse.
  std::array<std::array<double, 2 * kLeaf>, kLeaf> rows{};
  for (size_t i = 0; i < n; ++i) {
    for (size_t j = 0; j <= i; ++j) rows[i][j] = rows[j][i] = *x.at(i, j);
    rows[i][kLeaf + i] = 1;
  }
  for (size_t j = 0; j < n; ++j) {
    const double pivot = rows[j][j];
    if (!(pivot > 0)) return false;
    for (size_t i = j + 1; i < n; ++i) {
      simd::kernels().add_scaled(-rows[i][j] / pivot, rows[j].data(),
                                 rows[i].data(), 2 * kLeaf);
    }
    const double scale = 1 / std::sqrt(pivot);
    for (size_t i = 0; i < n; ++i)
      *x.at(j, i) = static_cast<T>(rows[j][kLeaf + i] * scale);
  }
  return true;
}

// The Chebyshev coefficients of 2 atanh(radius t) / t, in 2 t^2 - 1. They
// follow from atanh(radius t) = 2 sum q^k T_k(t) / k over odd k, and from
// T_(2j+1)(t) / t = 2 T_j - 2 T_(j-1) + ... +- 1.
std::vector<double> atanh_coefficients(double radius, double tolerance) {
  const double q = radius / (1 + std::sqrt(1 - radius * radius));
  std::vector<double> coefficients;
  for (double k = 1, term = 1; term > tolerance * (1 - q * q); k += 2) {
    term = 4 * std::pow(q, k) / k;
    coefficients.push_back(2 * term);
  }
  for (size_t j = coefficients.size() - 1; j > 0; --j)
    coefficients[j - 1] -= coefficients[j];
  coefficients[0] /= 2;
  return coefficients;
}

}  // namespace

template <typename T>
void SymmetricAlgebra<T>::product(View<const T> a, View<const T> b, Matrix& c,
                                  bool accumulate) {
  const size_t n = a.rows;
  c.set_size(n, n);
  T* const values = c.memptr();
  multiplier_({a, b, values, n, accumulate, true});
  // Four columns at a time fill neighbouring cells of the upper triangle.
  for (size_t first = 0; first < n; first += 4) {
    const size_t end = std::min(first + 4, n);
    for (size_t row = first + 1; row < end; ++row) {
      for (size_t col = first; col < row; ++col)
        values[row * n + col] = values[col * n + row];
    }
    for (size_t row = end; row < n; ++row) {
#pragma GCC unroll 4
      for (size_t i = 0; i < 4; ++i)
        values[row * n + first + i] = values[(first + i) * n + row];
    }
  }
}

template <typename T>
void SymmetricAlgebra<T>::sandwich(const Matrix& w, Matrix& x) {
  spare_.set_size(x.n_rows, x.n_rows);
  multiplier_({view(w), view(x), spare_.memptr(), x.n_rows});
  product(view(spare_), view(w), x);
}

// A diagonal block's lower triangle becomes the inverse of its Cholesky factor,
// and the upper one 0.
template <typename T>
bool SymmetricAlgebra<T>::invert_factor(Matrix& x, Range part) {
  if (part.size() <= kLeaf) return invert_leaf(block_of(x, part, part));
  const size_t n = x.n_rows;
  const Range first{part.begin, part.begin + round_up(part.size() / 2, kLeaf)};
  const Range second{first.end, part.end};
  if (!invert_factor(x, first)) return false;
  const View<const T> upper = block_of(x, first, first).read_only();
  const View<T> corner = block_of(x, second, first);
  const View<T> lower = block_of(x, second, second);
  // The factor's own corner, and what it leaves of the second block.
  const View<T> factor = block_of(spare_, second, first);
  multiplier_({corner.read_only(), upper.t(), factor.data, n});
  copy_scaled(factor, -1, corner);
  multiplier_(
      {corner.read_only(), factor.read_only().t(), lower.data, n, true, true});
  if (!invert_factor(x, second)) return false;
  multiplier_({corner.read_only(), upper, factor.data, n});
  multiplier_({lower.read_only(), factor.read_only(), corner.data, n});
  for (size_t col = second.begin; col < second.end; ++col)
    std::fill_n(x.colptr(col) + first.begin, first.size(), T{0});
  return true;
}

template <typename T>
bool SymmetricAlgebra<T>::invert(Matrix& x) {
  const double size = arma::max(x.diag());
  if (!invert_factor(x)) return false;
  product(view(x).t(), view(x), spare_);
  x.swap(spare_);
  return size * arma::max(x.diag()) * std::numeric_limits<T>::epsilon() < 1e-3;
}

// x becomes the sum of coefficients[k] T_k(x). Paterson and Stockmeyer's (1973)
// grouping needs about twice the root of their number in products: the sum is
// one of Q_j(x) T_j(y), where y = T_m(x) and each Q_j has m terms.
template <typename T>
void SymmetricAlgebra<T>::sum_chebyshev(std::vector<double> coefficients,
                                        Matrix& x) {
  const size_t n = x.n_rows;
  const auto m =
      static_cast<size_t>(std::lround(std::sqrt(coefficients.size())));
  const size_t n_groups = ceil_div(coefficients.size(), m);
  coefficients.resize(m * n_groups);
  // T_(jm+i) = 2 T_i T_jm - T_(jm-i)
  for (size_t j = n_groups - 1; j > 0; --j) {
    for (size_t i = 1; i < m; ++i) {
      coefficients[j * m - i] -= coefficients[j * m + i];
      coefficients[j * m + i] *= 2;
    }
  }
  polynomials_.set_size(n * n, m + 1);
  square_in(polynomials_, 0, n).eye();
  square_in(polynomials_, 1, n) = x;
  scale_into(x, 2, twice_);
  for (size_t i = 2; i <= m; ++i) {
    Matrix next = square_in(polynomials_, i, n);
    scale_into(square_in(polynomials_, i - 2, n), -1, next);
    product(view(twice_), view(square_in(polynomials_, i - 1, n)), next, true);
  }
  const std::vector<T> weights(coefficients.begin(), coefficients.end());
  groups_.set_size(n * n, n_groups);
  multiplier_({view(polynomials_).col_range({0, m}),
               {weights.data(), m, n_groups, 1, m},
               groups_.memptr(),
               n * n});
  // Clenshaw's recurrence in y.
  for (size_t j = n_groups - 1; j-- > 0;) {
    Matrix sum = square_in(groups_, j, n);
    if (j + 2 < n_groups) sum -= square_in(groups_, j + 2, n);
    if (j + 2 == n_groups || j == 0)
      scale_into(square_in(polynomials_, m, n), j > 0 ? 2 : 1, twice_);
    product(view(twice_), view(square_in(groups_, j + 1, n)), sum, true);
  }
  std::copy_n(groups_.memptr(), n * n, x.memptr());
}

// log x = log c + 2 atanh z, where z = (x - c) / (x + c) has its eigenvalues
// within a radius below 1. A series in z needs terms in proportion to the
// fourth root of x's condition number, so loose bounds on that cost little.
template <typename T>
bool SymmetricAlgebra<T>::take_logarithm(Matrix& x, double tolerance) {
  ratio_ = x;
  if (!invert(ratio_)) return false;
  const double lowest = 1 / frobenius_norm(ratio_);
  const double highest = frobenius_norm(x);
  const double centre = std::sqrt(lowest * highest);
  const double radius = std::max((highest - centre) / (highest + centre), 0.1);
  x.diag() += static_cast<T>(centre);
  if (!invert(x)) return false;
  scale_into(x, -2 * centre / radius, ratio_);
  ratio_.diag() += static_cast<T>(1 / radius);
  scale_into(ratio_, 2, twice_);
  product(view(twice_), view(ratio_), x);
  x.diag() -= 1;
  sum_chebyshev(atanh_coefficients(radius, tolerance), x);
  product(view(ratio_), view(x), spare_);
  x.swap(spare_);
  x.diag() += static_cast<T>(std::log(centre));
  return true;
}

template class SymmetricAlgebra<float>;
template class SymmetricAlgebra<double>;

}  // namespace neuroica
