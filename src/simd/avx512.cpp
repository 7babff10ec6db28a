#include "simd/targets.h"

#ifdef NEUROICA_HAS_AVX_KERNELS
#ifdef NEUROICA_EMULATE_AVX512
NEUROICA_BEGIN_TARGET("avx2,fma")
#else
NEUROICA_BEGIN_TARGET("avx512f,avx2,fma")
#endif
namespace neuroica::simd::avx512 {
constexpr const char* kName = "avx512";
constexpr size_t kVectorBytes = 64;
constexpr size_t kRegisters = 32;
#include "simd/generic/table.h"
}  // namespace neuroica::simd::avx512
NEUROICA_END_TARGET
#endif
