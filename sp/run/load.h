// What the threads got from the scheduler while they were timed.
#pragma once

#include <sched.h>

typedef struct {
  double cpu_seconds, involuntary_switches;  // of all threads together
  double waited_seconds;  // the longest that other work kept one thread from its core
} Load;

// All ranks call these together, around a region that took `seconds`. Rank 0 gets the team's load.
// `cpus` are those that this rank may run on.
void load_start(const cpu_set_t *cpus);
Load load_stop(const cpu_set_t *cpus, double seconds);
