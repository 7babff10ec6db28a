#include "connect/stationarity.h"

namespace neuroica {
namespace {

// Regions x n places, from the run's `volumes` at their own `places`.
arma::fmat bridged(const arma::fmat& volumes, const std::vector<int>& places,
                   size_t n) {
  arma::fmat whole(volumes.n_rows, n, arma::fill::none);
  whole.col(n - 1) = volumes.tail_cols(1);
  for (size_t i = 0; i + 1 < places.size(); ++i) {
    const int gap = places[i + 1] - places[i];
    for (int j = 0; j <= gap; ++j) {
      const float share = static_cast<float>(j) / static_cast<float>(gap);
      whole.col(places[i] + j) =
          (1 - share) * volumes.col(i) + share * volumes.col(i + 1);
    }
  }
  return whole;
}

// Waves x places: each frequency's cosine and then its sine, for an odd n. A
// product with these takes less time than the windows, so no FFT is needed.
arma::fmat fourier_waves(size_t n) {
  const arma::vec angles = arma::regspace(0, static_cast<double>(n - 1)) *
                           (2 * arma::datum::pi / static_cast<double>(n));
  const arma::vec cosines = arma::cos(angles);
  const arma::vec sines = arma::sin(angles);
  arma::fmat waves(n - 1, n, arma::fill::none);
  for (size_t place = 0; place < n; ++place) {
    for (size_t wave = 0, angle = 0; wave + 1 < n; wave += 2) {
      angle += angle + place < n ? place : place - n;
      waves.at(wave, place) = static_cast<float>(cosines[angle]);
      waves.at(wave + 1, place) = static_cast<float>(sines[angle]);
    }
  }
  return waves;
}

class Surrogates {
 public:
  Surrogates(const arma::fmat& volumes, const std::vector<int>& places,
             View<const double> nuisance) {
    const size_t n = (static_cast<size_t>(places.back()) + 1) | 1U;
    waves_ = fourier_waves(n);
    coefficients_ =
        multiplier_.times(view(bridged(volumes, places, n)), view(waves_).t());
    waves_ = waves_.cols(arma::conv_to<arma::uvec>::from(places));
    nuisance_.set_size(nuisance.rows, nuisance.cols);
    copy_scaled(nuisance, 1, writable(nuisance_));
  }

  arma::fmat draw(Random random) {
    arma::fmat turned(arma::size(coefficients_), arma::fill::none);
    for (size_t wave = 0; wave < turned.n_cols; wave += 2) {
      const double phase = 2 * arma::datum::pi * random.uniform();
      const auto c = static_cast<float>(std::cos(phase));
      const auto s = static_cast<float>(std::sin(phase));
      const std::array<float, 4> turn{c, s, -s, c};
      multiplier_({view(coefficients_).col_range({wave, wave + 2}),
                   {turn.data(), 2, 2, 1, 2},
                   turned.colptr(wave),
                   turned.n_rows});
    }
    arma::fmat volumes = multiplier_.times(view(turned), view(waves_));
    const arma::fmat fits = -multiplier_.times(view(volumes), view(nuisance_));
    multiplier_({view(fits), view(nuisance_).t(), volumes.memptr(),
                 volumes.n_rows, true});
    return volumes;
  }

 private:
  Multiplier<float> multiplier_;
  arma::fmat waves_;         // at the run's own places
  arma::fmat coefficients_;  // regions x waves
  arma::fmat nuisance_;
};

class WindowVariance {
 public:
  WindowVariance(const WindowedRun& run, size_t n_regions)
      : run_(run), n_edges_(count_edges(n_regions)), correlator_(n_regions) {
    for (size_t i = 0; i < run.starts.size(); ++i)
      windows_.emplace_back(run, i);
  }

  // The observed and the expected variance.
  arma::rowvec measure(const arma::fmat& volumes) {
    const simd::Kernels& kernels = simd::kernels();
    const std::vector<double> lags = autocovariances(volumes);
    arma::vec sums(n_edges_);
    double squares = 0;
    double expected = 0;
    const auto n_edges = static_cast<double>(n_edges_);
    for (const Window& window : windows_) {
      const float* z = correlator_.fisher_z(volumes, window);
      kernels.singles.add_to(z, n_edges_, sums.memptr());
      const simd::Moments moments = kernels.singles.moments(z, n_edges_);
      squares += moments.sum_squares + n_edges * moments.mean * moments.mean;
      expected += 1 / (effective_samples(window, lags) - 1);
    }
    const auto n = static_cast<double>(windows_.size());
    squares -= kernels.dot(sums.memptr(), sums.memptr(), n_edges_) / n;
    return {squares / (n - 1) / n_edges, expected / n};
  }

 private:
  // For each lag within a window, over all regions and the kept pairs of
  // volumes.
  std::vector<double> autocovariances(const arma::fmat& volumes) {
    constexpr size_t kBlock = 48;
    const std::vector<int>& places = run_.volumes;
    const size_t reach = run_.taper.size();
    std::vector<double> sums(reach);
    std::vector<double> counts(reach);
    const Range all{0, volumes.n_cols};
    for (size_t index = 0; index < all.n_blocks(kBlock); ++index) {
      const Range own = all.block(index, kBlock);
      const Range later{own.begin, std::min(own.end + reach, all.end)};
      const arma::fmat products = multiplier_.times(
          view(volumes).col_range(own).t(), view(volumes).col_range(later));
      for (size_t i = own.begin; i < own.end; ++i) {
        for (size_t j = i; j < later.end; ++j) {
          const size_t lag = places[j] - places[i];
          if (lag >= reach) break;
          sums[lag] += products.at(i - own.begin, j - own.begin);
          ++counts[lag];
        }
      }
    }
    for (size_t lag = 0; lag < reach; ++lag)
      sums[lag] /= std::max(counts[lag], 1.0);
    return sums;
  }

  // Satterthwaite's tr(H C)^2 / tr(H C H C), where C is the covariance of the
  // window's volumes, and H weights and centres them.
  double effective_samples(const Window& window,
                           const std::vector<double>& lags) const {
    const int* places = &run_.volumes[window.rows.begin];
    const std::vector<float>& w = window.weights;
    double of_mean = 0;      // w' C w
    double row_squares = 0;  // of C w, weighted
    double squares = 0;      // of C, weighted on both sides
    for (size_t i = 0; i < w.size(); ++i) {
      double row = 0;
      double row_of_squares = 0;
      for (size_t j = 0; j < w.size(); ++j) {
        const double covariance = lags[std::abs(places[i] - places[j])];
        row += w[j] * covariance;
        row_of_squares += w[j] * covariance * covariance;
      }
      of_mean += w[i] * row;
      row_squares += w[i] * row * row;
      squares += w[i] * row_of_squares;
    }
    const double trace = lags[0] - of_mean;
    return std::max(
        trace * trace / (squares - 2 * row_squares + of_mean * of_mean), 1.1);
  }

  const WindowedRun& run_;
  size_t n_edges_;
  std::vector<Window> windows_;
  WindowCorrelator correlator_;
  Multiplier<float> multiplier_;
};

}  // namespace

arma::mat window_variances(Team& team, const WindowedRun& run,
                           const std::vector<int>& regions,
                           View<const double> nuisance, size_t n_surrogates,
                           Random random) {
  const arma::fmat volumes = standardised_volumes(run, regions);
  Surrogates surrogates(volumes, run.volumes, nuisance);
  WindowVariance variance(run, regions.size());
  arma::mat result(1 + n_surrogates, 2);
  result.row(0) = variance.measure(volumes);
  for (size_t i = 1; i <= n_surrogates; ++i) {
    team.checkpoint();
    result.row(i) = variance.measure(surrogates.draw(random.fork(i)));
  }
  return result;
}

}  // namespace neuroica
