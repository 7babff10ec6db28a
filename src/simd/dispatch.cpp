#include "base/errors.h"
#include "simd/kernels.h"
#include "simd/targets.h"

namespace neuroica::simd {
namespace {

std::vector<const Kernels*> supported() {
  std::vector<const Kernels*> sets{&baseline::table};
#ifdef NEUROICA_HAS_AVX_KERNELS
  // These also ask whether the operating system saves the wide registers.
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) {
    sets.push_back(&avx2::table);
    if (kEmulateAvx512 || __builtin_cpu_supports("avx512f")) {
      sets.push_back(&avx512::table);
    }
  }
#endif
  return sets;
}

const Kernels* in_use = &baseline::table;

}  // namespace

std::vector<std::string> instruction_sets() {
  std::vector<std::string> names;
  for (const Kernels* set : supported()) names.emplace_back(set->name);
  return names;
}

void use_instruction_set(const std::string& name) {
  for (const Kernels* set : supported()) {
    if (name == set->name) {
      in_use = set;
      return;
    }
  }
  throw InputError("This processor has no instruction set \"" + name + "\".");
}

const Kernels& kernels() { return *in_use; }

}  // namespace neuroica::simd
