// The classic port: a copy to solver-major and back around each solve, one thread a point.
#include "sp/structs.h"

static void sweep(Solver *solver, int first, int last) {
  structs_round_trips(solver, first, last, 0);
}

const Strategy naive_strategy = {
    .name = "naive",
    .summary = "copies point by point to solver-major and back: six transposes a step",
    .solver = STRUCTS_SOLVER,
    .layout = structs_layout,
    .right_side = structs_right_side,
    .sweep = sweep};
