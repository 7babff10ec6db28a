#pragma once

// All large allocations, ours and Armadillo's, and what the machine has room
// for.

#include <cstddef>
#include <string>

namespace neuroica {

constexpr std::size_t kCacheLine = 64;
constexpr std::size_t kLargePage = std::size_t{1} << 21U;
// Threads that fill fresh doubles take this many each, or else they would wait
// for each other's page faults.
constexpr std::size_t kPageValues = kLargePage / sizeof(double);

// In bytes. Each is infinite where the system does not tell.
double system_memory();
double free_space(const std::string& folder);

// Call it only while no worker runs.
void set_memory_limit(double bytes);

// Throws a MemoryError past the limit. Linux would grant the memory, and later
// kill the process.
void require_memory(double bytes);

// Aligned to a cache line, and not cleared.
void* allocate(std::size_t bytes);
void release(void* memory);

// Fresh memory costs a page fault for every 4 kB, which can take longer than
// the work that fills it. This asks for pages of 2 MB.
void prefer_large_pages(void* memory, std::size_t bytes);

}  // namespace neuroica
