// A GPU's clocks, throttling and energy, from NVML. That library comes with the driver, so it is
// loaded at run time, and the few constants that are needed from nvml.h are repeated here.
#include <dlfcn.h>

#include <cmath>
#include <cstdio>

#include "sp/kernels/gpu_state.h"

namespace {

constexpr int SUCCESS = 0, SM_CLOCK = 1, MEMORY_CLOCK = 2;

void *library, *handle;

template <typename... Arguments>
bool call(const char *name, Arguments... arguments) {
  auto function = reinterpret_cast<int (*)(Arguments...)>(dlsym(library, name));
  return function && function(arguments...) == SUCCESS;
}

void lower_clock(int *lowest, int clock) {
  unsigned megahertz = 0;
  if (!call("nvmlDeviceGetClockInfo", handle, clock, &megahertz)) return;
  if (!*lowest || (int)megahertz < *lowest) *lowest = (int)megahertz;
}

}  // namespace

// Finds the GPU by its UUID, since NVML and CUDA number the GPUs differently.
void gpu_watch(const char *id) {
  char uuid[48];
  snprintf(uuid, sizeof uuid, "GPU-%.8s-%.4s-%.4s-%.4s-%.12s", id, id + 8, id + 12, id + 16,
           id + 20);
  library = dlopen("libnvidia-ml.so.1", RTLD_NOW);
  bool found = library && call("nvmlInit_v2") &&
               call("nvmlDeviceGetHandleByUUID", static_cast<const char *>(uuid), &handle);
  if (!found) handle = nullptr;
}

void gpu_sample(GpuState *state) {
  if (!handle) return;
  lower_clock(&state->sm_clock_mhz, SM_CLOCK);
  lower_clock(&state->memory_clock_mhz, MEMORY_CLOCK);
  // Newer drivers have the first name, and deprecate the second.
  unsigned long long reasons = 0;
  if (call("nvmlDeviceGetCurrentClocksEventReasons", handle, &reasons) ||
      call("nvmlDeviceGetCurrentClocksThrottleReasons", handle, &reasons)) {
    state->knows_throttling = true;
    state->throttling |= reasons;
  }
}

double gpu_joules() {
  unsigned long long millijoules = 0;
  const bool is_read = handle && call("nvmlDeviceGetTotalEnergyConsumption", handle, &millijoules);
  return is_read ? 1e-3 * (double)millijoules : NAN;
}
