// A build with SIMULATED=1 runs under SimGrid's SMPI. All ranks then take turns in one process,
// and the clock is that of a simulated cluster.
#pragma once

#include <stdlib.h>

#ifdef SIMULATED
enum { IS_SIMULATED = 1 };
#else
enum { IS_SIMULATED = 0 };
#endif

// Returns the simulated network's description, which sys/simulate.sh sets. It is null in a real
// run.
static inline const char *simulated_network(void) {
  return IS_SIMULATED ? getenv("SP_NETWORK") : NULL;
}
