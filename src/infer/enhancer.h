#pragma once

// The third part of a permutation test: from a map of statistics to the scores
// whose maximum controls the family-wise error.

#include <memory>

#include "infer/geometry.h"

namespace neuroica {

// Each thread has its own. The upper tail is scored, and with `both_tails` also
// the lower.
class Enhancer {
 public:
  virtual ~Enhancer() = default;

  // The largest score, or `floor` if that is larger.
  // The map has `n` values: all, or a piece if Enhancement::is_local().
  virtual double maximum(const float* map, size_t n, double floor) = 0;
  virtual std::vector<double> scores(const float* map) = 0;
};

enum class Method { tfce, voxel, cluster };

struct Enhancement {
  Method method;
  bool both_tails;
  size_t n_elements;
  std::unique_ptr<Geometry> geometry;  // not for Method::voxel
  double cluster_threshold;

  // Whether a map can be scored a piece at a time.
  bool is_local() const { return method == Method::voxel; }
  std::unique_ptr<Enhancer> make_enhancer() const;
};

}  // namespace neuroica
