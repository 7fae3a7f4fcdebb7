// The `interface` exchange. Each rank condenses its piece of every line to a few equations, the
// relations, for the two unknowns at each end of the piece. A line's relations form its interface
// system. The ranks along the line share out these systems, solve them, and return the values at
// the ends. Each rank then solves its own piece. sp/kernels/interface_kernels.h has the algebra.
//
// The lines go in batches, so that one batch's messages travel while another is worked on.
#include <stdlib.h>

#include "common/fail.h"
#include "sp/exchange/batches.h"
#include "sp/formulas/flops.h"
#include "sp/solver/messages.h"

// One kind of message. It lies in `own_array` on the rank that holds the piece, and in
// `gathered_array` on the rank that solves the line's interface system.
typedef struct {
  int side;  // the ranks that take part are those with a neighbour on this side
  int components;
  int own_array, gathered_array;
} Channel;

static const Channel tail_relations = {+1, RELATION_COMPONENTS, MESSAGE_ARRAY, MESSAGE_ARRAY + 1};
static const Channel head_relations = {-1, RELATION_COMPONENTS, MESSAGE_ARRAY + 2,
                                       MESSAGE_ARRAY + 3};
// An end's values go to the rank on the other side of its cut.
static const Channel tails = {-1, END_COMPONENTS, MESSAGE_ARRAY + 4, MESSAGE_ARRAY + 5};
static const Channel heads = {+1, END_COMPONENTS, MESSAGE_ARRAY + 6, MESSAGE_ARRAY + 7};

// Some of this rank's pieces of the lines along an axis.
typedef struct {
  int axis;
  Box box;
} Batch;

// One point for each of the lines whose interface system `peer` solves.
static Box lines_of(const Solver *solver, Batch batch, int peer) {
  return box_with(batch_share(&solver->part, batch.axis, batch.box, peer), batch.axis, 0, 1);
}

static Field turned_field(Solver *solver, int array, Box box, int components, int axis) {
  Field field = solver_field(solver, array, layout_message(box, components, axis));
  return field_turned(field, solver_order(axis));
}

static Field own_field(Solver *solver, Batch batch, Channel channel) {
  const int axis = batch.axis;
  Box face = box_with(batch.box, axis, 0, has_neighbour(&solver->part, axis, channel.side) ? 1 : 0);
  return turned_field(solver, channel.own_array, face, channel.components, axis);
}

static Field gathered_field(Solver *solver, Batch batch, Channel channel) {
  const int axis = batch.axis;
  Box lines = lines_of(solver, batch, solver->part.place[axis]);
  Box cuts = box_with(lines, axis, 0, solver->part.ranks[axis] - 1);
  return turned_field(solver, channel.gathered_array, cuts, channel.components, axis);
}

typedef enum { GATHER, RETURN } Way;

// Returns the rank whose end on this side is the grid's boundary, and so takes no part.
static int absent_from(const Solver *solver, Batch batch, Channel channel) {
  return channel.side > 0 ? solver->part.ranks[batch.axis] - 1 : 0;
}

static void list_swaps(const Solver *solver, Batch batch, Channel channel, Way way, Swap *swaps) {
  const int peers = solver->part.ranks[batch.axis], place = solver->part.place[batch.axis];
  const int absent = absent_from(solver, batch, channel);
  size_t own[peers], gathered[peers], components = (size_t)channel.components;
  size_t solved_here = box_points(lines_of(solver, batch, place));
  for (int peer = 0; peer < peers; peer++) {
    own[peer] = place == absent ? 0 : components * box_points(lines_of(solver, batch, peer));
    gathered[peer] = peer == absent ? 0 : components * solved_here;
  }
  const Runs own_runs = {channel.own_array, own},
             gathered_runs = {channel.gathered_array, gathered};
  if (way == GATHER) {
    list_all_to_all(solver, batch.axis, own_runs, gathered_runs, swaps);
  } else {
    list_all_to_all(solver, batch.axis, gathered_runs, own_runs, swaps);
  }
}

// Counts the numbers that list_swaps() would send to other ranks. A dry run plans every rank, and
// listing each rank's peers would take too long.
static size_t numbers_sent(const Solver *solver, Batch batch, Channel channel, Way way) {
  const int peers = solver->part.ranks[batch.axis], place = solver->part.place[batch.axis];
  const bool has_end = place != absent_from(solver, batch, channel);
  const size_t lines = box_points(box_with(batch.box, batch.axis, 0, 1));
  const size_t solved_here = box_points(lines_of(solver, batch, place));
  const size_t gathered = has_end ? lines - solved_here : 0;
  const size_t returned = solved_here * (size_t)(has_end ? peers - 2 : peers - 1);
  return (size_t)channel.components * (way == GATHER ? gathered : returned);
}

// Starts or finishes the messages of both ends.
static void transfer(Solver *solver, Batch batch, Way way, SwapStage *stage) {
  const int peers = solver->part.ranks[batch.axis];
  const PhaseName phase = phase_name(batch.axis, "exchange");
  const Channel tail = way == GATHER ? tail_relations : tails;
  const Channel head = way == GATHER ? head_relations : heads;
  if (solver->is_planning) {
    size_t sent = numbers_sent(solver, batch, tail, way) + numbers_sent(solver, batch, head, way);
    solver_phase(solver, phase.text, EXCHANGE, stage == swaps_start ? sent : 0);
    return;
  }
  Swap *swaps = allocate_or_fail(2 * (size_t)peers, sizeof *swaps);
  list_swaps(solver, batch, tail, way, swaps);
  list_swaps(solver, batch, head, way, swaps + peers);
  stage(solver, phase.text, swaps, 2 * peers);
  free(swaps);
}

static LineJob pieces(const Solver *solver, Batch batch) {
  return line_job(&solver->constants, batch.box, batch.axis, solver->state, solver->rhs);
}

static void condense(Solver *solver, Batch batch) {
  solver_condense(solver, pieces(solver, batch), own_field(solver, batch, tail_relations),
                  own_field(solver, batch, head_relations));
}

static void solve_interfaces(Solver *solver, Batch batch) {
  const int axis = batch.axis;
  InterfaceJob job = {
      .box = box_turned(lines_of(solver, batch, solver->part.place[axis]), solver_order(axis)),
      .cuts = solver->part.ranks[axis] - 1,
      .tail_relation = gathered_field(solver, batch, tail_relations),
      .head_relation = gathered_field(solver, batch, head_relations),
      .tail = gathered_field(solver, batch, tails),
      .head = gathered_field(solver, batch, heads)};
  size_t numbers = 2 * (job.tail_relation.layout.size + job.tail.layout.size);
  if (solver_phase(solver, phase_name(axis, "interface").text, COMPUTE, numbers)) {
    solver->backend.kernels->solve_interface(&job);
  }
  solver_count_flops(solver, CUT_FLOPS, box_with(job.box, 2, 0, job.cuts));
}

static void solve_pieces(Solver *solver, Batch batch) {
  LineJob lines = pieces(solver, batch);
  lines.before = own_field(solver, batch, tails);
  lines.after = own_field(solver, batch, heads);
  lines.updates_state = batch.axis == Z;
  solver_solve_lines(solver, lines);
}

// The messages overlap with work on other batches. While one batch's relations are sent, the
// previous batch's pieces are solved. While its solved ends are sent back, the next batch is
// condensed. In this order, no message array ever holds two batches.
static void sweep(Solver *solver, int axis) {
  const int count = batch_count(solver, axis);
  Batch earlier = {0};
  for (int n = 0; n < count; n++) {
    Batch batch = {axis, batch_box(&solver->part, axis, count, n)};
    condense(solver, batch);
    if (n) transfer(solver, earlier, RETURN, swaps_finish);
    transfer(solver, batch, GATHER, swaps_start);
    if (n) solve_pieces(solver, earlier);
    transfer(solver, batch, GATHER, swaps_finish);
    solve_interfaces(solver, batch);
    transfer(solver, batch, RETURN, swaps_start);
    earlier = batch;
  }
  transfer(solver, earlier, RETURN, swaps_finish);
  solve_pieces(solver, earlier);
}

const Exchange interface_exchange = {
    .name = "interface",
    .summary = "exchanges only the rows at the cuts, so traffic grows with the surface",
    .sweep = sweep};
