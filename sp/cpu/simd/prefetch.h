// Software prefetching. The kernels read many short runs of memory at once, which is more than the
// processor's own prefetchers can follow.
#pragma once

#include "sp/cpu/real.h"
#include "sp/formulas/real.h"
#include "sp/kernels/jobs.h"

// Prefetches only into the L2 cache. A request for L1 would hold one of its few miss buffers for
// the whole trip to memory, and the loads of the current work would then wait for a buffer.
INLINE void prefetch(const number *address) { __builtin_prefetch(address, 0, 2); }

INLINE void prefetch_run(const number *first, int numbers) {
  UNROLL
  for (int n = 0; n < numbers; n += CPU_CACHE_LINE) prefetch(first + n);
}

INLINE void prefetch_five(const Five *five) {
  prefetch_run((const number *)five, COMPONENTS * LANES);
}

// Prefetches from L2 into L1, for a loop that would otherwise spend its time waiting for L2. With
// vectors narrower than a cache line the loop has enough arithmetic, and this gains nothing.
INLINE void prefetch_five_near(const Five *five) {
  if (LANES < CPU_CACHE_LINE) return;
  UNROLL
  for (int n = 0; n < COMPONENTS * LANES; n += CPU_CACHE_LINE) {
    __builtin_prefetch((const number *)five + n, 0, 3);
  }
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

// Prefetches, at this site's x, the data that the next line along y will be the first to use.
INLINE void prefetch_next_line(const PointJob *job, Site site) {
  const Site next = site_moved(site, Y, 1);
  prefetch_site(&job->forcing, next);
  prefetch_site(&job->rhs, next);
  UNROLL
  for (int m = 0; m < AXES + MEDIUM_COMPONENTS; m++) prefetch(address(&job->out, next, m));
  UNROLL
  for (int dk = -HALO; dk <= HALO; dk++) {
    prefetch_site(&job->state, dk ? site_moved(next, Z, dk) : site_moved(next, Y, HALO));
  }
}
