#include "io/decode.h"

#include "io/intensity.h"
#include "io/recording.h"

namespace neuroica {
namespace {

void make_room(Run& run, size_t n_columns) {
  run.n_columns = n_columns;
  run.singles.reserve(n_columns * run.n_time);
}

template <typename T>
Voxels automatic_mask(const Recording<T>& recording, const RunSource& source) {
  const size_t n_time = source.kept.size();
  std::vector<float> scratch(n_time);
  std::vector<Series> varying;
  for (const Series& series :
       recording.gather(recording.changed_voxels(),
                        [&](size_t) { return scratch.data(); })) {
    if (series.varies(n_time)) varying.push_back(series);
  }
  const double level =
      source.keep_background
          ? 0
          : background_level(varying, source.grid_size - varying.size());
  Voxels brain;
  for (const Series& series : varying) {
    if (std::abs(series.mean()) >= level) brain.push_back(series.voxel);
  }
  return brain;
}

template <typename T>
void decode_volumes(Team& team, const RunSource& source,
                    std::vector<std::vector<float>>& volumes, Run& run) {
  const Recording<T> recording(team, source, volumes);
  const Voxels voxels =
      source.mask ? *source.mask : automatic_mask(recording, source);
  make_room(run, voxels.size());
  run.series = recording.gather(voxels, [&](size_t col) {
    return run.singles.data() + col * run.n_time;
  });
}

void decode_series(Team& team, const RunSource& source, bool fits_float,
                   Run& run) {
  const Voxels& mask = *source.mask;
  const std::vector<int>& voxels = *source.series_voxels;
  make_room(run, mask.size());
  run.series.resize(mask.size());
  ValueStream stream(team, source.parts);
  const size_t length = ceil_div(ValueStream::kChunk, source.n_volumes);
  Buffer<double> chunk(length * source.n_volumes);
  for (size_t i = 0; i < voxels.size(); ++i) {
    if (i % length == 0) {
      stream.read(chunk.data(),
                  std::min(length, voxels.size() - i) * source.n_volumes);
    }
    const size_t col =
        std::lower_bound(mask.begin(), mask.end(), voxels[i]) - mask.begin();
    if (col == mask.size() || mask[col] != voxels[i]) continue;
    const double* values = chunk.data() + i % length * source.n_volumes;
    const double first = values[source.kept[0]];
    const double origin = fits_float || !std::isfinite(first) ? 0 : first;
    float* out = run.singles.data() + col * run.n_time;
    for (size_t time = 0; time < run.n_time; ++time) {
      out[time] = static_cast<float>(values[source.kept[time]] - origin);
    }
    run.series[col] = describe_series(voxels[i], origin, out, run.n_time);
  }
}

}  // namespace

void Decoder::decode(Team& team, const RunSource& source, Run& run) {
  const std::vector<ImagePart>& parts = source.parts;
  const bool fits_float = std::all_of(parts.begin(), parts.end(),
                                      std::mem_fn(&ImagePart::fits_float));
  run.n_time = source.kept.size();
  run.freedom = run.n_time - 1;
  run.epsilon = std::any_of(parts.begin(), parts.end(),
                            std::mem_fn(&ImagePart::is_float32))
                    ? std::numeric_limits<float>::epsilon()
                    : std::numeric_limits<double>::epsilon();
  if (source.series_voxels) {
    decode_series(team, source, fits_float, run);
  } else if (fits_float) {
    decode_volumes<float>(team, source, volumes_, run);
  } else {
    decode_volumes<double>(team, source, volumes_, run);
  }
}

}  // namespace neuroica
