#include "simd/targets.h"

// What every processor of the platform has: SSE2 on x86, NEON on ARM.
namespace neuroica::simd::baseline {
constexpr const char* kName = "baseline";
constexpr size_t kVectorBytes = 16;
#ifdef __aarch64__
constexpr size_t kRegisters = 32;
#else
constexpr size_t kRegisters = 16;
#endif
#include "simd/generic/table.h"
}  // namespace neuroica::simd::baseline
