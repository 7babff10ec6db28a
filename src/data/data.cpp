#include "data/data.h"

#include "base/errors.h"

namespace neuroica {
namespace {

double square(double x) { return x * x; }

// Maps and images are held in floats, which end near 1e-38 and 1e38.
void require_float_range(double size) {
  if (size >= 1e-30 && size <= 1e30) return;
  throw LimitError(
      "The data must vary by between 1e-30 and 1e30. Change their unit.");
}

}  // namespace

Data::Data(const std::vector<const Run*>& runs,
           const std::vector<double>& gains, const Voxels& voxels, bool centred)
    : voxels_(voxels),
      centred_(centred),
      sum_squares_(voxels.size()),
      rounding_squares_(voxels.size()) {
  for (size_t i = 0; i < runs.size(); ++i) {
    const Run& run = *runs[i];
    const size_t first = parts_.empty() ? 0 : n_time();
    parts_.push_back({&run, gains[i], {first, first + run.n_time}, {}});
    const double storage =
        run.doubles ? 0 : std::numeric_limits<float>::epsilon();
    const auto n = static_cast<double>(run.n_time);
    const double gain = square(gains[i]);
    std::vector<int>& anchors = parts_.back().anchors;
    run.for_each_series(
        voxels, [&](size_t voxel, size_t col, const Series& series) {
          if (voxel % kAnchorStep == 0)
            anchors.push_back(static_cast<int>(col));
          if (voxel + 1 == voxels.size())
            anchors.push_back(static_cast<int>(col + 1));
          const double varying = gain * series.moments.sum_squares;
          const double steady = gain * n * square(series.mean());
          sum_squares_[voxel] += centred ? varying : varying + steady;
          rounding_squares_[voxel] += square(run.epsilon) * (varying + steady) +
                                      square(storage) * varying;
        });
  }
  set_weights(arma::ones(voxels.size()));
}

std::vector<Range> Data::run_rows() const {
  std::vector<Range> rows;
  rows.reserve(parts_.size());
  for (const Part& part : parts_) rows.push_back(part.rows);
  return rows;
}

Data Data::only_run(size_t run) const {
  Data result({parts_[run].run}, {parts_[run].gain}, voxels_, centred_);
  result.set_weights(weights_);
  return result;
}

size_t Data::centred_freedom() const {
  size_t freedom = 0;
  for (const Part& part : parts_) freedom += part.run->freedom;
  return freedom;
}

size_t Data::max_rank() const {
  return std::min(time_freedom(),
                  n_voxels() - (shift_doubles_.is_empty() ? 0 : 1));
}

Precision Data::stored_precision() const {
  for (const Part& part : parts_) {
    if (part.run->doubles == nullptr) return Precision::float32;
  }
  return Precision::float64;
}

// The norm of the input's rounding errors bounds what they add to a singular
// value. The second term allows for the rounding of the decomposition itself.
double Data::noise_floor() const {
  return std::sqrt(weighted_rounding_) / 2 +
         1e-14 * std::sqrt(weighted_squares_);
}

void Data::set_weights(arma::vec weights) {
  weights_ = std::move(weights);
  const arma::vec squared = arma::square(weights_);
  const auto weighted = [&](const arma::vec& squares) {
    return simd::kernels().dot(squares.memptr(), squared.memptr(), n_voxels());
  };
  weighted_squares_ = weighted(sum_squares_);
  weighted_rounding_ = weighted(rounding_squares_);
  const double size =
      std::sqrt(weighted_squares_ / static_cast<double>(n_time() * n_voxels()));
  require_float_range(size);
  boost_ = std::ldexp(1.0, -std::ilogb(size));
}

void Data::centre_volumes(const arma::vec& means) {
  shift_doubles_ = means * boost_;
  shift_singles_ = arma::conv_to<arma::fvec>::from(shift_doubles_);
}

template <typename T>
const T* Data::volume_shift(size_t row) const {
  if (shift_doubles_.is_empty()) return nullptr;
  if constexpr (std::is_same_v<T, float>) {
    return &shift_singles_[row];
  } else {
    return &shift_doubles_[row];
  }
}

template <typename T>
void Data::load(Range rows, Range cols, T* out, size_t step) const {
  // Bounds what is read from a file at once.
  constexpr size_t kMaxColumns = 768;
  for (const Part& part : parts_) {
    const Range own{std::max(rows.begin, part.rows.begin),
                    std::min(rows.end, part.rows.end)};
    if (own.begin >= own.end) continue;
    for (size_t i = 0; i < cols.n_blocks(kMaxColumns); ++i) {
      load_part(part, own, cols.block(i, kMaxColumns),
                out + i * kMaxColumns * step + (own.begin - rows.begin), step);
    }
  }
}

template <typename T>
void Data::load_part(const Part& part, Range rows, Range cols, T* out,
                     size_t step) const {
  const auto from_doubles = simd::kernels().doubles.standardise<T>();
  const auto from_singles = simd::kernels().singles.standardise<T>();
  const Columns columns = part.run->columns(part.span(cols));
  const T* shift = volume_shift<T>(rows.begin);
  for (size_t voxel = cols.begin, col = 0; voxel < cols.end;
       ++voxel, out += step) {
    while (columns.series[col].voxel < voxels_[voxel]) ++col;
    const Series& series = columns.series[col];
    const size_t at = col * part.run->n_time + (rows.begin - part.rows.begin);
    const double centre = centred_ ? series.moments.mean : -series.origin;
    const double weight = part.gain * weights_[voxel] * boost_;
    if (columns.doubles != nullptr) {
      from_doubles(columns.doubles + at, rows.size(), centre, weight, shift,
                   out);
    } else {
      from_singles(columns.singles + at, rows.size(), centre, weight, shift,
                   out);
    }
  }
}

void Data::announce(Range cols, simd::Upcoming& upcoming) const {
  for (const Part& part : parts_) {
    const Run& run = *part.run;
    const Range span = part.span(cols);
    // Between scattered columns lies too much that is not wanted.
    if (!run.path.empty() || span.size() > 2 * cols.size()) continue;
    const size_t begin = span.begin * run.n_time;
    const size_t end = span.end * run.n_time;
    if (run.doubles != nullptr) {
      upcoming.add(run.doubles + begin, run.doubles + end);
    } else {
      upcoming.add(run.singles.data() + begin, run.singles.data() + end);
    }
  }
}

template void Data::load(Range, Range, float*, size_t) const;
template void Data::load(Range, Range, double*, size_t) const;

}  // namespace neuroica
