#include "linalg/eigen.h"

#include "base/errors.h"
#include "linalg/multiply.h"
#include "linalg/reflect.h"

// Three LAPACK routines that Armadillo does not declare.
extern "C" {
void arma_fortran(dsterf)(const int* n, double* d, double* e, int* info);
void arma_fortran(dstein)(const int* n, const double* d, const double* e,
                          const int* m, const double* w, const int* iblock,
                          const int* isplit, double* z, const int* ldz,
                          double* work, int* iwork, int* ifail, int* info);
void arma_fortran(dstemr)(const char* job, const char* range, const int* n,
                          double* d, double* e, const double* low,
                          const double* high, const int* first, const int* last,
                          int* m, double* w, double* z, const int* ldz,
                          const int* n_columns, int* support, int* try_relative,
                          double* work, const int* work_size, int* int_work,
                          const int* int_work_size, int* info,
                          size_t job_length, size_t range_length);
}

namespace neuroica {
namespace {

void require_success(bool success) {
  if (!success) throw InputError("A matrix decomposition did not converge.");
}

// The next two give a tridiagonal matrix's eigenvectors, smallest value first,
// or none if they fail.

// Fast for a few.
arma::mat by_inverse_iteration(const arma::vec& diagonal,
                               const arma::vec& off_diagonal,
                               const arma::vec& values) {
  const int n = static_cast<int>(diagonal.n_elem);
  const int k = static_cast<int>(values.n_elem);
  const std::vector<int> blocks(n, 1);
  const std::vector<int> block_ends(n, n);
  std::vector<double> work(5 * diagonal.n_elem);
  std::vector<int> int_work(n);
  std::vector<int> failures(k);
  arma::mat vectors(n, k, arma::fill::none);
  int info = 0;
  arma_fortran(dstein)(&n, diagonal.memptr(), off_diagonal.memptr(), &k,
                       values.memptr(), blocks.data(), block_ends.data(),
                       vectors.memptr(), &n, work.data(), int_work.data(),
                       failures.data(), &info);
  if (info != 0 || !vectors.is_finite()) vectors.reset();
  return vectors;
}

// Fast for all. Unlike divide and conquer it needs no products from R's BLAS,
// which take seconds that cannot be interrupted.
arma::mat by_representations(arma::vec diagonal, arma::vec off_diagonal,
                             size_t k) {
  const int n = static_cast<int>(diagonal.n_elem);
  const int work_size = 18 * n;
  std::vector<double> work(work_size);
  std::vector<int> int_work(work_size);
  std::vector<int> support(2 * diagonal.n_elem);
  arma::vec values(n);
  arma::mat vectors(n, n, arma::fill::none);
  const double unused = 0;
  int found = 0;
  int try_relative = 0;
  int info = 0;
  arma_fortran(dstemr)("V", "A", &n, diagonal.memptr(), off_diagonal.memptr(),
                       &unused, &unused, &n, &n, &found, values.memptr(),
                       vectors.memptr(), &n, &n, support.data(), &try_relative,
                       work.data(), &work_size, int_work.data(), &work_size,
                       &info, 1, 1);
  if (info != 0 || !vectors.is_finite()) return {};
  // For two rows LAPACK orders the values by their size.
  const arma::uvec order = arma::stable_sort_index(values);
  return vectors.cols(order.tail(k));
}

}  // namespace

SymmetricEigen::SymmetricEigen(Team& team, arma::mat matrix)
    : reflectors_(std::move(matrix)),
      diagonal_(reflectors_.n_rows),
      off_diagonal_(reflectors_.n_rows) {
  // At unit size no square overflows or underflows.
  double largest = 0;
  for (size_t i = 0; i < reflectors_.n_rows; ++i) {
    largest = std::max(largest, std::abs(reflectors_.at(i, i)));
  }
  if (largest > 0) scale_ = largest;
  reflectors_ /= scale_;
  tridiagonalise(team);
  const int n = static_cast<int>(diagonal_.n_elem);
  arma::vec ascending = diagonal_;
  arma::vec work = off_diagonal_;
  int info = 0;
  arma_fortran(dsterf)(&n, ascending.memptr(), work.memptr(), &info);
  require_success(info == 0 && ascending.is_finite());
  values_ = arma::reverse(ascending) * scale_;
}

// Householder's method (Golub and Van Loan, section 8.3). A step needs the
// product of the remaining matrix with its reflector, and leaves an update
// -(v w' + w v'). Making that update during the next step's product halves the
// passes over the matrix.
void SymmetricEigen::tridiagonalise(Team& team) {
  const simd::Kernels& kernels = simd::kernels();
  const size_t n = reflectors_.n_rows;
  const std::vector<double> none(n);
  std::vector<double> w(n);
  std::vector<double> image(n);
  const double* v = none.data();
  for (size_t j = 0; j < n; ++j) {
    team.checkpoint();
    double* u = reflectors_.colptr(j);
    kernels.add_scaled(-w[j], v + j, u + j, n - j);
    kernels.add_scaled(-v[j], &w[j], u + j, n - j);
    diagonal_[j] = u[j];
    const size_t top = j + 1;
    if (top == n) break;
    off_diagonal_[j] = make_reflector(u + top, n - top);
    std::fill(image.begin(), image.end(), 0.0);
    for (size_t i = top; i < n; ++i) {
      kernels.reflection_step(
          {reflectors_.colptr(i) + i, v + i, &w[i], u + i, &image[i], n - i});
    }
    const double overlap = kernels.dot(&image[top], u + top, n - top);
    kernels.add_scaled(-overlap / 2, u + top, &image[top], n - top);
    w.swap(image);
    v = u;
  }
}

arma::mat SymmetricEigen::vectors(Team& team, size_t k) const {
  const size_t n = diagonal_.n_elem;
  if (k == 0) return arma::zeros(n, 0);
  const auto solve = [&](bool by_iteration) {
    return by_iteration
               ? by_inverse_iteration(diagonal_, off_diagonal_,
                                      arma::reverse(values_.head(k)) / scale_)
               : by_representations(diagonal_, off_diagonal_, k);
  };
  arma::mat result = solve(3 * k <= n);
  if (result.is_empty()) result = solve(3 * k > n);
  require_success(result.n_cols == k);
  result = arma::fliplr(result);

  const simd::Kernels& kernels = simd::kernels();
  team.for_blocks(k, 16, [&](Range cols, size_t) {
    for (size_t top = n - 1; top > 0; --top) {
      const double* u = reflectors_.colptr(top - 1) + top;
      for (size_t col = cols.begin; col < cols.end; ++col) {
        reflect(kernels, u, result.colptr(col) + top, n - top);
      }
    }
  });
  return result;
}

arma::mat inverse_sqrt(Team& team, const SymmetricEigen& eigen) {
  const arma::vec& values = eigen.values();
  arma::mat half = eigen.vectors(team, values.n_elem);
  half.each_row() %= arma::pow(values, -0.25).t();
  return multiply(team, view(half), view(half).t());
}

arma::mat nearest_orthogonal(Team& team, const arma::mat& m) {
  const SymmetricEigen eigen(team, multiply(team, view(m), view(m).t()));
  if (eigen.values().back() > 1e-9 * eigen.values().front()) {
    return multiply(team, view(inverse_sqrt(team, eigen)), view(m));
  }
  // m m' has lost m's smallest directions to rounding.
  arma::mat left;
  arma::vec values;
  arma::mat right;
  require_success(arma::svd(left, values, right, m));
  return multiply(team, view(left), view(right).t());
}

// The Q of Householder's QR. LAPACK's would run on R's BLAS, uninterruptibly.
arma::mat orthonormal_basis(Team& team, arma::mat m) {
  const simd::Kernels& kernels = simd::kernels();
  const size_t n = m.n_rows;
  for (size_t j = 0; j < m.n_cols; ++j) {
    team.checkpoint();
    make_reflector(m.colptr(j) + j, n - j);
    for (size_t col = j + 1; col < m.n_cols; ++col)
      reflect(kernels, m.colptr(j) + j, m.colptr(col) + j, n - j);
  }
  arma::mat basis(n, m.n_cols, arma::fill::eye);
  team.for_blocks(m.n_cols, 16, [&](Range cols, size_t) {
    for (size_t j = cols.end; j-- > 0;) {
      for (size_t col = std::max(j, cols.begin); col < cols.end; ++col)
        reflect(kernels, m.colptr(j) + j, basis.colptr(col) + j, n - j);
    }
  });
  return basis;
}

LeftSvd left_svd(const arma::mat& m) {
  LeftSvd svd;
  arma::mat right;
  require_success(arma::svd_econ(svd.vectors, svd.values, right, m, "left"));
  return svd;
}

}  // namespace neuroica
