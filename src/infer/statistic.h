#pragma once

// The second part of a permutation test: a linear model's t or F statistic.

#include <utility>
#include <vector>

#include "infer/shuffler.h"
#include "linalg/multiply.h"

namespace neuroica {

struct Model {
  // Orthonormal columns: the tested ones, then the nuisance.
  arma::mat basis;
  size_t n_tested;
  bool ends_constant;  // the last column is an intercept
  double freedom;

  // For the sandwich estimate of variance, and else empty. The rows up to each
  // end, such as one subject's, are independent of the others. The weights are
  // the tested columns, adjusted for leverage.
  std::vector<size_t> unit_ends;
  arma::mat score_weights;
};

// The number of voxels that the kernel takes at once.
inline size_t tile_width() {
  return simd::kStripVectors * simd::kernels().lanes;
}

// Splits a tile of responses by a model. Matrices have tile_width() rows, one
// for each voxel. They are 0 past the last, and for a voxel with no statistic:
// one that is not finite, or that the model fits perfectly.
class Residuals {
 public:
  // `responses` has a column for each voxel.
  void fit(const Model& model, View<const double> responses);

  // The residuals of the nuisance alone and of the whole model, at length 1.
  const arma::mat& reduced() const { return reduced_; }
  const arma::mat& full() const { return full_; }
  bool is_testable(size_t voxel) const { return factors_[voxel] > 0; }

 private:
  void remove(View<const double> columns, arma::mat& values);

  Multiplier<double> multiplier_;
  arma::mat reduced_;
  arma::mat full_;
  arma::vec factors_;
};

// A model under one shuffle at a time, in the precision T.
template <typename T>
class Statistic {
 public:
  // `keeps_mean` says that shuffled residuals still sum to 0, as after a
  // permutation. Then the intercept need not be fitted.
  Statistic(const Model& model, bool keeps_mean);

  void set_shuffle(const Shuffle& shuffle);
  size_t scratch_size() const { return plan().scratch_rows() * width_; }

  // t, or the root of F, from a tile of Residuals.
  void compute(const T* tile, T* scratch, T* out) const {
    kernel_(plan(), tile, width_, scratch, out);
  }

 private:
  // Weighted sums over the data's rows. `rows` has the weights as the model
  // gives them, and `terms` has them for the kernel, under the current shuffle.
  struct Sums {
    void add(size_t row, double weight);
    void shuffle(const Shuffle& shuffle, size_t width);

    std::vector<std::pair<size_t, double>> rows;
    std::vector<simd::Term<T>> terms;
  };

  simd::ShuffledModel<T> plan() const {
    return {column_ends_.size(),      model_->n_tested,
            columns_.terms.data(),    column_ends_.data(),
            inverse_freedom_,         model_->unit_ends.size(),
            model_->unit_ends.data(), scores_.terms.data(),
            score_fits_.memptr(),     score_fits_.n_rows};
  }

  const Model* model_;
  size_t width_ = tile_width();
  decltype(simd::TypedKernels<T>::glm_statistics) kernel_ =
      simd::kernels().of<T>().glm_statistics;
  T inverse_freedom_;
  Sums columns_;
  std::vector<size_t> column_ends_;
  Sums scores_;
  arma::Mat<T> score_fits_;
};

}  // namespace neuroica
