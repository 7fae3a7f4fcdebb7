// Where this process's OpenMP threads run.
#pragma once

#include "common/cpus.h"

// The logical CPUs that the process was given.
CpuSet threads_allowed_cpus(void);

// How many threads a parallel region would have.
int threads_wanted(void);

// Starts the threads, returns their number, and sets `used` to the CPUs that they may run on.
// `sharers` processes were given the same CPUs, and this one is number `rank` among them. OpenMP
// would bind the threads of all of them to the same places, so here each takes its own part.
int threads_start(int rank, int sharers, CpuSet *used);
