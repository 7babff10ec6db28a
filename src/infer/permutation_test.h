#pragma once

// One contrast of one map: puts a shuffler, a statistic and an enhancer
// together, by Freedman and Lane's method (Winkler et al. 2014).

#include "infer/enhancer.h"
#include "infer/statistic.h"

namespace neuroica {

// Puts statistics of different degrees of freedom on one scale: an increasing,
// odd function, linear between knots that lie `step` apart from 0. With no
// knots it changes nothing.
struct CommonScale {
  std::vector<float> knots;
  float step;

  void apply(float* values, size_t n) const;
};

struct Observed {
  std::vector<double> statistics;  // t, or the root of F
  std::vector<int> testable;
  // Lowered by the rounding of the shuffles' statistics, so that a tie counts.
  std::vector<double> scores;
};

class PermutationTest {
 public:
  // `responses` has a column for each voxel. All must outlive the test.
  PermutationTest(Team& team, View<const double> responses, const Model& model,
                  const CommonScale& scale, const Enhancement& enhancement);

  const Observed& observed() const { return observed_; }

  // Raises maxima[i] to the largest score of shuffle numbers[i]. Gives
  // how many of those shuffles reach each voxel's own observed statistic, for
  // the uncorrected p-values.
  std::vector<std::int32_t> run(const Shuffler& shuffler,
                                const std::vector<size_t>& numbers,
                                double* maxima);

 private:
  struct Worker;

  size_t n_tiles() const { return ceil_div(responses_.cols, width_); }
  size_t tile_size() const { return width_ * responses_.rows; }
  // The voxels whose statistics are held at once, for each shuffle of a batch.
  size_t piece_size() const;
  size_t batch_size() const { return enhancement_.is_local() ? 64 : 16; }
  void load_tiles(bool full_residuals);
  void observe();
  void run_batch(const Shuffler& shuffler, const size_t* numbers, size_t n,
                 double* maxima, Worker& worker) const;

  Team& team_;
  View<const double> responses_;
  const Model& model_;
  const CommonScale& scale_;
  const Enhancement& enhancement_;
  size_t width_ = tile_width();
  Buffer<float> tiles_;
  bool holds_full_residuals_ = false;
  std::vector<float> levels_;  // the observed statistics, lowered for ties
  Observed observed_;
};

}  // namespace neuroica
