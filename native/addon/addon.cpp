// The core's functions for JavaScript, one call a tile. src/engine/native.ts has their types.
#include <memory>

#ifdef __linux__
#include <sys/mman.h>
#endif

#include "addon/parts.h"

namespace eforest {
namespace {

Napi::Value listInstructionSets(const Napi::CallbackInfo& info) {
  Napi::Array names = Napi::Array::New(info.Env());
  for (const InstructionSet& set : instructionSets()) names[names.Length()] = std::string(set.name);
  return names;
}

void useInstructionSet(const Call& call) {
  threadKernels() = instructionSets()[call.count("index", instructionSets().size() - 1)].kernels;
}

// Walks jump all over hundreds of megabytes, and would miss the TLB at every step on 4 KiB pages.
void adviseHugePages([[maybe_unused]] const Call& call) {
#ifdef __linux__
  constexpr size_t kHugePage = size_t{2} << 20;
  const std::span<std::byte> memory = call.memory("memory", 0, 1);
  void* start = memory.data();
  size_t bytes = memory.size();
  if (std::align(kHugePage, kHugePage, start, bytes) == nullptr) return;
  madvise(start, bytes / kHugePage * kHugePage, MADV_HUGEPAGE);
#endif
}

Napi::Object init(Napi::Env env, Napi::Object exports) {
  exports["instructionSets"] = Napi::Function::New<listInstructionSets>(env);
  define<useInstructionSet>(exports, "useInstructionSet");
  define<adviseHugePages>(exports, "adviseHugePages");
  for (const auto defineAll :
       {defineBinning, defineTrees, defineCodec, defineEstimate, defineAnalyse}) {
    defineAll(exports);
  }
  return exports;
}

}  // namespace

NODE_API_MODULE(eforest, init)

}  // namespace eforest
