// How a GPU ran, as against its nominal clocks.
#pragma once

#include "common/portable.h"

// The lowest clocks seen, and every reason for throttling. A clock that could not be read is 0.
typedef struct {
  int sm_clock_mhz, memory_clock_mhz;
  bool knows_throttling;
  unsigned long long throttling;  // NVML's bits
} GpuState;

// gpu_watch() does the slow set-up, so that gpu_sample() is quick. Without that call, or without
// NVML, gpu_sample() changes nothing.
C_LINKAGE void gpu_watch(const char *id);
C_LINKAGE void gpu_sample(GpuState *state);
C_LINKAGE double gpu_joules(void);  // since the driver was loaded; NaN if unknown
