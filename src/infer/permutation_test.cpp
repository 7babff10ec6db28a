#include "infer/permutation_test.h"

namespace neuroica {
namespace {

constexpr size_t kTilesPerTask = 16;

// A shuffle that ties with the observed statistic must count as reaching it,
// though it is computed in single precision. So the observed one is lowered by
// more than that rounding, which grows as the residuals shrink.
float lower_bound(double statistic, const Model& model, bool both_tails) {
  constexpr double kRounding = 2e-6;
  const double share = 1 + statistic * statistic *
                               static_cast<double>(model.n_tested) /
                               model.freedom;
  const double factor = std::sqrt(1 + kRounding * share);
  const double size = std::abs(statistic);
  const bool counts_size = both_tails || statistic > 0;
  return static_cast<float>((counts_size ? size / factor : -size * factor) -
                            kRounding);
}

}  // namespace

void CommonScale::apply(float* values, size_t n) const {
  if (knots.empty()) return;
  const auto last = static_cast<float>(knots.size() - 2);
  for (size_t i = 0; i < n; ++i) {
    const float position = std::abs(values[i]) / step;
    const int knot = static_cast<int>(std::min(position, last));
    const float rise = knots[knot + 1] - knots[knot];
    values[i] = std::copysign(
        knots[knot] + (position - static_cast<float>(knot)) * rise, values[i]);
  }
}

struct PermutationTest::Worker {
  std::vector<Statistic<float>> statistics;
  std::unique_ptr<Enhancer> enhancer;
  Buffer<float> scratch;
  Buffer<float> maps;
  std::vector<std::int32_t> counts;
};

PermutationTest::PermutationTest(Team& team, View<const double> responses,
                                 const Model& model, const CommonScale& scale,
                                 const Enhancement& enhancement)
    : team_(team),
      responses_(responses),
      model_(model),
      scale_(scale),
      enhancement_(enhancement),
      tiles_(n_tiles() * tile_size()) {
  load_tiles(false);
  observe();
}

// The unshuffled statistics are computed on the way, in double precision.
void PermutationTest::load_tiles(bool full_residuals) {
  const Statistic<double> statistic(model_, false);
  const Range voxels{0, responses_.cols};
  observed_.statistics.resize(n_tiles() * width_);
  observed_.testable.resize(voxels.size());
  std::vector<Residuals> workers(team_.size());
  team_.for_blocks(n_tiles(), kTilesPerTask, [&](Range tiles, size_t worker) {
    Residuals& residuals = workers[worker];
    Buffer<double> scratch(statistic.scratch_size());
    for (size_t tile = tiles.begin; tile < tiles.end; ++tile) {
      const Range block = voxels.block(tile, width_);
      residuals.fit(model_, responses_.col_range(block));
      statistic.compute(residuals.reduced().memptr(), scratch.data(),
                        &observed_.statistics[block.begin]);
      for (size_t i = 0; i < block.size(); ++i) {
        observed_.testable[block.begin + i] = residuals.is_testable(i) ? 1 : 0;
      }
      const arma::mat& kept =
          full_residuals ? residuals.full() : residuals.reduced();
      simd::kernels().doubles.to_single(kept.memptr(), tile_size(), 0, 1,
                                        nullptr,
                                        tiles_.data() + tile * tile_size());
    }
  });
  observed_.statistics.resize(voxels.size());
  holds_full_residuals_ = full_residuals;
}

void PermutationTest::observe() {
  const bool both_tails = enhancement_.both_tails;
  std::vector<float> map(responses_.cols);
  levels_.resize(n_tiles() * width_);
  for (size_t i = 0; i < map.size(); ++i) {
    const double statistic = observed_.statistics[i];
    levels_[i] = lower_bound(statistic, model_, both_tails);
    map[i] = both_tails ? std::copysign(std::max(levels_[i], 0.0F),
                                        static_cast<float>(statistic))
                        : levels_[i];
  }
  scale_.apply(map.data(), map.size());
  observed_.scores = enhancement_.make_enhancer()->scores(map.data());
}

std::vector<std::int32_t> PermutationTest::run(
    const Shuffler& shuffler, const std::vector<size_t>& numbers,
    double* maxima) {
  // The bootstrap resamples the full model's residuals, so that the null holds
  // in what it draws. Permutations and flips take the nuisance model's.
  const bool full_residuals = shuffler.move() == Move::resample;
  if (full_residuals != holds_full_residuals_) load_tiles(full_residuals);
  const Statistic<float> statistic(model_, shuffler.move() == Move::permute);
  std::vector<Worker> workers(team_.size());
  team_.begin_stage("Shuffling", numbers.size());
  team_.for_blocks(numbers.size(), batch_size(),
                   [&](Range batch, size_t index) {
                     Worker& worker = workers[index];
                     if (!worker.enhancer) {
                       worker = {std::vector(batch_size(), statistic),
                                 enhancement_.make_enhancer(),
                                 Buffer<float>(statistic.scratch_size()),
                                 Buffer<float>(batch_size() * piece_size()),
                                 std::vector<std::int32_t>(levels_.size())};
                     }
                     run_batch(shuffler, &numbers[batch.begin], batch.size(),
                               maxima + batch.begin, worker);
                   });

  std::vector<std::int32_t> counts(responses_.cols);
  for (const Worker& worker : workers) {
    if (!worker.enhancer) continue;
    for (size_t i = 0; i < counts.size(); ++i) counts[i] += worker.counts[i];
  }
  return counts;
}

void PermutationTest::run_batch(const Shuffler& shuffler, const size_t* numbers,
                                size_t n, double* maxima,
                                Worker& worker) const {
  const simd::Kernels& kernels = simd::kernels();
  const size_t length = piece_size();
  const auto map = [&](size_t i) { return worker.maps.data() + i * length; };
  for (size_t i = 0; i < n; ++i) {
    worker.statistics[i].set_shuffle(shuffler.draw(numbers[i]));
  }
  const Range voxels{0, responses_.cols};
  for (size_t index = 0; index < voxels.n_blocks(length); ++index) {
    const Range piece = voxels.block(index, length);
    // Each tile of voxels is used for the whole batch while it is in the cache.
    for (size_t at = piece.begin; at < piece.end; at += width_) {
      if (at / width_ % kTilesPerTask == 0) team_.checkpoint();
      for (size_t i = 0; i < n; ++i) {
        float* out = map(i) + (at - piece.begin);
        worker.statistics[i].compute(tiles_.data() + at * responses_.rows,
                                     worker.scratch.data(), out);
        kernels.count_reaching(out, &levels_[at], width_,
                               enhancement_.both_tails, &worker.counts[at]);
      }
    }
    for (size_t i = 0; i < n; ++i) {
      scale_.apply(map(i), piece.size());
      maxima[i] = worker.enhancer->maximum(map(i), piece.size(), maxima[i]);
    }
  }
  team_.advance(n);
}

size_t PermutationTest::piece_size() const {
  return width_ * (enhancement_.is_local() ? 8 : n_tiles());
}

}  // namespace neuroica
