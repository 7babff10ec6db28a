#pragma once

#include <cstddef>
#include <stdexcept>
#include <string>

namespace neuroica {

// A fault that the user can act on. The message is shown as it stands.
class InputError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// As InputError, for valid input that is past a stated limit.
class LimitError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// As InputError, for a file that could not be written.
class WriteError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// More memory is needed than there is. The message is the number of bytes.
class MemoryError : public std::runtime_error {
 public:
  explicit MemoryError(double bytes)
      : std::runtime_error(std::to_string(bytes)) {}
};

// The data hold fewer components than were asked for. The message is their
// rank, which the caller words for its own arguments.
class RankError : public std::runtime_error {
 public:
  explicit RankError(std::size_t rank)
      : std::runtime_error(std::to_string(rank)) {}
};

}  // namespace neuroica
