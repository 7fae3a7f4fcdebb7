// Times work that all ranks do together.
#pragma once

#include "common/clock.h"
#include "common/team.h"
#include "sp/solver/solver.h"

static inline double start_together(const Solver *solver) {
  solver->backend.runtime->finish();
  team_barrier();
  return clock_seconds();
}

static inline double seconds_since(const Solver *solver, double start) {
  solver->backend.runtime->finish();
  return clock_seconds() - start;
}
