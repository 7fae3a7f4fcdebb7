// The exchange by pencil transpose. The ranks along a cut direction redistribute their data, so
// that each holds whole lines for its share of x. They solve those, and send the results back. In a
// message the position along the line varies slowest, so what arrives is already one solver-major
// field.
#include <stdlib.h>

#include "common/fail.h"
#include "sp/solver/messages.h"

// The arrays that hold one field before and after the all-to-all.
typedef struct {
  int components;
  int packed_array, pencil_array;
} Transfer;

static const Transfer rhs_transfer = {COMPONENTS, MESSAGE_ARRAY, MESSAGE_ARRAY + 1};
static const Transfer coefficient_transfer = {COEFFICIENT_COMPONENTS, MESSAGE_ARRAY + 2,
                                              MESSAGE_ARRAY + 3};

// This rank's points that `peer` solves.
static Box block_for(const Solver *solver, int axis, int peer) {
  return box_share(solver->part.own, X, solver->part.ranks[axis], peer);
}

static Box pencil(const Solver *solver, int axis) {
  Box own = block_for(solver, axis, solver->part.place[axis]);
  return box_with(own, axis, 0, solver->part.whole.hi[axis]);
}

static Field packed_block(Solver *solver, int axis, Transfer transfer, int peer) {
  Box own = solver->part.own, block = block_for(solver, axis, peer);
  size_t components = (size_t)transfer.components;
  Field field = {solver_array(solver, transfer.packed_array, components * box_points(own)),
                 layout_message(block, transfer.components, axis)};
  size_t before = components * box_points(box_with(own, X, 0, block.lo[X]));
  field.layout.origin += (ptrdiff_t)before;
  field.layout.size += before;
  return field;
}

static Field pencil_field(Solver *solver, int axis, Transfer transfer) {
  Layout layout = layout_message(pencil(solver, axis), transfer.components, axis);
  return solver_field(solver, transfer.pencil_array, layout);
}

typedef enum { TO_PENCILS, BACK } Way;

static void send_and_receive(Solver *solver, int axis, Transfer transfer, Way way) {
  const int peers = solver->part.ranks[axis];
  const size_t components = (size_t)transfer.components;
  const PhaseName phase = phase_name(axis, "exchange");
  // Planning only counts the numbers. A dry run plans every rank, and listing each rank's peers
  // would take too long.
  if (solver->is_planning) {
    const size_t held = box_points(way == BACK ? pencil(solver, axis) : solver->part.own);
    const size_t kept = box_points(block_for(solver, axis, solver->part.place[axis]));
    solver_phase(solver, phase.text, EXCHANGE, components * (held - kept));
    return;
  }
  size_t packed[peers], pieces[peers];
  for (int peer = 0; peer < peers; peer++) {
    packed[peer] = components * box_points(block_for(solver, axis, peer));
    pieces[peer] = components * box_points(box_share(pencil(solver, axis), axis, peers, peer));
  }
  const Runs in_blocks = {transfer.packed_array, packed},
             in_pencil = {transfer.pencil_array, pieces};
  Swap *swaps = allocate_or_fail((size_t)peers, sizeof *swaps);
  if (way == TO_PENCILS) {
    list_all_to_all(solver, axis, in_blocks, in_pencil, swaps);
  } else {
    list_all_to_all(solver, axis, in_pencil, in_blocks, swaps);
  }
  swaps_start(solver, phase.text, swaps, peers);
  swaps_finish(solver, phase.text, swaps, peers);
  free(swaps);
}

static void pack(Solver *solver, int axis, int peer) {
  PhaseName name = phase_name(axis, "pack");
  PointJob job = solver_point_job(solver, block_for(solver, axis, peer));
  Move move = {solver->rhs, packed_block(solver, axis, rhs_transfer, peer), COMPONENTS};
  solver_copy(solver, name.text, copy_job(job.box, &move, 1, 0));
  job.axis = axis;
  job.out = packed_block(solver, axis, coefficient_transfer, peer);
  solver_each_point(solver, name.text, TRANSPOSE, COEFFICIENTS, job,
                    COMPONENTS + COEFFICIENT_COMPONENTS);
}

static void solve_pencil(Solver *solver, int axis) {
  Field coefficients = pencil_field(solver, axis, coefficient_transfer);
  LineJob job = line_job(&solver->constants, pencil(solver, axis), axis, solver->state,
                         pencil_field(solver, axis, rhs_transfer));
  solver_solve_lines(solver,
                     line_job_reading(job, coefficients, field_from_component(coefficients, 1)));
}

static void unpack(Solver *solver, int axis, int peer) {
  Box block = block_for(solver, axis, peer);
  Move move = {packed_block(solver, axis, rhs_transfer, peer), solver->rhs, COMPONENTS};
  if (axis == Z) {
    solver_update(solver, block, move.from);
  } else {
    solver_copy(solver, phase_name(axis, "unpack").text, copy_job(block, &move, 1, 0));
  }
}

static void sweep(Solver *solver, int axis) {
  const int sharers = min_int(solver->part.ranks[axis], box_extent(&solver->part.own, X));
  for (int peer = 0; peer < sharers; peer++) pack(solver, axis, peer);
  send_and_receive(solver, axis, rhs_transfer, TO_PENCILS);
  send_and_receive(solver, axis, coefficient_transfer, TO_PENCILS);
  solve_pencil(solver, axis);
  send_and_receive(solver, axis, rhs_transfer, BACK);
  for (int peer = 0; peer < sharers; peer++) unpack(solver, axis, peer);
}

const Exchange alltoall_exchange = {
    .name = "alltoall",
    .summary = "makes whole lines local by a pencil transpose, so traffic grows with the volume",
    .sweep = sweep};
