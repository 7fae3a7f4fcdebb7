// The transposes happen inside the solves, in registers or shared memory, so no field is ever
// copied. Each back end has its own kernels for this, and may have a layout that suits them.
#include "common/fail.h"
#include "sp/solver/job_flops.h"
#include "sp/strategies/structs.h"

static bool takes(const FusedVariant *row, const Backend *backend, const Decomposition *part,
                  int axis) {
  return row->takes && !is_cut(part, axis) &&
         row->takes(axis, backend->fused_path(backend, part, axis));
}

// A variant brings its own layout, so none applies to one that the user has asked for.
static bool variant_applies(const Backend *backend, const Decomposition *part,
                            ResidentLayout layout, int index) {
  const FusedVariant *row = &backend->variants[index];
  bool takes_any = false;
  for (int axis = X; axis <= Z; axis++) takes_any |= takes(row, backend, part, axis);
  return layout == OWN_LAYOUT && takes_any && !is_cut(part, row->first_pass_end);
}

// The variant that was asked for if it applies on this rank's GPU, and else the default.
static const FusedVariant *active_variant(const Solver *solver) {
  const MethodSettings *method = &solver->method;
  const bool applies =
      variant_applies(&solver->backend, &solver->part, method->layout, method->variant);
  return &solver->backend.variants[applies ? method->variant : 0];
}

// The default variant runs each pass that the active one does not take.
static const FusedVariant *owner_of_pass(const Solver *solver, int axis) {
  const FusedVariant *active = active_variant(solver), *plain = &solver->backend.variants[0];
  return takes(active, &solver->backend, &solver->part, axis) ? active : plain;
}

static KernelPath path_along(const Solver *solver, int axis) {
  return solver->backend.fused_path(&solver->backend, &solver->part, axis);
}

static Layout layout(const Solver *solver, Box box) {
  if (solver->method.layout != OWN_LAYOUT) return structs_layout(solver, box);
  return active_variant(solver)->layout(box);
}

static int first_pass_end(const Solver *solver) {
  return is_cut(&solver->part, Y) ? X : owner_of_pass(solver, X)->first_pass_end;
}

// The general path does not form the right-hand side inside its x solve. That solve then comes
// afterwards, once for all of the rank's points, since the thin shells beside the halo have too few
// lines to fill a GPU.
static bool solves_x_apart(const Solver *solver) {
  return path_along(solver, X).kind == GENERAL_PATH;
}

// A pass reads two fields and writes one.
static bool enter_pass(Solver *solver, const char *name, Box box) {
  return solver_phase(solver, name, COMPUTE, box_points(box) * 3 * COMPONENTS);
}

// A solve that follows the right-hand side at once takes its coefficients from the flow that was
// derived for it.
static int flops_along(const Solver *solver, int axis) {
  const Backend *backend = &solver->backend;
  if (axis != X || solves_x_apart(solver)) {
    return solve_flops(backend, solver->paths[axis].kind == PLANE_PATH, axis == Z);
  }
  const bool keeps_derived = owner_of_pass(solver, X)->keeps_derived;
  return (keeps_derived ? RIGHT_SIDE_KEPT_FLOPS : backend->right_side_flops) + SOUND_SPEED_FLOPS +
         solve_flops(backend, true, false);
}

static void solve(Solver *solver, Box box, int first, int last) {
  FusedJob job = {.points = solver_point_job(solver, box), .first_axis = first, .last_axis = last};
  for (int axis = first; axis <= last; axis++) {
    job.paths[axis] = path_along(solver, axis);
    solver_take_path(solver, axis, job.paths[axis], box_turned(box, solver_order(axis)));
    solver_count_flops(solver, flops_along(solver, axis), box);
  }
  job.scratch_size = solver->backend.fused_scratch(&job);
  job.scratch = solver_array(solver, SCRATCH_ARRAY, job.scratch_size);
  if (solver->is_planning) return;
  const FusedVariant *owner = owner_of_pass(solver, first);
  if (!owner->run) {
    fail(EXIT_MACHINE, "the function of variant %s is not linked", owner->variant.name);
  }
  owner->run(&job);
}

static void right_side(Solver *solver, Box box) {
  int last = first_pass_end(solver);
  bool is_running = enter_pass(solver, last == Y ? "rhs+x+y" : "rhs+x", box);
  if (!solves_x_apart(solver)) {
    solve(solver, box, X, last);
    return;
  }
  const PointJob job = solver_point_job(solver, box);
  if (is_running) solver->backend.kernels->each_point(RIGHT_SIDE, &job);
  solver_count_flops(solver, solver->backend.right_side_flops, box);
}

static void sweep(Solver *solver, int first, int last) {
  Box own = solver->part.own;
  if (first == X && solves_x_apart(solver)) {
    enter_pass(solver, "rhs+x", own);
    solve(solver, own, X, X);
  }
  for (int axis = max_int(first, first_pass_end(solver) + 1); axis <= last; axis++) {
    enter_pass(solver, axis == Y ? "y-solve" : "z+update", own);
    solve(solver, own, axis, axis);
  }
}

const Strategy fused_strategy = {
    .name = "fused",
    .summary = "transposes on chip, inside the solves: no transpose kernels",
    .solver = "its own solver, so it differs from the others in more than transposes",
    .layout = layout,
    .right_side = right_side,
    .sweep = sweep,
    .variant_applies = variant_applies};
