#include "ica/ascent.h"

#include <deque>

#include "linalg/eigen.h"
#include "linalg/multiply.h"

namespace neuroica {
namespace {

constexpr size_t kMemory = 7;
constexpr int kHalvings = 10;
// What single precision leaves uncertain of a loss.
constexpr double kLossRounding = 2e-8;

double inner(const arma::mat& a, const arma::mat& b) {
  return arma::accu(a % b);
}

arma::vec signs_of(const arma::vec& x) {
  return arma::conv_to<arma::vec>::from(x >= 0) * 2 - 1;
}

// A problem has point(unmixing), loss(unmixing), move(unmixing, step) and
// precondition(point, gradient). The signs say which sources are
// super-Gaussian.
struct Point {
  arma::mat unmixing;
  arma::vec signs;
  arma::mat gradient;
  arma::mat curvature;
};

class Memory {
 public:
  bool empty() const { return pairs_.empty(); }
  void clear() { pairs_.clear(); }

  void add(arma::mat step, arma::mat change) {
    const double product = inner(step, change);
    if (product <= 0) return;
    if (pairs_.size() == kMemory) pairs_.pop_front();
    pairs_.push_back({std::move(step), std::move(change), product});
  }

  template <typename Problem>
  arma::mat direction(const Problem& problem, const Point& point) const {
    arma::mat q = point.gradient;
    std::vector<double> weights(pairs_.size());
    for (size_t i = pairs_.size(); i-- > 0;) {
      weights[i] = inner(pairs_[i].step, q) / pairs_[i].product;
      q -= weights[i] * pairs_[i].change;
    }
    q = problem.precondition(point, q);
    for (size_t i = 0; i < pairs_.size(); ++i) {
      q += (weights[i] - inner(pairs_[i].change, q) / pairs_[i].product) *
           pairs_[i].step;
    }
    return -q;
  }

 private:
  struct Pair {
    arma::mat step;
    arma::mat change;  // of the gradient
    double product;
  };
  std::deque<Pair> pairs_;
};

// About 1 - cosine, for the row that a step turns furthest.
double turn(const arma::mat& step) {
  return arma::sum(arma::square(step), 1).max() / 2;
}

// The objective that it returns is minus the loss.
template <typename Problem>
Rotation descend(const Problem& problem, const arma::mat& start,
                 const Stopping& stopping) {
  Point point = problem.point(start);
  double loss = problem.loss(start);
  Memory memory;
  size_t done = 0;
  while (done < stopping.max_iterations) {
    ++done;
    arma::mat step = memory.direction(problem, point);
    if (std::max(turn(step),
                 turn(problem.precondition(point, point.gradient))) <
        stopping.tolerance) {
      return {point.unmixing, -loss, done, true, true};
    }
    step *= std::min(1.0, std::sqrt(0.25 / (turn(step) + 1e-300)));
    arma::mat moved;
    double lower = 0;
    int halvings = 0;
    for (; halvings < kHalvings; ++halvings, step /= 2) {
      moved = problem.move(point.unmixing, step);
      lower = problem.loss(moved);
      if (lower < loss + kLossRounding) break;
    }
    if (halvings == kHalvings) {
      // No step downhill gains, down to one that is within the tolerance.
      if (memory.empty())
        return {point.unmixing, -loss, done, turn(step) < stopping.tolerance,
                true};
      memory.clear();
      continue;
    }
    Point next = problem.point(moved);
    if (arma::all(next.signs == point.signs)) {
      memory.add(step, next.gradient - point.gradient);
    } else {
      memory.clear();
    }
    loss = lower;
    point = std::move(next);
  }
  return {point.unmixing, -loss, done, false, true};
}

class ContrastProblem {
 public:
  ContrastProblem(Team& team, const Samples& samples)
      : team_(team), samples_(samples) {}

  double loss(const arma::mat& unmixing) const {
    return -arma::accu(arma::abs(deviations(unmixing)));
  }

  static arma::mat precondition(const Point& point, const arma::mat& gradient) {
    return gradient / point.curvature;
  }

 protected:
  // A point asks for those that its line search has just found.
  const arma::vec& deviations(const arma::mat& unmixing) const {
    if (!arma::approx_equal(unmixing, last_, "absdiff", 0)) {
      deviations_ = samples_.deviations(unmixing);
      last_ = unmixing;
    }
    return deviations_;
  }

  // With the gradient for each row on its own, and each row's curvature. That
  // of a Gaussian source is sampling noise, whose size is its floor.
  Point free_point(const arma::mat& unmixing) const {
    const Derivatives d = samples_.derivatives(unmixing);
    const arma::vec signs = -signs_of(deviations(unmixing));
    const arma::vec curvature =
        arma::abs(d.slopes - arma::sum(d.products % unmixing, 1));
    const double least = 1 / std::sqrt(static_cast<double>(samples_.size()));
    return {unmixing, signs, d.products.each_col() % signs,
            arma::clamp(curvature, least, arma::datum::inf)};
  }

  Team& team_;

 private:
  const Samples& samples_;
  mutable arma::mat last_;
  mutable arma::vec deviations_;
};

// A step is a skew-symmetric E, which takes W to about (I + E) W.
struct Orthogonal : ContrastProblem {
  using ContrastProblem::ContrastProblem;

  Point point(const arma::mat& unmixing) const {
    Point result = free_point(unmixing);
    const arma::mat relative =
        multiply(team_, view(result.gradient), view(unmixing).t());
    const arma::mat rows = arma::repmat(result.curvature, 1, unmixing.n_rows);
    result.gradient = (relative - relative.t()) / 2;
    result.curvature = (rows + rows.t()) / 2;
    return result;
  }

  arma::mat move(const arma::mat& unmixing, const arma::mat& step) const {
    return nearest_orthogonal(
        team_, unmixing + multiply(team_, view(step), view(unmixing)));
  }
};

struct OneUnit : ContrastProblem {
  OneUnit(Team& team, const Samples& samples, const arma::mat& found)
      : ContrastProblem(team, samples), found(found) {}

  Point point(const arma::mat& row) const {
    Point result = free_point(row);
    result.gradient = orthogonal_part(
        team_, orthogonal_part(team_, result.gradient, found), row);
    result.curvature = arma::repmat(result.curvature, 1, row.n_cols);
    return result;
  }

  static arma::mat move(const arma::mat& row, const arma::mat& step) {
    return (row + step) / row_lengths(row + step)[0];
  }

  const arma::mat& found;
};

// A source's density is exp(-y^2 / 2) over cosh y if it is super-Gaussian,
// whose sign is 1, and else times cosh y. A step E takes W to (I + E) W.
arma::vec source_losses(const Samples& samples, const arma::mat& unmixing,
                        const arma::vec& signs) {
  // The logarithms of the two densities' integrals.
  constexpr double kSuper = 0.6195404612;
  constexpr double kSub = 1.4189385332;
  const arma::vec means =
      samples.deviations(unmixing) + gaussian_mean(Contrast::logcosh);
  return arma::sum(arma::square(unmixing), 1) / 2 + signs % means +
         (kSuper + kSub + signs * (kSuper - kSub)) / 2;
}

// Rows at about the scale that their densities have.
arma::mat at_scale(arma::mat unmixing, const arma::vec& signs) {
  unmixing.each_col() %= (1.085 - 0.305 * signs) / row_lengths(unmixing);
  return unmixing;
}

// The likelier density for each source. The usual rule, by the sign of a
// moment, never settles for a Gaussian one.
arma::vec choose_densities(const Samples& samples, const arma::mat& unmixing) {
  const auto losses = [&](double sign) -> arma::vec {
    const arma::vec signs(unmixing.n_rows, arma::fill::value(sign));
    const arma::mat rows = at_scale(unmixing, signs);
    return source_losses(samples, rows, signs) - arma::log(row_lengths(rows));
  };
  return signs_of(losses(-1) - losses(1));
}

struct Likelihood {
  double loss(const arma::mat& unmixing) const {
    return arma::accu(source_losses(samples, unmixing, signs)) -
           arma::log_det(unmixing).real();
  }

  Point point(const arma::mat& unmixing) const {
    const Derivatives d = samples.derivatives(unmixing);
    const arma::vec variances = arma::sum(arma::square(unmixing), 1);
    const arma::mat scores = unmixing + (d.products.each_col() % signs);
    arma::mat gradient = multiply(team, view(scores), view(unmixing).t());
    gradient.diag() -= 1;
    const arma::vec slopes = 1 + signs % d.slopes;
    return {unmixing, signs, gradient,
            multiply(team, view(slopes), view(variances).t())};
  }

  // Elements (i, j) and (j, i) share a 2 x 2 block of the Hessian, whose
  // smaller eigenvalue is held above a floor.
  arma::mat precondition(const Point& point, const arma::mat& gradient) const {
    const double least = 1 / std::sqrt(static_cast<double>(samples.size()));
    arma::mat h = point.curvature;
    const arma::mat smaller =
        (h + h.t() - arma::sqrt(arma::square(h - h.t()) + 4)) / 2;
    h += arma::clamp(least - smaller, 0, arma::datum::inf);
    arma::mat result = (gradient % h.t() - gradient.t()) / (h % h.t() - 1);
    result.diag() = gradient.diag() / 2;
    return result;
  }

  arma::mat move(const arma::mat& unmixing, const arma::mat& step) const {
    return unmixing + multiply(team, view(step), view(unmixing));
  }

  Team& team;
  const Samples& samples;
  arma::vec signs;
};

}  // namespace

arma::mat orthogonal_part(Team& team, const arma::mat& row,
                          const arma::mat& found) {
  const arma::mat parts = multiply(team, view(row), view(found).t());
  return row - multiply(team, view(parts), view(found));
}

Rotation ascend_orthogonal(Team& team, const Samples& samples,
                           const arma::mat& start, const Stopping& stopping) {
  return descend(Orthogonal(team, samples), start, stopping);
}

Rotation ascend_one_unit(Team& team, const Samples& samples,
                         const arma::mat& start, const arma::mat& found,
                         const Stopping& stopping) {
  return descend(OneUnit(team, samples, found), start, stopping);
}

Rotation ascend_likelihood(Team& team, const Samples& samples,
                           const arma::mat& start, const Stopping& stopping) {
  constexpr int kRounds = 4;
  Rotation fit{start, 0, 0, false};
  arma::vec signs;
  for (int round = 0; round < kRounds; ++round) {
    const arma::vec chosen = choose_densities(samples, fit.unmixing);
    if (round > 0 && arma::all(chosen == signs)) break;
    signs = chosen;
    const size_t done = fit.iterations;
    fit =
        descend(Likelihood{team, samples, signs}, at_scale(fit.unmixing, signs),
                {stopping.max_iterations - done, stopping.tolerance});
    fit.iterations += done;
  }
  return fit;
}

}  // namespace neuroica
