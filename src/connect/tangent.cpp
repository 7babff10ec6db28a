#include "connect/tangent.h"

#include "base/errors.h"
#include "linalg/eigen.h"

namespace neuroica {
namespace {

// The mean is found by gradient descent (Fletcher and Joshi 2007). It starts,
// steps and stops as nilearn's does, so that the two agree in every digit that
// either can claim: when the gradient's length is below this for each cell.
constexpr double kTolerancePerCell = 1e-7;
constexpr size_t kMostSteps = 30;

// With few regions that tolerance is finer than single precision. With many the
// steps are taken in single precision, and only the result in double.
constexpr size_t kLeastForSingles = 64;

// V f(values) V', of a symmetric matrix.
template <typename Function>
arma::mat of_eigenvalues(Team& team, const SymmetricEigen& eigen,
                         const arma::mat& vectors, Function f) {
  arma::rowvec values = eigen.values().t();
  values.transform(f);
  const arma::mat scaled = vectors.each_row() % values;
  return multiply(team, view(scaled), view(vectors).t());
}

// The subjects' matrices, whose edges lie in the rows of the result until they
// are replaced by it.
class Embedding {
 public:
  Embedding(Team& team, size_t n_regions, arma::mat& rows)
      : team_(team), n_(n_regions), rows_(rows) {}

  // The mean of the subjects' logarithms at a reference. If `is_final` they
  // replace the rows.
  template <typename T>
  arma::mat mean_logarithm(const arma::mat& whitening, bool is_final) {
    // Whole vectors are the fastest, and the identity that pads them stays
    // apart.
    const size_t side = round_up(n_, simd::kernels().lanes * 4 / sizeof(T));
    arma::Mat<T> padded(side, side, arma::fill::eye);
    copy_scaled(view(whitening), 1,
                writable(padded).row_range({0, n_}).col_range({0, n_}));
    const Range all{0, rows_.n_rows};
    std::vector<Worker<T>> workers(team_.size());
    arma::mat total(side, side);
    team_.reduce(
        all.n_blocks(kSubjectsPerTask),
        [&](size_t task, size_t worker) {
          add_block(all.block(task, kSubjectsPerTask), padded, is_final,
                    workers[worker]);
        },
        [&](size_t worker) { total += workers[worker].sum; });
    return total.submat(0, 0, n_ - 1, n_ - 1) / static_cast<double>(all.size());
  }

 private:
  template <typename T>
  struct Worker {
    SymmetricAlgebra<T> algebra;
    arma::Mat<T> matrix;
    arma::mat block;
    arma::mat sum;
  };

  template <typename T>
  void add_block(Range subjects, const arma::Mat<T>& whitening, bool is_final,
                 Worker<T>& worker) {
    constexpr double kTolerance = sizeof(T) == 4 ? 1e-5 : 1e-8;
    arma::Mat<T>& x = worker.matrix;
    worker.sum.zeros(arma::size(whitening));
    worker.block.set_size(rows_.n_cols, subjects.size());
    for (size_t edge = 0; edge < rows_.n_cols; ++edge) {
      for (size_t i = 0; i < subjects.size(); ++i)
        worker.block.at(edge, i) = rows_.at(subjects.begin + i, edge);
    }
    for (size_t i = 0; i < subjects.size(); ++i) {
      team_.checkpoint();
      x.eye(arma::size(whitening));
      const double* edge = worker.block.colptr(i);
      for (size_t col = 0; col < n_; ++col) {
        for (size_t row = col + 1; row < n_; ++row)
          x.at(row, col) = x.at(col, row) = static_cast<T>(*edge++);
      }
      worker.algebra.sandwich(whitening, x);
      if (!worker.algebra.take_logarithm(x, kTolerance)) throw Singular{};
      simd::kernels().of<T>().add_to(x.memptr(), x.n_elem, worker.sum.memptr());
      if (is_final) pack_edges(x, n_, worker.block.colptr(i));
    }
    if (is_final) store_subjects(worker.block, subjects, rows_);
  }

  Team& team_;
  size_t n_;
  arma::mat& rows_;

 public:
  class Singular : public InputError {
   public:
    Singular()
        : InputError(
              "A subject's correlations are singular even after shrinkage, so "
              "they have no place in tangent space. Is a run only a few "
              "volumes long?") {}
  };
};

// Gives the mean of the matrices, whose edges go to the rows.
arma::mat shrink_subjects(Team& team, const std::vector<Subject>& subjects,
                          const std::vector<int>& regions, arma::mat& rows) {
  const size_t n = regions.size();
  std::vector<std::pair<Correlator, arma::mat>> workers(team.size());
  team.for_blocks(subjects.size(), kSubjectsPerTask, [&](Range own, size_t w) {
    auto& [correlator, block] = workers[w];
    block.set_size(rows.n_cols, own.size());
    for (size_t i = 0; i < own.size(); ++i) {
      team.checkpoint();
      pack_edges(correlator.correlate(subjects[own.begin + i].runs, regions), n,
                 block.colptr(i));
      block.col(i) *= 1 - std::min(correlator.shrinkage(), 1.0);
    }
    store_subjects(block, own, rows);
  });
  arma::mat mean(n, n, arma::fill::eye);
  for (size_t col = 0, edge = 0; col < n; ++col) {
    for (size_t row = col + 1; row < n; ++row)
      mean(row, col) = mean(col, row) = arma::mean(rows.col(edge++));
  }
  return mean;
}

}  // namespace

Tangent embed_in_tangent_space(Team& team, const std::vector<Subject>& subjects,
                               const std::vector<int>& regions,
                               arma::mat& vectors) {
  const size_t n = regions.size();
  team.begin_stage("Finding the geometric mean");
  arma::mat mean = shrink_subjects(team, subjects, regions, vectors);
  Embedding embedding(team, n, vectors);
  bool in_singles = n >= kLeastForSingles;
  const auto gradient_at = [&](const arma::mat& whitening) {
    try {
      if (in_singles) return embedding.mean_logarithm<float>(whitening, false);
    } catch (const Embedding::Singular&) {
      in_singles = false;
    }
    return embedding.mean_logarithm<double>(whitening, false);
  };
  double step = 1;
  double shortest = arma::datum::inf;
  bool converged = false;
  for (size_t i = 0; i < kMostSteps && !converged; ++i) {
    const SymmetricEigen eigen(team, mean);
    const arma::mat axes = eigen.vectors(team, n);
    const auto power = [&](double exponent) {
      return of_eigenvalues(team, eigen, axes,
                            [=](double x) { return std::pow(x, exponent); });
    };
    const arma::mat gradient = gradient_at(power(-0.5));
    const SymmetricEigen slopes(team, gradient);
    const arma::mat move =
        of_eigenvalues(team, slopes, slopes.vectors(team, n),
                       [=](double x) { return std::exp(step * x); });
    mean = sandwich(team, view(power(0.5)), view(move));
    const double length = std::sqrt(arma::accu(arma::square(gradient)));
    if (length > shortest) step /= 2;
    shortest = std::min(shortest, length);
    converged = shortest < kTolerancePerCell * static_cast<double>(n * n);
  }
  embedding.mean_logarithm<double>(
      inverse_sqrt(team, SymmetricEigen(team, mean)), true);

  const arma::vec scales = 1 / arma::sqrt(mean.diag());
  mean.each_col() %= scales;
  mean.each_row() %= scales.t();
  Tangent result{arma::vec(count_edges(n)), converged};
  pack_edges(mean, n, result.reference.memptr());
  return result;
}

}  // namespace neuroica
