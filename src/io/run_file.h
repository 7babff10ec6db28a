#pragma once

// A run on disk: a header, each column's Series, and then each column's floats,
// all in the machine's byte order. It is read a block at a time and never
// mapped, so that it adds nothing to the memory in use.
//
// A change to this layout needs a new `store_version` in R/study-cache.R.

#include "io/run.h"

namespace neuroica {

void write_run(const Run& run, const std::string& path);

// Throws an InputError unless the file is whole.
Run open_run(const std::string& path);

Columns read_columns(const Run& run, Range range, bool with_values);

}  // namespace neuroica
