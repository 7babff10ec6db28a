#pragma once

#include <optional>
#include <vector>

#include "io/run.h"
#include "io/value_stream.h"

namespace neuroica {

// The images that make up one run, in the order of time.
using RunSource = std::vector<ImagePart>;

// With a mask a run holds exactly those voxels. Without one it holds the
// voxels that are finite and vary, less the background if it has one.
struct Selection {
  size_t grid_size;
  std::optional<Voxels> mask;
  bool keep_background;
};

// Decodes each run in one pass, never holding a whole run as doubles.
std::vector<Run> decode_runs(Team& team, const std::vector<RunSource>& sources,
                             const Selection& selection);

}  // namespace neuroica
