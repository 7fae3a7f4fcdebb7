#pragma once

#include <cuda_runtime.h>

inline void nvtxRangePushA(const char *name) { emulator::trace("push", name); }
inline void nvtxRangePop() { emulator::trace("pop"); }
