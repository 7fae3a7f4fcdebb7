// Vectors of LANES numbers, in the vector extensions of GCC and Clang.
#pragma once

#ifdef __SSE2__
#include <immintrin.h>
#endif

#define VECTOR_BYTES (LANES * BY_PRECISION(8, 4))
#if VECTOR_BYTES == 64 && defined(__AVX512F__)
#define IN_AVX512
#endif
#define X86(intrinsic) BY_PRECISION(intrinsic##_pd, intrinsic##_ps)

typedef number real __attribute__((vector_size(LANES * sizeof(number))));
typedef number Unaligned __attribute__((vector_size(sizeof(real)), aligned(sizeof(number))));
typedef BY_PRECISION(long long, int) Bits __attribute__((vector_size(sizeof(real))));

typedef struct {
  real c[COMPONENTS];
} Five;

// EACH_LANE_OF(f, a, b) is f(a, b, 0), f(a, b, 1) and so on.
#define LANES_2(f, a, b) f(a, b, 0), f(a, b, 1)
#define LANES_4(f, a, b) LANES_2(f, a, b), f(a, b, 2), f(a, b, 3)
#define LANES_8(f, a, b) LANES_4(f, a, b), f(a, b, 4), f(a, b, 5), f(a, b, 6), f(a, b, 7)
#define LANES_16(f, a, b)                                                                       \
  LANES_8(f, a, b), f(a, b, 8), f(a, b, 9), f(a, b, 10), f(a, b, 11), f(a, b, 12), f(a, b, 13), \
      f(a, b, 14), f(a, b, 15)
#define LANES_OF(count) LANES_##count
#define LANES_FOR(count) LANES_OF(count)
#define EACH_LANE_OF(f, a, b) LANES_FOR(LANES)(f, a, b)
#define APPLY(f, unused, lane) f(lane)
#define EACH_LANE(f) EACH_LANE_OF(APPLY, f, 0)

#ifdef __clang__
#define SHUFFLE_BY(x, y, index, a, b) __builtin_shufflevector(x, y, EACH_LANE_OF(index, a, b))
#else
#define SHUFFLE_BY(x, y, index, a, b) __builtin_shuffle(x, y, (Bits){EACH_LANE_OF(index, a, b)})
#endif
#define SHUFFLE(x, y, index, a) SHUFFLE_BY(x, y, index, a, 0)

INLINE real splat(number value) { return value - (real){0}; }

INLINE real lane_numbers(void) { return (real){EACH_LANE((number))}; }

// Reciprocals and square roots, to full precision.
#ifdef IN_AVX512
// Intel's divider takes 16 cycles and more for eight lanes. These refine a 14-bit estimate by a
// step of fourth order instead, or of second order for a float.
INLINE real reciprocal(real x) {
  real rough = X86(_mm512_rcp14)(x), error = X86(_mm512_fnmadd)(x, rough, splat(1));
  real better = rough + rough * error;
  return BY_PRECISION(better + better * (error * error), better);
}

INLINE real inverse_square_root(real x) {
  real rough = X86(_mm512_rsqrt14)(x), error = 1 - (x * rough) * rough;
  return rough +
         (rough * error) * BY_PRECISION((1. / 2 + error * (3. / 8 + error * (5. / 16))), 0.5F);
}

INLINE real square_root(real x) { return x * inverse_square_root(x); }
#else
INLINE real reciprocal(real x) { return 1 / x; }

INLINE real square_root(real x) {
#if VECTOR_BYTES == 32 && defined(__AVX__)
  return X86(_mm256_sqrt)(x);
#else
  UNROLL
  for (int lane = 0; lane < LANES; lane++) x[lane] = BY_PRECISION(sqrt, sqrtf)(x[lane]);
  return x;
#endif
}

INLINE real inverse_square_root(real x) { return reciprocal(square_root(x)); }
#endif

// `value` in the lanes where x >= threshold, and 0 in the others.
INLINE real value_from(real x, number threshold, number value) {
  return (real)((x >= threshold) & (Bits)splat(value));
}

INLINE real at_most(real x, number limit) {
#ifdef IN_AVX512
  return X86(_mm512_min)(x, splat(limit));
#elif VECTOR_BYTES == 32 && defined(__AVX__)
  return X86(_mm256_min)(x, splat(limit));
#elif VECTOR_BYTES == 16 && defined(__SSE2__)
  return X86(_mm_min)(x, splat(limit));
#else
  const Bits is_less = x < limit;
  return (real)((is_less & (Bits)x) | (~is_less & (Bits)splat(limit)));
#endif
}

INLINE real load_vector(const number *from) { return *(const Unaligned *)from; }

INLINE void store_vector(number *to, real value) { *(Unaligned *)to = value; }

// A non-temporal store, which bypasses the caches and so need not read the cache line first. `to`
// must be aligned, and the stores to one cache line should follow each other. Other threads see
// them only after finish_streams().
INLINE void stream_vector(number *to, real value) {
#ifdef IN_AVX512
  X86(_mm512_stream)(to, value);
#elif VECTOR_BYTES == 32 && defined(__AVX__)
  X86(_mm256_stream)(to, value);
#elif VECTOR_BYTES == 16 && defined(__SSE2__)
  X86(_mm_stream)(to, value);
#else
  *(real *)to = value;
#endif
}

INLINE void put_vector(number *to, real value, bool streams) {
  if (streams) {
    stream_vector(to, value);
  } else {
    store_vector(to, value);
  }
}

INLINE void finish_streams(void) {
#ifdef __SSE2__
  _mm_sfence();
#endif
}

INLINE void store_first(number *to, real value, int count) {
#ifdef IN_AVX512
  X86(_mm512_mask_storeu)(to, (1U << count) - 1, value);
#else
  UNROLL
  for (int lane = 0; lane < LANES - 1; lane++) {
    if (lane < count) to[lane] = value[lane];
  }
#endif
}

// The vector that starts `distance` lanes, at most two, after the start of `here`.
INLINE real shifted(real before, real here, real after, int distance) {
#ifdef IN_AVX512  // GCC would choose a shuffle that overwrites its operand
#define ALIGNED(low, high, lanes)                                                                \
  (real) BY_PRECISION(_mm512_alignr_epi64, _mm512_alignr_epi32)((__m512i)(high), (__m512i)(low), \
                                                                lanes)
  if (distance < 0) {
    return distance == -1 ? ALIGNED(before, here, LANES - 1) : ALIGNED(before, here, LANES - 2);
  }
  return distance == 1 ? ALIGNED(here, after, 1) : ALIGNED(here, after, 2);
#else
#define FROM(first, unused, lane) ((first) + (lane))
  if (distance < 0) {
    return distance == -1 ? SHUFFLE(before, here, FROM, LANES - 1)
                          : SHUFFLE(before, here, FROM, LANES - 2);
  }
  return distance == 1 ? SHUFFLE(here, after, FROM, 1) : SHUFFLE(here, after, FROM, 2);
#endif
}

INLINE real gather(const number *from, ptrdiff_t stride) {
#define POINT(lane) from[(lane)*stride]
  return (real){EACH_LANE(POINT)};
#undef POINT
}

INLINE void scatter(number *to, ptrdiff_t stride, real value) {
  UNROLL
  for (int lane = 0; lane < LANES; lane++) to[lane * stride] = value[lane];
}
