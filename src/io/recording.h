#pragma once

#include <algorithm>
#include <cstring>

#include "io/decode.h"

namespace neuroica {

// A run's volumes as they come from the file, which gives them as T. Which
// voxels vary is not known until the end, so a tile of voxels is recorded from
// the first volume in which it changes. The empty space around a brain never
// does, and costs nothing.
template <typename T>
class Recording {
 public:
  Recording(Team& team, const RunSource& source,
            std::vector<std::vector<float>>& volumes)
      : team_(team), grid_size_(source.grid_size), volumes_(volumes) {
    ValueStream stream(team, source.parts);
    for (size_t volume = 0; volume < source.n_volumes; ++volume) {
      if (n_time_ == source.kept.size() ||
          static_cast<size_t>(source.kept[n_time_]) != volume) {
        read_chunks(stream, [](size_t, size_t) {});
        continue;
      }
      if (volumes_.size() == n_time_) volumes_.emplace_back();
      if (n_time_ == 0) {
        read_first(stream, source.mask);
      } else {
        read_next(stream, volumes_[n_time_]);
      }
      ++n_time_;
    }
  }

  // The voxels of the tiles that changed.
  Voxels changed_voxels() const {
    Voxels voxels;
    for (size_t voxel = 0; voxel < grid_size_; ++voxel) {
      if (slots_[voxel / kTile] < kUnchanged)
        voxels.push_back(static_cast<int>(voxel));
    }
    return voxels;
  }

  // Copies each voxel's series to place(i), and describes it.
  template <typename Place>
  std::vector<Series> gather(const Voxels& voxels, Place place) const {
    std::vector<Series> series;
    series.reserve(voxels.size());
    Buffer<float> tile(n_time_ * kTile);
    for (size_t i = 0; i < voxels.size(); ++i) {
      const size_t voxel = voxels[i];
      if (i == 0 || voxels[i - 1] / kTile != voxel / kTile) {
        if (i % 16 == 0) team_.checkpoint();
        copy_tile(voxel / kTile, tile.data());
      }
      float* out = place(i);
      const float* in = tile.data() + voxel % kTile;
#pragma GCC unroll 4
      for (size_t time = 0; time < n_time_; ++time)
        out[time] = in[time * kTile];
      series.push_back(describe_series(voxels[i], origin(voxel), out, n_time_));
    }
    return series;
  }

 private:
  // Neighbouring voxels are kept or skipped together, a cache line at a time.
  static constexpr size_t kTile = kCacheLine / sizeof(float);
  static constexpr size_t kUnwanted = std::numeric_limits<size_t>::max();
  static constexpr size_t kUnchanged = kUnwanted - 1;

  // Taking out the first value keeps a small signal on a large mean intact.
  double origin(size_t voxel) const {
    return std::is_same_v<T, float> || !std::isfinite(first_[voxel])
               ? 0
               : first_[voxel];
  }

  void to_floats(size_t voxel, const T* values, float* out) const {
    if constexpr (std::is_same_v<T, float>) {
      std::memcpy(out, values, kTile * sizeof(float));
    } else {
      for (size_t i = 0; i < kTile; ++i)
        out[i] = static_cast<float>(values[i] - origin(voxel + i));
    }
  }

  // Calls use(first voxel, count) with each chunk of a volume, in whole tiles.
  template <typename Use>
  void read_chunks(ValueStream& stream, Use use) {
    for (size_t done = 0; done < grid_size_; done += ValueStream::kChunk) {
      const size_t count = std::min(ValueStream::kChunk, grid_size_ - done);
      stream.read(chunk_.data(), count);
      std::fill_n(chunk_.data() + count, round_up(count, kTile) - count, T{0});
      use(done, round_up(count, kTile));
    }
  }

  void read_first(ValueStream& stream, const std::optional<Voxels>& mask) {
    read_chunks(stream, [&](size_t, size_t count) {
      first_.insert(first_.end(), chunk_.data(), chunk_.data() + count);
    });
    slots_.assign(first_.size() / kTile, mask ? kUnwanted : kUnchanged);
    if (!mask) return;
    for (const int voxel : *mask) slots_[voxel / kTile] = kUnchanged;
  }

  void read_next(ValueStream& stream, std::vector<float>& volume) {
    volume.resize(std::max(volume.size(), starts_.size() * kTile));
    read_chunks(stream, [&](size_t done, size_t count) {
      for (size_t i = 0; i < count; i += kTile)
        record_tile(done + i, chunk_.data() + i, volume);
    });
  }

  void record_tile(size_t voxel, const T* values, std::vector<float>& volume) {
    size_t& slot = slots_[voxel / kTile];
    if (slot == kUnwanted) return;
    if (slot == kUnchanged) {
      // Bits are compared, so that a NaN that stays NaN is no change.
      // NOLINTNEXTLINE(bugprone-suspicious-memory-comparison)
      if (std::memcmp(values, &first_[voxel], kTile * sizeof(T)) == 0) return;
      slot = starts_.size();
      starts_.push_back(n_time_);
      volume.resize(std::max(volume.size(), starts_.size() * kTile));
    }
    to_floats(voxel, values, &volume[slot * kTile]);
  }

  void copy_tile(size_t tile, float* out) const {
    const size_t slot = slots_[tile];
    const size_t start = slot < kUnchanged ? starts_[slot] : n_time_;
    for (size_t time = 0; time < start; ++time) {
      to_floats(tile * kTile, &first_[tile * kTile], out + time * kTile);
    }
    for (size_t time = start; time < n_time_; ++time) {
      const float* from = &volumes_[time][slot * kTile];
      std::memcpy(out + time * kTile, from, kTile * sizeof(float));
      __builtin_prefetch(from + 2 * kTile, 0, 2);
    }
  }

  Team& team_;
  size_t grid_size_;
  size_t n_time_ = 0;
  std::vector<T> first_;        // the first volume, padded to whole tiles
  std::vector<size_t> slots_;   // each tile's place in the volumes
  std::vector<size_t> starts_;  // the volume in which each slot began
  std::vector<std::vector<float>>& volumes_;
  Buffer<T> chunk_{ValueStream::kChunk};
};

}  // namespace neuroica
