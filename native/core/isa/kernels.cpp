#include "core/isa/kernels.h"

namespace eforest {
namespace {

std::vector<InstructionSet> detect() {
  std::vector<InstructionSet> sets;
#ifdef __x86_64__
  const bool hasAvx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2");
  const bool hasKnl =
      hasAvx2 && __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512cd");
  const bool hasAvx512 = hasKnl && __builtin_cpu_supports("avx512bw") &&
                         __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512dq");
  if (hasAvx512) sets.push_back({"avx512", &avx512::kKernels});
  if (hasKnl) sets.push_back({"knl", &knl::kKernels});
  if (hasAvx2) sets.push_back({"avx2", &avx2::kKernels});
#endif
  sets.push_back({"portable", &portable::kKernels});
  std::erase_if(sets, [](const InstructionSet& set) { return set.kernels == nullptr; });
  return sets;
}

}  // namespace

const std::vector<InstructionSet>& instructionSets() {
  static const std::vector<InstructionSet> sets = detect();
  return sets;
}

}  // namespace eforest
