#include "data/passes.h"

#include "data/blocks.h"

namespace neuroica {
namespace {

// A power of two that brings a factor within a float's range. A double's is
// ample.
template <typename T>
double scale_for(Team& team, View<const double> factor) {
  if constexpr (std::is_same_v<T, double>) return 1;
  std::vector<double> sizes(team.size());
  team.for_blocks(factor.cols, 4096, [&](Range cols, size_t worker) {
    arma::vec own(factor.rows);
    for (size_t col = cols.begin; col < cols.end; ++col) {
      for (size_t row = 0; row < factor.rows; ++row)
        own[row] = std::max(own[row], std::abs(*factor.at(row, col)));
    }
    sizes[worker] = std::max(sizes[worker], own.max());
  });
  const double largest = *std::max_element(sizes.begin(), sizes.end());
  return largest > 0 ? std::ldexp(1.0, std::ilogb(largest)) : 1;
}

// Rows of zeros fill a factor up to whole vectors, which the product kernel is
// fastest on.
template <typename T>
size_t padded_rows(size_t rows) {
  return round_up(rows, simd::kernels().lanes * sizeof(float) / sizeof(T));
}

// A factor in T, divided by `scale`.
template <typename T>
struct Factor {
  Factor(View<const double> from, double scale)
      : rows{0, from.rows},
        padded(padded_rows<T>(from.rows), from.cols),
        scale(scale) {
    copy_scaled(from, 1 / scale, writable(padded).row_range(rows));
  }
  Factor(Team& team, View<const double> from)
      : Factor(from, scale_for<T>(team, from)) {}

  Range rows;
  arma::Mat<T> padded;
  double scale;
};

// left times a block, in the worker's scratch matrix.
template <typename T>
View<const T> premultiply(const Factor<T>& left, View<const T> block,
                          typename Blocks<T>::Worker& worker) {
  arma::Mat<T>& result = worker.scratch;
  result.set_size(left.padded.n_rows, block.cols);
  worker.multiply({view(left.padded), block, result.memptr(), result.n_rows});
  return view(result).row_range(left.rows);
}

template <typename T>
void accumulate(View<const T> a, View<const T> b,
                typename Blocks<T>::Worker& worker, bool lower_only = false) {
  worker.multiply(
      {a, b, worker.partial.memptr(), worker.partial.n_rows, true, lower_only});
}

// The factors of a block-diagonal matrix, which share one scale.
template <typename T>
class Diagonal {
 public:
  Diagonal(Team& team, const std::vector<arma::mat>& blocks)
      : scale(blocks.empty() ? 1 : 0) {
    for (const arma::mat& block : blocks) {
      scale = std::max(scale, scale_for<T>(team, view(block)));
      n_rows += block.n_rows;
    }
    for (const arma::mat& block : blocks)
      factors_.emplace_back(view(block), scale);
  }

  // Each factor's rows of zeros are overwritten by the next.
  View<const T> times(View<const T> block,
                      typename Blocks<T>::Worker& worker) const {
    arma::Mat<T>& result = worker.scratch;
    result.set_size(
        round_up(n_rows, simd::kernels().lanes) + simd::kernels().lanes,
        block.cols);
    T* out = result.memptr();
    Range rows{0, 0};
    for (const Factor<T>& factor : factors_) {
      rows = {rows.end, rows.end + factor.padded.n_cols};
      worker.multiply(
          {view(factor.padded), block.row_range(rows), out, result.n_rows});
      out += factor.rows.size();
    }
    return view(result).row_range({0, n_rows});
  }

  size_t n_rows = 0;
  double scale;

 private:
  std::vector<Factor<T>> factors_;
};

template <typename T>
arma::mat gram_in(Team& team, const Data& data,
                  const std::vector<arma::mat>& lefts) {
  const Diagonal<T> left(team, lefts);
  const size_t n = lefts.empty() ? data.short_side() : left.n_rows;
  arma::mat sum =
      Blocks<T>(team, data).sum(n, n, [&](auto block, auto& worker) {
        const View<const T> s =
            lefts.empty() ? block.values : left.times(block.values, worker);
        accumulate(s, s.t(), worker, true);
      });
  sum *= std::pow(left.scale / data.boost(), 2);
  return sum;
}

template <typename T>
arma::mat gram_times_in(Team& team, const Data& data,
                        const arma::mat& vectors) {
  const Factor<T> factor(team, view(vectors).t());
  arma::mat sum =
      Blocks<T>(team, data)
          .sum(vectors.n_rows, vectors.n_cols, [&](auto block, auto& worker) {
            accumulate(block.values,
                       premultiply(factor, block.values, worker).t(), worker);
          });
  sum *= factor.scale / std::pow(data.boost(), 2);
  return sum;
}

// out = weights S
template <typename T, typename Out>
void combine_short_in(Team& team, const Data& data, View<const double> weights,
                      View<Out> out) {
  const Factor<T> factor(team, weights);
  Blocks<T>(team, data).for_each([&](auto block, auto& worker) {
    copy_scaled(premultiply(factor, block.values, worker),
                factor.scale / data.boost(), out.col_range(block.along));
  });
}

// out = weights S'
template <typename T, typename Out>
void combine_long_in(Team& team, const Data& data, View<const double> weights,
                     View<Out> out) {
  const double scale = scale_for<T>(team, weights);
  const Range rows{0, weights.rows};
  const size_t height = padded_rows<T>(weights.rows);
  const arma::mat sum =
      Blocks<T>(team, data)
          .sum(height, out.cols, [&](auto block, auto& worker) {
            // The weights are as long as the data, so they too come a block at
            // a time.
            if (worker.scratch.n_cols != block.along.size())
              worker.scratch.zeros(height, block.along.size());
            copy_scaled(weights.col_range(block.along), 1 / scale,
                        writable(worker.scratch).row_range(rows));
            accumulate(view(worker.scratch), block.values.t(), worker);
          });
  copy_scaled(view(sum).row_range(rows), scale / data.boost(), out);
}

template <typename Out>
void combine(Team& team, const Data& data, Precision precision, bool short_side,
             View<const double> weights, View<Out> out) {
  const bool single = precision == Precision::float32;
  const auto pass = short_side ? (single ? combine_short_in<float, Out>
                                         : combine_short_in<double, Out>)
                               : (single ? combine_long_in<float, Out>
                                         : combine_long_in<double, Out>);
  pass(team, data, weights, out);
}

}  // namespace

arma::mat gram(Team& team, const Data& data, Precision precision,
               const std::vector<arma::mat>& lefts) {
  return precision == Precision::float32 ? gram_in<float>(team, data, lefts)
                                         : gram_in<double>(team, data, lefts);
}

arma::mat gram_times(Team& team, const Data& data, Precision precision,
                     const arma::mat& vectors) {
  return precision == Precision::float32
             ? gram_times_in<float>(team, data, vectors)
             : gram_times_in<double>(team, data, vectors);
}

template <typename Out>
void combine_volumes(Team& team, const Data& data, Precision precision,
                     View<const double> weights, View<Out> out) {
  combine(team, data, precision, data.is_wide(), weights, out);
}

template void combine_volumes(Team&, const Data&, Precision, View<const double>,
                              View<float>);
template void combine_volumes(Team&, const Data&, Precision, View<const double>,
                              View<double>);

void combine_voxels(Team& team, const Data& data, Precision precision,
                    View<const double> weights, View<double> out) {
  combine(team, data, precision, !data.is_wide(), weights, out.t());
}

}  // namespace neuroica
