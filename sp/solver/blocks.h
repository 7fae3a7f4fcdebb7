// Work on a direction's lines a few planes at a time, so that each block stays in the cache.
#pragma once

#include "sp/solver/solver.h"

// It makes the usual calls of solver.h on the solver that it is given, for the block alone.
typedef void BlockVisit(Solver *solver, int axis, Box block);

// Cuts the rank's lines along `axis` into blocks of method.block planes, and visits each. On a CPU
// each thread visits blocks of its own, and all threads do so at once.
void solver_each_block(Solver *solver, int axis, BlockVisit *visit);

// Like solver_field(), but each thread that visits blocks has a field to itself.
Field solver_block_field(Solver *solver, int name, Layout layout);

// The planes of a block: as many as were asked for and exist. For 0, as many as fit the cache.
int block_planes(const Backend *backend, const Decomposition *part, int asked);
