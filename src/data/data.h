#pragma once

#include <vector>

#include "io/run.h"
#include "linalg/matrix.h"

namespace neuroica {

enum class Precision { float32, float64 };

// The time x voxels matrix that the methods see: runs stacked in time, each
// voxel centred within each run and weighted. It is never formed. The passes
// in passes.h load it a block at a time from the runs, which must outlive it.
class Data {
 public:
  // Run i is multiplied by gains[i]. Only `voxels` take part.
  Data(const std::vector<const Run*>& runs, const std::vector<double>& gains,
       const Voxels& voxels, bool centred);

  size_t n_time() const { return parts_.back().rows.end; }
  size_t n_voxels() const { return weights_.n_elem; }
  const Voxels& voxels() const { return voxels_; }
  std::vector<Range> run_rows() const;

  // One of the runs, with the same gain, voxels and weights.
  Data only_run(size_t run) const;

  // What centring and cleaning leave of the time axis, and the rank that it
  // allows.
  size_t centred_freedom() const;
  size_t time_freedom() const {
    return centred_freedom() + (centred_ ? 0 : parts_.size());
  }
  size_t max_rank() const;

  // Passes reduce along the long side, to matrices the size of the short one.
  bool is_wide() const { return forced_wide_ || n_time() <= n_voxels(); }
  void treat_as_wide() { forced_wide_ = true; }
  size_t short_side() const { return is_wide() ? n_time() : n_voxels(); }
  size_t long_side() const { return is_wide() ? n_voxels() : n_time(); }

  // Double if every run is held in doubles.
  Precision stored_precision() const;

  // Each voxel's sum of squares over time, before weighting.
  const arma::vec& sum_squares() const { return sum_squares_; }

  // The weighted sum of squares of all voxels, before centre_volumes().
  double total_squares() const { return weighted_squares_; }

  // A singular value below this may be the rounding of the input.
  double noise_floor() const;

  const arma::vec& weights() const { return weights_; }
  void set_weights(arma::vec weights);

  // Subtracts each volume's mean over voxels, which comes after weighting.
  void centre_volumes(const arma::vec& means);

  // load() multiplies by this power of two, which brings the values near 1 so
  // that their squares fit a float.
  double boost() const { return boost_; }

  // Writes a block by columns that start `step` apart.
  template <typename T>
  void load(Range rows, Range cols, T* out, size_t step) const;

  // Notes where the values of these voxels lie.
  void announce(Range cols, simd::Upcoming& upcoming) const;

 private:
  struct Part {
    const Run* run;
    double gain;
    Range rows;
    // The run's column of every kAnchorStep-th voxel, and the end of the last.
    // A column for every voxel would take much memory in a large study.
    std::vector<int> anchors;

    // Columns that include those of these voxels.
    Range span(Range voxels) const {
      return {static_cast<size_t>(anchors[voxels.begin / kAnchorStep]),
              static_cast<size_t>(anchors[ceil_div(voxels.end, kAnchorStep)])};
    }
  };

  static constexpr size_t kAnchorStep = 16;

  template <typename T>
  void load_part(const Part& part, Range rows, Range cols, T* out,
                 size_t step) const;

  template <typename T>
  const T* volume_shift(size_t row) const;

  std::vector<Part> parts_;
  Voxels voxels_;
  bool centred_;
  bool forced_wide_ = false;
  arma::vec sum_squares_;
  arma::vec rounding_squares_;
  arma::vec weights_;
  double weighted_squares_ = 0;
  double weighted_rounding_ = 0;
  double boost_ = 1;
  arma::vec shift_doubles_;
  arma::fvec shift_singles_;
};

}  // namespace neuroica
