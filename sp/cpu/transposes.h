// Transposes in registers: of squares, and between structs and vectors of their components.
#pragma once

#include "sp/cpu/vector.h"

// Round `bit` of a transpose swaps that bit of the vector's number with that bit of the lane's.
#define KEEP_LOW(bit, unused, lane) ((lane) & (bit) ? LANES + (lane) - (bit) : (lane))
#define KEEP_HIGH(bit, unused, lane) ((lane) & (bit) ? LANES + (lane) : (lane) + (bit))
#define TRANSPOSE_ROUND(square, vectors, bit)                                        \
  UNROLL                                                                             \
  for (int n = 0; n < (vectors); n++) {                                              \
    if (n & (bit)) continue;                                                         \
    real low = SHUFFLE((square)[n], (square)[n + (bit)], KEEP_LOW, bit);             \
    (square)[n + (bit)] = SHUFFLE((square)[n], (square)[n + (bit)], KEEP_HIGH, bit); \
    (square)[n] = low;                                                               \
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
    parts[n] = SHUFFLE(parts[n], load_vector(from + (n + HEAD) * stride), KEEP_LOW, 4);
#endif
#if LANES >= 16
    real upper = SHUFFLE(load_vector(from + (n + 2 * HEAD) * stride),
                         load_vector(from + (n + 3 * HEAD) * stride), KEEP_LOW, 4);
    parts[n] = SHUFFLE(parts[n], upper, KEEP_LOW, 8);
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

// LANES adjacent structs fill five vectors, which is ten blocks of half a vector. One round pairs
// block n with block n + 5, so that each half of the vectors holds half of the structs. Further
// rounds do the same within the halves, until each lane holds one struct. Clang wants the lanes as
// literals, hence the macros.
#define FROM_BLOCKS(size, low, high, lane) \
  (((lane) & ~(size)) + ((lane) & (size) ? LANES + (high) % 2 * (size) : (low) % 2 * (size)))
#define PAIRED(size, n, lane) FROM_BLOCKS(size, n, (n) + COMPONENTS, lane)
#define UNPAIRED(size, n, lane) \
  FROM_BLOCKS(size, 2 * (n) / COMPONENTS, (2 * (n) + 1) / COMPONENTS, lane)
#define PAIR(v, size, n) SHUFFLE_BY((v)[(n) / 2], (v)[((n) + COMPONENTS) / 2], PAIRED, size, n)
#define UNPAIR(v, size, n) \
  SHUFFLE_BY((v)[2 * (n) % COMPONENTS], (v)[(2 * (n) + 1) % COMPONENTS], UNPAIRED, size, n)
#define STRUCTS_ROUND(five, step, size)                                                    \
  if ((size) < LANES) {                                                                    \
    (five) = (Five){{step((five).c, (size) % LANES, 0), step((five).c, (size) % LANES, 1), \
                     step((five).c, (size) % LANES, 2), step((five).c, (size) % LANES, 3), \
                     step((five).c, (size) % LANES, 4)}};                                  \
  }

INLINE Five from_structs(Five v) {
  STRUCTS_ROUND(v, PAIR, 8)
  STRUCTS_ROUND(v, PAIR, 4)
  STRUCTS_ROUND(v, PAIR, 2)
  STRUCTS_ROUND(v, PAIR, 1)
  return v;
}

INLINE Five to_structs(Five v) {
  STRUCTS_ROUND(v, UNPAIR, 1)
  STRUCTS_ROUND(v, UNPAIR, 2)
  STRUCTS_ROUND(v, UNPAIR, 4)
  STRUCTS_ROUND(v, UNPAIR, 8)
  return v;
}

// Five vectors that lie `pitch` numbers apart.
INLINE Five load_vectors(const number *from, ptrdiff_t pitch) {
  Five v;
  UNROLL
  for (int n = 0; n < COMPONENTS; n++) v.c[n] = load_vector(from + n * pitch);
  return v;
}

INLINE void put_vectors(number *to, ptrdiff_t pitch, Five v, bool streams) {
  UNROLL
  for (int n = 0; n < COMPONENTS; n++) put_vector(to + n * pitch, v.c[n], streams);
}

INLINE Five load_structs(const number *from) { return from_structs(load_vectors(from, LANES)); }

INLINE void put_structs(number *to, Five v, bool streams) {
  put_vectors(to, LANES, to_structs(v), streams);
}
