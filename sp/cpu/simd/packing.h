// The resident layouts, as the fast kernels see them. In each, the LANES points of a vector fill
// five vectors of memory. The layouts differ only in where those lie, and in whether they need a
// shuffle.
#pragma once

#include "sp/cpu/simd/prefetch.h"

typedef enum { NO_PACKING, BUNDLES, STRUCTS, PLANAR } Packing;

// The layout that `fused` takes by itself. Only AVX-512 shuffles structs in few instructions.
#define FASTEST_PACKING (VECTOR_BYTES == 64 ? STRUCTS : BUNDLES)

// Calls function(packing, ...) with the packing as a constant, so each gets its own inlined copy.
#define FOR_PACKING(packing, function, ...)                                              \
  ((packing) == PLANAR                                  ? function(PLANAR, __VA_ARGS__)  \
   : FASTEST_PACKING == BUNDLES && (packing) == BUNDLES ? function(BUNDLES, __VA_ARGS__) \
                                                        : function(STRUCTS, __VA_ARGS__))

INLINE Packing packing_of(const Layout *layout) {
  if (layout->bundle) return BUNDLES;
  if (layout->stride[0] == 1) return PLANAR;
  return layout_is_interleaved(layout) && layout->stride[0] == COMPONENTS ? STRUCTS : NO_PACKING;
}

INLINE bool lie_alike(const Layout *a, const Layout *b) {
  return a->origin == b->origin && a->bundle == b->bundle && layouts_share_strides(a, b);
}

// The same layout, with what its packing implies as constants.
INLINE Layout restated(Layout layout, Packing packing) {
  layout.bundle = packing == BUNDLES ? LANES : 0;
  layout.stride[0] = packing == STRUCTS ? COMPONENTS : 1;
  if (packing != PLANAR) layout.component = packing == STRUCTS ? 1 : LANES;
  return layout;
}

// The distances in numbers from a vector of points to the next along each axis, and between its
// five vectors of memory.
typedef struct {
  Packing packing;
  ptrdiff_t to[AXES], pitch;
} Steps;

INLINE Steps steps_in(const Layout *layout, Packing packing) {
  return (Steps){
      packing,
      {packing == PLANAR ? LANES : COMPONENTS * LANES, layout->stride[Y], layout->stride[Z]},
      packing == PLANAR ? layout->component : LANES};
}

// Hides where a pointer comes from. GCC would otherwise keep the offset of each vector and cache
// line that is reached from it in a register of its own, and run out of them.
INLINE const number *opaque(const number *pointer) {
  __asm__("" : "+r"(pointer));
  return pointer;
}

INLINE Five load_raw(const number *from, Steps steps) {
  return load_vectors(opaque(from), steps.pitch);
}

INLINE Five unpacked(Five raw, Steps steps) {
  return steps.packing == STRUCTS ? from_structs(raw) : raw;
}

INLINE Five load_packed(const number *from, Steps steps) {
  return unpacked(load_raw(from, steps), steps);
}

// So many vectors fill a cache line.
enum { LINE_VECTORS = CPU_CACHE_LINE / LANES };

INLINE void put_lines(number *to, Steps steps, const Five values[LINE_VECTORS], bool streams) {
  if (steps.packing == PLANAR) {
    UNROLL
    for (int m = 0; m < COMPONENTS; m++) {
      UNROLL
      for (int v = 0; v < LINE_VECTORS; v++) {
        put_vector(to + m * steps.pitch + v * LANES, values[v].c[m], streams);
      }
    }
    return;
  }
  UNROLL
  for (int v = 0; v < LINE_VECTORS; v++) {
    put_vectors(to + v * steps.to[X], LANES,
                steps.packing == STRUCTS ? to_structs(values[v]) : values[v], streams);
  }
}

// Stores LINE_VECTORS neighbouring vectors of points, one whole cache line after another.
INLINE void put_packed(number *to, Steps steps, const Five values[LINE_VECTORS], bool streams) {
  if (streams) {
    put_lines(to, steps, values, true);
  } else {
    put_lines(to, steps, values, false);
  }
}

INLINE void fetch_packed(const number *from, Steps steps, bool is_soon) {
  const bool is_planar = steps.packing == PLANAR;
  const int lines = is_planar ? COMPONENTS : divide_up(COMPONENTS, LINE_VECTORS);
  from = opaque(from);
  UNROLL
  for (int n = 0; n < lines; n++) {
    const number *line = from + n * (is_planar ? steps.pitch : CPU_CACHE_LINE);
    if (is_soon) {
      prefetch_near(line);
    } else {
      prefetch(line);
    }
  }
}

// These prefetch a vector of points: into the level 1 cache, and only into level 2.
INLINE void fetch_soon(const number *from, Steps steps) { fetch_packed(from, steps, true); }
INLINE void fetch_later(const number *from, Steps steps) { fetch_packed(from, steps, false); }
