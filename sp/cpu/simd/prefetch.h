// Software prefetching. The kernels read many short runs of memory at once, which is more than the
// processor's own prefetchers can follow.
#pragma once

#include "sp/cpu/real.h"
#include "sp/formulas/real.h"

// Prefetches only into the L2 cache. A request for L1 would hold one of its few miss buffers for
// the whole trip to memory, and the loads of the current work would then wait for a buffer.
INLINE void prefetch(const number *address) { __builtin_prefetch(address, 0, 2); }

INLINE void prefetch_run(const number *first, int numbers) {
  UNROLL
  for (int n = 0; n < numbers; n += CPU_CACHE_LINE) prefetch(first + n);
}

// Prefetches into the level 1 cache, for a loop that will soon need the line.
INLINE void prefetch_near(const number *address) { __builtin_prefetch(address, 0, 3); }

INLINE void prefetch_run_near(const number *first, int numbers) {
  UNROLL
  for (int n = 0; n < numbers; n += CPU_CACHE_LINE) prefetch_near(first + n);
}

// A dense site has a separate run of memory for each component. Any other site must be in an array
// of structs, where all its numbers form one run.
INLINE void prefetch_site(const Field *field, Site site) {
  if (!site.is_dense) {
    prefetch_run(address(field, site, 0), COMPONENTS * LANES);
  } else if (site.at[X] % CPU_CACHE_LINE < LANES) {
    UNROLL
    for (int m = 0; m < COMPONENTS; m++) prefetch(address(field, site, m));
  }
}
