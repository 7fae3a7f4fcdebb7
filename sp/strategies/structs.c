#include "sp/strategies/structs.h"

// With an odd number of rows a plane needs no padding, so a library can take all rows as one
// matrix.
static Box with_odd_rows(Box box) {
  return box_with(box, Y, box.lo[Y], box.lo[Y] + (box_extent(&box, Y) | 1));
}

// i = 0 starts a cache line in every row, so that the kernels move whole cache lines.
Layout structs_layout(const Solver *solver, Box box) {
  if (solver->method.layout == PLANAR_LAYOUT) {
    return layout_planar(with_odd_rows(box), solver->backend.cache_line);
  }
  box.hi[X] =
      box.lo[X] + (int)round_up((size_t)box_extent(&box, X), (size_t)solver->backend.cache_line);
  return layout_aligned(layout_structs(box), solver->backend.cache_line);
}

static Field coefficients(Solver *solver) {
  Layout planes = layout_solver_major(with_odd_rows(solver->part.own), AXES + MEDIUM_COMPONENTS, Z,
                                      solver->backend.cache_line);
  return solver_field(solver, COEFFICIENT_ARRAY, planes);
}

void right_side_with_coefficients(Solver *solver, Box box) {
  PointJob job = solver_point_job(solver, box);
  job.out = coefficients(solver);
  solver_each_point(solver, "rhs", COMPUTE, RIGHT_SIDE, job,
                    3 * COMPONENTS + AXES + MEDIUM_COMPONENTS);
}

Lines structs_resident(Solver *solver, int axis) {
  Field all = coefficients(solver);
  return (Lines){axis, solver->rhs, field_from_component(all, axis),
                 field_from_component(all, AXES)};
}

Layout lines_solver_major_layout(const Solver *solver, Box box, int axis) {
  const Backend *backend = &solver->backend;
  return backend->solver_major(box, COMPONENTS + COEFFICIENT_COMPONENTS, axis, backend->cache_line);
}

Lines lines_in_field(Field all, int axis) {
  return (Lines){axis, all, field_from_component(all, COMPONENTS),
                 field_from_component(all, COMPONENTS + 1)};
}

Lines structs_solver_major(Solver *solver, int axis, int buffer) {
  const Layout layout = lines_solver_major_layout(solver, solver->part.own, axis);
  return lines_in_field(solver_field(solver, SOLVER_MAJOR_ARRAY + buffer, layout), axis);
}

static void copy_in(Solver *solver, const char *phase, Box box, Field rhs, Lines to, int tile) {
  Lines from = structs_resident(solver, to.axis);
  Move moves[] = {{rhs, to.rhs, COMPONENTS},
                  {from.velocity, to.velocity, 1},
                  {from.medium, to.medium, MEDIUM_COMPONENTS}};
  solver_copy(solver, phase, copy_job(box, moves, COUNT_OF(moves), tile));
}

static void copy_out(Solver *solver, Box box, Lines from, int tile) {
  Move move = {from.rhs, solver->rhs, COMPONENTS};
  solver_copy(solver, phase_name(from.axis, "out").text, copy_job(box, &move, 1, tile));
}

void structs_transpose_in(Solver *solver, const char *phase, Field rhs, Lines to, int tile) {
  copy_in(solver, phase, solver->part.own, rhs, to, tile);
}

void structs_solve_part(Solver *solver, Box box, Lines lines) {
  LineJob job = line_job(&solver->constants, box, lines.axis, solver->state, lines.rhs);
  solver_solve_lines(solver, line_job_reading(job, lines.velocity, lines.medium));
}

void structs_solve(Solver *solver, Lines lines) {
  structs_solve_part(solver, solver->part.own, lines);
}

void structs_transpose_out(Solver *solver, Lines from, int tile) {
  copy_out(solver, solver->part.own, from, tile);
}

void finish_sweep(Solver *solver, int last) {
  if (last == Z) solver_update(solver, solver->part.own, solver->rhs);
}

void structs_round_trip_of(Solver *solver, Box box, Lines lines, int tile) {
  copy_in(solver, phase_name(lines.axis, "in").text, box, solver->rhs, lines, tile);
  structs_solve_part(solver, box, lines);
  copy_out(solver, box, lines, tile);
}
