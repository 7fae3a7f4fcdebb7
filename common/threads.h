// Where this process's OpenMP threads run.
#pragma once

#include "common/cpus.h"

// The logical CPUs that the process was given.
CpuSet threads_allowed_cpus(void);

// How many threads a parallel region would have.
int threads_wanted(void);

// The CPUs of `allowed` for each of which a run starts a thread, unless it is given their number.
CpuSet threads_usual_cpus(const CpuSet *allowed);

typedef struct {
  int count;
  CpuSet cpus;    // that they may run on
  bool is_bound;  // each stays on one physical core
} Threads;

// Starts the threads. With `binds`, each gets a core of its own, if nobody has chosen otherwise.
// `sharers` processes were given the same CPUs, and this one is number `rank` among them. OpenMP
// would bind the threads of all of them to the same places, so here each takes its own part.
Threads threads_start(int rank, int sharers, bool binds);
