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

// The data hold fewer components than were asked for. The message is their
// rank, which the caller words for its own arguments.
class RankError : public std::runtime_error {
 public:
  explicit RankError(std::size_t rank)
      : std::runtime_error(std::to_string(rank)) {}
};

}  // namespace neuroica
