#include "pca/noise_edge.h"

// Each eigenvalue is tested against the m below it, the bulk. Whatever the
// noise's correlation in space, its eigenvalues are a smooth function of the
// quantiles of Wigner's semicircle law. So a curve through their logarithms,
// against those quantiles, extrapolates to the edge of the noise's spectrum.
//
// The largest noise eigenvalue scatters about that edge by some m^(-2/3) of the
// law's radius: the Tracy-Widom scale. The curve's slope converts that into a
// scatter of log eigenvalues, and a limit lies a few scatters above the edge.

namespace neuroica {
namespace {

// The margins and stretches below, and kLeastBulk, are not derived. They were
// tuned in simulations of smooth, autocorrelated noise with and without planted
// sources, which bench/components.R repeats. Run it after changing any.

// A distance above the edge, as a share of the semicircle's radius.
struct Margin {
  double scatters;
  // Divided by m, further scatters: an edge that is extrapolated from few
  // eigenvalues is itself uncertain.
  double short_bulk;
  // Whatever m is.
  double allowance = 0;

  double at(double m) const {
    return allowance + (scatters + short_bulk / m) * std::pow(m, -2.0 / 3);
  }
};

// The strict margins guard against finding a component in pure noise, and the
// lenient ones against missing weak components where there are others.
constexpr Margin kStrictOverCurve{2, 80};
constexpr Margin kLenientOverCurve{1.7, 60};
// White noise on top of smooth noise bends the spectrum away from a line. The
// allowances keep that from counting as components.
constexpr Margin kStrictOverLine{2, 40, 0.25};
constexpr Margin kLenientOverLine{1.5, 0, 0.12};
// Added to the strict limit, this guards against a chance pass among the many
// ranks deep in the noise. It repeats the line's strict margin for scatter, and
// came later than the others, with the test on band-passed real runs in
// test-public-data.R.
constexpr Margin kDecisiveOverStrict{kStrictOverLine.scatters,
                                     kStrictOverLine.short_bulk};

// The most eigenvalues that the curve is fitted to. A longer stretch would
// reach down to another kind of noise.
constexpr size_t kMostOnCurve = 100;
// The line is fitted between these shares of the bulk, which leaves out weak
// sources at the top and the smallest eigenvalues.
constexpr double kLineFrom = 0.1;
constexpr double kLineTo = 0.9;

// Keeps single precision's rounding from deciding a tie.
constexpr double kTie = 1 + 1e-5;

// The semicircle law's quantiles, from 1 down to -1. The share of the law above
// cos(a) is (a - sin(2 a) / 2) / pi, which is inverted by interpolation.
arma::vec semicircle_table() {
  const arma::vec angles = arma::linspace(0, arma::datum::pi, 2001);
  const arma::vec shares =
      (angles - arma::sin(2 * angles) / 2) / arma::datum::pi;
  const arma::vec cosines = arma::cos(angles);
  arma::vec table(20000);
  for (size_t i = 0, j = 0; i < table.n_elem; ++i) {
    const double share =
        (static_cast<double>(i) + 0.5) / static_cast<double>(table.n_elem);
    while (shares[j + 1] < share) ++j;
    table[i] = cosines[j] + (cosines[j + 1] - cosines[j]) *
                                (share - shares[j]) /
                                (shares[j + 1] - shares[j]);
  }
  return table;
}

// Where the law puts m eigenvalues, measured from its edge: from 0 down to -2.
arma::vec semicircle_places(size_t m) {
  static const arma::vec table = semicircle_table();
  arma::vec places(m, arma::fill::none);
  for (size_t i = 0; i < m; ++i) {
    const double share =
        (static_cast<double>(i) + 0.5) / static_cast<double>(m);
    const double entry = std::ceil(share * static_cast<double>(table.n_elem));
    places[i] = table[static_cast<size_t>(entry) - 1] - 1;
  }
  return places;
}

// A fitted curve at the edge, where x is 0.
struct Tangent {
  double edge;
  double slope;

  double limit(const Margin& margin, double m) const {
    return edge + slope * margin.at(m);
  }
};

// The least-squares slope of y on x, with no intercept.
double through_origin(const arma::vec& x, const arma::vec& y) {
  const auto dot = simd::kernels().dot;
  return dot(x.memptr(), y.memptr(), x.n_elem) /
         dot(x.memptr(), x.memptr(), x.n_elem);
}

Tangent fit_line(const arma::vec& x, const arma::vec& y) {
  const arma::vec centred = x - arma::mean(x);
  const double slope = through_origin(centred, y);
  return {arma::mean(y) - slope * arma::mean(x), slope};
}

// The square's coefficient is that of its part which a line cannot fit.
Tangent fit_quadratic(const arma::vec& x, const arma::vec& y) {
  const arma::vec squares = arma::square(x);
  const Tangent line = fit_line(x, squares);
  const arma::vec bend = squares - line.edge - line.slope * x;
  return fit_line(x, y - squares * through_origin(bend, y));
}

// What an eigenvalue must exceed to stand out from the bulk below it.
struct Limits {
  double strict;
  double lenient;
  double decisive;
};

Limits limits_above(const arma::vec& log_bulk) {
  const arma::vec& y = log_bulk;
  const arma::vec x = semicircle_places(y.n_elem);
  const auto m = static_cast<double>(y.n_elem);

  // A quadratic through the top of the bulk follows any kind of noise, and so
  // finds components that a gap separates from it. A curve that flattens at the
  // edge would leave no margin, so it keeps at least half its mean slope.
  const size_t top = std::min(ceil_div(y.n_elem, 2), kMostOnCurve);
  Tangent curve = fit_quadratic(x.head(top), y.head(top));
  curve.slope = std::max(curve.slope, (y[0] - y[top - 1]) / -x[top - 1] / 2);

  // But real images have ever weaker sources and no gap, and the quadratic
  // would follow those too. Noise with Gaussian smoothness gives a straight
  // line, which they rise above. The lower of the two limits counts.
  const arma::span middle(static_cast<size_t>(std::ceil(kLineFrom * m)) - 1,
                          static_cast<size_t>(kLineTo * m) - 1);
  const Tangent line = fit_line(x(middle), y(middle));

  const double strict = std::min(curve.limit(kStrictOverCurve, m),
                                 line.limit(kStrictOverLine, m));
  const double lenient = std::min(curve.limit(kLenientOverCurve, m),
                                  line.limit(kLenientOverLine, m));
  return {std::exp(strict), std::exp(lenient),
          std::exp(strict + line.slope * kDecisiveOverStrict.at(m))};
}

}  // namespace

// The strict limit decides whether there is any component. Given one, missing
// others costs more than one too many, and the lenient limit counts them. Among
// the many ranks deep in the noise one may pass by chance, so the count goes on
// from the last decisive rank only until two in a row have failed.
EdgeCount count_above_edge(const arma::vec& spectrum) {
  const size_t n = spectrum.n_elem;
  const size_t n_tested = std::min(n / 2, n - std::min(n, kLeastBulk));
  const arma::vec logs = arma::log(spectrum);
  std::vector<Limits> limits(n_tested);
  for (size_t i = 0; i < n_tested; ++i)
    limits[i] = limits_above(logs.tail(n - i - 1));
  const auto passes = [&](size_t i, double Limits::*limit) {
    return i < n_tested && spectrum[i] > limits[i].*limit * kTie;
  };

  size_t k = n_tested;
  while (k > 0 && !passes(k - 1, &Limits::decisive)) --k;
  for (size_t i = k; i < k + 2; ++i) {
    if (passes(i, &Limits::lenient)) k = i + 1;
  }
  // Noise seldom passes even the lenient limit three times running.
  bool is_found = passes(0, &Limits::lenient) && passes(1, &Limits::lenient) &&
                  passes(2, &Limits::lenient);
  for (size_t i = 0; i < k; ++i)
    is_found = is_found || passes(i, &Limits::strict);
  if (!is_found) k = 0;

  EdgeCount count{k, arma::vec(n_tested)};
  for (size_t i = 0; i < n_tested; ++i) {
    // Components before the last are judged against the same noise as it is.
    const Limits& own = limits[i < k ? k - 1 : i];
    const double usual = is_found ? own.lenient : own.strict;
    count.limits[i] = i < k + 2 ? usual : own.decisive;
  }
  return count;
}

arma::vec resolved(const arma::vec& eigenvalues, size_t most) {
  constexpr double kResolution = 1e-6;
  const size_t n = arma::accu(eigenvalues > kResolution * eigenvalues[0]);
  return eigenvalues.head(std::min(n, most));
}

}  // namespace neuroica
