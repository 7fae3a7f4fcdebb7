// Writes runs of numbers, through the caches or past them.
#pragma once

#include <stdint.h>

#include "sp/cpu/simd/prefetch.h"

INLINE int numbers_into_line(const number *place) {
  return (int)((uintptr_t)place / sizeof(number) % CPU_CACHE_LINE);
}

// This may read a vector past the end.
INLINE void store_run(number *to, const number *from, ptrdiff_t numbers) {
  for (; numbers >= LANES; numbers -= LANES, to += LANES, from += LANES) {
    store_vector(to, load_vector(from));
  }
  if (numbers) store_first(to, load_vector(from), (int)numbers);
}

// Only whole cache lines are streamed. Those at the ends must be read, so it helps to fetch them
// early with prefetch_ends().
INLINE void stream_run(number *to, const number *from, ptrdiff_t numbers) {
  ptrdiff_t head = -numbers_into_line(to) & (CPU_CACHE_LINE - 1),
            at = head < numbers ? head : numbers;
  // One by one: a masked store would also claim the next line, which is to be streamed.
  for (ptrdiff_t n = 0; n < at; n++) ((volatile number *)to)[n] = from[n];
  for (; at + CPU_CACHE_LINE <= numbers; at += CPU_CACHE_LINE) {
    UNROLL
    for (int n = 0; n < CPU_CACHE_LINE; n += LANES) {
      stream_vector(to + at + n, load_vector(from + at + n));
    }
  }
  store_run(to + at, from + at, numbers - at);
}

INLINE void prefetch_ends(const number *run, ptrdiff_t numbers) {
  if (numbers_into_line(run)) prefetch(run);
  if (numbers_into_line(run + numbers)) prefetch(run + numbers);
}
