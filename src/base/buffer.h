#pragma once

#include <cstddef>
#include <memory>

#include "base/memory.h"

namespace neuroica {

// Memory aligned to a cache line. Unlike a std::vector's it is not cleared, so
// it costs nothing until it is written.
template <typename T>
class Buffer {
 public:
  Buffer() = default;
  explicit Buffer(std::size_t size)
      : size_(size), memory_(static_cast<T*>(allocate(size * sizeof(T)))) {}

  // Keeps the memory if it is large enough, and else forgets its values.
  void reserve(std::size_t size) {
    if (memory_ && size <= size_) return;
    memory_.reset();
    *this = Buffer(size);
  }

  T* data() { return memory_.get(); }
  const T* data() const { return memory_.get(); }

 private:
  struct Release {
    void operator()(T* memory) const { release(memory); }
  };
  std::size_t size_ = 0;
  std::unique_ptr<T, Release> memory_;
};

}  // namespace neuroica
