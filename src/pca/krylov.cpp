#include "pca/krylov.h"

#include "base/errors.h"
#include "data/passes.h"
#include "linalg/eigen.h"
#include "linalg/multiply.h"

// Block Lanczos in Davidson's form: the basis grows by the residuals of the
// Ritz pairs. That spans the same space, and lets converged pairs drop out.

namespace neuroica {
namespace {

constexpr size_t kMaxPasses = 500;
constexpr size_t kMaxBlocks = 8;  // in the basis, before it is compressed

// An orthonormal basis for what `block` adds to `basis`. The second round
// removes what rounding left of the first.
arma::mat new_directions(Team& team, const arma::mat& basis, arma::mat block) {
  for (int round = 0; round < 2; ++round) {
    const arma::mat overlap = multiply(team, view(basis).t(), view(block));
    block -= multiply(team, view(basis), view(overlap));
    block.each_row() /= arma::sqrt(arma::sum(arma::square(block))) + 1e-300;
    const SymmetricEigen eigen(team,
                               multiply(team, view(block).t(), view(block)));
    const size_t rank = arma::accu(eigen.values() > 1e-10);
    if (rank == 0) return {};
    const arma::mat whitener = eigen.vectors(team, rank).each_row() /
                               arma::sqrt(eigen.values().head(rank)).t();
    block = multiply(team, view(block), view(whitener));
  }
  return block;
}

// Drawn over voxels, so that the result does not depend on the order of runs.
arma::mat starting_block(Team& team, const Data& data, size_t width,
                         Precision precision) {
  const arma::mat draws = normal_matrix(width, data.n_voxels(), Random(0));
  if (!data.is_wide()) return draws.t();
  arma::mat block(data.n_time(), width, arma::fill::none);
  combine_voxels(team, data, precision, view(draws), writable(block));
  return block;
}

// An orthonormal basis Q, with its image G Q under the Gram matrix, and Q' G Q.
struct Subspace {
  arma::mat basis;
  arma::mat image;
  arma::mat projected;

  void extend(Team& team, const arma::mat& block, const arma::mat& its_image) {
    basis.insert_cols(basis.n_cols, block);
    image.insert_cols(image.n_cols, its_image);
    projected.resize(basis.n_cols, basis.n_cols);
    projected.tail_rows(block.n_cols) =
        multiply(team, view(its_image).t(), view(basis));
  }

  // The part that the n leading Ritz vectors span.
  Subspace leading(Team& team, const SymmetricEigen& ritz, size_t n) const {
    const arma::mat rotation = ritz.vectors(team, n);
    return {multiply(team, view(basis), view(rotation)),
            multiply(team, view(image), view(rotation)),
            arma::diagmat(ritz.values().head(n))};
  }
};

}  // namespace

Eigenpairs krylov_axes(Team& team, const Data& data, size_t k,
                       Precision precision, double tolerance,
                       const arma::mat& start) {
  const size_t width = round_up(k + 2, 8);
  const double rounding = precision == Precision::float32 ? 3e-7 : 1e-14;
  const arma::mat empty(data.short_side(), 0);
  Subspace space{empty, empty, {}};
  arma::mat block = start.n_cols == width
                        ? start
                        : starting_block(team, data, width, precision);
  for (size_t pass = 0; pass < kMaxPasses; ++pass) {
    block = new_directions(team, space.basis, std::move(block));
    if (block.is_empty()) break;
    space.extend(team, block, gram_times(team, data, precision, block));
    const SymmetricEigen ritz(team, space.projected);
    const size_t n = std::min<size_t>(width, space.basis.n_cols);
    Subspace best = space.leading(team, ritz, n);
    arma::vec values = ritz.values().head(n);
    const arma::mat residuals = best.image - best.basis.each_row() % values.t();
    const arma::uvec open =
        arma::find(arma::sqrt(arma::sum(arma::square(residuals))).t() >
                   tolerance * values + rounding * values[0]);
    if (open.is_empty() || open[0] >= k) {
      // Data of a rank below k leave zeros here.
      block = best.basis;
      best.basis.resize(data.short_side(), k);
      values.resize(k);
      return {std::move(best.basis), std::move(values), std::move(block)};
    }
    block = residuals.cols(open);
    if (space.basis.n_cols >= kMaxBlocks * width) {
      space = space.leading(team, ritz, kMaxBlocks / 2 * width);
    }
  }
  throw InputError("The leading principal components did not converge.");
}

}  // namespace neuroica
