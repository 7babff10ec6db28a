#include "pca/shuffle_null.h"

#include "base/errors.h"
#include "data/passes.h"
#include "linalg/eigen.h"
#include "pca/axes.h"

namespace neuroica {
namespace {

size_t task_voxels(const Data& data) {
  return ceil_div(size_t{1} << 17U, data.n_time());
}

// A copy of the centred data as one run of floats, to be shuffled in place.
Run working_copy(Team& team, const Data& data) {
  Run copy;
  copy.n_time = data.n_time();
  copy.n_columns = data.n_voxels();
  copy.freedom = copy.n_time - 1;
  for (size_t i = 0; i < copy.n_columns; ++i) {
    const double squares = data.sum_squares()[i] * data.boost() * data.boost();
    copy.series.push_back({data.voxels()[i], 0, 0, {0, squares}});
  }
  copy.singles = Buffer<float>(data.n_time() * data.n_voxels());
  team.for_blocks(data.n_voxels(), task_voxels(data), [&](Range cols, size_t) {
    data.load({0, copy.n_time}, cols,
              copy.singles.data() + cols.begin * copy.n_time, copy.n_time);
  });
  return copy;
}

void prefetch(const float* values, size_t n) {
  for (size_t i = 0; i < n; i += kCacheLine / sizeof(float)) {
    __builtin_prefetch(values + i, 1);
  }
}

void shuffle_series(Team& team, const Data& data, Random random, Run& copy) {
  const std::vector<Range> runs = data.run_rows();
  team.for_blocks(data.n_voxels(), task_voxels(data), [&](Range cols, size_t) {
    Random stream = random.fork(cols.begin);
    for (size_t col = cols.begin; col < cols.end; ++col) {
      float* series = copy.singles.data() + col * copy.n_time;
      // A shuffle's order defeats the processor's own prefetching.
      if (col + 2 < cols.end) prefetch(series + 2 * copy.n_time, copy.n_time);
      for (const Range rows : runs) {
        stream.shuffle(series + rows.begin, rows.size());
      }
    }
  });
}

arma::vec shares(Team& team, const Data& data, size_t n) {
  const SymmetricEigen eigen(team, gram(team, data, Precision::float32));
  return arma::clamp(eigen.values().head(n) / arma::accu(eigen.values()), 0, 1);
}

}  // namespace

NullSpectra shuffle_null(Team& team, const Data& data, size_t n_surrogates,
                         Random random) {
  if (data.short_side() > kMaxGramSide) {
    throw LimitError("The shuffle needs at most " +
                     std::to_string(kMaxGramSide) +
                     " volumes in all, or at most that many voxels.");
  }
  team.begin_stage("Shuffling", n_surrogates);
  Run copy = working_copy(team, data);
  const Data surrogate({&copy}, {1}, data.voxels(), false);
  const size_t n = data.max_rank();
  NullSpectra spectra{shares(team, surrogate, n), arma::mat(n, n_surrogates)};
  for (size_t i = 0; i < n_surrogates; ++i) {
    // Shuffling the last surrogate again is as random as starting from the
    // data.
    shuffle_series(team, data, random.fork(i), copy);
    spectra.shuffled.col(i) = shares(team, surrogate, n);
    team.advance();
  }
  return spectra;
}

}  // namespace neuroica
