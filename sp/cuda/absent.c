// Stands in for the .cu files in a build without CUDA.
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "sp/kernels/backend.h"
#include "sp/kernels/gpu_state.h"

int cuda_count(char reason[TEXT_SIZE]) {
  snprintf(reason, TEXT_SIZE, "this binary was built without CUDA");
  return 0;
}

Backend cuda_open(int index, Device *device) {
  (void)index;
  (void)device;
  abort();  // there is no GPU to open
}

void cuda_claim(int local_rank) { (void)local_rank; }

void gpu_watch(const char *id) { (void)id; }
void gpu_sample(GpuState *state) { (void)state; }
double gpu_joules(void) { return NAN; }
