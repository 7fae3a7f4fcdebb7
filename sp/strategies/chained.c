// Tiled, but the right-hand side goes from one solver's layout straight to the next one's.
#include "sp/strategies/structs.h"

static void sweep(Solver *solver, int first, int last) {
  int tile = solver->method.tile;
  Lines lines = structs_resident(solver, first);
  for (int axis = first; axis <= last; axis++) {
    PhaseName name =
        axis == first ? phase_name(axis, "in") : phase_name(axis - 1, axis == Y ? "to-y" : "to-z");
    Lines next = structs_solver_major(solver, axis, (axis - first) % 2);
    structs_transpose_in(solver, name.text, lines.rhs, next, tile);
    structs_solve(solver, next);
    lines = next;
  }
  structs_transpose_out(solver, lines, tile);
  finish_sweep(solver, last);
}

const Strategy chained_strategy = {
    .name = "chained",
    .summary = "copies by tiles from each solver's layout to the next: four transposes a step",
    .solver = COMMON_SOLVER,
    .uses_tile = true,
    .layout = structs_layout,
    .right_side = right_side_with_coefficients,
    .sweep = sweep};
