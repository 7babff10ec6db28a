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

// Polishing k axes takes two products as long as the data, which must cost well
// under the half of the Gram matrix that is saved. Small data gain nothing.
bool gains_by_polishing(const Data& data, size_t k) {
  const auto side = static_cast<double>(data.short_side());
  return 4 * k <= data.short_side() &&
         side * side * static_cast<double>(data.long_side()) > 2e8;
}

// Rounding turns the k-th axis towards the next by the size of its errors over
// the gap between their eigenvalues. Polishing can't undo that, and leaves the
// angle's square in the results. None if that might exceed 1e-8.
std::optional<Axes> by_rough_gram(Team& team, const Data& data, size_t k) {
  // Of a Gram matrix's entries. It was 1e-8 to 2.4e-8 on six shapes of data.
  constexpr double kRounding = 3e-8;
  constexpr double kMostAngle = 5e-5;
  const SymmetricEigen eigen(team, gram(team, data, Precision::float32));
  const arma::vec& squares = eigen.values();
  const arma::vec values = singular_values(squares);
  const size_t n = squares.n_elem;
  const double norm =
      std::sqrt(simd::kernels().dot(squares.memptr(), squares.memptr(), n));
  const double error = kRounding * norm / static_cast<double>(n);
  if (!resolves(values, data.max_rank(), kSingleRange) ||
      error > kMostAngle * (squares[k - 1] - squares[k]))
    return {};
  return Axes{eigen.vectors(team, k), values, Precision::float64, {}, true};
}

Axes by_krylov(Team& team, const Data& data, size_t k, Precision precision,
               const AxesOptions& options) {
  Eigenpairs pairs =
      krylov_axes(team, data, k, precision, options.tolerance, options.start);
  arma::vec values = singular_values(pairs.values);
  if (precision == Precision::float32 && !resolves(values, k, kSingleRange)) {
    return by_krylov(team, data, k, Precision::float64, options);
  }
  values.clean(kKrylovRange * values[0]);
  return {std::move(pairs.vectors), values, precision, std::move(pairs.block)};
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

Axes by_best_method(Team& team, const Data& data, size_t k,
                    const AxesOptions& options) {
  if (!prefers_gram(data, k, options.whole_spectrum))
    return by_krylov(team, data, k, options.precision, options);
  if (options.may_be_rough && options.precision == Precision::float64 &&
      gains_by_polishing(data, k)) {
    if (std::optional<Axes> axes = by_rough_gram(team, data, k))
      return std::move(*axes);
  }
  return by_gram(team, data, k, options.precision);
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

  Axes axes = by_best_method(team, data, k, options);
  const size_t rank = arma::accu(axes.values.head(k) > data.noise_floor());
  if (rank == 0 || (rank != options.k && !options.allow_fewer)) {
    throw RankError(rank);
  }
  axes.vectors.resize(data.short_side(), rank);
  axes.values.resize(std::min<size_t>(axes.values.n_elem, limit));
  return axes;
}

}  // namespace neuroica
