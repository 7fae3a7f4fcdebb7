// For tests only: enough of CUDA for g++ to compile the .cu files and run them on the CPU.
//
// Work waits in the stream until the host waits for it. A block's threads are fibers that park at
// barriers and shuffles, and blocks run one after another. A race, a stray access, a missing wait
// or a host's access to device memory ends the program with status 99. The environment sets:
//
//   EMULATED_GPUS             how many there are (1)
//   EMULATED_MULTIPROCESSORS  how many each has (1)
//   EMULATED_SHARED_BYTES     a block's limit (227 KiB, or 64 with HIP=1)
//   EMULATED_CACHE_BYTES      the L2 cache (50 MiB)
//   EMULATED_FREE_BYTES       free device memory (16 GB)
//   EMULATED_CAPABILITY       the compute capability (89)
//   EMULATED_ARCHITECTURE     with HIP=1, its name (gfx90a:sramecc+:xnack-)
//   EMULATED_INTEGRATED=1     the device shares the host's memory
//   EMULATED_BUSY=1           another program holds the device
//   EMULATED_NO_IMAGE=1       the binary has no kernels for the device
//   EMULATED_CUDA_AWARE=1     MPI takes device memory
//   EMULATED_REVERSE=1        run threads and blocks from last to first
//   EMULATED_FAILING_LAUNCH   the number of a launch that fails
//   EMULATED_TRACE            a file for the names of NVTX ranges, launches and waits
//   EMULATED_TRAFFIC          a CSV file for the counts of each launch inside a range
#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <functional>

#include "common/portable.h"
#include "sp/cuda/platform.h"

#define __global__
#define __device__
#define __host__
#define __forceinline__ inline
#define __grid_constant__
#define __launch_bounds__(threads, ...)
#define LAUNCH_BOUNDS(threads, blocks)

enum cudaError_t {
  cudaSuccess,
  cudaErrorInvalidValue,
  cudaErrorMemoryAllocation,
  cudaErrorInvalidConfiguration,
  cudaErrorNoDevice,
  cudaErrorLaunchFailure,
  cudaErrorDevicesUnavailable,
  cudaErrorNotReady,
  cudaErrorNoKernelImageForDevice,
  cudaErrorInvalidDeviceFunction,
  cudaErrorUnsupportedPtxVersion
};
enum cudaMemcpyKind { cudaMemcpyDefault };
enum cudaFuncAttribute { cudaFuncAttributeMaxDynamicSharedMemorySize };
enum cudaDeviceAttr { cudaDevAttrClockRate, cudaDevAttrMemoryClockRate };
struct cudaFuncAttributes {};
using cudaEvent_t = struct EmulatedEvent *;
using cudaStream_t = struct EmulatedStream *;
enum { cudaStreamNonBlocking = 1, cudaEventDisableTiming };

struct cudaDeviceProp {
  char name[256];
  struct {
    char bytes[16];
  } uuid;
  int major, minor, multiProcessorCount, integrated;
  size_t sharedMemPerBlockOptin;
  int l2CacheSize;
  int pciDomainID, pciBusID, pciDeviceID;
  char gcnArchName[256];
};

using hipUUID = decltype(cudaDeviceProp::uuid);

namespace emulator {

struct Index {
  unsigned x;
};

// A kernel with its arguments, which are copied when it is launched.
struct Launch {
  const void *kernel;
  unsigned blocks;
  int threads;
  size_t shared_bytes;
  const void *job;
  size_t job_bytes;
  void (*call)(const void *kernel, const void *job);
};

constexpr size_t MOST_JOB_BYTES = 4096;

void trace(const char *what, const char *name = "");

// Puts a host function in the stream, as a library puts its kernels. Device memory is open to it.
// It runs later, so it must capture by value.
void enqueue(std::function<void()> work);

void push_range(const char *name);
void pop_range();
cudaError_t allow_shared(const void *kernel, size_t bytes);
cudaError_t resident_blocks(int *blocks, size_t shared_bytes);
void launch(const Launch &launch);
number *shared_memory();
double shuffle(double value, int distance, int width);

template <typename Job>
void launch(void (*kernel)(Job), unsigned blocks, int threads, size_t shared_bytes,
            const Job &job) {
  static_assert(sizeof job <= MOST_JOB_BYTES);
  auto call = [](const void *kernel, const void *job) {
    ((void (*)(Job))kernel)(*(const Job *)job);
  };
  launch({(const void *)kernel, blocks, threads, shared_bytes, &job, sizeof job, call});
}

}  // namespace emulator

extern emulator::Index threadIdx, blockIdx, gridDim;

#define LAUNCH_KERNEL emulator::launch
#define SHARED_NUMBERS(name) number *const name = emulator::shared_memory()

namespace emulator {

// As rough as the roughest instruction, so that the refinement is tested too.
inline number roughened(double exact) {
  uint64_t bits;
  memcpy(&bits, &exact, sizeof bits);
  bits &= ~UINT64_C(0) << BY_PRECISION(32, 30);
  memcpy(&exact, &bits, sizeof bits);
  return (number)exact;
}

inline double flushed(number x) { return std::fpclassify(x) == FP_SUBNORMAL ? 0 * x : x; }

}  // namespace emulator

inline number rough_reciprocal(number x) { return emulator::roughened(1 / emulator::flushed(x)); }

inline number rough_inverse_root(number x) {
  return emulator::roughened(1 / sqrt(emulator::flushed(x)));
}

void __syncthreads();

struct TwoNumbers {
  number x, y;
};

TwoNumbers load_together(const number *from);
void store_together(number *to, TwoNumbers two);
void start_copy(number *to, const number *from, int numbers);
void await_copies();

inline unsigned opaque(unsigned value) { return value; }

template <typename Value>
Value shuffle(Value value, int distance, int width) {
  return (Value)emulator::shuffle(value, distance, width);
}

template <typename Value>
Value shuffle_from(Value value, int lane, int width) {
  return shuffle(value, lane - (int)threadIdx.x % width, width);
}

template <typename Value>
Value shuffle_xor(Value value, int mask) {
  return shuffle(value, ((int)threadIdx.x ^ mask) - (int)threadIdx.x, WARP);
}

inline int from_first_lane(int value) { return shuffle(value, -(int)(threadIdx.x % WARP), WARP); }

const char *cudaGetErrorString(cudaError_t status);
cudaError_t cudaGetLastError();
cudaError_t cudaGetDeviceCount(int *count);
cudaError_t cudaSetDevice(int index);
cudaError_t cudaGetDeviceProperties(cudaDeviceProp *properties, int index);
cudaError_t hipDeviceGetUuid(hipUUID *uuid, int index);
cudaError_t cudaDeviceGetAttribute(int *value, cudaDeviceAttr attribute, int index);
cudaError_t cudaDriverGetVersion(int *version);
cudaError_t cudaRuntimeGetVersion(int *version);
cudaError_t cudaFuncGetAttributes(cudaFuncAttributes *attributes, void (*kernel)());
cudaError_t cudaMemGetInfo(size_t *free_bytes, size_t *total_bytes);
cudaError_t cudaMalloc(number **memory, size_t bytes);
cudaError_t cudaFree(number *memory);
cudaError_t cudaMallocHost(number **memory, size_t bytes);
cudaError_t cudaFreeHost(number *memory);
cudaError_t cudaMemset(void *memory, int value, size_t bytes);
cudaError_t cudaMemcpyAsync(void *to, const void *from, size_t bytes, cudaMemcpyKind kind);
cudaError_t cudaDeviceSynchronize();
cudaError_t cudaEventCreate(cudaEvent_t *event);
cudaError_t cudaEventCreateWithFlags(cudaEvent_t *event, unsigned flags);
cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream = nullptr);
cudaError_t cudaStreamCreateWithPriority(cudaStream_t *stream, unsigned flags, int priority);
cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned flags);
cudaError_t cudaEventSynchronize(cudaEvent_t event);
cudaError_t cudaEventElapsedTime(float *milliseconds, cudaEvent_t start, cudaEvent_t end);

template <typename Kernel>
cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int *blocks, Kernel, int, size_t bytes) {
  return emulator::resident_blocks(blocks, bytes);
}

template <typename Kernel>
cudaError_t cudaFuncSetAttribute(Kernel kernel, cudaFuncAttribute, int bytes) {
  return emulator::allow_shared((const void *)kernel, bytes);
}
