#include "simd/targets.h"

#ifdef NEUROICA_HAS_AVX_KERNELS
NEUROICA_BEGIN_TARGET("avx2,fma")
namespace neuroica::simd::avx2 {
constexpr const char* kName = "avx2";
constexpr size_t kVectorBytes = 32;
constexpr size_t kRegisters = 16;
#include "simd/generic/table.h"
}  // namespace neuroica::simd::avx2
NEUROICA_END_TARGET
#endif
