#include "io/decode.h"

#include <algorithm>
#include <cstring>

#include "io/intensity.h"

namespace neuroica {
namespace {

// Neighbouring voxels are kept or skipped together, a cache line at a time.
constexpr size_t kTile = kCacheLine / sizeof(float);
constexpr size_t kChunk = 512 * kTile;

// A run's volumes as they come from the file. Which voxels vary is not known
// until the end, so a tile is recorded from the first volume in which it
// changes. The empty space around a brain never does, and costs nothing.
class Recording {
 public:
  Recording(Team& team, const RunSource& source, size_t grid_size,
            const std::optional<Voxels>& mask)
      : grid_size_(grid_size),
        fits_float_(std::all_of(source.begin(), source.end(),
                                std::mem_fn(&ImagePart::fits_float))) {
    size_t n_values = 0;
    for (const ImagePart& part : source) n_values += part.n_values;
    ValueStream stream(team, source);
    read_first(stream);
    slots_.assign(first_.size() / kTile, mask ? kUnwanted : kUnchanged);
    if (mask) {
      for (const int voxel : *mask) slots_[voxel / kTile] = kUnchanged;
    }
    volumes_.emplace_back();
    while (volumes_.size() < n_values / grid_size) read_next(stream);
  }

  size_t n_time() const { return volumes_.size(); }
  size_t grid_size() const { return grid_size_; }

  // Taking out the first value keeps a small signal on a large mean intact.
  double origin(size_t voxel) const {
    return fits_float_ || !std::isfinite(first_[voxel]) ? 0 : first_[voxel];
  }

  // The voxels of the tiles that changed.
  Voxels changed_voxels() const {
    Voxels voxels;
    for (size_t voxel = 0; voxel < grid_size_; ++voxel) {
      if (slots_[voxel / kTile] < kUnchanged) {
        voxels.push_back(static_cast<int>(voxel));
      }
    }
    return voxels;
  }

  void copy_series(size_t voxel, float* out) const {
    const size_t slot = slots_[voxel / kTile];
    const size_t start = slot < kUnchanged ? starts_[slot] : n_time();
    std::fill_n(out, start, static_cast<float>(first_[voxel] - origin(voxel)));
    for (size_t time = start; time < n_time(); ++time) {
      out[time] = volumes_[time][slot * kTile + voxel % kTile];
    }
  }

 private:
  static constexpr size_t kUnwanted = std::numeric_limits<size_t>::max();
  static constexpr size_t kUnchanged = kUnwanted - 1;

  void read_first(ValueStream& stream) {
    for (size_t done = 0; done < grid_size_; done += kChunk) {
      const size_t count = std::min(kChunk, grid_size_ - done);
      first_.resize(done + round_up(count, kTile));
      stream.read(&first_[done], count);
    }
  }

  void read_next(ValueStream& stream) {
    std::vector<float> volume(starts_.size() * kTile);
    for (size_t done = 0; done < grid_size_; done += kChunk) {
      const size_t count = std::min(kChunk, grid_size_ - done);
      stream.read(chunk_.data(), count);
      std::fill_n(chunk_.data() + count, round_up(count, kTile) - count, 0.0);
      for (size_t i = 0; i < count; i += kTile) {
        record_tile(done + i, &chunk_[i], volume);
      }
    }
    volumes_.push_back(std::move(volume));
  }

  void record_tile(size_t voxel, const double* values,
                   std::vector<float>& volume) {
    size_t& slot = slots_[voxel / kTile];
    if (slot == kUnwanted) return;
    if (slot == kUnchanged) {
      // Bits are compared, so that a NaN that stays NaN is no change.
      // NOLINTNEXTLINE(bugprone-suspicious-memory-comparison)
      if (std::memcmp(values, &first_[voxel], kTile * sizeof(double)) == 0) {
        return;
      }
      slot = starts_.size();
      starts_.push_back(n_time());
      volume.resize(volume.size() + kTile);
    }
    float* out = &volume[slot * kTile];
    for (size_t i = 0; i < kTile; ++i) {
      out[i] = static_cast<float>(values[i] - origin(voxel + i));
    }
  }

  size_t grid_size_;
  bool fits_float_;
  std::vector<double> first_;   // the first volume, padded to whole tiles
  std::vector<size_t> slots_;   // each tile's place in the volumes
  std::vector<size_t> starts_;  // the volume in which each slot began
  std::vector<std::vector<float>> volumes_;
  std::vector<double> chunk_ = std::vector<double>(kChunk);
};

Voxels automatic_mask(Team& team, const Recording& recording, bool keep_background) {
  const size_t n_time = recording.n_time();
  std::vector<float> series(n_time);
  Voxels voxels;
  std::vector<double> means;
  std::vector<double> sum_squares;
  for (const int voxel : recording.changed_voxels()) {
    team.checkpoint();
    recording.copy_series(voxel, series.data());
    const simd::Moments moments =
        simd::kernels().singles.moments(series.data(), n_time);
    if (!varies(moments, recording.origin(voxel), n_time)) continue;
    voxels.push_back(voxel);
    means.push_back(recording.origin(voxel) + moments.mean);
    sum_squares.push_back(moments.sum_squares);
  }
  if (keep_background) return voxels;
  const size_t n_blank = recording.grid_size() - voxels.size();
  const double level = background_level(means, sum_squares, n_time, n_blank);
  Voxels brain;
  for (size_t i = 0; i < voxels.size(); ++i) {
    if (std::abs(means[i]) >= level) brain.push_back(voxels[i]);
  }
  return brain;
}

Run decode_run(Team& team, const RunSource& source, const Selection& selection) {
  const std::optional<Voxels>& mask = selection.mask;
  const Recording recording(team, source, selection.grid_size, mask);
  Run run;
  run.n_time = recording.n_time();
  run.voxels = mask ? *mask : automatic_mask(team, recording, selection.keep_background);
  run.singles = Buffer<float>(run.n_time * run.voxels.size());
  if (std::any_of(source.begin(), source.end(),
                  std::mem_fn(&ImagePart::is_float32))) {
    run.epsilon = std::numeric_limits<float>::epsilon();
  }
  float* series = run.singles.data();
  for (const int voxel : run.voxels) {
    team.checkpoint();
    recording.copy_series(voxel, series);
    run.origins.push_back(recording.origin(voxel));
    run.moments.push_back(simd::kernels().singles.moments(series, run.n_time));
    series += run.n_time;
  }
  return run;
}

}  // namespace

std::vector<Run> decode_runs(Team& team, const std::vector<RunSource>& sources,
                             const Selection& selection) {
  std::vector<Run> runs(sources.size());
  team.begin_stage("Reading runs", sources.size());
  team.for_each(sources.size(), [&](size_t i, size_t) {
    runs[i] = decode_run(team, sources[i], selection);
    team.advance();
  });
  return runs;
}

}  // namespace neuroica
