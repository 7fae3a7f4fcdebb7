#include "sp/strategies/routes.h"

void routes_sweep(Solver *solver, int first, int last) {
  for (int axis = first; axis <= last; axis++) {
    solver->method.strategy->routes[axis]->solve(solver, axis);
  }
  finish_sweep(solver, last);
}

Strategy routes_mix(const char *name, const Strategy *const parts[AXES]) {
  Strategy mix = *parts[X];
  mix.name = name;
  for (int axis = X; axis <= Z; axis++) {
    mix.routes[axis] = parts[axis]->routes[axis];
    mix.uses_tile |= parts[axis]->uses_tile;
    mix.uses_block |= parts[axis]->uses_block;
  }
  return mix;
}

// The control: the solver takes whatever strides the resident layout has.
static void in_place(Solver *solver, int axis) {
  structs_solve(solver, structs_resident(solver, axis));
}

static void round_trip(Solver *solver, int axis, int tile) {
  structs_round_trip_of(solver, solver->part.own, structs_solver_major(solver, axis, 0), tile);
}

// The classic port, with one thread a point.
static void by_points(Solver *solver, int axis) { round_trip(solver, axis, 0); }

// Reads and writes are both contiguous.
static void by_tiles(Solver *solver, int axis) { round_trip(solver, axis, solver->method.tile); }

static const Route none = {.name = "none", .solve = in_place},
                   naive = {.name = "naive", .solve = by_points},
                   tiled = {.name = "tiled", .solve = by_tiles};

const Strategy none_strategy = {.name = "none",
                                .summary = "solves each line where it lies, in the resident arrays",
                                ON_ONE_ROUTE(none)};

const Strategy naive_strategy = {
    .name = "naive",
    .summary = "copies point by point to solver-major and back: six transposes a step",
    ON_ONE_ROUTE(naive)};

const Strategy tiled_strategy = {
    .name = "tiled",
    .summary = "copies by tiles to solver-major and back: six transposes a step",
    .uses_tile = true,
    ON_ONE_ROUTE(tiled)};
