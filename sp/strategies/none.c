// The control: no transposes, so the solver takes whatever strides the structs have.
#include "sp/structs.h"

static void sweep(Solver *solver, int first, int last) {
  for (int axis = first; axis <= last; axis++) {
    structs_solve(solver, structs_resident(solver, axis));
  }
  structs_finish(solver, last);
}

const Strategy none_strategy = {
    .name = "none",
    .summary = "solves each line where it lies, in the arrays of structs",
    .solver = STRUCTS_SOLVER,
    .layout = structs_layout,
    .right_side = structs_right_side,
    .sweep = sweep};
