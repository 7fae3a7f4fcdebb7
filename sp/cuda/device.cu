// Finds and opens a GPU, and gives the solver its memory and its clock. All work goes to the
// default stream, so it runs in the order of the calls.
#include <cstdio>

#include "common/clock.h"
#include "sp/cuda/kernels.cuh"
#include "sp/cuda/launch.cuh"
#include "sp/cuda/plan.h"
#include "sp/cuda/vendor.cuh"

namespace {

number *allocate(size_t numbers, size_t /*part*/) {
  number *memory;
  cudaError_t status = cudaMalloc(&memory, numbers * sizeof(number));
  if (status != cudaSuccess) {
    fail(EXIT_MACHINE, GPU_PLATFORM ": %s, while allocating %zu bytes on the GPU",
         cudaGetErrorString(status), numbers * sizeof(number));
  }
  CHECK(cudaMemset(memory, 0, numbers * sizeof(number)));
  return memory;
}

void release(number *memory) { CHECK(cudaFree(memory)); }

number *allocate_staging(size_t numbers) {
  number *memory;
  CHECK(cudaMallocHost(&memory, numbers * sizeof(number)));
  return memory;
}

void release_staging(number *memory) { CHECK(cudaFreeHost(memory)); }

void copy(number *to, const number *from, size_t numbers) {
  CHECK(cudaMemcpyAsync(to, from, numbers * sizeof(number), cudaMemcpyDefault));
}

void finish() { CHECK(cudaDeviceSynchronize()); }

cudaEvent_t events[MARK_SLOTS];

double mark(int slot, const char *phase) {
  static bool is_in_range;
  if (is_in_range) nvtxRangePop();
  if (slot >= 0) CHECK(cudaEventRecord(events[slot]));
  const double host_seconds = slot < 0 ? 0 : clock_seconds();
  is_in_range = phase != nullptr;
  if (is_in_range) nvtxRangePushA(phase);
  return host_seconds;
}

double seconds_between(int earlier, int later) {
  float milliseconds;
  CHECK(cudaEventSynchronize(events[later]));
  CHECK(cudaEventElapsedTime(&milliseconds, events[earlier], events[later]));
  return 1e-3 * milliseconds;
}

const Runtime runtime = {allocate, release, allocate_staging, release_staging, copy,
                         finish,   mark,    seconds_between};

void condense(const CondenseJob *job) {
  (job->lines.path.kind == SIZED_GROUP ? cuda_condense_in_groups : cuda_condense_in_memory)(job);
}

const Kernels kernels = {cuda_each_point,      cuda_copy,     cuda_solve_lines, condense,
                         cuda_solve_interface, cuda_pipeline, nullptr,          cuda_multiply_add};

__global__ void probe_kernel() {}

// Before CUDA 12, choosing a device does not yet make its context; freeing nothing does.
cudaError_t make_current(int index) {
  cudaError_t status = cudaSetDevice(index);
  return status == cudaSuccess ? cudaFree(nullptr) : status;
}

cudaError_t probe() {
  cudaFuncAttributes attributes;
  return cudaFuncGetAttributes(&attributes, probe_kernel);
}

void require_usable(const Device &device) {
  cudaError_t status = make_current(device.index);
  if (status == cudaSuccess) {
    if (lacks_kernels(device, probe)) refuse_for_lack_of_kernels(device);
    status = probe();
  }
  if (status != cudaSuccess) {
    fail(EXIT_MACHINE,
         "cannot use GPU %d (%s): %s; see " STATUS_TOOL ", choose another with " VISIBLE_DEVICES
         ", or run with --backend cpu",
         device.index, device.gpu, cudaGetErrorString(status));
  }
}

int megahertz(cudaDeviceAttr clock, int index) {
  int kilohertz;
  CHECK(cudaDeviceGetAttribute(&kilohertz, clock, index));
  return kilohertz / 1000;
}

void describe(Device *device, int index, const cudaDeviceProp &properties) {
  device->index = index;
  device->capability = 10 * properties.major + properties.minor;
  snprintf(device->gpu, sizeof device->gpu, "%.*s", TEXT_SIZE - 1, properties.name);
  identify(device, properties);
  snprintf(device->pci_address, sizeof device->pci_address, "%04x:%02x:%02x.0",
           properties.pciDomainID, properties.pciBusID, properties.pciDeviceID);
  device->l2_cache = (size_t)properties.l2CacheSize;
  device->shares_host_memory = properties.integrated;
#if !defined(__CUDACC__) && !defined(__HIP__)
  device->is_emulated = true;
#endif
  device->sm_clock_mhz = megahertz(cudaDevAttrClockRate, index);
  device->memory_clock_mhz = megahertz(cudaDevAttrMemoryClockRate, index);
  CHECK(cudaDriverGetVersion(&device->driver));
  CHECK(cudaRuntimeGetVersion(&device->runtime));
  device->driver = plain_version(device->driver);
  device->runtime = plain_version(device->runtime);
}

}  // namespace

int cuda_count(char reason[TEXT_SIZE]) {
  int count = 0;
  cudaError_t status = cudaGetDeviceCount(&count);
  if (status == cudaSuccess && count > 0) return count;
  snprintf(reason, TEXT_SIZE, "no usable GPU: %s",
           has_driver() ? cudaGetErrorString(status) : "no " VENDOR " driver is installed");
  return 0;
}

void cuda_claim(int local_rank) {
  char reason[TEXT_SIZE];
  int count = cuda_count(reason);
  if (count) (void)make_current(local_rank % count);
  (void)cudaGetLastError();  // clears any error, which the first launch would report as its own
}

Backend cuda_open(int index, Device *device) {
  cudaDeviceProp properties;
  CHECK(cudaGetDeviceProperties(&properties, index));
  describe(device, index, properties);
  require_usable(*device);
  cuda_set_limits({properties.sharedMemPerBlockOptin, properties.multiProcessorCount,
                   (size_t)properties.l2CacheSize});
  for (cudaEvent_t &event : events) CHECK(cudaEventCreate(&event));
  CHECK(cudaMemGetInfo(&device->free_memory, &device->memory));
  Backend backend = cuda_backend;
  backend.multiprocessors = properties.multiProcessorCount;
  backend.kernels = &kernels;
  backend.runtime = &runtime;
  return backend;
}

void cuda_solve_lines(const LineJob *job) {
  if (job->path.kind == SIZED_GROUP) return cuda_solve_in_groups(job);
  (job->has_coefficients ? cuda_solve_matrices : cuda_solve_from_state)(job);
}
