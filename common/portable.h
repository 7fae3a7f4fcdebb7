// What a header needs in order to be read by both the C and the CUDA compiler.
#pragma once

#include <stdbool.h>
#include <stddef.h>

#ifdef __HIP__
#include <hip/hip_runtime.h>  // nvcc includes its own unasked
#endif

#if defined(__FAST_MATH__) || __FINITE_MATH_ONLY__
#error "fast-math changes the arithmetic and hides NaN from the verification; use -O3"
#endif

// Kernels rely on inlining to fold their constant arguments. Under the sanitizers or with -O0, it
// only makes the build slow.
#if defined(__CUDACC__) || defined(__HIP__)
#define INLINE static __device__ __forceinline__
#define HOST_INLINE static __host__ __device__ __forceinline__
#define UNROLL _Pragma("unroll")
#elif defined(__SANITIZE_ADDRESS__) || !defined(__OPTIMIZE__)
#define INLINE static inline
#define HOST_INLINE INLINE
#define UNROLL
#else
#define INLINE static inline __attribute__((always_inline))
#define HOST_INLINE INLINE
#define UNROLL _Pragma("GCC unroll 16")
#endif

#ifdef __cplusplus
#define C_LINKAGE extern "C"
#else
#define C_LINKAGE extern
#endif

// The floating-point type of all fields, messages and kernels. PRECISION=single makes it a float.
#ifdef SINGLE_PRECISION
typedef float number;
#define BY_PRECISION(for_double, for_single) for_single
#else
typedef double number;
#define BY_PRECISION(for_double, for_single) for_double
#endif

#define IS_SINGLE BY_PRECISION(false, true)

#define COUNT_OF(array) ((int)(sizeof(array) / sizeof((array)[0])))

HOST_INLINE int min_int(int a, int b) { return a < b ? a : b; }
HOST_INLINE int max_int(int a, int b) { return a > b ? a : b; }
HOST_INLINE int divide_up(int a, int b) { return (a + b - 1) / b; }
HOST_INLINE size_t round_up(size_t a, size_t b) { return (a + b - 1) / b * b; }
