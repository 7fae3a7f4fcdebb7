// Transposes, solves and transposes back a few planes at a time, through a buffer that stays in the
// cache. So the fields pass through memory only once for each direction, as they do in `none`.
#include "sp/solver/blocks.h"
#include "sp/strategies/routes.h"

static void solve_block(Solver *solver, int axis, Box block) {
  const Layout layout = lines_solver_major_layout(solver, block, axis);
  const Lines lines = lines_in_field(solver_block_field(solver, SOLVER_MAJOR_ARRAY, layout), axis);
  structs_round_trip_of(solver, block, lines, solver->method.tile);
}

static void by_blocks(Solver *solver, int axis) { solver_each_block(solver, axis, solve_block); }

static const Route blocked = {.name = "blocked", .solve = by_blocks};

const Strategy blocked_strategy = {
    .name = "blocked",
    .summary = "copies a few planes at a time to solver-major and back, within the cache",
    .uses_tile = true,
    .uses_block = true,
    ON_ONE_ROUTE(blocked)};
