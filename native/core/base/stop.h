// Lets a long kernel give up soon after its job is aborted.
#pragma once

#include <cstdint>
#include <stdexcept>

namespace eforest {

// Another thread sets what this points to. Null on a thread whose work is never stopped.
inline thread_local const int32_t* stopFlag = nullptr;

// Kernels call this at least every few milliseconds.
inline void throwIfStopped() {
  if (stopFlag != nullptr && __atomic_load_n(stopFlag, __ATOMIC_RELAXED) != 0) {
    throw std::runtime_error("the job was stopped");
  }
}

}  // namespace eforest
