#pragma once

#include <optional>

#include "connect/regions.h"
#include "linalg/symmetric.h"

namespace neuroica {

// A subject's runs, and their weights in its mean.
struct Subject {
  std::vector<RegionSeries> runs;
  std::vector<double> weights;
};

// One thread's correlations among some regions.
class Correlator {
 public:
  // Of runs that are each standardised, and then joined in time. A missing
  // region's row and column are 0.
  arma::mat& correlate(const std::vector<RegionSeries>& runs,
                       const std::vector<int>& regions);

  // Ledoit and Wolf's (2004) estimate of how far to shrink the last matrix
  // towards the identity, if its volumes are independent. It may exceed 1.
  double shrinkage() const;

  SymmetricAlgebra<double>& algebra() { return algebra_; }

 private:
  SymmetricAlgebra<double> algebra_;
  arma::mat standardised_;
  arma::mat correlations_;
};

// Subjects are the rows of a result. A task takes enough of them to write whole
// lines of memory, from a block with a column for each.
constexpr size_t kSubjectsPerTask = 8;
void store_subjects(const arma::mat& block, Range subjects, arma::mat& rows);

// Fills subjects x edges with the weighted mean Fisher z of each subject's
// runs, or NaN. With a `ridge` the correlations are partial, and no region may
// be missing. Gives each edge's mean plain correlation over the runs.
arma::vec correlate_subjects(Team& team, const std::vector<Subject>& subjects,
                             const std::vector<int>& regions,
                             std::optional<double> ridge, arma::mat& z);

}  // namespace neuroica
