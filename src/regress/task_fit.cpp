#include "regress/task_fit.h"

#include "regress/autoregression.h"

namespace neuroica {
namespace {

constexpr size_t kBlock = 96;
// The coefficients, padded to whole vectors.
constexpr size_t kNodes = 32;
static_assert(kNumCoefficients <= kNodes);

// The design under each coefficient, as matrices that serve all at once.
template <typename T>
struct Models {
  Models(Team& team, const TaskDesign& design)
      : basis(arma::conv_to<arma::Mat<T>>::from(design.basis)),
        analyses(kNodes * basis.n_cols, basis.n_rows),
        precisions(kNodes, 2 * basis.n_rows),
        estimators(kNumCoefficients),
        factors(design.solver.n_rows, kNumCoefficients) {
    const size_t n = basis.n_rows;
    std::vector<SymmetricAlgebra<double>> algebras(team.size());
    // A small design is done before a thread would have started.
    const size_t length = basis.n_elem < 4096 ? kNumCoefficients : 1;
    team.for_blocks(kNumCoefficients, length, [&](Range nodes, size_t worker) {
      Multiplier<double>& multiplier = algebras[worker].multiplier();
      for (size_t node = nodes.begin; node < nodes.end; ++node) {
        const NoisePrecision noise(coefficient_at(node), design.gaps);
        const WeightedBasis fit(algebras[worker], design.basis, noise);
        copy_scaled(view(fit.analysis), 1,
                    View<T>{&analyses(node, 0), basis.n_cols, n, kNodes,
                            analyses.n_rows});
        for (size_t i = 0; i < n; ++i) {
          precisions.at(node, i) = static_cast<T>(noise.diagonal[i]);
          precisions.at(node, n + i) = static_cast<T>(2 * noise.beside[i]);
        }
        const arma::mat half =
            multiplier.times(view(design.solver), view(fit.factor).t());
        estimators[node] =
            multiplier.times(view(fit.analysis).t(), view(half).t());
        factors.col(node) = arma::sum(arma::square(half), 1);
        penalties[node] = fit.penalty;
      }
    });
  }

  arma::Mat<T> basis;
  arma::Mat<T> analyses;  // the nodes' rows take turns
  arma::Mat<T>
      precisions;  // on a series' squares, and then its lagged products
  std::vector<arma::mat> estimators;  // time x estimates
  arma::mat factors;  // an estimate's variance for noise of variance 1
  std::array<double, kNumCoefficients> penalties{};
};

template <typename T>
class RunFitter {
 public:
  RunFitter(Team& team, const Data& run, const TaskDesign& design, TaskFit& fit)
      : team_(team),
        run_(run),
        design_(design),
        fit_(fit),
        models_(team, design),
        variances_(kNumCoefficients, run.n_voxels(), arma::fill::none),
        nodes_(run.n_voxels()),
        spreads_(run.n_voxels()) {
    deviances_.n_time = kNumCoefficients;
    deviances_.n_columns = run.n_voxels();
    deviances_.series.resize(run.n_voxels());
    deviances_.singles.reserve(kNumCoefficients * run.n_voxels());
  }

  arma::rowvec fit(const Smoother* smoother) {
    std::vector<Multiplier<T>> multipliers(team_.size());
    team_.for_blocks(run_.n_voxels(), kBlock, [&](Range cols, size_t worker) {
      profile(cols, multipliers[worker]);
    });
    const arma::rowvec own = choose_coefficients();
    if (smoother != nullptr) smoother->smooth(team_, deviances_);
    const arma::rowvec chosen = choose_coefficients();
    // What smoothing changes was error, and is no longer there.
    const double removed =
        arma::accu(arma::square(own - chosen)) / arma::accu(spreads_);
    spreads_ *= std::max(1 - removed, 0.0);
    team_.for_blocks(run_.n_voxels(), kBlock,
                     [&](Range cols, size_t) { estimate(cols); });
    return chosen;
  }

 private:
  template <typename Out>
  arma::Mat<Out> load(Range cols) const {
    arma::Mat<Out> values(run_.n_time(), cols.size(), arma::fill::none);
    run_.load({0, run_.n_time()}, cols, values.memptr(), values.n_rows);
    return values;
  }

  float* deviances(size_t col) {
    return deviances_.singles.data() + col * kNumCoefficients;
  }

  // Each column's noise variance and deviance under every coefficient. They are
  // found from the plain residuals, so that no large fit is subtracted.
  void profile(Range cols, Multiplier<T>& multiplier) {
    const size_t n = run_.n_time();
    const size_t q = models_.basis.n_cols;
    const double unit = 1 / (run_.boost() * run_.boost());
    arma::Mat<T> residuals = load<T>(cols);
    const arma::Mat<T> plain =
        -multiplier.times(view(models_.basis).t(), view(residuals));
    multiplier({view(models_.basis), view(plain), residuals.memptr(), n, true});
    arma::Mat<T> products(2 * n, cols.size(), arma::fill::none);
    for (size_t i = 0; i < cols.size(); ++i) {
      simd::kernels().of<T>().lagged_products(residuals.colptr(i), n,
                                              products.colptr(i));
    }
    const arma::Mat<T> whole =
        multiplier.times(view(models_.precisions), view(products));
    const arma::Mat<T> fitted =
        multiplier.times(view(models_.analyses), view(residuals));
    for (size_t i = 0, col = cols.begin; i < cols.size(); ++i, ++col) {
      std::array<T, kNodes> squares;
      std::copy_n(whole.colptr(i), kNodes, squares.begin());
      for (size_t j = 0; j < q; ++j) {
        const T* values = fitted.colptr(i) + j * kNodes;
        for (size_t node = 0; node < kNodes; ++node)
          squares[node] -= values[node] * values[node];
      }
      double explained = 0;
      for (size_t j = q - design_.n_task; j < q; ++j)
        explained += plain.at(j, i) * plain.at(j, i);
      fit_.explained[col] += unit * explained;
      fit_.total[col] += unit * (explained + squares[kWhiteNode]);
      keep_profile(col, squares);
    }
  }

  void keep_profile(size_t col, const std::array<T, kNodes>& squares) {
    // The values were brought near 1, so this is a perfect fit.
    constexpr T kLeast = static_cast<T>(1e-30);
    const T white = std::max(squares[kWhiteNode], kLeast);
    float* deviance = deviances(col);
    for (size_t node = 0; node < kNumCoefficients; ++node) {
      const T own = std::max(squares[node], white * static_cast<T>(1e-6));
      variances_.at(node, col) = static_cast<T>(own / design_.freedom);
      deviance[node] = static_cast<float>(
          design_.freedom * std::log(own / white) + models_.penalties[node]);
    }
    deviances_.series[col] =
        describe_series(run_.voxels()[col], 0, deviance, kNumCoefficients);
    spreads_[col] = coefficient_variance(deviance);
  }

  // The nodes on either side of one, or at an end of the grid the last three.
  static Range around(size_t node) {
    const size_t middle = std::clamp<size_t>(node, 1, kNumCoefficients - 2);
    return {middle - 1, middle + 1};
  }

  // From the deviance's curvature at its least. A flat one still says no less
  // than the range of real coefficients does.
  static double coefficient_variance(const float* deviance) {
    constexpr double kWidest = 0.3 * 0.3;
    const auto [low, high] = around(
        std::min_element(deviance, deviance + kNumCoefficients) - deviance);
    const auto slope = [&](size_t node) {
      return (deviance[node + 1] - deviance[node]) /
             (coefficient_at(node + 1) - coefficient_at(node));
    };
    const double curvature = 2 * (slope(low + 1) - slope(low)) /
                             (coefficient_at(high) - coefficient_at(low));
    return 2 / std::max(curvature, 2 / kWidest);
  }

  arma::rowvec choose_coefficients() {
    arma::rowvec coefficients(nodes_.size());
    for (size_t col = 0; col < nodes_.size(); ++col) {
      const float* own = deviances(col);
      nodes_[col] = std::min_element(own, own + kNumCoefficients) - own;
      coefficients[col] = coefficient_at(nodes_[col]);
    }
    return coefficients;
  }

  void estimate(Range cols) {
    const arma::mat values = load<double>(cols);
    const auto dot = simd::kernels().dot;
    const double unit = 1 / run_.boost();
    for (size_t i = 0, col = cols.begin; i < cols.size(); ++i, ++col) {
      const size_t node = nodes_[col];
      const auto [low, high] = around(node);
      const double step = coefficient_at(high) - coefficient_at(low);
      for (size_t row = 0; row < fit_.estimates.n_rows; ++row) {
        const auto variance_at = [&](size_t at) {
          return unit * unit * variances_.at(at, col) *
                 models_.factors.at(row, at);
        };
        const double variance = variance_at(node);
        const double slope = (variance_at(high) - variance_at(low)) / step;
        fit_.estimates.at(row, col) +=
            unit * dot(models_.estimators[node].colptr(row), values.colptr(i),
                       values.n_rows);
        fit_.variances.at(row, col) += variance;
        fit_.uncertainties.at(row, col) +=
            2 * variance * variance / design_.freedom +
            slope * slope * spreads_[col];
      }
    }
  }

  static constexpr size_t kWhiteNode = 8;  // whose coefficient is 0

  Team& team_;
  const Data& run_;
  const TaskDesign& design_;
  TaskFit& fit_;
  Models<T> models_;
  arma::Mat<T> variances_;  // of the noise, as nodes x columns
  Run deviances_;           // with a volume for each node, so as to be smoothed
  std::vector<size_t> nodes_;
  arma::rowvec spreads_;  // the variance of each column's coefficient
};

}  // namespace

TaskFit::TaskFit(size_t n_estimates, size_t n_columns)
    : estimates(n_estimates, n_columns),
      variances(n_estimates, n_columns),
      uncertainties(n_estimates, n_columns),
      explained(n_columns),
      total(n_columns) {}

arma::rowvec add_task_run(Team& team, const Data& run, const TaskDesign& design,
                          const Smoother* smoother, TaskFit& fit) {
  if (run.stored_precision() == Precision::float64)
    return RunFitter<double>(team, run, design, fit).fit(smoother);
  return RunFitter<float>(team, run, design, fit).fit(smoother);
}

}  // namespace neuroica
