// The exchanges, and which of them a run takes on which grid of ranks if the user does not say.
#pragma once

#include "sp/solver/solver.h"

extern const Exchange interface_exchange, alltoall_exchange, pipeline_exchange;

typedef struct {
  int ranks, threads;
  bool on_cpu;
} Workers;

// Fills in whichever is unset: a null exchange, or ranks of 0. The ranks must fit the problem.
void exchange_choose(const Problem *problem, Workers workers, const Exchange **exchange,
                     int ranks[AXES]);
