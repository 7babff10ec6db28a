#include "clean/smooth.h"

#include "io/bounds.h"
#include "linalg/multiply.h"

namespace neuroica {
namespace {

// Several volumes are smoothed at once, along the vectors.
constexpr size_t kVolumes = 16;

// The voxels' bounding box, with kVolumes values in each cell.
class Blur {
 public:
  Blur(const Smoothing& smoothing, const Voxels& voxels)
      : box_(smoothing.dim, voxels, 0), values_(size()), spare_(size()) {
    for (size_t axis = 0; axis < 3; ++axis) {
      const double sigma = smoothing.sigmas[axis];
      const size_t n = box_.sizes[axis];
      radii_[axis] = static_cast<size_t>(
          std::min(4 * sigma + 0.5, static_cast<double>(n)));
      kernels_[axis].zeros(n, n);
      for (size_t i = 0; i < n; ++i) {
        for (size_t gap = 0; gap <= std::min(i, radii_[axis]); ++gap) {
          const double distance = static_cast<double>(gap) / sigma;
          kernels_[axis].at(i, i - gap) = kernels_[axis].at(i - gap, i) =
              static_cast<float>(std::exp(-distance * distance / 2));
        }
      }
    }
  }

  void clear() { std::fill_n(values_.data(), size(), 0.0F); }
  float* at(size_t voxel) {
    return values_.data() + box_.cells[voxel] * kVolumes;
  }

  // Each axis is a product with a banded matrix.
  void apply() {
    size_t step = kVolumes;
    for (size_t axis = 0; axis < 3; ++axis) {
      const size_t n = box_.sizes[axis];
      for (size_t slab = 0; slab < size(); slab += step * n) {
        convolve({values_.data() + slab, step, n, 1, step}, axis,
                 spare_.data() + slab);
      }
      std::swap(values_, spare_);
      step *= n;
    }
  }

 private:
  size_t size() const { return box_.n_cells() * kVolumes; }

  void convolve(View<const float> from, size_t axis, float* to) {
    constexpr size_t kBand = 6;
    const size_t radius = radii_[axis];
    const Range all{0, from.cols};
    for (size_t band = 0; band < all.n_blocks(kBand); ++band) {
      const Range out = all.block(band, kBand);
      const Range in{out.begin - std::min(out.begin, radius),
                     std::min(all.end, out.end + radius)};
      multiplier_({from.col_range(in),
                   view(kernels_[axis]).row_range(in).col_range(out),
                   to + out.begin * from.rows, from.rows});
    }
  }

  Bounds box_;
  Buffer<float> values_;
  Buffer<float> spare_;
  std::array<size_t, 3> radii_{};
  std::array<arma::fmat, 3> kernels_;
  Multiplier<float> multiplier_;
};

}  // namespace

void smooth(Team& team, const Smoothing& smoothing, Run& run) {
  Voxels voxels;
  std::vector<size_t> columns;
  for (size_t col = 0; col < run.n_columns; ++col) {
    if (!run.series[col].varies(run.n_time)) continue;
    voxels.push_back(run.series[col].voxel);
    columns.push_back(col);
  }
  if (voxels.empty()) return;
  const auto values = [&](size_t i) {
    return run.singles.data() + columns[i] * run.n_time;
  };

  // The means go apart, where their size cannot round the signal away.
  Blur blur(smoothing, voxels);
  blur.clear();
  for (size_t i = 0; i < voxels.size(); ++i) {
    blur.at(i)[0] = 1;
    blur.at(i)[1] = static_cast<float>(run.series[columns[i]].mean());
  }
  blur.apply();
  std::vector<float> factors(voxels.size());
  for (size_t i = 0; i < voxels.size(); ++i) {
    factors[i] = 1 / blur.at(i)[0];
    run.series[columns[i]].origin =
        static_cast<double>(blur.at(i)[1]) / blur.at(i)[0];
  }

  const auto standardise = simd::kernels().singles.to_single;
  const Range all{0, run.n_time};
  for (size_t block = 0; block < all.n_blocks(kVolumes); ++block) {
    team.checkpoint();
    const Range times = all.block(block, kVolumes);
    blur.clear();
    for (size_t i = 0; i < voxels.size(); ++i) {
      standardise(values(i) + times.begin, times.size(),
                  run.series[columns[i]].moments.mean, 1, nullptr, blur.at(i));
    }
    blur.apply();
    for (size_t i = 0; i < voxels.size(); ++i) {
      standardise(blur.at(i), times.size(), 0, factors[i], nullptr,
                  values(i) + times.begin);
    }
  }
  for (size_t i = 0; i < voxels.size(); ++i) {
    run.series[columns[i]].moments =
        simd::kernels().singles.moments(values(i), run.n_time);
  }
}

}  // namespace neuroica
