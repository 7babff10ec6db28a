#include "infer/permutation_test.h"

#include <limits>

#include "infer/mirror.h"

namespace neuroica {
namespace {

constexpr size_t kTilesPerTask = 16;
constexpr size_t kLine = kCacheLine / sizeof(float);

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

struct PermutationTest::Null {
  const Shuffles& shuffles;
  Statistic<float> statistic;
  // A shuffled statistic reaches a voxel's own at or beyond these.
  std::vector<float> highs;
  std::vector<float> lows;
};

struct PermutationTest::Worker {
  std::unique_ptr<Enhancer> enhancer;
  Buffer<float> scratch;
  Buffer<float> maps;
  Tally tally;
};

PermutationTest::PermutationTest(Team& team, View<const double> responses,
                                 const Model& model, const CommonScale& scale,
                                 const Enhancement& enhancement,
                                 bool pools_voxels)
    : team_(team),
      responses_(responses),
      model_(model),
      scale_(scale),
      enhancement_(enhancement),
      pools_voxels_(pools_voxels) {
  load_residuals();
  score_observed();
}

// fill(residuals, voxels, tile) writes each tile's `n_rows` rows.
template <typename Fill>
void PermutationTest::load_tiles(size_t n_rows, Fill fill) {
  tile_rows_ = n_rows;
  tiles_.reserve(n_tiles() * width_ * n_rows);
  std::vector<Residuals> workers(team_.size());
  team_.for_blocks(n_tiles(), kTilesPerTask, [&](Range tiles, size_t worker) {
    for (size_t tile = tiles.begin; tile < tiles.end; ++tile) {
      team_.checkpoint();
      const Range voxels = Range{0, responses_.cols}.block(tile, width_);
      workers[worker].fit(model_, responses_.col_range(voxels));
      fill(workers[worker], voxels, tiles_.data() + voxels.begin * n_rows);
    }
  });
}

// The unshuffled statistics are computed on the way, in double precision.
void PermutationTest::load_residuals() {
  const Statistic<double> statistic(model_, Move::flip);
  const auto unshuffled = statistic.deal(no_shuffle(responses_.rows));
  observed_.statistics.resize(n_tiles() * width_);
  observed_.errors.resize(n_tiles() * width_);
  observed_.testable.resize(responses_.cols);
  load_tiles(responses_.rows,
             [&](const Residuals& residuals, Range voxels, float* tile) {
               const arma::mat& reduced = residuals.reduced();
               Buffer<double> scratch(statistic.scratch_size());
               double* errors = &observed_.errors[voxels.begin];
               statistic.compute(unshuffled, reduced.memptr(), scratch.data(),
                                 &observed_.statistics[voxels.begin], errors);
               for (size_t i = 0; i < voxels.size(); ++i) {
                 const double factor = residuals.factor(i);
                 observed_.testable[voxels.begin + i] = factor > 0 ? 1 : 0;
                 errors[i] = factor > 0 ? 1 / (errors[i] * factor) : 0;
               }
               simd::kernels().doubles.to_single(
                   reduced.memptr(), reduced.n_elem, 0, 1, nullptr, tile);
             });
  observed_.statistics.resize(responses_.cols);
  observed_.errors.resize(responses_.cols);
}

void PermutationTest::load_mirror_images(Random random) {
  const Mirror mirror(team_, responses_, observed_.testable, model_, random);
  load_tiles(2 * responses_.rows,
             [&](const Residuals& residuals, Range /*voxels*/, float* tile) {
               mirror.reflect(residuals.full(), tile);
             });
}

void PermutationTest::score_observed() {
  const bool both_tails = enhancement_.both_tails;
  std::vector<float> map(responses_.cols);
  levels_.resize(map.size());
  for (size_t i = 0; i < map.size(); ++i) {
    const double statistic = observed_.statistics[i];
    levels_[i] = lower_bound(statistic, model_, both_tails);
    map[i] = both_tails ? std::copysign(std::max(levels_[i], 0.0F),
                                        static_cast<float>(statistic))
                        : levels_[i];
    if (pools_voxels_) observed_.bins.push_back(Histogram::bin(map[i]));
  }
  scale_.apply(map.data(), map.size());
  observed_.scores = enhancement_.make_enhancer()->scores(map.data());
}

PermutationTest::Null PermutationTest::prepare(const Shuffles& shuffles) {
  const Move move = shuffles.shuffler.move();
  if (move == Move::mirror) {
    load_mirror_images(shuffles.shuffler.spare_random());
  } else if (tile_rows_ != responses_.rows) {
    load_residuals();
  }
  constexpr float kNever = std::numeric_limits<float>::infinity();
  Null null{shuffles, Statistic<float>(model_, move),
            std::vector(n_tiles() * width_, kNever),
            std::vector(n_tiles() * width_, -kNever)};
  const bool by_tail = shuffles.maxima.cols == 2;
  for (size_t i = 0; i < levels_.size(); ++i) {
    const bool is_lower = observed_.statistics[i] < 0;
    if (!by_tail || !is_lower) null.highs[i] = levels_[i];
    if (by_tail ? is_lower : enhancement_.both_tails)
      null.lows[i] = -levels_[i];
  }
  return null;
}

Tally PermutationTest::run(const Shuffles& shuffles) {
  const Null null = prepare(shuffles);
  const Tally empty{std::vector<std::int32_t>(null.highs.size()),
                    Histogram(pools_voxels_)};
  std::vector<Worker> workers(team_.size());
  team_.begin_stage("Shuffling", shuffles.numbers.size());
  team_.for_blocks(
      shuffles.numbers.size(), batch_size(), [&](Range batch, size_t index) {
        Worker& worker = workers[index];
        if (!worker.enhancer) {
          worker = {enhancement_.make_enhancer(),
                    Buffer<float>(null.statistic.scratch_size()),
                    Buffer<float>(batch_size() * piece_size()), empty};
        }
        run_batch(null, batch, worker);
      });

  Tally total = empty;
  total.counts.resize(responses_.cols);
  for (const Worker& worker : workers) {
    if (!worker.enhancer) continue;
    for (size_t i = 0; i < total.counts.size(); ++i)
      total.counts[i] += worker.tally.counts[i];
    total.histogram.add(worker.tally.histogram);
  }
  return total;
}

void PermutationTest::run_batch(const Null& null, Range batch,
                                Worker& worker) const {
  const simd::Kernels& kernels = simd::kernels();
  const Shuffles& shuffles = null.shuffles;
  const size_t length = piece_size();
  const auto map = [&](size_t i) { return worker.maps.data() + i * length; };
  std::vector<Statistic<float>::Deal> deals;
  for (size_t i = batch.begin; i < batch.end; ++i) {
    deals.push_back(
        null.statistic.deal(shuffles.shuffler.draw(shuffles.numbers[i])));
  }
  const Range voxels{0, responses_.cols};
  for (size_t index = 0; index < voxels.n_blocks(length); ++index) {
    const Range piece = voxels.block(index, length);
    // Each tile of voxels is used for the whole batch while it is in the cache.
    for (size_t at = piece.begin; at < piece.end; at += width_) {
      if (at / width_ % kTilesPerTask == 0) team_.checkpoint();
      // Meanwhile each shuffle fetches its share of the next.
      const size_t next =
          std::min(at + width_, voxels.end - 1) / width_ * width_;
      const float* ahead = tiles_.data() + next * tile_rows_;
      for (size_t i = 0; i < deals.size(); ++i) {
        const Range lines =
            Range{0, width_ * tile_rows_ / kLine}.part(i, deals.size());
        for (size_t line = lines.begin; line < lines.end; ++line)
          __builtin_prefetch(ahead + line * kLine, 0, 2);
        float* out = map(i) + (at - piece.begin);
        null.statistic.compute(deals[i], tiles_.data() + at * tile_rows_,
                               worker.scratch.data(), out);
        kernels.count_reaching(out, &null.highs[at], &null.lows[at], width_,
                               &worker.tally.counts[at]);
      }
    }
    for (size_t i = 0; i < deals.size(); ++i) {
      if (pools_voxels_) worker.tally.histogram.add(map(i), piece.size());
      scale_.apply(map(i), piece.size());
      const View<double>& maxima = shuffles.maxima;
      worker.enhancer->raise(map(i), piece.size(),
                             {maxima.at(batch.begin + i, 0),
                              maxima.at(batch.begin + i, maxima.cols - 1)});
    }
  }
  team_.advance(batch.size());
}

size_t PermutationTest::piece_size() const {
  return width_ * (enhancement_.is_local() ? 8 : n_tiles());
}

}  // namespace neuroica
