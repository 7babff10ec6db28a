#pragma once

#include <cstddef>
#include <memory>
#include <new>

namespace neuroica {

constexpr std::size_t kCacheLine = 64;

// Memory aligned to a cache line. Unlike a std::vector's it is not cleared, so
// it costs nothing until it is written.
template <typename T>
class Buffer {
 public:
  Buffer() = default;
  explicit Buffer(std::size_t size)
      : memory_(static_cast<T*>(::operator new(size * sizeof(T), kAlign))) {}

  T* data() { return memory_.get(); }
  const T* data() const { return memory_.get(); }

 private:
  static constexpr std::align_val_t kAlign{kCacheLine};
  struct Release {
    void operator()(T* memory) const { ::operator delete(memory, kAlign); }
  };
  std::unique_ptr<T, Release> memory_;
};

}  // namespace neuroica
