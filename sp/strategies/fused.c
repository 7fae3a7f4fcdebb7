// The transposes happen inside the solves, in registers or shared memory, so no field is ever
// copied. Each back end has its own resident layout and kernels for this.
#include "sp/solver.h"

static Layout layout(const Solver *solver, Box box) { return solver->backend.fused_layout(box); }

// The last axis that is solved together with the right-hand side.
static int first_pass_end(const Solver *solver) {
  return solver->backend.fuses_y && !is_cut(&solver->part, Y) ? Y : X;
}

static void pass(Solver *solver, const char *name, Box box, int first, int last) {
  FusedJob job = {.points = solver_point_job(solver, box), .first_axis = first, .last_axis = last};
  job.scratch_size = solver->backend.fused_scratch(&job);
  job.scratch = solver_array(solver, SCRATCH_ARRAY, job.scratch_size);
  if (solver_phase(solver, name, COMPUTE, box_points(box) * 3 * COMPONENTS)) {
    solver->backend.kernels->fused(&job);
  }
}

static void right_side(Solver *solver, Box box) {
  int last = first_pass_end(solver);
  pass(solver, last == Y ? "rhs+x+y" : "rhs+x", box, X, last);
}

static void sweep(Solver *solver, int first, int last) {
  for (int axis = max_int(first, first_pass_end(solver) + 1); axis <= last; axis++) {
    pass(solver, axis == Y ? "y-solve" : "z+update", solver->part.own, axis, axis);
  }
}

static const char *path(const Backend *backend, int rows) {
  return backend->fused_path ? backend->fused_path(rows) : NULL;
}

const Strategy fused_strategy = {
    .name = "fused",
    .summary = "transposes on chip, inside the solves: no transpose kernels",
    .solver =
        "its own resident layout and solver, so it differs from the others in more than layout",
    .layout = layout,
    .right_side = right_side,
    .sweep = sweep,
    .path = path};
