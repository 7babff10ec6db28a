#include "regress/response.h"

namespace neuroica {
namespace {

constexpr double kResponseSeconds = 30;

// The Gamma(6) density less a sixth of the Gamma(16) density.
struct DoubleGamma {
  double integral;
  double value;
  double slope;
};

// For whole shapes all three are sums of Poisson probabilities.
DoubleGamma double_gamma(double seconds) {
  std::array<double, 16> poisson{std::exp(-seconds)};
  std::array<double, 16> below{poisson[0]};
  for (size_t k = 1; k < poisson.size(); ++k) {
    poisson[k] = poisson[k - 1] * (seconds / static_cast<double>(k));
    below[k] = below[k - 1] + poisson[k];
  }
  return {1 - below[5] - (1 - below[15]) / 6, poisson[5] - poisson[15] / 6,
          poisson[4] - poisson[5] - (poisson[14] - poisson[15]) / 6};
}

DoubleGamma response_at(double lag) {
  static const double kWhole = double_gamma(kResponseSeconds).integral;
  if (lag <= 0) return {};
  return lag > kResponseSeconds ? DoubleGamma{kWhole, 0, 0} : double_gamma(lag);
}

double event_response(double lag, double duration, bool as_slope) {
  const DoubleGamma start = response_at(lag);
  if (duration == 0) return as_slope ? start.slope : start.value;
  const DoubleGamma end = response_at(lag - duration);
  return as_slope ? start.value - end.value : start.integral - end.integral;
}

}  // namespace

arma::mat event_regressors(const std::vector<Event>& events,
                           size_t n_conditions,
                           const std::vector<double>& times, bool as_slope) {
  // Of the samples at 0, 2, ... s, that at 6 s is the highest.
  const double peak = double_gamma(6).value;
  arma::mat regressors(times.size(), n_conditions);
  for (const Event& event : events) {
    const double end = event.onset + event.duration + kResponseSeconds;
    for (auto time = std::lower_bound(times.begin(), times.end(), event.onset);
         time != times.end() && *time <= end; ++time) {
      regressors.at(time - times.begin(), event.condition) +=
          event.weight / peak *
          event_response(*time - event.onset, event.duration, as_slope);
    }
  }
  return regressors;
}

}  // namespace neuroica
