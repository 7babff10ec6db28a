#include "infer/statistic.h"

namespace neuroica {
namespace {

// Residuals this much shorter than the data are the fit's own rounding.
constexpr double kPerfectFit = 1e-13;

// A factor of 0 clears its row, even of NaN.
void scale_rows(arma::mat& rows, const arma::vec& factors) {
  for (size_t col = 0; col < rows.n_cols; ++col) {
    for (size_t i = 0; i < rows.n_rows; ++i) {
      rows.at(i, col) = factors[i] == 0 ? 0 : rows.at(i, col) * factors[i];
    }
  }
}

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

}  // namespace

void Residuals::fit(const Model& model, View<const double> responses) {
  const View<const double> basis = view(model.basis);
  reduced_.zeros(tile_width(), responses.rows);
  copy_scaled(responses.t(), 1,
              writable(reduced_).row_range({0, responses.cols}));
  const arma::vec sizes = row_lengths(reduced_);
  remove(basis.col_range({model.n_tested, basis.cols}), reduced_);
  full_ = reduced_;
  remove(basis.col_range({0, model.n_tested}), full_);

  factors_ = 1 / row_lengths(reduced_);
  arma::vec full_factors = 1 / row_lengths(full_);
  for (size_t i = 0; i < sizes.n_elem; ++i) {
    const bool testable = full_factors[i] * sizes[i] < 1 / kPerfectFit;
    if (!testable) factors_[i] = full_factors[i] = 0;
  }
  scale_rows(reduced_, factors_);
  scale_rows(full_, full_factors);
}

void Residuals::remove(View<const double> columns, arma::mat& values) {
  if (columns.cols == 0) return;
  arma::mat coefficients(values.n_rows, columns.cols, arma::fill::none);
  multiplier_({view(values), columns, coefficients.memptr(), values.n_rows});
  coefficients *= -1;
  multiplier_(
      {view(coefficients), columns.t(), values.memptr(), values.n_rows, true});
}

template <typename T>
Statistic<T>::Statistic(const Model& model, bool keeps_mean)
    : model_(&model), inverse_freedom_(static_cast<T>(1 / model.freedom)) {
  // Where the data sum to 0, a constant can be taken from a column's weights.
  // Taking the commonest makes them 0 for a factor's largest level, whose rows
  // the kernel can then skip.
  const bool sums_to_zero = keeps_mean && model.ends_constant;
  for (size_t col = 0; col < model.basis.n_cols - (sums_to_zero ? 1 : 0);
       ++col) {
    const double common = sums_to_zero ? commonest(model.basis.col(col)) : 0;
    for (size_t row = 0; row < model.basis.n_rows; ++row) {
      const double weight = model.basis.at(row, col) - common;
      if (std::abs(weight) > kSameWeight) columns_.add(row, weight);
    }
    column_ends_.push_back(columns_.rows.size());
  }
  // The sandwich needs weighted sums of the residuals, which are never formed.
  // The kernel sums the data, and `fits` takes out the fitted part of each sum.
  const size_t n_units = model.unit_ends.size();
  arma::mat fits(model.basis.n_cols, model.n_tested * n_units);
  for (size_t a = 0; a < model.n_tested; ++a) {
    for (size_t unit = 0, row = 0; unit < n_units; ++unit) {
      for (; row < model.unit_ends[unit]; ++row) {
        scores_.add(row, model.score_weights.at(row, a));
        fits.col(a * n_units + unit) -=
            model.score_weights.at(row, a) * model.basis.row(row).t();
      }
    }
  }
  score_fits_ = arma::conv_to<arma::Mat<T>>::from(fits);
  set_shuffle(no_shuffle(model.basis.n_rows));
}

template <typename T>
void Statistic<T>::set_shuffle(const Shuffle& shuffle) {
  columns_.shuffle(shuffle, width_);
  scores_.shuffle(shuffle, width_);
}

template <typename T>
void Statistic<T>::Sums::add(size_t row, double weight) {
  rows.emplace_back(row, weight);
  terms.emplace_back();
}

template <typename T>
void Statistic<T>::Sums::shuffle(const Shuffle& shuffle, size_t width) {
  for (size_t i = 0; i < rows.size(); ++i) {
    const auto [row, weight] = rows[i];
    terms[i] = {static_cast<std::uint32_t>(shuffle.source[row] * width),
                static_cast<T>(shuffle.sign[row] * weight)};
  }
}

template class Statistic<float>;
template class Statistic<double>;

}  // namespace neuroica
