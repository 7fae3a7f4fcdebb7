// The kernels read many short runs at once, which is more than the processor's own prefetchers
// follow.
#pragma once

#include "sp/cpu/real.h"
#include "sp/formulas/real.h"
#include "sp/kernels/jobs.h"

// Only as far as level 2: a request for level 1 holds one of its few miss buffers for the whole
// trip to memory, and the loads of the work in hand then wait for one.
INLINE void prefetch(const number *address) { __builtin_prefetch(address, 0, 2); }

INLINE void prefetch_run(const number *first, int numbers) {
  UNROLL
  for (int n = 0; n < numbers; n += CPU_CACHE_LINE) prefetch(first + n);
}

INLINE void prefetch_five(const Five *five) {
  prefetch_run((const number *)five, COMPONENTS * LANES);
}

// From level 2 to level 1, for a loop that would otherwise do little but wait for that. With
// vectors narrower than a cache line the loop has work enough, and this gains nothing.
INLINE void prefetch_five_near(const Five *five) {
  if (LANES < CPU_CACHE_LINE) return;
  UNROLL
  for (int n = 0; n < COMPONENTS * LANES; n += CPU_CACHE_LINE) {
    __builtin_prefetch((const number *)five + n, 0, 3);
  }
}

// In structs, the five components of an x line are one run of memory.
INLINE void prefetch_line_part(const Field *field, int i, int j, int k) {
  const number *line = address(field, (Site){{0, j, k}, LANES, true}, 0);
  prefetch_run(line + (ptrdiff_t)COMPONENTS * i, COMPONENTS * LANES);
}

// At i on line j, asks for the same share of what line j + 1 will be first to use.
INLINE void prefetch_next_line(const PointJob *job, int i, int j, int k) {
  prefetch_line_part(&job->forcing, i, j + 1, k);
  prefetch_line_part(&job->rhs, i, j + 1, k);
  UNROLL
  for (int m = 0; m < AXES + MEDIUM_COMPONENTS; m++) {
    prefetch(address(&job->out, (Site){{i, j + 1, k}, LANES, true}, m));
  }
  UNROLL
  for (int dk = -HALO; dk <= HALO; dk++) {
    prefetch_line_part(&job->state, i, j + 1 + (dk ? 0 : HALO), k + dk);
  }
}
