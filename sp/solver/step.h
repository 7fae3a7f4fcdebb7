// Plans a solver, sets it up, and takes it through time steps.
#pragma once

#include "sp/solver/solver.h"

// Needs no opened back end.
Solver *solver_plan(const Problem *problem, Decomposition part, Backend backend,
                    MethodSettings method);

// All ranks call these together, in this order; the last three as often as they like.
void solver_set_up(Solver *solver);
void solver_reset(Solver *solver);
void solver_step(Solver *solver);
Norms solver_norms(Solver *solver);

// Switches to another tile size, variant or exchange. A step with that method must have been
// planned, so that the arrays are long enough. A new variant may have another layout, so it
// restarts from the initial state.
void solver_switch(Solver *solver, MethodSettings method);
