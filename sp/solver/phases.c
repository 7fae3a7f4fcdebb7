// Kernel calls that several strategies and exchanges make, each with the numbers it must move.
#include <string.h>

#include "common/fail.h"
#include "sp/kernels/needs.h"
#include "sp/solver/job_flops.h"
#include "sp/solver/solver.h"

PhaseName phase_name(int axis, const char *what) {
  PhaseName name = {{axis_letter(axis), '-'}};
  strncat(name.text, what, sizeof name.text - 3);  // small blocks would feel snprintf()
  return name;
}

bool solver_phase(Solver *solver, const char *name, PhaseKind kind, size_t numbers) {
  ledger_enter(&solver->ledger, name, kind, (double)numbers * sizeof(number));
  return !solver->is_planning;
}

void solver_count_flops(Solver *solver, int flops_each, Box box) {
  solver->ledger.current->flops += flops_each * (double)box_points(box);
}

void solver_take_path(Solver *solver, int axis, KernelPath path, Box lines) {
  path.threads = path.line_threads * (double)box_points(box_with(lines, 2, 0, 1));
  if (path.threads >= solver->paths[axis].threads) solver->paths[axis] = path;
  if (path.kind != GENERAL_PATH) return;
  // The elimination writes each row, and the substitution reads it back.
  solver->ledger.current->bytes += 2. * ROW_COMPONENTS * sizeof(number) * (double)box_points(lines);
}

PointJob solver_point_job(const Solver *solver, Box box) {
  return (PointJob){.constants = solver->constants,
                    .box = box,
                    .state = solver->state,
                    .forcing = solver->forcing,
                    .rhs = solver->rhs};
}

static _Noreturn void refuse(const Solver *solver, const char *phase, const char *field,
                             const char *need) {
  fail(EXIT_BAD_INPUT, "strategy %s: in %s on the %s back end, the field '%s' must %s",
       solver->method.strategy->name, phase, solver->backend.name, field, need);
}

static void require(const Solver *solver, const char *phase, Needs needs) {
  for (const Need *need = needs.of; need < needs.of + needs.count; need++) {
    const char *lack = unmet(need, solver->backend.has_bricks);
    if (lack) refuse(solver, phase, need->name, lack);
  }
}

void solver_each_point(Solver *solver, const char *phase, PhaseKind kind, PointKernel kernel,
                       PointJob job, int numbers_each) {
  if (solver_phase(solver, phase, kind, (size_t)numbers_each * box_points(job.box))) {
    solver->backend.kernels->each_point(kernel, &job);
  } else {
    require(solver, phase, point_needs(kernel, &job));
  }
  solver_count_flops(solver, point_job_flops(&solver->backend, kernel, &job), job.box);
}

void solver_copy(Solver *solver, const char *phase, CopyJob job) {
  size_t components = 0;
  for (int n = 0; n < job.count; n++) components += (size_t)job.moves[n].components;
  if (!copy_suits_tiles(&job, solver->backend.largest_tile)) job.tile = 0;
  if (solver_phase(solver, phase, TRANSPOSE, 2 * components * box_points(job.box))) {
    solver->backend.kernels->copy(&job);
    return;
  }
  require(solver, phase, copy_needs(&job));
  for (int n = 0; n < job.count; n++) {
    if (overwrites_source(&job.moves[n], job.box)) {
      refuse(solver, phase, "destination", "lie apart from its source");
    }
  }
}

static KernelPath line_path(const Solver *solver, const LineJob *job) {
  return solver->backend.line_path ? solver->backend.line_path(job) : (KernelPath){0};
}

static void condense(Solver *solver, CondenseJob job, int ends) {
  const Box box = job.lines.box;
  size_t numbers = box_points(box) * 2 * COMPONENTS +
                   box_points(box_with(box, 2, 0, ends)) * RELATION_COMPONENTS;
  if (solver_phase(solver, phase_name(job.lines.axis, "condense").text, COMPUTE, numbers)) {
    solver->backend.kernels->condense(&job);
  }
  const bool starts_at_cut =
      job.direction == BOTH_ENDS || has_neighbour(&solver->part, job.lines.axis, -job.direction);
  solver_count_flops(solver, elimination_flops(false) + (starts_at_cut ? SPIKES_FLOPS : 0), box);
  solver_count_flops(solver, RELATION_FLOPS, box_with(box, 2, 0, ends));
}

void solver_condense(Solver *solver, LineJob lines, Field tail_relation, Field head_relation) {
  const bool has_tail = has_neighbour(&solver->part, lines.axis, +1);
  const bool has_head = has_neighbour(&solver->part, lines.axis, -1);
  lines.path = line_path(solver, &lines);
  if (lines.path.kind == SIZED_GROUP) {
    const int ends = has_tail && has_head ? 2 : 1;  // the line is cut, so there is at least one
    condense(solver, (CondenseJob){lines, BOTH_ENDS, tail_relation, head_relation}, ends);
    return;
  }
  if (has_tail) {
    condense(solver, (CondenseJob){.lines = lines, .direction = +1, .relation = tail_relation}, 1);
  }
  lines.band.advection *= -1;  // a mirror reverses every wave
  if (has_head) {
    condense(solver, (CondenseJob){.lines = lines, .direction = -1, .relation = head_relation}, 1);
  }
}

void solver_solve_lines(Solver *solver, LineJob job) {
  job.path = line_path(solver, &job);
  // No kernel both reads stored coefficients and updates the state, so such a job gets a separate
  // update kernel.
  const bool updates_apart = job.updates_state && job.has_coefficients;
  if (updates_apart) job.updates_state = false;
  job.scratch_size = solver->backend.line_scratch(&job);
  job.scratch = solver_array(solver, SCRATCH_ARRAY, job.scratch_size);
  size_t per_point = 2 * COMPONENTS + (job.has_coefficients ? COEFFICIENT_COMPONENTS : COMPONENTS);
  PhaseName name = job.updates_state ? (PhaseName){"z+update"} : phase_name(job.axis, "solve");
  if (solver_phase(solver, name.text, COMPUTE, per_point * box_points(job.box))) {
    solver->backend.kernels->solve_lines(&job);
  } else {
    require(solver, name.text, line_needs(&job));
  }
  solver_take_path(solver, job.axis, job.path, job.box);
  solver_count_flops(solver, solve_flops(&solver->backend, job.has_coefficients, job.updates_state),
                     job.box);
  if (updates_apart) {
    PointJob points = {.box = job.box, .state = job.state, .rhs = job.rhs};
    solver_each_point(solver, "update", COMPUTE, UPDATE, points, 3 * COMPONENTS);
  }
}

void solver_update(Solver *solver, Box box, Field solution) {
  PointJob job = solver_point_job(solver, box);
  job.rhs = solution;
  solver_each_point(solver, "update", COMPUTE, UPDATE, job, 3 * COMPONENTS);
}
