#include "pca/axes.h"

#include "base/errors.h"
#include "data/passes.h"
#include "linalg/eigen.h"
#include "linalg/multiply.h"
#include "pca/krylov.h"

namespace neuroica {
namespace {

// A Gram matrix squares the condition number. These are the smallest ratios of
// a singular value to the first that keep about five digits in single
// precision, and eight in double.
constexpr double kSingleRange = 1e-2;
constexpr double kDoubleRange = 1e-4;
// What the Krylov iteration can still tell from 0 in double precision.
constexpr double kKrylovRange = 1e-5;

arma::vec singular_values(const arma::vec& eigenvalues) {
  return arma::sqrt(arma::clamp(eigenvalues, 0, arma::datum::inf));
}

bool resolves(const arma::vec& values, size_t k, double range) {
  return values[k - 1] >= range * values[0];
}

// The SVD of ill-conditioned data, in one more pass. With S S' near U D^2 U',
// the rows of D^-1 U' S are nearly orthonormal, so their Gram matrix W M W'
// loses nothing. Then the small U D W M^(1/2) has S's singular values and left
// vectors. This is the idea of shifted Cholesky QR (Fukaya et al. 2020).
LeftSvd refine(Team& team, const Data& data, const SymmetricEigen& rough) {
  const size_t n = data.short_side();
  const arma::vec values = singular_values(rough.values());
  const arma::rowvec d = arma::clamp(values, 1e-7 * values[0], values[0]).t();
  const arma::mat u = rough.vectors(team, n);
  const SymmetricEigen fine(team, gram(team, data, Precision::float64,
                                       {arma::mat((u.each_row() / d).t())}));
  const arma::mat ud = u.each_row() % d;
  const arma::mat root =
      fine.vectors(team, n).each_row() % singular_values(fine.values()).t();
  return left_svd(multiply(team, view(ud), view(root)));
}

Axes by_gram(Team& team, const Data& data, size_t k, Precision precision) {
  const SymmetricEigen eigen(team, gram(team, data, precision));
  const arma::vec values = singular_values(eigen.values());
  const bool single = precision == Precision::float32;
  if (resolves(values, k, single ? kSingleRange : kDoubleRange)) {
    return {eigen.vectors(team, k), values, precision};
  }
  if (single) return by_gram(team, data, k, Precision::float64);
  const LeftSvd svd = refine(team, data, eigen);
  return {svd.vectors.head_cols(k), svd.values, precision};
}

Axes by_krylov(Team& team, const Data& data, size_t k, Precision precision,
               double tolerance) {
  Eigenpairs pairs = krylov_axes(team, data, k, precision, tolerance);
  arma::vec values = singular_values(pairs.values);
  if (precision == Precision::float32 && !resolves(values, k, kSingleRange)) {
    return by_krylov(team, data, k, Precision::float64, tolerance);
  }
  values.clean(kKrylovRange * values[0]);
  return {std::move(pairs.vectors), values, precision};
}

bool prefers_gram(const Data& data, size_t k, bool whole_spectrum) {
  const size_t side = data.short_side();
  if (whole_spectrum && side <= kMaxGramSide) return true;
  // At about this size, forming the Gram matrix takes as long as all the Krylov
  // iteration's passes over the data.
  if (side > std::max<size_t>(1500, 20 * k)) return false;
  if (side <= 2 * kMaxGramSide) return true;
  throw LimitError("With over 20,000 volumes and voxels, `k` must be below " +
                   std::to_string(ceil_div(side, 20)) + ".");
}

}  // namespace

Axes principal_axes(Team& team, const Data& data, const AxesOptions& options) {
  const size_t limit = data.max_rank();
  const bool possible = options.k >= 1 && options.k <= limit;
  // An impossible k is an error that names the rank. Where that is quick, the
  // data are decomposed anyway, to name the true rank and not just its bound.
  const bool slow = data.short_side() > 500 && !options.allow_fewer;
  if (limit == 0 || (!possible && slow)) throw RankError(limit);
  const size_t k = possible ? options.k : limit;

  Axes axes =
      prefers_gram(data, k, options.whole_spectrum)
          ? by_gram(team, data, k, options.precision)
          : by_krylov(team, data, k, options.precision, options.tolerance);
  const size_t rank = arma::accu(axes.values.head(k) > data.noise_floor());
  if (rank == 0 || (rank != options.k && !options.allow_fewer)) {
    throw RankError(rank);
  }
  axes.vectors.resize(data.short_side(), rank);
  axes.values.resize(std::min<size_t>(axes.values.n_elem, limit));
  return axes;
}

}  // namespace neuroica
