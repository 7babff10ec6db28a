#pragma once

#include <optional>
#include <vector>

#include "io/run.h"
#include "io/value_stream.h"

namespace neuroica {

struct RunSource {
  std::vector<ImagePart> parts;  // in the order of time
  size_t grid_size;
  size_t n_volumes;
  std::vector<int> kept;  // the volumes to keep, ascending

  // Where time varies fastest, as in CIFTI files and matrices: the voxel that
  // each series belongs to. Such a source needs a mask.
  std::optional<std::vector<int>> series_voxels;

  // With a mask a run holds exactly those voxels. Without one it holds the
  // voxels that are finite and vary, less the background if it has one.
  std::optional<Voxels> mask;
  bool keep_background;
};

// Decodes runs in one pass, never holding one as doubles. It reuses its memory,
// and that of the run it is given, as fresh pages cost as much as the decoding.
class Decoder {
 public:
  void decode(Team& team, const RunSource& source, Run& run);

 private:
  std::vector<std::vector<float>> volumes_;
};

}  // namespace neuroica
