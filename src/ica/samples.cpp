#include "ica/samples.h"

#include "linalg/multiply.h"

namespace neuroica {
namespace {

constexpr size_t kTaskSamples = 4 * simd::kContrastBlock;

// Copies into columns of `padded_k` floats, filled up with zeros.
void pad(View<const double> from, double scale, size_t padded_k, float* to) {
  std::fill_n(to, padded_k * from.cols, 0.0F);
  copy_scaled(from, scale, View<float>{to, from.rows, from.cols, 1, padded_k});
}

}  // namespace

double gaussian_mean(Contrast contrast) {
  switch (contrast) {
    case Contrast::logcosh:
      return 0.374567207491438;
    case Contrast::exp:
      return 1 - std::sqrt(0.5);
    case Contrast::kurtosis:
      return 0.75;
    case Contrast::skew:
      break;
  }
  return 0;
}

Samples::Samples(Team& team, View<const double> basis, Contrast contrast)
    : team_(team),
      contrast_(contrast),
      k_(basis.rows),
      padded_k_(round_up(k_, simd::kernels().lanes)),
      n_(basis.cols),
      values_(padded_k_ * n_) {
  team.for_blocks(n_, kTaskSamples, [&](Range block, size_t) {
    pad(basis.col_range(block), std::sqrt(static_cast<double>(n_)), padded_k_,
        values_.data() + block.begin * padded_k_);
  });
}

Derivatives Samples::derivatives(const arma::mat& unmixing) const {
  const size_t rows = round_up(unmixing.n_rows, simd::kernels().lanes);
  Buffer<float> padded(rows * k_);
  pad(view(unmixing), 1, rows, padded.data());
  arma::mat sums(rows, k_ + 1);
  // A pass is too short for workers to take turns at adding, so each task keeps
  // its own sums. Few tasks keep those small.
  const size_t length =
      std::max(kTaskSamples, round_up(ceil_div(n_, 128), kTaskSamples));
  const size_t n_tasks = ceil_div(n_, length);
  Buffer<float> partials(n_tasks * sums.n_elem);
  // The gap keeps one core's prefetcher out of the next one's memory.
  const size_t worker_size = sums.n_elem + rows * simd::kSampleBlock + 4096;
  Buffer<float> memory(team_.size() * worker_size);
  team_.for_blocks(n_, length, [&](Range block, size_t worker) {
    float* partial = memory.data() + worker * worker_size;
    simd::kernels().ica_pass({contrast_, k_, padded_k_, rows, padded.data(),
                              values_.data() + block.begin * padded_k_,
                              block.size(), partial + sums.n_elem, partial});
    std::copy_n(partial, sums.n_elem,
                partials.data() + block.begin / length * sums.n_elem);
  });
  for (size_t task = 0; task < n_tasks; ++task) {
    simd::kernels().singles.add_to(partials.data() + task * sums.n_elem,
                                   sums.n_elem, sums.memptr());
  }
  sums /= static_cast<double>(n_);
  sums.resize(unmixing.n_rows, k_ + 1);
  return {sums.head_cols(k_), sums.col(k_)};
}

arma::mat Samples::fixed_point(const arma::mat& unmixing) const {
  const Derivatives d = derivatives(unmixing);
  return d.products - unmixing.each_col() % d.slopes;
}

// visit(sources, sums) adds to n_cols sums of G for each source, from a block
// of sources with one in each column.
template <typename Visit>
arma::mat Samples::deviations_of(const arma::mat& unmixing, size_t n_cols,
                                 Visit visit) const {
  struct Worker {
    Multiplier<float> multiply;
    arma::fmat sources;
    arma::mat sums;
  };
  std::vector<Worker> workers(team_.size());
  const auto rows = arma::conv_to<arma::fmat>::from(unmixing);
  const View<const float> samples{values_.data(), k_, n_, 1, padded_k_};
  const Range all{0, n_};
  arma::mat total(rows.n_rows, n_cols);
  team_.reduce(
      all.n_blocks(kTaskSamples),
      [&](size_t task, size_t index) {
        Worker& worker = workers[index];
        worker.sums.zeros(rows.n_rows, n_cols);
        const Range span = all.block(task, kTaskSamples);
        for (size_t i = 0; i < span.n_blocks(simd::kContrastBlock); ++i) {
          // G(0) = 0, so the zeros after a short block add nothing.
          worker.sources.zeros(simd::kContrastBlock, rows.n_rows);
          worker.multiply(
              {samples.col_range(span.block(i, simd::kContrastBlock)).t(),
               view(rows).t(), worker.sources.memptr(), simd::kContrastBlock});
          visit(worker.sources, worker.sums);
        }
      },
      [&](size_t index) { total += workers[index].sums; });
  return total / static_cast<double>(n_) - gaussian_mean(contrast_);
}

arma::vec Samples::negentropy(const arma::mat& unmixing) const {
  return arma::square(deviations(unmixing));
}

arma::vec Samples::deviations(const arma::mat& unmixing) const {
  const auto sum = simd::kernels().contrast_sum;
  return deviations_of(unmixing, 1, [&](const arma::fmat& y, arma::mat& sums) {
    for (size_t i = 0; i < y.n_cols; ++i) {
      sums[i] += sum(contrast_, y.colptr(i), 1, y.colptr(i), 0);
    }
  });
}

arma::mat Samples::pair_negentropy(const arma::mat& unmixing) const {
  const auto sum = simd::kernels().contrast_sum;
  const float half = std::sqrt(0.5F);
  return arma::square(
      deviations_of(unmixing, k_, [&](const arma::fmat& y, arma::mat& sums) {
        for (size_t j = 0; j < k_; ++j) {
          const float* b = y.colptr(j);
          sums.at(j, j) += sum(contrast_, b, 1, b, 0);
          for (size_t i = 0; i < j; ++i) {
            sums.at(i, j) += sum(contrast_, y.colptr(i), half, b, half);
            sums.at(j, i) += sum(contrast_, y.colptr(i), half, b, -half);
          }
        }
      }));
}

}  // namespace neuroica
