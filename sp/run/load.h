// What the threads got from the scheduler while they were timed.
#pragma once

typedef struct {
  double cpu_seconds, involuntary_switches;  // of all threads together
  double waited_seconds;  // of the thread that was longest ready to run without having a core
} Load;

// All ranks call these together, around a region that took `seconds`. Rank 0 gets the team's load.
void load_start(void);
Load load_stop(double seconds);
