#pragma once

// A task's linear model in every column of a run: its voxels, or the time
// courses of networks. The noise is first-order autoregressive, and its
// coefficient is that of restricted maximum likelihood.

#include "clean/smooth.h"
#include "data/data.h"

namespace neuroica {

struct TaskDesign {
  arma::mat
      basis;  // orthonormal columns: the nuisance, then `n_task` of the task
  size_t n_task;
  std::vector<int> gaps;  // between the rows, in volumes
  arma::mat solver;       // estimates x columns of the basis
  double freedom;         // of the residuals
};

// The sums over a subject's runs, as estimates x columns.
struct TaskFit {
  TaskFit(size_t n_estimates, size_t n_columns);

  arma::mat estimates;
  arma::mat variances;
  // The variances' own variance, from which Satterthwaite's degrees of freedom
  // follow. It allows for the error in the noise's coefficient.
  arma::mat uncertainties;
  // By ordinary least squares, for each column: what the task explains of the
  // squares that the nuisance leaves, and those.
  arma::rowvec explained;
  arma::rowvec total;
};

// Adds a run to the fit, and gives each column's coefficient. With a `smoother`
// that is the best for the column's whole neighbourhood.
arma::rowvec add_task_run(Team& team, const Data& run, const TaskDesign& design,
                          const Smoother* smoother, TaskFit& fit);

}  // namespace neuroica
