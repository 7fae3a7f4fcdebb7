// The copy ceiling on a made-up GPU whose clock is a number: it moves 4,000 GB/s, and a wait for it
// takes 20 microseconds. Prints the ceiling's share of that, and the seconds that finding it took.
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "sp/run/run.h"

static const double BANDWIDTH = 4e12, WAIT_SECONDS = 20e-6;
static double now;

int __wrap_clock_gettime(clockid_t clock, struct timespec *time) {
  (void)clock;
  now += 1e-9;  // or the clock would seem to stand still
  *time = (struct timespec){(time_t)now, (long)(1e9 * (now - (double)(time_t)now))};
  return 0;
}

static void copy(number *to, const number *from, size_t numbers) {
  (void)to, (void)from;
  now += 2. * sizeof(number) * (double)numbers / BANDWIDTH;
}

static void finish(void) { now += WAIT_SECONDS; }

int main(int argc, char **argv) {
  const double bytes = strtod(argv[argc - 1], NULL);
  const size_t size = (size_t)(bytes / sizeof(number));
  static const Runtime runtime = {.copy = copy, .finish = finish};
  static const Kernels kernels;
  static Solver solver = {.backend = {.runtime = &runtime, .kernels = &kernels}};
  static Run run;
  solver.arrays[0] = (Array){.data = malloc(size * sizeof(number)), .size = size};
  run.phases.phases = (Phases){.of = {{.bytes = bytes}}, .count = 1};
  run_measure_copies(&run, &solver);
  printf("%f %f\n", run.copy_bandwidth / BANDWIDTH, now);
}
