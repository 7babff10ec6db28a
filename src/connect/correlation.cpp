#include "connect/correlation.h"

namespace neuroica {
namespace {

// A singular matrix becomes NaN.
void make_partial(SymmetricAlgebra<double>& algebra, double ridge,
                  arma::mat& r) {
  r.diag() += ridge;
  if (!algebra.invert(r)) r.fill(arma::datum::nan);
  const arma::vec scales = 1 / arma::sqrt(r.diag());
  for (size_t col = 0; col < r.n_cols; ++col) {
    for (size_t row = col + 1; row < r.n_rows; ++row)
      r.at(row, col) *= -scales[row] * scales[col];
  }
}

// A weighted mean of each edge over runs, some of which lack it.
class EdgeMean {
 public:
  void reset(size_t n_edges) {
    sums_.zeros(n_edges);
    lost_.reset();
    total_ = 0;
  }

  // An edge that the run lacks is 0 in `values`, and 1 in `lacking`, which is
  // empty if there is none.
  void add(const arma::vec& values, const arma::vec& lacking, double weight) {
    simd::kernels().add_scaled(weight, values.memptr(), sums_.memptr(),
                               sums_.n_elem);
    total_ += weight;
    if (lacking.is_empty()) return;
    lost_.resize(sums_.n_elem);
    lost_ += weight * lacking;
  }

  void add(const EdgeMean& other) {
    add(other.sums_, other.lost_, 1);
    total_ += other.total_ - 1;
  }

  void write(double* means) const {
    if (lost_.is_empty()) {
      return simd::kernels().doubles.to_double(sums_.memptr(), sums_.n_elem, 0,
                                               1 / total_, nullptr, means);
    }
    for (size_t i = 0; i < sums_.n_elem; ++i) {
      means[i] =
          lost_[i] < total_ ? sums_[i] / (total_ - lost_[i]) : arma::datum::nan;
    }
  }

 private:
  arma::vec sums_;
  arma::vec lost_;
  double total_ = 0;
};

arma::vec lacking_edges(const arma::mat& r) {
  const arma::uvec missing = arma::find(r.diag() == 0);
  if (missing.is_empty()) return {};
  arma::mat flags(arma::size(r));
  flags.rows(missing).ones();
  flags.cols(missing).ones();
  arma::vec edges(count_edges(r.n_rows));
  pack_edges(flags, r.n_rows, edges.memptr());
  return edges;
}

struct Worker {
  Correlator correlator;
  arma::vec edges;
  EdgeMean z;
  EdgeMean r;
  arma::mat block;
};

}  // namespace

arma::mat& Correlator::correlate(const std::vector<RegionSeries>& runs,
                                 const std::vector<int>& regions) {
  size_t n = 0;
  for (const RegionSeries& run : runs) n += run.rows;
  standardised_.set_size(n, regions.size());
  Range rows{0, 0};
  for (const RegionSeries& run : runs) {
    rows = {rows.end, rows.end + run.rows};
    standardise_regions(run, regions, writable(standardised_).row_range(rows));
  }
  algebra_.product(view(standardised_).t(), view(standardised_), correlations_);
  copy_scaled(view(correlations_), 1 / static_cast<double>(n),
              writable(correlations_));
  return correlations_;
}

// The correlations' squared sampling error, over their squared distance from
// the identity.
double Correlator::shrinkage() const {
  const auto n = static_cast<double>(standardised_.n_rows);
  const arma::vec lengths = arma::sum(arma::square(standardised_), 1);
  const double squares = arma::accu(arma::square(correlations_));
  const double error = (arma::accu(arma::square(lengths)) / n - squares) / n;
  const double distance = squares - static_cast<double>(correlations_.n_rows);
  return distance > 0 ? error / distance : 1;
}

void store_subjects(const arma::mat& block, Range subjects, arma::mat& rows) {
  for (size_t edge = 0; edge < rows.n_cols; ++edge) {
    for (size_t i = 0; i < subjects.size(); ++i)
      rows.at(subjects.begin + i, edge) = block.at(edge, i);
  }
}

arma::vec correlate_subjects(Team& team, const std::vector<Subject>& subjects,
                             const std::vector<int>& regions,
                             std::optional<double> ridge, arma::mat& z) {
  const size_t n_edges = count_edges(regions.size());
  const auto add_run = [&](RegionSeries run, double weight, Worker& worker) {
    arma::mat& r = worker.correlator.correlate({run}, regions);
    const arma::vec lacking = lacking_edges(r);
    arma::vec& edges = worker.edges;
    edges.set_size(n_edges);
    pack_edges(r, r.n_rows, edges.memptr());
    worker.r.add(edges, lacking, 1);
    if (ridge) {
      make_partial(worker.correlator.algebra(), *ridge, r);
      pack_edges(r, r.n_rows, edges.memptr());
    }
    simd::kernels().doubles.fisher_z(edges.memptr(), n_edges);
    worker.z.add(edges, lacking, weight);
  };
  const Range all{0, subjects.size()};
  std::vector<Worker> workers(team.size());
  EdgeMean mean_r;
  mean_r.reset(n_edges);
  team.begin_stage("Correlating", subjects.size());
  team.reduce(
      all.n_blocks(kSubjectsPerTask),
      [&](size_t task, size_t index) {
        Worker& worker = workers[index];
        const Range own = all.block(task, kSubjectsPerTask);
        worker.block.set_size(n_edges, kSubjectsPerTask);
        worker.r.reset(n_edges);
        for (size_t i = 0; i < own.size(); ++i) {
          const Subject& subject = subjects[own.begin + i];
          worker.z.reset(n_edges);
          for (size_t run = 0; run < subject.runs.size(); ++run) {
            team.checkpoint();
            add_run(subject.runs[run], subject.weights[run], worker);
          }
          worker.z.write(worker.block.colptr(i));
        }
        store_subjects(worker.block, own, z);
        team.advance(own.size());
      },
      [&](size_t index) { mean_r.add(workers[index].r); });
  arma::vec result(n_edges);
  mean_r.write(result.memptr());
  return result;
}

}  // namespace neuroica
