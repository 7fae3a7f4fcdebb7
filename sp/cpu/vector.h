// Vectors of LANES doubles, in the vector extensions of GCC and Clang.
#pragma once

typedef double real __attribute__((vector_size(LANES * sizeof(double))));
typedef double Unaligned __attribute__((vector_size(sizeof(real)), aligned(sizeof(double))));
typedef long long Bits __attribute__((vector_size(sizeof(real))));

#if LANES == 2
#define EACH_LANE(f) f(0), f(1)
#elif LANES == 4
#define EACH_LANE(f) f(0), f(1), f(2), f(3)
#else
#define EACH_LANE(f) f(0), f(1), f(2), f(3), f(4), f(5), f(6), f(7)
#endif

#ifdef __clang__
#define SHUFFLE(a, b, index) __builtin_shufflevector(a, b, EACH_LANE(index))
#else
#define SHUFFLE(a, b, index) __builtin_shuffle(a, b, (Bits){EACH_LANE(index)})
#endif

INLINE real splat(double value) { return value - (real){0}; }

INLINE real lane_numbers(void) { return (real){EACH_LANE((double))}; }

#include "sp/cpu/roots.h"

// `value` in the lanes where x >= threshold, and 0 in the others.
INLINE real value_from(real x, double threshold, double value) {
  return (real)((x >= threshold) & (Bits)splat(value));
}

INLINE real positive_part(real x) { return (real)((x > 0) & (Bits)x); }

INLINE real load_vector(const double *from) { return *(const Unaligned *)from; }

INLINE void store_vector(double *to, real value) { *(Unaligned *)to = value; }

INLINE real gather(const double *from, ptrdiff_t stride) {
#define POINT(lane) from[(lane)*stride]
  return (real){EACH_LANE(POINT)};
#undef POINT
}

INLINE void scatter(double *to, ptrdiff_t stride, real value) {
  UNROLL
  for (int lane = 0; lane < LANES; lane++) to[lane * stride] = value[lane];
}

// Round `bit` of a transpose swaps that bit of the vector's number with that bit of the lane's.
#define KEEP_LOW(bit, lane) ((lane) & (bit) ? LANES + (lane) - (bit) : (lane))
#define KEEP_HIGH(bit, lane) ((lane) & (bit) ? LANES + (lane) : (lane) + (bit))
#define LOW_1(lane) KEEP_LOW(1, lane)
#define LOW_2(lane) KEEP_LOW(2, lane)
#define LOW_4(lane) KEEP_LOW(4, lane)
#define HIGH_1(lane) KEEP_HIGH(1, lane)
#define HIGH_2(lane) KEEP_HIGH(2, lane)
#define HIGH_4(lane) KEEP_HIGH(4, lane)
#define TRANSPOSE_ROUND(square, vectors, bit)                                    \
  UNROLL                                                                         \
  for (int n = 0; n < (vectors); n++) {                                          \
    if (n & (bit)) continue;                                                     \
    real low = SHUFFLE((square)[n], (square)[n + (bit)], LOW_##bit);             \
    (square)[n + (bit)] = SHUFFLE((square)[n], (square)[n + (bit)], HIGH_##bit); \
    (square)[n] = low;                                                           \
  }

// The head of a struct of five: as many of its components as a square transpose can turn.
enum { HEAD = LANES < 4 ? LANES : 4 };
typedef double Head __attribute__((vector_size(HEAD * sizeof(double)), aligned(sizeof(double))));

typedef union {
  real whole;
  Head head[LANES / HEAD];
} Heads;

// Transposes each of the squares of side HEAD that lie side by side in HEAD vectors.
INLINE void transpose_heads(real square[HEAD]) {
  TRANSPOSE_ROUND(square, HEAD, 1)
#if LANES >= 4
  TRANSPOSE_ROUND(square, HEAD, 2)
#endif
}

INLINE void transpose(real square[LANES]) {
  UNROLL
  for (int first = 0; first < LANES; first += HEAD) transpose_heads(square + first);
#if LANES >= 8
  TRANSPOSE_ROUND(square, LANES, 4)
#endif
}

INLINE void load_transposed(real *square, const double *from, ptrdiff_t stride) {
  UNROLL
  for (int n = 0; n < LANES; n++) square[n] = load_vector(from + n * stride);
  transpose(square);
}

// Lane n of `parts` is the head of struct n. This may read a little past the last struct.
INLINE void load_heads(real parts[HEAD], const double *from, ptrdiff_t stride) {
  UNROLL
  for (int n = 0; n < HEAD; n++) {
    parts[n] = load_vector(from + n * stride);
#if LANES == 8
    parts[n] = SHUFFLE(parts[n], load_vector(from + (n + HEAD) * stride), LOW_4);
#endif
  }
  transpose_heads(parts);
}

INLINE void store_heads(double *to, ptrdiff_t stride, real parts[HEAD]) {
  transpose_heads(parts);
  UNROLL
  for (int n = 0; n < LANES; n++) {
    *(Head *)(to + n * stride) = (Heads){parts[n % HEAD]}.head[n / HEAD];
  }
}
