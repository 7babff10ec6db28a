#include "base/memory.h"

#ifndef _WIN32
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/statvfs.h>
#include <unistd.h>
#endif

#include <algorithm>
#include <cstdint>
#include <fstream>
#include <limits>
#include <new>

#include "base/errors.h"

namespace neuroica {
namespace {

constexpr double kUnknown = std::numeric_limits<double>::infinity();
constexpr std::align_val_t kAlignment{kCacheLine};

double memory_limit = kUnknown;

}  // namespace

double system_memory() {
  double bytes = kUnknown;
#ifndef _WIN32
  const long pages = sysconf(_SC_PHYS_PAGES);
  if (pages > 0)
    bytes =
        static_cast<double>(pages) * static_cast<double>(sysconf(_SC_PAGESIZE));
  rlimit cap{};
  if (getrlimit(RLIMIT_AS, &cap) == 0 && cap.rlim_cur != RLIM_INFINITY) {
    bytes = std::min(bytes, static_cast<double>(cap.rlim_cur));
  }
  // A container's share. Without one the file is absent, or says "max".
  double share = 0;
  if (std::ifstream("/sys/fs/cgroup/memory.max") >> share)
    bytes = std::min(bytes, share);
#endif
  return bytes;
}

double free_space([[maybe_unused]] const std::string& folder) {
#ifndef _WIN32
  struct statvfs disk {};
  // Some network file systems report no size at all.
  if (statvfs(folder.c_str(), &disk) == 0 && disk.f_blocks > 0) {
    return static_cast<double>(disk.f_bavail) *
           static_cast<double>(disk.f_frsize);
  }
#endif
  return kUnknown;
}

void set_memory_limit(double bytes) { memory_limit = bytes; }

void require_memory(double bytes) {
  if (bytes > memory_limit) throw MemoryError(bytes);
}

void* allocate(std::size_t bytes) {
  require_memory(static_cast<double>(bytes));
  void* memory = ::operator new(bytes, kAlignment, std::nothrow);
  if (memory == nullptr) throw MemoryError(static_cast<double>(bytes));
  prefer_large_pages(memory, bytes);
  return memory;
}

void release(void* memory) { ::operator delete(memory, kAlignment); }

void prefer_large_pages([[maybe_unused]] void* memory,
                        [[maybe_unused]] std::size_t bytes) {
#ifdef MADV_HUGEPAGE
  if (bytes < 2 * kLargePage) return;
  const std::size_t skipped =
      -reinterpret_cast<std::uintptr_t>(memory) % kLargePage;
  madvise(static_cast<char*>(memory) + skipped,
          (bytes - skipped) / kLargePage * kLargePage, MADV_HUGEPAGE);
#endif
}

}  // namespace neuroica
