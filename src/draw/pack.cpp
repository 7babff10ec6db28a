#include "draw/pack.h"

#include <zlib.h>

#include <array>
#include <cmath>
#include <new>
#include <numeric>
#include <utility>

namespace neuroica {
namespace {

using Bytes = std::vector<unsigned char>;

Bytes low_bytes(const std::vector<std::uint32_t>& numbers, unsigned width) {
  Bytes bytes(numbers.size() * width);
  for (unsigned byte = 0; byte < width; ++byte) {
    for (size_t i = 0; i < numbers.size(); ++i) {
      bytes[i * width + byte] = (numbers[i] >> (8 * byte)) & 0xffU;
    }
  }
  return bytes;
}

// About the size that Huffman's code gives them, in any unit.
double entropy(const Bytes& bytes) {
  std::array<size_t, 256> counts{};
  for (const unsigned char byte : bytes) ++counts[byte];
  double sum = 0;
  for (const size_t count : counts) {
    const auto n = static_cast<double>(count);
    if (count > 0) sum += n * std::log(static_cast<double>(bytes.size()) / n);
  }
  return sum;
}

Bytes deflated(Bytes bytes, int strategy) {
  z_stream stream{};
  Bytes out(compressBound(bytes.size()) + bytes.size() / 8 + 64);
  if (deflateInit2(&stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, MAX_WBITS, 8,
                   strategy) != Z_OK) {
    throw std::bad_alloc();
  }
  stream.next_in = bytes.data();
  stream.avail_in = static_cast<uInt>(bytes.size());
  stream.next_out = out.data();
  stream.avail_out = static_cast<uInt>(out.size());
  const int status = deflate(&stream, Z_FINISH);
  deflateEnd(&stream);
  if (status != Z_STREAM_END) throw std::bad_alloc();
  out.resize(stream.total_out);
  return out;
}

}  // namespace

Packed pack(std::vector<std::uint32_t> numbers, unsigned width) {
  // A smooth map deflates better as differences, and beyond the second those
  // only amplify its rounding.
  int differences = 0;
  Bytes best = low_bytes(numbers, width);
  for (; differences < 2; ++differences) {
    std::adjacent_difference(numbers.begin(), numbers.end(), numbers.begin());
    Bytes bytes = low_bytes(numbers, width);
    if (entropy(bytes) >= entropy(best)) break;
    best = std::move(bytes);
  }
  // A map's bytes repeat only as runs, and a search for more is slow.
  return {differences,
          deflated(std::move(best), width == 1 ? Z_RLE : Z_DEFAULT_STRATEGY)};
}

}  // namespace neuroica
