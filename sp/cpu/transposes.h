// Transposes in registers: of squares, and between structs and vectors of their components.
#pragma once

#include "sp/cpu/vector.h"

// Round `bit` of a transpose swaps that bit of the vector's number with that bit of the lane's.
#define KEEP_LOW(bit, lane) ((lane) & (bit) ? LANES + (lane) - (bit) : (lane))
#define KEEP_HIGH(bit, lane) ((lane) & (bit) ? LANES + (lane) : (lane) + (bit))
#define LOW_1(lane) KEEP_LOW(1, lane)
#define LOW_2(lane) KEEP_LOW(2, lane)
#define LOW_4(lane) KEEP_LOW(4, lane)
#define LOW_8(lane) KEEP_LOW(8, lane)
#define HIGH_1(lane) KEEP_HIGH(1, lane)
#define HIGH_2(lane) KEEP_HIGH(2, lane)
#define HIGH_4(lane) KEEP_HIGH(4, lane)
#define HIGH_8(lane) KEEP_HIGH(8, lane)
#define TRANSPOSE_ROUND(square, vectors, bit)                                    \
  UNROLL                                                                         \
  for (int n = 0; n < (vectors); n++) {                                          \
    if (n & (bit)) continue;                                                     \
    real low = SHUFFLE((square)[n], (square)[n + (bit)], LOW_##bit);             \
    (square)[n + (bit)] = SHUFFLE((square)[n], (square)[n + (bit)], HIGH_##bit); \
    (square)[n] = low;                                                           \
  }

// The head of a struct of five is its first HEAD components, as many as one square transpose takes.
enum { HEAD = LANES < 4 ? LANES : 4 };
typedef number Head __attribute__((vector_size(HEAD * sizeof(number)), aligned(sizeof(number))));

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
#if LANES >= 16
  TRANSPOSE_ROUND(square, LANES, 8)
#endif
}

INLINE void load_transposed(real *square, const number *from, ptrdiff_t stride) {
  UNROLL
  for (int n = 0; n < LANES; n++) square[n] = load_vector(from + n * stride);
  transpose(square);
}

// Lane n of parts[m] gets component m of struct n. This may read a little past the last struct.
INLINE void load_heads(real parts[HEAD], const number *from, ptrdiff_t stride) {
  UNROLL
  for (int n = 0; n < HEAD; n++) {
    parts[n] = load_vector(from + n * stride);
#if LANES >= 8
    parts[n] = SHUFFLE(parts[n], load_vector(from + (n + HEAD) * stride), LOW_4);
#endif
#if LANES >= 16
    real upper = SHUFFLE(load_vector(from + (n + 2 * HEAD) * stride),
                         load_vector(from + (n + 3 * HEAD) * stride), LOW_4);
    parts[n] = SHUFFLE(parts[n], upper, LOW_8);
#endif
  }
  transpose_heads(parts);
}

INLINE void store_heads(number *to, ptrdiff_t stride, real parts[HEAD]) {
  transpose_heads(parts);
  UNROLL
  for (int n = 0; n < LANES; n++) {
    *(Head *)(to + n * stride) = (Heads){parts[n % HEAD]}.head[n / HEAD];
  }
}

// LANES adjacent structs fill five vectors. As five is odd, the values of one component all lie in
// different lanes: so blends collect them, and one shuffle puts them in order. Clang wants the
// lanes as literals, hence the macros.
#define PLACE(m, point) (COMPONENTS * (point) + (m))
#define POINT_IN(m, lane) \
  (((lane) + COMPONENTS * LANES - (m)) * 13 % LANES)  // 5 * 13 is 1 modulo 16
#define FROM_VECTOR(m, n, lane) ((lane) + (PLACE(m, POINT_IN(m, lane)) / LANES == (n) ? LANES : 0))
#define FROM_COMPONENT(n, m, lane) ((lane) + (((n)*LANES + (lane)) % COMPONENTS == (m) ? LANES : 0))
#define IN_ORDER(m, unused, lane) (PLACE(m, lane) % LANES)
#define IN_PLACE(m, unused, lane) POINT_IN(m, lane)
#define BLEND_FIVE(v, index, a)                                                        \
  SHUFFLE_BY(SHUFFLE_BY(SHUFFLE_BY((v)[0], (v)[1], index, a, 1), (v)[2], index, a, 2), \
             SHUFFLE_BY((v)[3], (v)[4], index, a, 4), EITHER_##index, a, 0)
#define EITHER_FROM_VECTOR(a, unused, lane) \
  (FROM_VECTOR(a, 3, lane) + FROM_VECTOR(a, 4, lane) - (lane))
#define EITHER_FROM_COMPONENT(a, unused, lane) \
  (FROM_COMPONENT(a, 3, lane) + FROM_COMPONENT(a, 4, lane) - (lane))
#define EACH_OF_FIVE(f) f(0) f(1) f(2) f(3) f(4)

INLINE void load_structs(real components[COMPONENTS], const number *from) {
  real packed[COMPONENTS];
  UNROLL
  for (int n = 0; n < COMPONENTS; n++) packed[n] = load_vector(from + n * LANES);
#define COLLECT(m)                                    \
  components[m] = BLEND_FIVE(packed, FROM_VECTOR, m); \
  components[m] = SHUFFLE_BY(components[m], components[m], IN_ORDER, m, 0);
  EACH_OF_FIVE(COLLECT)
}

INLINE void put_structs(number *to, const real components[COMPONENTS], bool streams) {
  real placed[COMPONENTS];
#define SPREAD(m) placed[m] = SHUFFLE_BY(components[m], components[m], IN_PLACE, m, 0);
#define PACK(n) put_vector(to + (n)*LANES, BLEND_FIVE(placed, FROM_COMPONENT, n), streams);
  EACH_OF_FIVE(SPREAD)
  EACH_OF_FIVE(PACK)
}
