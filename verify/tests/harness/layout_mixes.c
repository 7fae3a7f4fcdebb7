// A strategy such as a researcher might write, with its layouts taken from the environment. While
//
//   LAYOUT_MIX="resident rhs coefficients tile"
//
// is set, it is the first strategy, under the name `mix`. Each layout is a letter of layout_for().
// A dash solves the right-hand side, or reads the coefficients, where they lie; coefficients `u`
// are derived from the state; and a right-hand side `=` is transposed within its own array, and `w`
// into the array that holds the coefficients.
// Coefficients `0` get a layout, and are never copied there.
#include <stdlib.h>

#include "sp/strategies/structs.h"

enum { RESIDENT = 0, RHS = 2, COEFFICIENTS_IN = 4, TILE = 6 };

static const char *mix_text(void) {
  const char *text = getenv("LAYOUT_MIX");
  if (!text) abort();
  return text;
}

// A layout that the product lacks: each row along x holds one component after another.
static Layout rows(Box box) {
  Layout layout = layout_structs(box);
  layout.origin += (ptrdiff_t)(COMPONENTS - 1) * box.lo[X];
  layout.stride[X] = 1;
  layout.component = box_extent(&box, X);
  return layout;
}

static Layout layout_for(int part, Box box, int axis) {
  // clang-format off
  switch (mix_text()[part]) {
    case 's': return layout_structs(box);
    case 'r': return rows(box);
    case 'b': return layout_bricks(box);
    case 'p': return layout_solver_major(box, COMPONENTS, Z, GPU_CACHE_LINE);  // a plane for each component
    case 'x': return layout_solver_major(box, COMPONENTS, X, GPU_CACHE_LINE);
    case 'm': return layout_message(box, COMPONENTS, axis);
    case '2': return layout_solver_major(box, 2, axis, GPU_CACHE_LINE);  // too few components
    case 'n': return layout_structs(box_with(box_with(box, X, 0, 2), Z, box.lo[Z], 99 + box.hi[Z]));  // too narrow
    default: return layout_solver_major(box, COMPONENTS, axis, GPU_CACHE_LINE);
  }
  // clang-format on
}

static Layout resident(const Solver *solver, Box box) {
  (void)solver;
  return layout_for(RESIDENT, box, Y);
}

// Some of the mixes with stored coefficients leave the update to their z solve.
static bool updates_in_solve(void) { return mix_text()[COEFFICIENTS_IN] == 'p'; }

static void solve(Solver *solver, int axis) {
  const char *mix = mix_text();
  const int tile = (int)strtol(mix + TILE, NULL, 10);
  const Box own = solver->part.own;
  const Lines from = structs_resident(solver, axis);
  Lines lines = from;
  if (mix[RHS] != '-') {
    lines.rhs = solver_field(solver, mix[RHS] == '=' ? RHS_ARRAY : WORK_ARRAY + (mix[RHS] != 'w'),
                             layout_for(RHS, own, axis));
    solver_copy(solver, "in", copy_job(own, &(Move){from.rhs, lines.rhs, COMPONENTS}, 1, tile));
  }
  if (mix[COEFFICIENTS_IN] == 'u') {
    solver_solve_lines(solver, line_job(&solver->constants, own, axis, solver->state, lines.rhs));
  } else {
    if (mix[COEFFICIENTS_IN] != '-') {
      lines.velocity = solver_field(solver, WORK_ARRAY + 2, layout_for(COEFFICIENTS_IN, own, axis));
      lines.medium = field_from_component(lines.velocity, 1);
      Move moves[] = {{from.velocity, lines.velocity, 1},
                      {from.medium, lines.medium, MEDIUM_COMPONENTS}};
      if (mix[COEFFICIENTS_IN] != '0') {
        solver_copy(solver, "in", copy_job(own, moves, COUNT_OF(moves), tile));
      }
    }
    LineJob job = line_job(&solver->constants, own, axis, solver->state, lines.rhs);
    job.updates_state = axis == Z && updates_in_solve();
    solver_solve_lines(solver, line_job_reading(job, lines.velocity, lines.medium));
  }
  if (mix[RHS] != '-') structs_transpose_out(solver, lines, tile);
}

static void sweep(Solver *solver, int first, int last) {
  for (int axis = first; axis <= last; axis++) solve(solver, axis);
  if (!updates_in_solve()) finish_sweep(solver, last);
}

static const Strategy mix = {.name = "mix",
                             .summary = "",
                             .solver = COMMON_SOLVER,
                             .layout = resident,
                             .right_side = right_side_with_coefficients,
                             .sweep = sweep};

const Strategy *__real_strategy_at(int index);

const Strategy *__wrap_strategy_at(int index) {
  if (!getenv("LAYOUT_MIX")) return __real_strategy_at(index);
  return index ? __real_strategy_at(index - 1) : &mix;
}
