#include "common/clock.h"

#include <math.h>

#include "common/simulation.h"

// Returns how far the clock jumps, or 0 if it has moved on by the next reading.
static double one_tick(void) {
  enum { MOST_READINGS = 10000000 };  // a simulator's clock may stand still
  const double first = clock_seconds();
  if (clock_seconds() != first) return 0;
  for (int n = 0; n < MOST_READINGS; n++) {
    const double later = clock_seconds();
    if (later != first) return later - first;
  }
  return INFINITY;
}

// clock_getres() would do, if simulators and virtual machines told the truth in it.
double clock_tick(void) {
  static double tick = -1;
  if (tick < 0) tick = IS_SIMULATED ? 0 : fmin(one_tick(), one_tick());
  return tick;
}

double if_resolved(double seconds) {
  enum { FEWEST_TICKS = 20 };  // which leaves an error of up to 5%
  return seconds >= FEWEST_TICKS * clock_tick() ? seconds : NAN;
}
