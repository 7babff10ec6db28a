#include "infer/statistic.h"

namespace neuroica {
namespace {

// Residuals this much shorter than the data are the fit's own rounding.
constexpr double kPerfectFit = 1e-13;

// Weights that differ by no more than this count as equal.
constexpr double kSameWeight = 1e-14;

double commonest(const arma::vec& weights) {
  const arma::vec sorted = arma::sort(weights);
  Range best{0, 0};
  for (Range run{0, 1}; run.end <= sorted.n_elem; ++run.end) {
    while (sorted[run.end - 1] - sorted[run.begin] > kSameWeight) ++run.begin;
    if (run.size() > best.size()) best = run;
  }
  return sorted[best.begin];
}

// HC2 is then the ordinary one-sample t, whose pooled variance is quicker.
bool is_plain_mean(const Model& model) {
  return model.basis.n_cols == 1 &&
         model.unit_ends.size() == model.basis.n_rows &&
         model.basis.max() - model.basis.min() <= kSameWeight;
}

// Where each row is a unit, those of one group are brought together, as the
// kernel finds a fitted value once for each run of rows that share it.
arma::uvec row_order(const Model& model) {
  if (model.unit_ends.size() == model.basis.n_rows)
    return arma::stable_sort_index(model.score_weights.col(0));
  return arma::regspace<arma::uvec>(0, model.basis.n_rows - 1);
}

}  // namespace

void scale_rows(arma::mat& rows, const arma::vec& factors) {
  for (size_t col = 0; col < rows.n_cols; ++col) rows.col(col) %= factors;
  for (size_t i = 0; i < rows.n_rows; ++i) {
    if (factors[i] == 0) rows.row(i).zeros();
  }
}

void Residuals::fit(const Model& model, View<const double> responses) {
  const View<const double> basis = view(model.basis);
  reduced_.zeros(tile_width(), responses.rows);
  copy_scaled(responses.t(), 1,
              writable(reduced_).row_range({0, responses.cols}));
  const arma::vec sizes = row_lengths(reduced_);
  remove_columns(multiplier_, basis.col_range({model.n_tested, basis.cols}),
                 reduced_);
  full_ = reduced_;
  remove_columns(multiplier_, basis.col_range({0, model.n_tested}), full_);

  factors_ = 1 / row_lengths(reduced_);
  const arma::vec left = row_lengths(full_);
  for (size_t i = 0; i < sizes.n_elem; ++i) {
    const bool testable = left[i] > kPerfectFit * sizes[i];
    if (!testable) factors_[i] = 0;
  }
  scale_rows(reduced_, factors_);
  scale_rows(full_, factors_);
}

void remove_columns(Multiplier<double>& multiplier, View<const double> columns,
                    arma::mat& values) {
  if (columns.cols == 0) return;
  arma::mat coefficients(values.n_rows, columns.cols, arma::fill::none);
  multiplier({view(values), columns, coefficients.memptr(), values.n_rows});
  coefficients *= -1;
  multiplier(
      {view(coefficients), columns.t(), values.memptr(), values.n_rows, true});
}

template <typename T>
Statistic<T>::Statistic(const Model& model, Move move)
    : model_(model),
      has_signs_(move == Move::flip),
      order_(row_order(model)),
      inverse_freedom_(static_cast<T>(1 / model.freedom)) {
  // Permuted residuals still sum to 0. Then the intercept need not be fitted,
  // and a constant can be taken from a column's weights. Taking the commonest
  // makes them 0 for a factor's largest level, whose rows the kernel then
  // skips.
  const bool sums_to_zero = move == Move::permute && model.ends_constant;
  for (size_t col = 0; col < model.basis.n_cols - (sums_to_zero ? 1 : 0);
       ++col) {
    const double common = sums_to_zero ? commonest(model.basis.col(col)) : 0;
    arma::vec weights = model.basis.col(col) - common;
    weights.clean(kSameWeight);
    // Whole columns are summed in pairs, which gains more than a few gaps do.
    const bool is_whole = 4 * arma::accu(weights != 0) > 3 * weights.n_elem;
    for (std::uint32_t row = 0; row < weights.n_elem; ++row) {
      const double weight = weights[order_[row]];
      if (is_whole || weight != 0)
        terms_.push_back({row, static_cast<T>(weight)});
    }
    column_ends_.push_back(terms_.size());
  }
  // A pooled variance relies on the data's length, which mirroring changes.
  const bool is_pooled =
      model.unit_ends.empty() || (move != Move::mirror && is_plain_mean(model));
  if (!is_pooled) prepare_sandwich();
}

// The sandwich needs weighted sums of the residuals, which are never formed.
// The kernel sums the data, and the fits take out the fitted part of each sum.
template <typename T>
void Statistic<T>::prepare_sandwich() {
  const size_t n_units = model_.unit_ends.size();
  arma::mat fits(model_.basis.n_cols, model_.n_tested * n_units);
  for (size_t a = 0; a < model_.n_tested; ++a) {
    for (size_t unit = 0, row = 0; unit < n_units; ++unit) {
      for (; row < model_.unit_ends[unit]; ++row) {
        fits.col(a * n_units + unit) -=
            model_.score_weights.at(order_[row], a) *
            model_.basis.row(order_[row]).t();
      }
    }
  }
  for (size_t unit = 1; unit <= n_units; ++unit) {
    if (unit == n_units ||
        !arma::approx_equal(fits.col(unit), fits.col(unit - 1), "absdiff",
                            kSameWeight))
      run_ends_.push_back(unit);
  }
  score_weights_ =
      arma::conv_to<arma::Mat<T>>::from(model_.score_weights.rows(order_));
  score_fits_ = arma::conv_to<arma::Mat<T>>::from(fits);
}

template <typename T>
typename Statistic<T>::Deal Statistic<T>::deal(const Shuffle& shuffle) const {
  Deal deal{std::vector<simd::Dealt<T>>(order_.n_elem),
            {score_weights_.begin(), score_weights_.end()}};
  for (size_t i = 0; i < order_.n_elem; ++i) {
    const size_t row = order_[i];
    deal.rows[i] = {static_cast<std::uint32_t>(shuffle.source[row] * width_),
                    static_cast<T>(shuffle.sign[row])};
    for (size_t at = i; at < score_weights_.n_elem; at += order_.n_elem)
      deal.score_weights[at] *= deal.rows[i].sign;
  }
  return deal;
}

template class Statistic<float>;
template class Statistic<double>;

}  // namespace neuroica
