#include "sp/solver/step.h"

#include <math.h>
#include <stdlib.h>

#include "common/fail.h"
#include "common/team.h"
#include "sp/solver/halo.h"

// The points whose stencils need nothing from other ranks.
static Box inner_box(const Decomposition *part) {
  Box inner = part->own;
  for (int axis = Y; axis <= Z; axis++) {
    if (has_neighbour(part, axis, -1)) inner.lo[axis] += HALO;
    if (has_neighbour(part, axis, +1)) inner.hi[axis] -= HALO;
    inner.hi[axis] = max_int(inner.hi[axis], inner.lo[axis]);
  }
  return inner;
}

static void right_side_of_shell(Solver *solver, Box inner) {
  Box rest = solver->part.own;
  for (int axis = Z; axis >= Y; axis--) {
    if (!is_cut(&solver->part, axis)) continue;
    solver->method.strategy->right_side(solver,
                                        box_with(rest, axis, rest.lo[axis], inner.lo[axis]));
    solver->method.strategy->right_side(solver,
                                        box_with(rest, axis, inner.hi[axis], rest.hi[axis]));
    rest = box_with(rest, axis, inner.lo[axis], inner.hi[axis]);
  }
}

// The right-hand side of the inner points is formed while the halo travels, and that of the shell
// around them afterwards. A back end that would be slow on so thin a shell does without this
// overlap.
static void swap_halo_and_form_right_side(Solver *solver) {
  halo_start(solver);
  if (solver->backend.needs_wide_boxes && is_cut(&solver->part, Y)) {
    halo_finish(solver);
    solver->method.strategy->right_side(solver, solver->part.own);
    return;
  }
  const Box inner = inner_box(&solver->part);
  solver->method.strategy->right_side(solver, inner);
  halo_finish(solver);
  right_side_of_shell(solver, inner);
}

void solver_step(Solver *solver) {
  swap_halo_and_form_right_side(solver);
  for (int axis = X; axis <= Z; axis++) {
    if (is_cut(&solver->part, axis)) {
      solver->method.exchange->sweep(solver, axis);
      continue;
    }
    int first = axis;
    while (axis < Z && !is_cut(&solver->part, axis + 1)) axis++;
    solver->method.strategy->sweep(solver, first, axis);
  }
}

static void bind_fields(Solver *solver) {
  Layout layout = solver->method.strategy->layout(solver, box_grown(solver->part.own, HALO));
  solver->state = solver_field(solver, STATE_ARRAY, layout);
  solver->forcing = solver_field(solver, FORCING_ARRAY, layout);
  solver->rhs = solver_field(solver, RHS_ARRAY, layout);
}

// The kernel sums columns along z, and the host sums those in double precision. Floats are too
// coarse to be summed at all, so their columns are one point deep.
static PointJob sums_job(Solver *solver, int k) {
  Box own = solver->part.own;
  PointJob job = solver_point_job(solver, box_with(own, Z, k, k + 1));
  job.depth = BY_PRECISION(box_extent(&own, Z), 1);
  job.out = solver_field(solver, SUMS_ARRAY, layout_message(job.box, NORM_KINDS * COMPONENTS, Z));
  return job;
}

Solver *solver_plan(const Problem *problem, Decomposition part, Backend backend,
                    MethodSettings method) {
  Solver *solver = allocate_or_fail(1, sizeof *solver);
  solver->backend = backend;
  solver->method = method;
  solver->constants = constants_for(problem->grid, problem->dt);
  solver->part = part;
  solver->is_planning = true;
  bind_fields(solver);
  sums_job(solver, part.own.lo[Z]);
  solver_step(solver);
  return solver;
}

// Points beyond the boundary never change. The stencil reads them, and the forcing cancels that.
static void set_boundary_and_forcing(Solver *solver) {
  Box filled = box_grown(solver->part.own, HALO);
  for (int axis = 0; axis < AXES; axis++) {
    filled = box_with(filled, axis, max_int(filled.lo[axis], -1),
                      min_int(filled.hi[axis], solver->part.whole.hi[axis] + 1));
  }
  PointJob job = solver_point_job(solver, filled);
  solver->backend.kernels->each_point(SET_EXACT, &job);
  job.box = solver->part.own;
  solver->backend.kernels->each_point(SET_FORCING, &job);
}

void solver_set_up(Solver *solver) {
  solver_allocate(solver);
  bind_fields(solver);
  set_boundary_and_forcing(solver);
  solver->backend.runtime->finish();
  team_barrier();
}

void solver_reset(Solver *solver) {
  PointJob job = solver_point_job(solver, solver->part.own);
  solver->backend.kernels->each_point(SET_INITIAL, &job);
}

void solver_switch(Solver *solver, MethodSettings method) {
  const bool may_change_layout = method.variant != solver->method.variant;
  solver->method = method;
  if (!may_change_layout) return;
  bind_fields(solver);
  if (solver->is_planning) return;
  set_boundary_and_forcing(solver);
  solver_reset(solver);
}

// Returns the number of planes that it has added.
static int add_squares(Solver *solver, int k, Norms *sums) {
  PointJob job = sums_job(solver, k);
  solver->backend.kernels->each_point(SUM_SQUARES, &job);
  number *columns = allocate_or_fail(job.out.layout.size, sizeof *columns);
  solver->backend.runtime->copy(columns, job.out.data, job.out.layout.size);
  solver->backend.runtime->finish();
  for (int j = job.box.lo[Y]; j < job.box.hi[Y]; j++) {
    for (int m = 0; m < NORM_KINDS * COMPONENTS; m++) {
      const number *row = &columns[layout_offset(&job.out.layout, m, (int[]){0, j, job.box.lo[Z]})];
      double sum = 0;
      for (int i = 0; i < job.box.hi[X]; i++) sum += row[i];
      sums->of[m / COMPONENTS][m % COMPONENTS] += sum;
    }
  }
  free(columns);
  return job.depth;
}

static Norms root_mean_squares(const Norms *squares_of_ranks, size_t points) {
  Norms norms;
  for (int kind = 0; kind < NORM_KINDS; kind++) {
    for (int m = 0; m < COMPONENTS; m++) {
      double sum = 0;
      for (int rank = 0; rank < team_size(); rank++) sum += squares_of_ranks[rank].of[kind][m];
      norms.of[kind][m] = sqrt(sum / (double)points);
    }
  }
  return norms;
}

Norms solver_norms(Solver *solver) {
  halo_start(solver);
  halo_finish(solver);
  Norms own = {0};
  for (int k = solver->part.own.lo[Z]; k < solver->part.own.hi[Z];) {
    k += add_squares(solver, k, &own);
  }
  Norms *all = team_gather_to_first(&own, sizeof own);
  Norms norms = all ? root_mean_squares(all, box_points(solver->part.whole)) : (Norms){0};
  free(all);
  team_broadcast(&norms, sizeof norms);
  return norms;
}
