#pragma once

// Whole numbers for the report's page, as inst/report/model.js unpacks them.

#include <cstdint>
#include <vector>

namespace neuroica {

struct Packed {
  // How often each number was replaced by its difference from the one before.
  int differences;
  // A zlib stream (RFC 1950) of little-endian numbers.
  std::vector<unsigned char> deflated;
};

// Keeps the lowest `width` bytes of each number, so differences wrap around.
Packed pack(std::vector<std::uint32_t> numbers, unsigned width);

}  // namespace neuroica
