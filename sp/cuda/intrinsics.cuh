// Everything in the kernels that is not plain C++, for both CUDA and HIP. The tests' emulator
// defines its own version of each item.
#pragma once

#ifndef __HIP__
#include <cuda_runtime.h>
#endif
#ifdef __CUDACC__
#include <cuda_pipeline_primitives.h>
#endif

#include "common/portable.h"
#include "sp/cuda/platform.h"

// Left to itself, clang calls a lambda that it finds long, and keeps what that captures in memory.
#ifdef __HIP__
#define INLINED __attribute__((always_inline))
#else
#define INLINED
#endif

// Makes the compiler load again what it would otherwise hold in registers.
INLINE void forget_loaded_values() { asm volatile("" ::: "memory"); }

// rough_reciprocal() and rough_inverse_root() are the hardware's approximations, and are good to
// about 20 bits or more. NVIDIA's use only the upper word of a double. AMD's manual gives an error
// of 2^29 units in the last place, which leaves 23 bits. For floats, only the last bit or two are
// wrong. A denormal may count as zero.

#if defined(__CUDACC__)

#define LAUNCH_BOUNDS(threads, blocks) __launch_bounds__(threads, blocks)
#define IN_REGISTER "+r"
#define SHUFFLE(kind, ...) __shfl_##kind##_sync(~0U, __VA_ARGS__)
#define SHUFFLE_FROM(...) __shfl_sync(~0U, __VA_ARGS__)

INLINE int from_first_lane(int value) { return __shfl_sync(~0U, value, 0); }

#define APPROXIMATE(operation)                                       \
  number rough;                                                      \
  asm(operation ".approx.ftz." BY_PRECISION("f64", "f32") " %0, %1;" \
      : BY_PRECISION("=d", "=f")(rough)                              \
      : BY_PRECISION("d", "f")(x));                                  \
  return rough

INLINE number rough_reciprocal(number x) { APPROXIMATE("rcp"); }
INLINE number rough_inverse_root(number x) { APPROXIMATE("rsqrt"); }

// Starts a copy of one or two numbers to shared memory. It is asynchronous from sm_80 on.
INLINE void start_copy(number *to, const number *from, int numbers) {
  __pipeline_memcpy_async(to, from, numbers * sizeof(number));
}

// Waits for this thread's copies.
INLINE void await_copies() {
  __pipeline_commit();
  __pipeline_wait_prior(0);
  forget_loaded_values();
}

#elif defined(__HIP__)

// HIP would read `blocks` as wavefronts for each SIMD, and spill to make room for them.
#define LAUNCH_BOUNDS(threads, blocks) __launch_bounds__(threads)
#define IN_REGISTER "+v"
#define SHUFFLE(kind, ...) __shfl_##kind(__VA_ARGS__)
#define SHUFFLE_FROM __shfl

INLINE int from_first_lane(int value) { return __builtin_amdgcn_readfirstlane(value); }

INLINE number rough_reciprocal(number x) {
  return BY_PRECISION(__builtin_amdgcn_rcp, __builtin_amdgcn_rcpf)(x);
}

INLINE number rough_inverse_root(number x) {
  return BY_PRECISION(__builtin_amdgcn_rsq, __builtin_amdgcn_rsqf)(x);
}

// AMD's GPUs get ordinary copies.
INLINE void start_copy(number *to, const number *from, int numbers) {
  for (int n = 0; n < numbers; n++) to[n] = from[n];
}

INLINE void await_copies() {}

#undef __grid_constant__
#define __grid_constant__
#define cudaDevAttrClockRate hipDeviceAttributeClockRate
#define cudaDevAttrMemoryClockRate hipDeviceAttributeMemoryClockRate
#define cudaDeviceAttr hipDeviceAttribute_t
#define cudaDeviceGetAttribute hipDeviceGetAttribute
#define cudaDeviceProp hipDeviceProp_t
#define cudaDeviceSynchronize hipDeviceSynchronize
#define cudaDriverGetVersion hipDriverGetVersion
#define cudaError_t hipError_t
#define cudaEventCreate hipEventCreate
#define cudaEventElapsedTime hipEventElapsedTime
#define cudaEventRecord hipEventRecord
#define cudaEventSynchronize hipEventSynchronize
#define cudaEvent_t hipEvent_t
#define cudaFree hipFree
#define cudaFreeHost hipHostFree
#define cudaFuncAttributeMaxDynamicSharedMemorySize hipFuncAttributeMaxDynamicSharedMemorySize
#define cudaFuncAttributes hipFuncAttributes
#define cudaFuncGetAttributes(to, kernel) hipFuncGetAttributes(to, (const void *)(kernel))
#define cudaFuncSetAttribute(kernel, ...) hipFuncSetAttribute((const void *)(kernel), __VA_ARGS__)
#define cudaGetDeviceCount hipGetDeviceCount
#define cudaGetDeviceProperties hipGetDeviceProperties
#define cudaGetErrorString hipGetErrorString
#define cudaGetLastError hipGetLastError
#define cudaMalloc hipMalloc
#define cudaMallocHost hipHostMalloc
#define cudaMemGetInfo hipMemGetInfo
#define cudaMemcpyAsync hipMemcpyAsync
#define cudaMemcpyDefault hipMemcpyDefault
#define cudaMemset hipMemset
#define cudaOccupancyMaxActiveBlocksPerMultiprocessor hipOccupancyMaxActiveBlocksPerMultiprocessor
#define cudaRuntimeGetVersion hipRuntimeGetVersion
#define cudaSetDevice hipSetDevice
#define cudaSuccess hipSuccess
#define sharedMemPerBlockOptin sharedMemPerBlock  // AMD's GPUs need no opt-in

#endif

#if defined(__CUDACC__) || defined(__HIP__)

#define LAUNCH_KERNEL(kernel, blocks, threads, shared_bytes, job) \
  kernel<<<blocks, threads, shared_bytes>>>(job)

#define SHARED_NUMBERS(name) extern __shared__ __attribute__((aligned(16))) number name[]

// Makes the compiler derive anew what follows from a value, and not hold it in registers.
INLINE unsigned opaque(unsigned value) {
  asm volatile("" : IN_REGISTER(value));
  return value;
}

using TwoNumbers = BY_PRECISION(double2, float2);

// One access, whose address must be a multiple of its size.
INLINE TwoNumbers load_together(const number *from) { return *(const TwoNumbers *)from; }
INLINE void store_together(number *to, TwoNumbers two) { *(TwoNumbers *)to = two; }

// Returns the value of the lane `distance` further on, within a group of `width` lanes. If there is
// no such lane, a lane gets its own value.
template <typename Value>
INLINE Value shuffle(Value value, int distance, int width) {
  return distance < 0 ? SHUFFLE(up, value, -distance, width)
                      : SHUFFLE(down, value, distance, width);
}

// From the given lane of this lane's group of `width`.
INLINE number shuffle_from(number value, int lane, int width) {
  return SHUFFLE_FROM(value, lane, width);
}

// From the lane whose number differs in the bits of `mask`.
template <typename Value>
INLINE Value shuffle_xor(Value value, int mask) {
  return SHUFFLE(xor, value, mask);
}

#endif
