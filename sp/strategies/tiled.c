// The naive strategy's copies through tiles, so that reads and writes are both contiguous.
#include "sp/structs.h"

static void sweep(Solver *solver, int first, int last) {
  structs_round_trips(solver, first, last, solver->method.tile);
}

const Strategy tiled_strategy = {
    .name = "tiled",
    .summary = "copies by tiles to solver-major and back: six transposes a step",
    .solver = STRUCTS_SOLVER,
    .uses_tile = true,
    .layout = structs_layout,
    .right_side = structs_right_side,
    .sweep = sweep};
